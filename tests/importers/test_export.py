import shutil

import pytest
import yaml

from esfis.core import InvalidInput, Store, StoreError

FIELDS = "uid kind text summary project project_id confidence created_at expires_at"


def contents(store):
    memories = store.memories(include_inactive=True).memories
    return {tuple(getattr(m, name) for name in FIELDS.split()) for m in memories if m.active}


@pytest.fixture
def folder(store, home, repository, set_clock):
    set_clock("2026-03-01T10:00")
    store.remember("Plays the oboe", confidence="low", expires_at="2031-01-01")
    store.remember('Respon: en "català" #1\n\n  i breu\\', kind="instruction", project="Botiga")
    store.remember("Be brief", kind="instruction", summary="Style\nand tone")
    store.remember(
        "---\ndescription: x\n---\n  checksum: 1\ntrailing  \nA\rB\u2028🐘", summary="null"
    )
    store.remember("???", project=str(repository("work/api")))
    store.remember("北京", project=str(repository("own/api")), expires_at="2020-01-01")
    store.forget(store.remember("Forgotten").memory.id)
    set_clock("2026-06-01T10:00")
    assert store.export(home / "out").written == 6
    return home / "out"


def test_an_empty_store_gets_back_the_same_memories(store, folder, home):
    with Store(home / "other") as other:
        assert other.import_notes(folder).added == 6
        assert contents(other) == contents(store)
        assert other.import_notes(folder).unchanged == 6


def test_the_same_store_is_unchanged_even_by_notes_of_memories_since_ended(store, folder, log):
    store.delete(1)
    store.correct("Be briefer", id=3)
    before = log.read_bytes()
    assert store.import_notes(folder).unchanged == 6
    assert log.read_bytes() == before


def test_the_frontmatter_is_valid_yaml(folder):
    for path in folder.iterdir():
        assert yaml.safe_load(path.read_text(encoding="utf-8").split("\n---\n")[0])["description"]


def test_an_edited_note_is_left_alone_and_imports_as_an_edit(store, folder):
    path = folder / "1-plays-the-oboe.md"
    path.write_bytes(path.read_bytes().replace(b"oboe\n", b"flute\n"))
    assert store.import_notes(folder).updated == 1
    assert [(m.text, m.confidence) for m in store.lineage(1) if m.active] == [
        ("Plays the flute", "low")
    ]
    assert store.export(folder).edited == (path,)
    assert b"flute" in path.read_bytes()
    assert store.import_notes(folder).unchanged == 6


def test_reformatting_a_note_is_no_edit(store, folder):
    path = folder / "1-plays-the-oboe.md"
    path.write_bytes(path.read_bytes().replace(b'"', b"").replace(b"2026-03-01", b"2026-03-02"))
    store.forget(1)
    assert store.import_notes(folder).unchanged == 6
    assert store.export(folder).removed == 0


def test_the_original_notes_add_nothing_to_a_restored_export(store, home):
    (home / "a.md").write_text("---\ndescription: Deploys\n---\nStaging first.")
    store.import_notes("a.md")
    store.export("out")
    with Store(home / "other") as other:
        other.import_notes("out")
        assert other.import_notes("a.md").unchanged == 1


def test_a_scrub_takes_out_the_name_of_the_file_that_it_came_from(folder, home):
    with Store(home / "other") as other:
        other.import_notes(folder)
        other.delete(1, scrub=True)
        assert not [path for path in (home / "other").iterdir() if b"oboe" in path.read_bytes()]
        assert other.import_notes(folder).added == 0


def test_exporting_again_touches_only_its_own_outdated_notes(store, folder, home):
    with Store(home / "other") as other:
        other.remember("From another store")
        other.export(folder)
        other.import_notes(folder / "2-respon-en-catala-1-i-breu.md")
        other.forget(2)
        assert other.export(folder).removed == 0
    copy = shutil.copy(folder / "1-plays-the-oboe.md", folder / "1-my-copy.md")
    mine = folder / "8-plays-the-harp.md"
    mine.write_text("My own file")
    store.correct("Plays the harp", id=1)

    result = store.export(folder)

    assert (result.written, result.unchanged, result.removed) == (1, 5, 1)
    assert mine.read_text() == "My own file"
    assert {path.name for path in folder.glob("[18]-*")} == {
        "1-from-another-store.md",
        copy.name,
        "8-plays-the-harp.md",
        "8-plays-the-harp-2.md",
    }


def test_a_folder_that_cannot_be_written_is_named(store, home):
    (home / "file").touch()
    with pytest.raises(StoreError, match=r"Cannot write to .*file"):
        store.export(home / "file/notes")
    with pytest.raises(InvalidInput, match="not a folder"):
        store.export(home / "file")
