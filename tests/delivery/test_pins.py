from dataclasses import replace

import pytest

from esfis.core import Conflict, InvalidInput
from esfis.core.delivery import handshake
from tests.durability.tools import assert_the_log_agrees, holders

RULE = "Answer in Catalan"


def rule(store, text=RULE, **details):
    return store.remember(text, kind="instruction", **details).memory.id


def long(name):
    return f"{name}: ".ljust(handshake.BUDGET * 6 // 10, "x")


def pinned(store):
    return sorted(one.text for one in store.memories().memories if one.pinned_at)


def test_a_pin_changes_nothing_else(store, set_clock):
    set_clock("2024-03-04T10:00")
    first = store.get(rule(store))
    set_clock("2026-01-01T10:00")
    new = store.pin(first.id)
    assert (replace(new, pinned_at=None), new.pinned_at.year) == (first, 2026)
    assert store.pin(first.id) == new
    assert store.unpin(first.id) == first
    assert store.lineage(first.id) == [first]
    store.forget(first.id)
    with pytest.raises(Conflict):
        store.pin(first.id)


def test_only_an_instruction_has_a_pin(store):
    with pytest.raises(InvalidInput, match="is a fact"):
        store.pin(store.remember("Plays the oboe").memory.id)
    store.correct(id=store.pin(rule(store)).id, kind="fact")
    assert pinned(store) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda store, id: store.correct("Answer in Spanish", id=id),
        lambda store, id: store.correct(id=id, project="shop"),
        lambda store, id: store.correct("Use tabs", id=id),
        lambda store, id: store.remember("Use tabs", supersedes=id),
        lambda store, _: store.remember(RULE, cues=["writing"]),
        lambda store, _: store.remember(RULE, confidence="high"),
        lambda store, id: store.restore(store.forget(id)[0].id),
    ],
    ids=["edit", "move", "merge", "supersede", "cues", "twin", "restore"],
)
def test_a_pin_outlasts_a_change(store, change):
    rule(store, "Use tabs")
    old = store.pin(rule(store))
    new = change(store, old.id).memory
    assert (new.pinned_at, pinned(store)) == (old.pinned_at, [new.text])
    assert_the_log_agrees()


def test_a_pin_is_exported(store, home):
    store.pin(rule(store))
    store.export(home / "export")
    assert store.import_notes(home / "export").unchanged == 1
    with type(store)(home / "other") as other:
        assert not other.import_notes(home / "export").remarks
        assert other.get(1).pinned_at == store.get(1).pinned_at


def test_a_pinned_statement_follows_its_file(store, home):
    (file := home / "CLAUDE.md").write_text("- Serve the shop on port 5434")
    store.import_notes(file, as_instructions=True)
    store.pin(1)
    for port in (5435, 5434):
        file.write_text(f"- Serve the shop on port {port}")
        store.import_notes(file, as_instructions=True)
        assert pinned(store) == [f"Serve the shop on port {port}"]
    store.unimport(file)
    store.import_notes(file, as_instructions=True)
    assert pinned(store) == ["Serve the shop on port 5434"]


@pytest.mark.parametrize(
    ("first", "second", "fits"),
    [(None, None, False), (None, "a", False), ("a", None, False), ("a", "b", True)],
)
def test_pins_that_meet_must_fit_together(store, first, second, fits):
    store.pin(rule(store, long("One"), project=first))
    other = rule(store, long("Two"), project=second)
    if fits:
        store.pin(other)
    else:
        with pytest.raises(InvalidInput, match=f"#{other} would not fit"):
            store.pin(other)
    assert (len(pinned(store)), bool(store.get(other).pinned_at)) == (1 + fits, fits)
    assert_the_log_agrees()


def test_a_project_that_a_correction_has_overfilled_stops_no_other(store):
    store.pin(rule(store, long("One"), project="a"))
    store.correct(long("Two"), id=store.pin(rule(store, project="a")).id)
    assert store.pin(rule(store, project="b")).pinned_at


def test_a_scrub_takes_the_line_of_the_pin(store):
    store.delete(store.pin(rule(store)).id, scrub=True)
    assert store.rebuild().damaged_lines == ()
    assert store.memories(include_inactive=True).total == 0
    store.close()
    assert holders("Catalan") == []


def test_the_command_line(esfis, no_model):
    esfis("--add", RULE, "--instruction")
    esfis("--add", "Plays the oboe")
    assert "[#1]" in esfis("--pin", "1", "1")
    assert "pinned instruction" in esfis("--list")
    assert "pinned_at" in esfis("--show", "1", "--json")
    assert "is a fact" in esfis("--pin", "2", code=1)
    assert ["pinned_at" in one for one in esfis("--unpin", "1", "--json")] == [False]
