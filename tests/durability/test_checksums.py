"""One changed letter, in the log or in the database."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from esfis.core import Store, StoreTooNew
from esfis.core.storage.log import _checksum
from tests.durability.tools import assert_the_log_agrees, holders

TEXTS = ["Plays the oboe", "Staging is on port 5434", "Viu a Mataró"]


@pytest.fixture(autouse=True)
def _three_memories(no_model):
    with Store() as store:
        for text in TEXTS:
            store.remember(text, confidence="low")


def texts():
    with Store() as store:
        return [memory.text for memory in reversed(store.memories().memories)]


def about_the_log(esfis, **expected):
    (check,) = (c for c in esfis("--doctor", "--json", **expected)["checks"] if c["check"] == "log")
    return check


def change(log, old, new, *, keeps_time=True):
    before = log.stat()
    log.write_bytes(log.read_bytes().replace(old.encode(), new.encode(), 1))
    if keeps_time:
        os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("keeps_time", [True, False], ids=["by the disk", "by hand"])
@pytest.mark.parametrize("part", ["text", "id", "uid", "version"])
def test_the_doctor_names_the_line_and_a_rebuild_takes_the_sound_copy(esfis, log, part, keeps_time):
    uid = json.loads(log.read_bytes().splitlines()[1])["uid"]
    old, new = {
        "text": ("port 5434", "port 5484"),
        "id": ('"id":2', '"id":7'),
        "uid": (uid, "x" + uid[1:]),
        "version": (f'{uid}","v":3', f'{uid}","v":4'),
    }[part]
    change(log, old, new, keeps_time=keeps_time)
    assert "line 2" in about_the_log(esfis, partly=True)["detail"]
    assert new in log.read_text(encoding="utf-8"), "only a rebuild may undo an edit"

    rebuilt = esfis("--rebuild", "--json")
    assert (rebuilt["altered_lines"], rebuilt["lost"], texts()) == ([2], [], TEXTS)
    assert [name.startswith("log-") for name in holders(new)] == [True]
    assert about_the_log(esfis)["status"] == "ok"
    assert_the_log_agrees()


def test_an_edited_line_that_is_the_only_copy_is_kept_and_reported(esfis, log, database, caplog):
    change(log, "oboe", "bassoon")
    database.unlink()
    assert texts() == ["Plays the bassoon", *TEXTS[1:]]
    assert "#1" in caplog.text
    assert "line 1" in about_the_log(esfis, partly=True)["detail"]
    assert "1 line was edited" in esfis("--rebuild")
    assert (texts()[0], about_the_log(esfis)["status"]) == ("Plays the bassoon", "ok")


def test_each_file_supplies_what_was_changed_in_the_other(esfis, log, database):
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE memories SET text = 'Plays the oboa' WHERE id = 1")
    assert "#1 (line 1)" in about_the_log(esfis, partly=True)["detail"]
    change(log, "port 5434", "port 5484")
    esfis("--rebuild")
    assert texts() == TEXTS


def test_another_spelling_of_the_same_json_is_no_change(esfis, log):
    lines = map(json.loads, log.read_bytes().splitlines())
    log.write_text("".join(json.dumps(dict(reversed(line.items()))) + "\r\n" for line in lines))
    assert about_the_log(esfis)["status"] == "ok"


def test_an_edit_that_a_repair_undoes_is_reported_with_where_it_is_kept(log, caplog):
    change(log, "port 5434", "port 65000")
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:2]))
    assert texts() == TEXTS
    (kept,) = log.parent.glob("backups/*")
    assert f"edited or damaged at line 2. It is kept as {kept}" in caplog.text
    assert holders("port 65000") == [kept.name]


@pytest.mark.parametrize("has_checksum", [True, False])
def test_a_line_of_a_newer_format_is_named_and_left_untouched(log, has_checksum):
    line = {"at": "2030-01-01", "id": 4, "op": "add", "text": "Later", "v": 4}
    line |= {"crc": _checksum(line)} if has_checksum else {}
    log.write_bytes(newer := log.read_bytes() + json.dumps(line).encode() + b"\n")
    with pytest.raises(StoreTooNew, match=r"Upgrade esfis.* line 4"):
        Store()
    assert log.read_bytes() == newer
