"""A pytest plugin that lends Linux's git to the tests under Wine. esfis itself never runs git."""

import ctypes
import os
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.support import systems

# Git for Windows writes C:/ in its files, so they are translated for each call, and back.
SCRIPT = """
drive=$1 HOME=$2; cd "$3" || exit; shift 3
respell() {
    find "$HOME" -type f '(' -name .git -o -name gitdir -o -name config -o -name .gitmodules ')' \
        -exec sed -i "s|$1/|$2/|" {} +
}
respell C: "$drive"
git "$@" > /dev/null 2>&1; status=$?
respell "$drive" C:
exit $status
"""


def run_git(*words):
    drive = f"{os.environ['WINEPREFIX']}/drive_c"
    spelt = [
        word.as_posix().replace("C:", drive, 1) if isinstance(word, Path) else word
        for word in (Path.home(), Path.cwd(), *words)
    ]
    command = [word.encode() for word in ("/bin/sh", "-c", SCRIPT, "sh", drive, *spelt)]
    # subprocess can start a Linux program, but cannot wait for it.
    spawn = ctypes.CDLL("ntdll")["__wine_unix_spawnvp"]
    assert spawn((ctypes.c_char_p * (len(command) + 1))(*command), True) == 0, words


@pytest.fixture(scope="session", autouse=True)
def linux_git():
    with patch.object(systems, "run_git", run_git):
        yield
