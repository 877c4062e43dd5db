import json
import shutil

import pytest

from esfis.core import Conflict, MemoryNotFound, Store
from tests.durability.tools import holders


def test_forgetting_keeps_the_memory_in_history(store):
    store.remember("Plays the oboe")
    (memory,) = store.forget(1, reason="gave up")
    assert (memory.active, memory.end_reason, memory.text) == (False, "gave up", "Plays the oboe")
    assert not store.recall("oboe").memories
    assert store.recall("oboe", include_inactive=True).memories


def test_forgetting_several_is_all_or_nothing(store):
    store.remember("Plays the oboe")
    with pytest.raises(MemoryNotFound):
        store.forget(1, 2)
    assert store.get(1).active
    assert store.recall("oboe").memories


def test_forgetting_an_old_version_points_to_the_current_one(store):
    store.remember("Plays the oboe")
    store.correct("Plays the flute", id=1)
    with pytest.raises(Conflict, match="#2"):
        store.forget(1)


def test_deleting_leaves_the_text_in_no_file(store, home):
    for number in range(200):
        store.remember(f"Filler {number}" if number != 90 else "The word is xylocarp")
    store.delete(91)
    assert holders("xyloca") == []
    assert not store.recall("xylocarp", include_inactive=True).memories


def test_an_id_is_never_used_again(store):
    store.remember("One")
    store.delete(1)
    assert store.remember("Two").memory.id == 2
    with pytest.raises(MemoryNotFound):
        store.delete(3)


def test_lineage_outlives_a_deleted_version(store):
    store.remember("Port 1")
    store.correct("Port 2", id=1)
    store.correct("Port 3", id=2)
    assert store.delete(2).remaining_versions == (1, 3)
    assert [memory.id for memory in store.lineage(3)] == [1, 3]


def test_scrubbing_takes_every_earlier_version_out_of_every_file(store, home, log, database):
    store.remember('La clau és "xylocarp"\nsí', summary="xylocarp")
    store.remember("Plays the oboe")
    store.correct("La clau és xylocarp2", id=1, reason="xylocarp leaked")
    store.delete(1)
    backups = home / ".esfis/backups"
    backups.mkdir()
    shutil.copy(log, backups / "log-old.jsonl")
    shutil.copy(database, backups / "memory-old.db")
    (backups / "broken.db").write_bytes(b"not a database " * 100)
    with log.open("ab") as file:
        file.write(b'{"at":"2026-01-01","id":3,"op":"add","text":"torn xylocarp')
    lengths = [len(line) for line in log.read_bytes().splitlines()]

    deleted = store.delete(3, scrub=True)

    assert (deleted.ids, deleted.unclean) == ((1, 3), (backups / "broken.db",))
    assert holders("xyloca") == []
    lines = log.read_bytes().splitlines()
    assert [len(line) for line in lines[: len(lengths)]] == lengths
    assert json.loads(lines[0])["text"].isspace()
    store.close()
    database.unlink()
    with Store() as rebuilt:
        assert [m.text for m in rebuilt.memories(include_inactive=True).memories] == [
            "Plays the oboe"
        ]


def test_a_scrub_blanks_a_key_that_it_has_never_heard_of(store, log):
    store.remember("Plays the oboe", project="band", confidence="low")
    line = json.loads(log.read_bytes())
    unknown = {"note": "xylocarp", "tags": ["a xylocarp", 'b "] xylocarp'], "in": {"a": "xylocarp"}}
    log.write_text(json.dumps(line | unknown, separators=(",", ":")) + "\n")
    store.delete(1, scrub=True)
    scrubbed = json.loads(log.read_bytes().splitlines()[0])
    assert holders("xylocarp") == []
    assert scrubbed.keys() == {*line, *unknown}
    assert {key for key in line if scrubbed[key] != line[key]} == {"text", "crc"}
