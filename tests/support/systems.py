"""What a test may need and a system may lack."""

import subprocess
import sys
from contextlib import suppress

import pytest


def not_on_windows(reason):
    return pytest.mark.skipif(sys.platform == "win32", reason=reason)


def symlink(link, target):
    """Skips the test if Windows makes no link. That takes a privilege, and Wine only pretends."""
    if sys.platform != "win32":
        link.symlink_to(target)
        return
    with suppress(OSError):
        link.symlink_to(target)
    if not link.is_symlink():
        pytest.skip("symbolic links cannot be made here")


def git(folder, *words):
    settings = ["user.name=t", "user.email=t@example.com", "protocol.file.allow=always"]
    run_git(*(word for setting in settings for word in ("-c", setting)), "-C", folder, *words)


def run_git(*words):
    subprocess.run(["git", *words], check=True, capture_output=True)
