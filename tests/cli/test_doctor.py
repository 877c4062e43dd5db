import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest

from esfis.app.install import build, launcher
from esfis.core import Caller
from esfis.core.util.home import Home


@pytest.fixture
def doctor(esfis):
    esfis("--add", "Plays the oboe")
    esfis("--connect", "claude-code", "--hooks")

    def examine(*, fails):
        checks = esfis("--doctor", "--json", partly=fails)["checks"]
        return [" ".join(filter(None, check.values())) for check in checks]

    return examine


def has(findings, *parts):
    return any(all(part in finding for part in parts) for finding in findings)


def test_a_sound_set_up_passes(doctor, pocket):
    found = doctor(fails=False)
    checks = ["store", "log", "model", "projects", "instructions", "keyring"]
    checks += ["claude-code", "activity"]
    assert [finding.split()[:2] for finding in found] == [[check, "ok"] for check in checks]


def test_it_says_when_each_assistant_last_used_esfis(doctor, store, set_clock):
    assert has(doctor(fails=False), "activity ok", "claude-code has never used esfis")
    set_clock("2026-05-01T10:00")
    store.recall("anything", caller=Caller("mcp", "codex-mcp-client"))
    found = doctor(fails=False)  # its own handshake does not count
    assert has(found, "claude-code has never", "codex last used esfis on 2026-05-01 10:00")
    assert not has(found, "doctor last")


def test_an_assistant_that_starts_an_older_esfis_is_a_problem(doctor, monkeypatch):
    monkeypatch.setattr(build, "__version__", "99.0")
    monkeypatch.setattr(launcher, "keep_current", lambda _: None)
    assert has(doctor(fails=True), "claude-code problem", "which is older than this one")


def test_a_launcher_that_is_gone_is_mended_as_advised(doctor, esfis):
    launcher.path(Home.locate()).unlink()
    found = doctor(fails=True)
    assert has(found, "claude-code problem", "cannot be started", "esfis --connect claude-code")
    assert has(found, "hooks cannot start")
    esfis("--connect", "claude-code")
    assert has(doctor(fails=False), "claude-code ok")


@pytest.mark.parametrize(
    ("change", "fails", "words"),
    [
        ({"command": sys.executable, "args": ["-m", "gone"]}, True, "No module named gone"),
        ({"args": 7}, True, "malformed"),
        ({"env": {"ESFIS_HOME": "other"}}, False, "another store"),
        ({"disabled": True}, False, "switched off"),
    ],
)
def test_an_entry_that_went_wrong(doctor, home, change, fails, words):
    settings = json.loads((home / ".claude.json").read_bytes())
    settings["mcpServers"]["esfis"] |= change
    (home / ".claude.json").write_text(json.dumps(settings))
    assert has(doctor(fails=fails), "claude-code", words)


def test_what_is_merely_missing_is_a_warning(doctor, home, monkeypatch):
    (home / ".cursor").mkdir()
    monkeypatch.setenv("ESFIS_MODEL_DIR", str(home / "none"))
    found = doctor(fails=False)
    assert has(found, "cursor warning", "esfis --connect cursor")
    assert has(found, "model warning", "not downloaded")
    assert has(found, "keyring ok", "ANTHROPIC_API_KEY")


def test_a_log_that_rotted_unnoticed_is_mended_as_advised(doctor, esfis, log):
    before = log.stat()
    log.write_bytes(b"?" + log.read_bytes()[1:])
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert has(doctor(fails=True), "log problem", "lacks changes to #1", "--rebuild")
    assert esfis("--rebuild", "--json")["lost"] == []
    assert has(doctor(fails=False), "log ok")


def test_a_damaged_database_and_wrong_settings_are_named(doctor, database, configure):
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("PRAGMA writable_schema = ON")
        db.execute("UPDATE sqlite_master SET sql = replace(sql, '(signature)', '(id)')")
    configure(refresh_imports="yes")
    found = doctor(fails=True)
    assert has(found, "store problem", "damaged")
    assert has(found, "settings problem", "refresh_imports")
