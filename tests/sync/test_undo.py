from tests.support.undo import Steps, in_force
from tests.sync.devices import settle


def test_an_undo_travels(laptop, desktop):
    laptop.save("Lives in Reus")
    steps, before = Steps(laptop), in_force(laptop)
    laptop.correct("Lives in Vic", id=1, caller=steps.new())
    settle(laptop, desktop)
    steps.undo()
    settle(laptop, desktop)
    assert (in_force(desktop), desktop.state()) == (before, laptop.state())


def test_undoing_the_end_of_a_conflict_brings_it_back(laptop, desktop):
    laptop.save("Lives in Reus")
    settle(laptop, desktop)
    laptop.correct("Lives in Vic", id=1)
    desktop.correct("Lives in Olot", id=1)
    settle(laptop, desktop)
    steps, before = Steps(laptop), in_force(laptop)
    laptop.forget(laptop.id_of("Lives in Vic"), caller=steps.new())
    assert settle(desktop, laptop).conflicts == 0
    assert steps.undo() == 0
    assert settle(desktop, laptop).conflicts == 1
    assert in_force(laptop) == in_force(desktop) == before
