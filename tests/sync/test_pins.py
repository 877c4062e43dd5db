import pytest

from tests.sync.devices import said_in, settle

OLD, NEW = "Answer in Catalan", "Answer in Spanish"


@pytest.fixture(autouse=True)
def rule(laptop, desktop):
    laptop.save(OLD, kind="instruction")
    settle(laptop, desktop)


def agreed(laptop, desktop):
    settle(laptop, desktop)
    assert laptop.state() == desktop.state()
    return [(one.text, bool(one.pinned_at)) for one in desktop.memories().memories]


def test_a_pin_travels(laptop, desktop):
    laptop.pin(1)
    assert agreed(laptop, desktop) == [(OLD, True)]
    desktop.unpin(1)
    assert agreed(desktop, laptop) == [(OLD, False)]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda store: store.correct(NEW, id=1), [(NEW, True)]),
        (lambda store: store.correct(id=1, kind="fact"), [(OLD, False)]),
        (lambda store: store.correct(id=1, cues=["writing"]), [(OLD, True)]),
        (lambda store: store.pin(1), [(OLD, True)]),
        (lambda store: store.forget(1), []),
    ],
    ids=["edit", "fact", "cues", "pin", "forget"],
)
def test_one_pins_and_the_other_changes(laptop, desktop, change, expected):
    laptop.pin(1)
    change(desktop)
    assert agreed(laptop, desktop) == expected


def test_both_carry_an_unpin_over_to_a_correction(laptop, desktop, home):
    laptop.pin(1)
    settle(laptop, desktop)
    laptop.unpin(1)
    desktop.correct(NEW, id=1)
    laptop.sync()
    held = [path.rename(home / path.name) for path in list(laptop.folder.glob("*.esfis"))]
    desktop.sync()
    laptop.sync()
    for path in held:
        path.replace(laptop.folder / path.name)
    assert agreed(desktop, laptop) == [(NEW, False)]


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_changes_to_a_label_the_later_holds(laptop, desktop, set_clock, order):
    for device, cue, day in [(laptop, "zebra", 1), (desktop, "apple", 2)][::order]:
        set_clock(f"2030-01-0{day}T10:00")
        device.correct(id=1, cues=[cue])
    set_clock("2020-01-01T10:00")  # a clock that is behind changes nothing
    agreed(*[laptop, desktop][::order])
    assert [one.cues for one in laptop.every()] == [("apple",)]


def test_a_label_that_a_correction_has_replaced_is_not_passed_on_again(laptop, desktop):
    laptop.correct(id=1, cues=["old"])
    laptop.correct(NEW, id=1, cues=["new"])
    agreed(laptop, desktop)
    assert desktop.get(2).cues == ("new",)


def test_a_label_follows_a_memory_that_was_restored_meanwhile(laptop, desktop):
    laptop.pin(1)
    desktop.restore(desktop.forget(1)[0].id)
    assert agreed(laptop, desktop) == [(OLD, True)]


def test_a_scrub_takes_the_cues_out_of_the_folder(laptop, desktop):
    laptop.correct(id=1, cues=["xylocarp"])
    agreed(laptop, desktop)
    desktop.delete(1, scrub=True)
    agreed(desktop, laptop)
    assert "xylocarp" not in said_in(laptop.folder)
    assert laptop.holders("xylocarp") == desktop.holders("xylocarp") == []
