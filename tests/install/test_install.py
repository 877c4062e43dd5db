"""Installing an executable, played by a few small files. tests/packaged/ has the real one."""

import configparser
import json
import os
import shutil
import subprocess
import sys

import pytest

from esfis.app.install import build, copies, launcher
from esfis.core.util import files
from esfis.core.util.home import Home

linux = pytest.mark.skipif(sys.platform != "linux", reason="it knows the layout on Linux")


@pytest.fixture
def become(home, monkeypatch):
    def executable(version, built):
        contents = home / f"unpacked-{built}"
        (contents / copies.STARTERS).mkdir(parents=True, exist_ok=True)
        (contents / copies.STARTERS / "esfis").write_text(f"#!/bin/sh\necho {version} {built}")
        (contents / copies.STARTERS / "esfis").chmod(0o755)
        (contents / "built.txt").write_text(built)
        if not (contents / "link").is_symlink():
            (contents / "link").symlink_to("built.txt")
        monkeypatch.setattr(sys, "_MEIPASS", str(contents), raising=False)
        monkeypatch.setattr(build, "BUILT_FILE", contents / "built.txt")
        monkeypatch.setattr(build, "__version__", version)

    return executable


def started():
    return subprocess.check_output([launcher.path(Home.locate())], text=True).strip()


@linux
def test_only_a_newer_executable_takes_over_unasked(become, esfis, home):
    become("0.9.0", "5")
    esfis("--list")
    assert not (home / ".esfis/bin").exists()
    esfis("--install")
    for version, built, expected in (
        ("0.9.0", "6", "0.9.0 6"),
        ("0.10.0", "1", "0.10.0 1"),
        ("0.9.1", "7", "0.10.0 1"),
    ):
        become(version, built)
        esfis("--list")
        assert started() == expected
    esfis("--connect", "cursor")
    assert started() == "0.10.0 1"
    esfis("--install")
    assert started() == "0.9.1 7"


@linux
def test_the_copy_is_refreshed_before_the_store_is_opened(become, esfis, database):
    become("0.1.0", "1")
    esfis("--install")
    database.write_text("Opening this fails.")
    become("0.2.0", "2")
    esfis("--list", code=1)
    assert started() == "0.2.0 2"


@linux
def test_a_refresh_that_fails_leaves_the_old_copy_working(become, esfis, monkeypatch, caplog):
    become("0.1.0", "1")
    esfis("--install")
    become("0.2.0", "2")

    def full(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(files, "sync", full)
        esfis("--list")
    assert "No space left" in caplog.text
    assert started() == "0.1.0 1"
    esfis("--list")
    assert started() == "0.2.0 2"


@linux
def test_installing_again_mends_the_copy_and_keeps_its_links(become, esfis, home):
    become("0.1.0", "1")
    esfis("--install")
    contents = home / ".esfis/bin/esfis-0.1.0-1/_internal"
    (contents / "built.txt").write_text("x")
    esfis("--install")
    assert (contents / "link").is_symlink()
    assert (contents / "link").read_text() == "1"


@linux
def test_the_desktop_entry_starts_the_launcher(esfis, home, monkeypatch):
    monkeypatch.setenv("ESFIS_HOME", str(home / 'la "meva" $casa 100%'))
    esfis("--install")
    path = home / ".local/share/applications/esfis.desktop"
    entry = configparser.RawConfigParser()
    entry.read(path, "utf-8")
    quoted = r'la \\"meva\\" \\$casa 100%%'
    assert entry["Desktop Entry"]["Exec"] == f'"{home}/{quoted}/bin/esfis"'
    assert (home / ".local/share/icons/hicolor/scalable/apps/esfis.svg").stat().st_size
    if shutil.which("desktop-file-validate"):
        subprocess.run(["desktop-file-validate", path], check=True)


def test_a_launcher_with_no_script_finds_the_home_that_it_is_in(esfis, home, monkeypatch):
    monkeypatch.setenv("ESFIS_HOME", str(home / "elsewhere"))
    path = esfis("--install", "--json")["path"]
    assert json.loads((home / "elsewhere/bin/installed.json").read_bytes())["built"] is None
    monkeypatch.delenv("ESFIS_HOME")
    monkeypatch.setattr(sys, "argv", [path])
    build.adopt_recorded_variables()
    assert os.environ["ESFIS_HOME"] == str(home / "elsewhere")
