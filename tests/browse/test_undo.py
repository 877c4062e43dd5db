import random
from contextlib import suppress

import pytest

from esfis.core import InvalidInput, MemoryNotFound, StoreError
from esfis.core.browse import listing, undo
from esfis.core.browse.listing import Query
from esfis.core.memories import review
from esfis.core.observe import proposals
from esfis.core.observe.extraction import Proposal
from esfis.core.storage import log
from esfis.core.storage.undo_recorder import UndoRecorder
from tests.durability.tools import IS_SOAK, assert_the_log_agrees
from tests.support.undo import Steps, in_force


@pytest.fixture
def steps(store, set_clock):
    set_clock("2024-03-04T10:00")
    store.remember("Lives in Reus", cues=["travel"], confidence="high")
    store.remember("Use tabs", kind="instruction", project="shop")
    set_clock("2026-01-01T10:00")
    return Steps(store)


def texts(store):
    return sorted(one.text for one in store.memories().memories)


def test_every_level_of_one_memory_is_undone(store, steps):
    actions = [
        lambda _, caller: store.remember("Be brief", caller=caller).memory,
        lambda id, caller: store.correct("Be very brief", id=id, caller=caller).memory,
        lambda id, caller: store.correct(id=id, project="blog", caller=caller).memory,
        lambda id, caller: store.correct(id=id, kind="instruction", caller=caller).memory,
        lambda id, caller: store.pin(id, caller=caller),
        lambda id, caller: store.forget(id, caller=caller)[0],
        lambda id, caller: store.restore(id, caller=caller).memory,
        lambda id, caller: store.unpin(id, caller=caller),
    ]
    states, id = [], None
    for act in actions:
        states.append(in_force(store))
        id = act(id, steps.new()).id
    for state in reversed(states):
        assert (steps.undo(), in_force(store)) == (0, state)
    assert_the_log_agrees()


def test_what_comes_back_has_its_date_and_is_found(store, steps):
    store.forget(1, caller=steps.new())
    steps.undo()
    (match,) = store.recall("Lives in Reus").memories
    assert f"{match.memory.created_at:%Y-%m}" == "2024-03"
    assert listing.find(store.context, Query(state="forgotten")).ids == []


@pytest.mark.parametrize("details", [{}, {"cues": ["indenting"]}, {"summary": "Tabs"}])
def test_twins_that_an_edit_merged_are_separate_again(store, steps, details):
    other = store.remember("Use spaces", kind="instruction", project="shop").memory
    before = in_force(store)
    store.correct("Use tabs", id=other.id, caller=steps.new(), **details)
    assert texts(store) == ["Lives in Reus", "Use tabs"]
    assert (steps.undo(), in_force(store)) == (0, before)
    for memory in store.memories().memories:
        assert [one.id for one in store.lineage(memory.id) if one.active] == [memory.id]


def test_a_restore_gives_way_to_what_it_replaced(store, steps):
    store.correct("Lives in Vic", id=1)
    store.remember("Is on leave", expires_at="2025-01-01")
    before, caller = in_force(store), steps.new()
    store.restore(1, caller=caller)
    store.restore(4, caller=caller)
    assert (steps.undo(), in_force(store)) == (0, before)
    assert len(listing.find(store.context, Query(state="expired")).ids) == 1


@pytest.mark.parametrize(
    ("mine", "theirs", "left"),
    [
        ("add", lambda store: store.correct("Owns a car", id=3), ["Lives in Reus", "Owns a car"]),
        ("edit", lambda store: store.correct("Lives in Olot", id=3), ["Lives in Olot"]),
        ("edit", lambda store: store.forget(3), []),
        ("edit", lambda store: store.delete(3), []),
        ("edit", lambda store: store.delete(1), ["Lives in Vic"]),
        ("forget", lambda store: store.restore(1), ["Lives in Reus"]),
        (
            "forget",
            lambda store: store.correct("In Vic", id=store.restore(1).memory.id),
            ["In Vic"],
        ),
        ("forget", lambda store: store.remember("Lives in Reus"), ["Lives in Reus"]),
        ("forget", lambda store: store.delete(1), []),
    ],
)
def test_what_someone_has_changed_since_is_left_and_counted(store, steps, mine, theirs, left):
    caller = steps.new()
    {
        "add": lambda: store.remember("Owns a van", caller=caller),
        "edit": lambda: store.correct("Lives in Vic", id=1, caller=caller),
        "forget": lambda: store.forget(1, caller=caller),
    }[mine]()
    store.forget(2, caller=caller)
    theirs(store)
    assert (steps.undo(), texts(store)) == (1, [*left, "Use tabs"])


