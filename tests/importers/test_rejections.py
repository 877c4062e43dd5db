"""What the user forgot, deleted or unticked stays out, whatever changes around it."""

import pytest

from esfis.core import Store
from tests.durability.tools import assert_the_log_agrees
from tests.support.undo import Steps

DOCTOR, TEA = "I see Dr Vila on Tuesdays, at the clinic", "I like tea"
FILLER = [f"Fact number {word} about me, which makes the section long" for word in "abcde"]


def write(path, bullets, heading="Me", marker="-"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"## {heading}\n" + "".join(f"{marker} {one}\n" for one in bullets))
    return path


def said(store):
    return "\n".join(memory.text for memory in store.memories().memories)


def reject(store, path, how):
    if how == "untick":
        steps = Steps(store)
        keys = (
            one.key
            for text, one in steps.preview(path.parent, all_files=True).items()
            if "Vila" in text
        )
        steps.import_picked(path.parent, all_files=True, unticked=frozenset(keys))
        return
    store.import_notes(path.parent, all_files=True)
    (memory,) = (one for one in store.memories().memories if "Vila" in one.text)
    if how == "forget":
        store.forget(memory.id, reason="its file no longer says it")
    else:
        store.delete(memory.id, scrub=how == "scrub")
    store.rebuild()


CHANGES = {
    "neighbour": lambda path, rest: write(path, [DOCTOR, "I like coffee", *rest]),
    "heading": lambda path, rest: write(path, [DOCTOR, "I like coffee", *rest], "About me"),
    "longer": lambda path, _: write(path, ["I like coffee", DOCTOR, *FILLER]),
    "shorter": lambda path, _: write(path, [DOCTOR, "I like coffee"]),
    "numbered": lambda path, rest: write(path, ["I like coffee", DOCTOR, *rest], marker="1."),
    "rewrapped": lambda path, rest: write(path, [DOCTOR.replace(", ", ",\n  "), "I like coffee"]),
}


@pytest.mark.parametrize("how", ["forget", "delete", "scrub", "untick"])
@pytest.mark.parametrize("rest", [[], FILLER], ids=["short", "long"])
@pytest.mark.parametrize("change", CHANGES)
def test_it_stays_out_and_what_is_new_comes_in(store, home, how, rest, change):
    reject(store, path := write(home / "notes/me.md", [DOCTOR, TEA, *rest]), how)
    CHANGES[change](path, rest)
    store.refresh_imports()
    assert ("Vila" in said(store), "I like coffee" in said(store)) == (False, True)
    assert_the_log_agrees()


@pytest.mark.parametrize("how", ["forget", "delete", "untick"])
def test_it_stays_out_of_a_copy_and_of_a_file_that_has_moved(store, home, how):
    paths = [write(home / "notes" / name, [DOCTOR, TEA]) for name in ("AGENTS.md", "CLAUDE.md")]
    reject(store, paths[0], how)
    for path in paths:
        write(path, [DOCTOR, TEA, "I cycle"])
    store.refresh_imports()
    assert said(store) == "Me: I cycle"
    (moved := home / "notes/old").mkdir()
    for path in paths:
        path.rename(moved / path.name)
    store.refresh_imports()
    write(moved / "AGENTS.md", [DOCTOR, TEA, "I cycle", "I swim"])
    store.refresh_imports()
    assert ("Vila" in said(store), "I swim" in said(store)) == (False, True)


@pytest.mark.parametrize("how", ["forget", "delete"])
def test_another_file_may_say_the_same_of_something_else(store, home, how):
    reject(store, write(home / "notes/me.md", [DOCTOR, TEA]), how)
    write(home / "notes/pol.md", [TEA, "I row"], "Pol")
    store.refresh_imports()
    assert TEA in said(store)


@pytest.mark.parametrize("how", ["forget", "delete", "untick"])
def test_it_comes_in_once_its_own_text_changes(store, home, how):
    reject(store, path := write(home / "notes/me.md", [DOCTOR, TEA]), how)
    write(path, [DOCTOR.replace("Vila", "Roca"), TEA])
    store.refresh_imports()
    assert ("Roca" in said(store), TEA in said(store)) == (True, False)


@pytest.mark.parametrize("reason", ["its file no longer says it", "its import was taken back"])
@pytest.mark.parametrize("lost", [None, "memory.db", "log.jsonl"])
def test_a_typed_reason_steers_nothing(store, home, reason, lost):
    store.import_notes(path := write(home / "me.md", [DOCTOR]))
    store.forget(1, reason=reason)
    store.close()
    if lost:
        (home / ".esfis" / lost).unlink()
    with Store() as again:
        assert (again.import_notes(path).added, again.get(1).end_reason) == (0, reason)
