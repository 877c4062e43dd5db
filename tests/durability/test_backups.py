"""People copy, restore and edit the store's files, one at a time and with servers running."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from esfis.core import MemoryNotFound, Store, StoreDamaged, StoreError
from tests.durability.tools import (
    assert_the_log_agrees,
    delete_without_erasing,
    holders,
    write_notes,
)

pytestmark = pytest.mark.usefixtures("no_model")


def add(*texts, home=None):
    with Store(home) as store:
        for text in texts:
            store.remember(text)


def texts(store):
    return sorted(memory.text for memory in store.memories().memories)


def reopened():
    assert_the_log_agrees()
    with Store() as store:
        return texts(store)


@pytest.fixture
def backup(home):
    """The log of another store."""
    add("Allergic to nuts", "Lives in Vic", home=home / "old")
    return home / "old/log.jsonl"


def test_a_running_store_sees_a_log_that_is_put_in_its_new_home(backup, log):
    with Store() as running:
        assert not running.recall("Vic").memories
        shutil.copy(backup, log)
        assert running.recall("Vic").memories[0].memory.id == 2


@pytest.mark.parametrize("keeps_log", [True, False], ids=["log", "database"])
def test_another_stores_log_is_refused_until_one_is_chosen(backup, log, esfis, keeps_log):
    add("Trying it out")
    shutil.copy(backup, log)
    for words in (["--list"], ["--add", "More"]):
        assert "different stores" in esfis(*words, code=1)
    assert log.read_bytes() == backup.read_bytes()
    if keeps_log:
        assert esfis("--rebuild", "--json")["lost"] == [1]
        assert reopened() == ["Allergic to nuts", "Lives in Vic"]
    else:
        log.unlink()
        assert reopened() == ["Trying it out"]


def test_a_scrub_spares_what_another_store_kept_under_the_same_id(backup, log):
    add("Trying it out")
    shutil.copy(backup, log)
    with Store() as store:
        kept = store.rebuild().kept
        store.delete(1, scrub=True)
    assert (holders("Trying"), holders("Allergic")) == ([kept.name], [])


def test_two_logs_joined_together_name_the_lines_that_clash(backup, log, esfis):
    add("Trying it out")
    log.write_bytes(log.read_bytes() + backup.read_bytes())
    assert esfis("--rebuild", "--json")["damaged_lines"] == [2]
    assert reopened() == ["Lives in Vic", "Trying it out"]


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        bytes.rstrip,
        lambda data: data.decode().encode("utf-16"),
        lambda data: b"?" * len(data),
        lambda data: b"".join(data.splitlines(keepends=True)[1:]),
    ],
    ids=["CRLF", "BOM", "no last newline", "UTF-16", "same size", "a line less"],
)
def test_a_log_that_an_editor_saved_costs_nothing(log, database, save):
    add("One")
    older = database.read_bytes()
    add("Two")
    log.write_bytes(save(log.read_bytes()))
    add("Three")
    database.write_bytes(older)
    assert reopened() == ["One", "Three", "Two"]


@pytest.mark.parametrize("name", ["log.jsonl", "memory.db"])
def test_one_older_file_does_not_undo_a_scrub(home, name):
    add("The key is xylocarp", "Two")
    older = (path := home / ".esfis" / name).read_bytes()
    with Store() as store:
        store.delete(1, scrub=True)
    path.write_bytes(older)
    assert (reopened(), holders("xyloca")) == (["Two"], [])


def test_a_rebuild_does_not_put_deleted_text_back_in_the_database():
    add("The key is xylocarp", "Two")
    with Store() as store:
        delete_without_erasing(store, 1)
        store.rebuild()
    assert holders("xyloca") == ["log.jsonl"]


def test_a_running_store_follows_a_database_that_sqlite_restored(home, database):
    add("Plays the oboe")
    shutil.copy(database, home / "older.db")
    with Store() as running:
        running.remember("Lives in Vic")
        assert running.recall("Vic").memories
        older, live = sqlite3.connect(home / "older.db"), sqlite3.connect(database)
        with closing(older), closing(live):
            older.backup(live)
        assert running.recall("Vic").memories[0].memory.id == 2


def test_a_log_is_never_written_from_a_database_that_has_lost_rows(log, database):
    add("One", "Two")
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("DELETE FROM memories WHERE id = 1")
    log.write_bytes(first := log.read_bytes().splitlines(keepends=True)[0])
    with Store() as store:
        with pytest.raises(StoreDamaged):
            store.remember("Three")
        assert log.read_bytes() == first
        assert (store.rebuild().lost, texts(store)) == ((2,), ["One"])


def test_a_log_that_cannot_be_read_is_no_empty_store(log, database):
    add("One")
    database.unlink()
    log.write_bytes(log.read_text().encode("utf-16"))
    with pytest.raises(StoreError, match="No line of"):
        Store()
    assert not database.exists()


def test_a_repair_is_made_once_even_if_the_write_then_fails(log):
    add("One", "Two")
    with Store() as store:
        log.write_bytes(log.read_bytes()[:-50])
        for _ in range(3):
            with pytest.raises(MemoryNotFound):
                store.forget(99)
    assert len(list(log.parent.glob("backups/*"))) == 1


def test_a_scrub_names_the_files_that_are_not_its_to_change(home, log, esfis):
    write_notes(home / "notes", ["The key is xylocarp"])
    esfis("--import", "notes")
    shutil.copy(log, copy := log.with_name("log.jsonl~"))
    unclean = esfis("--delete", "1", "--scrub", "--json")["unclean"]
    assert unclean == [str(copy), str(home / "notes/The-key-is-xylocarp.md")]
    assert "xylocarp" in json.loads(copy.read_bytes())["text"]