def test_an_undo_that_fails_part_way_can_be_finished(store, steps, monkeypatch):
    before, caller, stand_ins = in_force(store), UndoRecorder(), {}
    store.forget(1, 2, caller=caller)

    def fill_the_disk(_, done, __):
        def append(*_):
            raise OSError(28, "No space left on device")

        if done:
            patch.setattr(log, "append", append)

    monkeypatch.setattr(undo, "BATCH", 1)
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        undo.undo(store.context, caller.step, stand_ins, fill_the_disk)
    assert (undo.undo(store.context, caller.step, stand_ins, lambda *_: None), in_force(store)) == (
        0,
        before,
    )


def test_keeping_look_alikes_together_is_undone(store, steps):
    store.remember("Staging listens on port 5434")
    store.remember("Staging listens on port 5435")
    group = [match.memory for match in store.review()[0]]
    review.keep_together(store.context, steps.new(), group)
    review.keep_together(store.context, steps.new(), group)
    steps.undo()
    assert store.review() == []
    steps.undo()
    assert len(store.review()) == 1


def test_observes_proposals_are_undone_together(store, steps):
    before, caller = in_force(store), steps.new()
    for text, replaces in (("Owns a van", None), ("Lives in Vic", store.get(1))):
        proposal = Proposal(text=text, kind="fact", quote=text, is_quoted=True)
        assert (
            proposals.accept(store.context, caller, proposal, None, replaces).memory.source
            == "observe"
        )
    assert (steps.undo(), in_force(store)) == (0, before)


def test_deleting_what_came_back_leaves_nothing_to_restore(store, steps):
    store.forget(1, caller=steps.new())
    steps.undo()
    store.delete(3, scrub=True)
    assert listing.find(store.context, Query(text="Reus", state="all")).ids == []
    with pytest.raises(MemoryNotFound):
        store.restore(1)


@pytest.mark.parametrize("seed", range(300 if IS_SOAK else 6))
def test_any_steps_are_undone_in_reverse(store, steps, set_clock, monkeypatch, seed):
    monkeypatch.setattr(undo, "BATCH", 2)
    pick = random.Random(seed).choice
    wordings, places = ("Use tabs", "Be brief", "Lives in Reus"), ("everywhere", "shop", "blog")

    def act(caller):
        every = store.memories(include_inactive=True).memories
        id = pick([one.id for one in every if one.active] or [None])
        place, text, kind = pick(places), pick(wordings), pick(("fact", "instruction"))
        anyway = [
            lambda: store.remember(text, kind=kind, project=place, caller=caller),
            lambda: store.restore(pick(every).id, caller=caller),
        ]
        changes = [
            lambda: store.correct(text, id=id, caller=caller),
            lambda: store.correct(id=id, project=place, caller=caller),
            lambda: store.correct(id=id, kind=kind, cues=[place], caller=caller),
            lambda: pick((store.pin, store.unpin))(id, caller=caller),
            lambda: store.forget(id, caller=caller),
        ]
        with suppress(InvalidInput):  # a fact has no pin
            pick(anyway + changes if id else anyway)()

    states = []
    for day in range(1, 25):
        set_clock(f"2026-02-{day:02}T10:00")
        if states and not pick(range(4)):
            assert (steps.undo(), in_force(store)) == (0, states.pop())
            continue
        states.append(in_force(store))
        caller = steps.new()
        for _ in range(pick((1, 1, 4))):
            act(caller)
    for state in reversed(states):
        assert (steps.undo(), in_force(store)) == (0, state)
    assert_the_log_agrees()
