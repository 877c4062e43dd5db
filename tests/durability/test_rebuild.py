import json
import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from esfis.core import Store, StoreDamaged, StoreError
from tests.durability import tools
from tests.durability.tools import PAGE, tables, wreck


@pytest.fixture
def memories(no_model, home):
    """A store that is closed, with imports, corrections and endings. Gives its memories."""
    tools.write_notes(home / "notes", [f"Note {number}" for number in range(40)])
    with Store() as store:
        store.import_notes(home / "notes")
        store.remember("Viu a Mataró", project="Casa", confidence="low", expires_at="30d")
        store.correct("Viu a Vic", id=41, reason="es va mudar")
        store.forget(1)
        store.delete(2)
        return everything(store)


def everything(store):
    return store.memories(include_inactive=True).memories


def test_it_gives_the_same_tables_and_keeps_the_old_file(memories, esfis, home):
    before = tables(home / ".esfis")
    rebuilt = esfis("--rebuild", "--json")
    assert tables(home / ".esfis") == before
    assert (rebuilt["memories"], rebuilt["damaged_lines"], rebuilt["lost"]) == (41, [], [])
    with closing(sqlite3.connect(rebuilt["kept"])) as old:
        assert old.execute("SELECT * FROM memories").fetchall() == before["memories"]
    again = esfis("--import", str(home / "notes"), "--json")
    assert (again["added"], again["updated"], again["unchanged"]) == (0, 0, 40)


def test_a_running_store_goes_on_by_meaning(real_store, esfis):
    for text in ("Plays the oboe", "Staging is on port 5434", "La seva germana viu a Girona"):
        real_store.remember(text)
    real_store.delete(1)
    esfis("--rebuild")
    assert esfis("--add", "El seu cotxe és vermell", "--json")["memory"]["id"] == 4
    recalled = real_store.recall("What colour is her car?")
    assert (recalled.memories[0].memory.id, recalled.notice) == (4, None)
    assert real_store.recall("Where does her sister live?").memories[0].memory.id == 3
    assert real_store.remember("Plays the flute").memory.id == 5
    tools.assert_the_log_agrees()


def test_an_empty_store_has_nothing_to_rebuild(esfis):
    assert esfis("--rebuild") == "Rebuilt 0 memories from the log.\n"


def test_a_short_log_is_mended_first(memories, log):
    with Store() as store:
        log.write_bytes(log.read_bytes()[:500])
        assert store.rebuild().lost == ()
        assert everything(store) == memories


def test_a_damaged_line_is_named_with_what_it_cost(memories, log, database, esfis):
    wreck(database, "memories")
    lines = log.read_bytes().splitlines(keepends=True)
    lines[9] = b"\0" * len(lines[9])  # its line break too, which joins it to the next
    log.write_bytes(b"".join(lines))
    rebuilt = esfis("--rebuild", "--json")
    assert (rebuilt["memories"], rebuilt["damaged_lines"], rebuilt["lost"]) == (40, [10], [10])


def test_an_older_database_put_back_beside_a_shorter_log_loses_nothing(memories, log, database):
    older = database.read_bytes()
    with Store() as store:
        store.remember("Plays the oboe")
    log.write_bytes(log.read_bytes().splitlines(keepends=True)[-1])
    database.write_bytes(older)
    with Store() as store:
        assert everything(store)[1:] == memories
    tools.assert_the_log_agrees()


@pytest.mark.parametrize("size", [0, 50, PAGE, 5 * PAGE + 7])
def test_a_database_that_was_cut_short_is_rebuilt_and_says_so(memories, database, caplog, size):
    database.write_bytes(database.read_bytes()[:size])
    with Store() as store:
        assert everything(store) == memories
    assert "rebuilt from the log" in caplog.text


def test_damage_that_shows_only_in_use_names_the_cure(memories, database, esfis):
    wreck(database, "memories")
    assert "esfis --rebuild" in esfis("--list", code=1)
    assert "esfis --rebuild" in json.dumps(esfis("--doctor", "--json", partly=True))
    with Store() as running:
        with pytest.raises(StoreDamaged):
            running.remember("Plays the oboe")
        esfis("--rebuild")
        assert everything(running) == memories


