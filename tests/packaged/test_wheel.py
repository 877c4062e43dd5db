"""An installation by pip, in a new environment, with dependencies resolved afresh."""

import os
import subprocess
import sys
import venv

from tests.support.homes import ROOT

# pip's own settings and cache are in the real home, and esfis does not run with these.
FOR_PIP = dict(os.environ)


def test_it_does_the_main_job(installed, home):
    """pip builds a wheel either way. One made from git also shows that every file is committed."""
    source = f"git+{ROOT.as_uri()}" if (ROOT / ".git").exists() else ROOT
    venv.create(home / "venv")
    scripts = home / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", home / "venv"]
    subprocess.run([*pip, "install", "--no-compile", source], env=FOR_PIP, check=True)
    installed(scripts / "esfis").does_the_main_job()
    translates = "from esfis.ui import i18n, theme; i18n.use('ca'); print(i18n.tr('Recall'))"
    assert subprocess.check_output([scripts / "python", "-c", translates]).strip() == b"Recorda"
