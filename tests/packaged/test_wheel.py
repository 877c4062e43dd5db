"""Installations by pip, each in a new environment, with dependencies resolved afresh."""

import os
import subprocess
import sys
import venv

import pytest

from tests.support import ROOT

# pip's own settings and cache are in the real home, and esfis does not run with these.
FOR_PIP = dict(os.environ)


def pip(python, *arguments):
    subprocess.run([python, "-m", "pip", "--quiet", *arguments], env=FOR_PIP, check=True)


def wheel(folder):
    pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def repository(_):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a clone")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, repository])
def test_it_does_the_main_job(source, installed, home):
    requirement = source(home)
    venv.create(home / "venv", with_pip=True)
    scripts = home / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    pip(scripts / "python", "install", "--no-compile", requirement)
    installed(scripts / "esfis").does_the_main_job()
    translates = "from esfis.ui import i18n, theme; i18n.use('ca'); print(i18n.tr('Recall'))"
    assert subprocess.check_output([scripts / "python", "-c", translates]).strip() == b"Recorda"