def test_an_assistant_is_told_of_damage_and_not_of_an_empty_store(memories, database):
    wreck(database, "memories")
    call = {"name": "recall", "arguments": {"query": "Viu a Vic"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    server = [sys.executable, "-m", "esfis", "--mcp"]
    result = json.loads(subprocess.check_output(server, input=request.encode()))["result"]
    assert result["isError"]
    assert "esfis --rebuild" in result["content"][0]["text"]


def test_with_no_log_a_damaged_database_is_left_untouched(memories, database, log, esfis):
    wreck(database, "memories")
    log.unlink()
    before = database.read_bytes()
    assert "left untouched" in esfis("--rebuild", code=1)
    assert database.read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be moved")
def test_closing_a_store_whose_file_was_replaced_spares_the_new_one(memories, database):
    with Store() as idle, Store() as busy:
        idle.remember("Plays the oboe")
        database.unlink()
        busy.remember("Plays the flute")
        idle.close()
        with Store() as third:
            assert len(everything(third)) == len(memories) + 2
    tools.assert_the_log_agrees()


def test_whatever_page_is_damaged_it_is_never_an_empty_store(memories, database, log):
    sound, chance = (database.read_bytes(), log.read_bytes()), random.Random(tools.SEED)
    for page in [*range(len(sound[0]) // PAGE)] * (10 if tools.IS_SOAK else 1):
        filler = chance.choice([bytes(PAGE), chance.randbytes(PAGE)])
        database.write_bytes(sound[0][: page * PAGE] + filler + sound[0][(page + 1) * PAGE :])
        log.write_bytes(sound[1])
        with Store() as store:
            try:
                assert everything(store) == memories
                assert store.recall("Viu a Vic").memories
                store.remember("Plays the oboe")
            except StoreError as error:
                advice = str(error)
            else:
                advice = "--rebuild"
            assert "--rebuild" in advice
            store.rebuild()
            assert everything(store)[-len(memories) :] == memories


@pytest.mark.parametrize("missing", [1, 500, PAGE - 1])
def test_a_database_that_lost_its_last_bytes_names_the_cure(memories, database, esfis, missing):
    database.write_bytes(database.read_bytes()[:-missing])
    for words in (["--list"], ["--recall", "Viu a Vic"], ["--add", "Plays the oboe"]):
        assert "esfis --rebuild" in esfis(*words, code=1)
    esfis("--rebuild")
    with Store() as store:
        assert everything(store) == memories


def test_damage_that_sqlite_does_not_notice_names_the_cure(memories, database, esfis):
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("PRAGMA writable_schema = ON")  # so that the row changes, and its index does not
        db.execute(
            "UPDATE sqlite_master SET sql = replace(sql, 'memories (created_at)', 'memories (id)')"
        )
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE memories SET created_at = 'garbage' WHERE id = 5")
    assert "esfis --rebuild" in esfis("--list", code=1)


def during_a_rebuild(store, action, times=1):
    """Runs `action` on another thread as each of the first builds begins, and waits for it."""
    builds = []

    def progress(_, done, __):
        if not done:
            builds.append(len(builds) < times and other.submit(action, len(builds)).result(30))

    with ThreadPoolExecutor(1) as other:
        return store.rebuild(progress=progress), len(builds)


@pytest.mark.parametrize("count", [3, 400], ids=["a few lines", "another round"])
@pytest.mark.parametrize("is_shared", [True, False], ids=["same store", "another"])
def test_what_is_written_during_a_rebuild_does_not_wait_and_is_kept(memories, count, is_shared):
    def write(_):
        for number in range(count):
            (store if is_shared else other).remember(f"Meanwhile {number}")
        other.correct("Viu a Olot", id=42)
        tools.delete_without_erasing(other, 3)  # erasing would start the rebuild again

    with Store() as store, Store() as other:
        rebuilt, builds = during_a_rebuild(store, write)
        assert (rebuilt.memories, rebuilt.lost, builds) == (len(memories) + count, (), 1)
        assert everything(other)[0].text == "Viu a Olot"
    assert "memory.db" not in tools.holders("Note 10")
    tools.assert_the_log_agrees()


def test_scrubs_during_a_rebuild_leave_no_text_and_cannot_keep_it_from_ending(memories):
    with Store() as store:
        ids = [store.remember(f"Key {number} is xylocarp").memory.id for number in range(3)]
        _, builds = during_a_rebuild(store, lambda n: store.delete(ids[n], scrub=True), times=3)
        assert (builds, everything(store)) == (4, memories)
    assert tools.holders("xylocarp") == []
    tools.assert_the_log_agrees()


@pytest.mark.parametrize(
    "moment", ["1970-01-01T00:00:07+00:00", "1970-06-01T12:00+00:00", "3001-01-01T00:00+00:00"]
)
def test_what_was_saved_with_a_wrong_clock_is_rebuilt(store, set_clock, moment):
    set_clock(moment)
    store.remember("Plays the oboe", expires_at="7d")
    store.correct("Plays the flute", id=1)
    before = everything(store)
    rebuilt = store.rebuild()
    assert (rebuilt.damaged_lines, rebuilt.altered_lines, everything(store)) == ((), (), before)
