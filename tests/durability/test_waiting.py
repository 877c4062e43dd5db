"""A read never waits for a writer, an erasure is finished, and an id is never given twice."""

import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from esfis.core import Caller, Store
from esfis.core.memories import delete
from esfis.core.storage.log import Entry, append
from esfis.core.types.memory import Content
from esfis.core.util import files
from tests.durability.tools import holders
from tests.gateway.serving import Served

PATIENCE_S = 30  # a read that waited for the lock would take 60


@pytest.mark.parametrize("is_half_done", [False, True])
def test_a_read_goes_on_while_a_write_waits_for_another_process(
    store, log, monkeypatch, is_half_done
):
    store.remember("Plays the oboe")
    with store.context.transactions.writing() as writer:  # with no vector, which a recall makes
        writer.add(Entry(op="add", content=Content(text="Keeps bees")))
    lock, has_tried = files.lock, threading.Event()
    monkeypatch.setattr(files, "lock", lambda *given: has_tried.set() or lock(*given))
    with ThreadPoolExecutor(2) as pool:
        with FileLock(log.with_name("store.lock")):
            if is_half_done:
                append(log, [Entry(op="add", at=1_800_000_000, id=3, content=Content(text="Half"))])
            waiting = pool.submit(store.remember, "Lives in Vic")
            assert has_tried.wait(PATIENCE_S)
            assert pool.submit(store.recall, "oboe").result(PATIENCE_S).memories
            with pool.submit(Store).result(PATIENCE_S) as another:
                assert another.memories().total == 2
            assert not waiting.done()
        assert waiting.result().status == "saved"


def test_so_do_the_gateways_reads_with_every_writer_waiting(no_model, store, home):
    store.remember("Plays the oboe")
    key = store.add_key("agent")
    with Served() as gateway, ThreadPoolExecutor(9) as pool:
        api = gateway.client(key)
        with FileLock(home / ".esfis/store.lock"):
            writes = [pool.submit(api.save, f"Fact {number}") for number in range(4)]
            writes += [pool.submit(api.tool, "remember", {"text": f"Note {n}"}) for n in range(4)]
            for _ in range(20):
                assert "oboe" in pool.submit(api.tool, "recall", {"query": "oboe"}).result(
                    PATIENCE_S
                )
            assert not any(write.done() for write in writes)
        assert all(write.result() for write in writes)
    assert store.memories().total == 9


def test_an_erasure_that_ran_out_of_space_says_so_and_is_finished_later(
    no_model, esfis, monkeypatch
):
    def full(db):
        error = sqlite3.OperationalError("database or disk is full")
        error.sqlite_errorcode = sqlite3.SQLITE_FULL
        raise error

    with Store() as store:
        store.remember("The word is xylocarp")
        store.rebuild()  # which leaves a backup
    with monkeypatch.context() as patch:
        patch.setattr("esfis.core.storage.database.wipe_free_space", full)
        said = esfis("--delete", "1", "--scrub", code=1)
        assert "Deleted #1, but the text is not yet erased" in said
        assert "disk is full" in said
        assert "has not finished erasing" in esfis("--doctor", partly=True)
    esfis("--list")
    assert holders("xylocarp") == []
    assert "erasing" not in esfis("--doctor")


def test_so_is_one_that_was_killed(no_model, monkeypatch):
    with Store() as store, monkeypatch.context() as patch:
        store.remember("The word is xylocarp")
        store.rebuild()
        patch.setattr(delete, "erase", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            store.delete(1)
    assert len(holders("xylocarp")) >= 2  # the log and the backup
    Store().close()
    assert holders("xylocarp") == []


def test_after_an_older_backup_is_restored_no_id_is_given_again(no_model, database, log):
    with Store() as store:
        store.remember("Plays the oboe")
        backup = log.read_bytes()
        store.remember("Keeps bees")
        store.recall("bees", caller=Caller("mcp", "codex"))
    files.remove_database(database)
    log.write_bytes(backup)
    with Store() as store:
        assert (store.remember("Lives in Vic").memory.id, store.use(3).count) == (3, 0)
    files.remove_database(database)
    log.unlink()
    with Store() as new:
        assert ([new.remember(text).memory.id for text in "AB"], new.use(2).count) == ([1, 2], 0)
