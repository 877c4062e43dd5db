"""Two computers synchronise through the real Syncthing, and through git."""

import pytest

from tests.benchmarks import servers
from tests.benchmarks.servers import Running
from tests.services.services import names, wait_until

PORT = "The staging database listens on port 5434"
NUTS = "Ana is allergic to nuts"
GYM = "The gym closes at nine"
CAR = "The car is parked on the third floor"
# One word in lower case, so that it would be found in the index of words too.
SECRET_WORD = "zanzibarquokk"
SECRET = f"The neighbour's nickname is {SECRET_WORD}"


@pytest.fixture
def meet(service, laptop, desktop):
    """Carries and exchanges until the folder is at rest. Returns the last two exchanges."""

    def until_at_rest():
        for _ in range(4):
            service.carry()
            carried = names(laptop.replica)
            synced = [computer.esfis("--sync") for computer in (laptop, desktop)]
            if names(laptop.replica) == names(desktop.replica) == carried:
                assert [(one["waiting"], one["problems"]) for one in synced] == [(0, [])] * 2
                assert laptop.history() == desktop.history()
                return synced
        pytest.fail("The computers keep changing the folder")

    return until_at_rest


@pytest.fixture
def share(service, laptop, desktop):
    """The usual start: the desktop joins a folder that has arrived, with the laptop's memories."""

    def start_with(*texts):
        laptop.fill(*texts)
        laptop.join()
        service.carry()
        assert desktop.join()["received"] == len(texts)
        service.carry()

    return start_with


def assert_is_nowhere(word, *computers):
    for computer in computers:
        assert not computer.in_home(word)
        assert not computer.in_replica(word)


def test_two_full_homes_that_were_set_up_apart_become_one(laptop, desktop, meet):
    laptop.fill(PORT, NUTS)
    desktop.fill(NUTS, GYM, CAR)
    assert [len(computer.join()["devices"]) for computer in (laptop, desktop)] == [1, 1]

    assert [len(synced["devices"]) for synced in meet()] == [2, 2]
    assert laptop.in_force() == desktop.in_force() == sorted([PORT, NUTS, GYM, CAR])


def test_corrections_forgets_and_a_conflict_reach_both(laptop, desktop, share, meet):
    share(PORT, NUTS, GYM, CAR)
    sesame, one, other = f"{NUTS} and sesame", PORT.replace("34", "35"), PORT.replace("34", "36")
    desktop.esfis("--add", sesame, "--supersedes", desktop.id_of(NUTS), "--reason", "a new test")
    laptop.esfis("--forget", laptop.id_of(GYM))
    desktop.esfis("--forget", desktop.id_of(CAR))
    laptop.esfis("--add", one, "--supersedes", laptop.id_of(PORT))
    desktop.esfis("--add", other, "--supersedes", desktop.id_of(PORT))

    assert [synced["conflicts"] for synced in meet()] == [1, 1]
    assert laptop.in_force() == [sesame, one, other]
    assert (NUTS, False, "a new test", None) in laptop.history().values()

    laptop.esfis("--forget", laptop.id_of(one))
    assert [synced["conflicts"] for synced in meet()] == [0, 0]
    assert desktop.in_force() == [sesame, other]


def test_files_merged_on_both_sides_lose_nothing(laptop, desktop, share, meet):
    share(PORT)
    before = names(laptop.replica)
    shelves = laptop.save_until_files_merge("FileReader {} holds the laptop's invoices")
    lockers = desktop.save_until_files_merge("Locker {} belongs to the night shift")

    meet()
    assert laptop.in_force() == sorted([PORT, *shelves, *lockers])
    assert names(laptop.replica).isdisjoint(before)


def test_a_scrub_reaches_a_text_that_was_merged_meanwhile(laptop, desktop, share, meet):
    share(SECRET, PORT)
    assert desktop.in_home(SECRET_WORD)
    desktop.esfis("--delete", desktop.id_of(SECRET), "--scrub")
    shelves = laptop.save_until_files_merge("FileReader {} holds the laptop's invoices")
    assert laptop.in_replica(SECRET_WORD)

    meet()
    assert_is_nowhere(SECRET_WORD, laptop, desktop)
    assert laptop.in_force() == sorted([PORT, *shelves])


def test_both_sides_scrub_from_one_file(laptop, desktop, share, meet):
    """Each replaces it with nearly the same records. To git, two renames would be a conflict."""
    other = "The cat's secret name is wobblegong"
    staying = [f"Drawer {number} has the spare cables" for number in range(50)]
    share(*staying, SECRET, other)  # last, so that before encryption the three files begin alike
    (shared,) = laptop.in_replica(SECRET) & desktop.in_replica(other)
    laptop.esfis("--delete", laptop.id_of(SECRET), "--scrub")
    desktop.esfis("--delete", desktop.id_of(other), "--scrub")
    assert shared not in names(laptop.replica) | names(desktop.replica)
    laptop.esfis("--add", GYM)
    desktop.esfis("--add", CAR)

    meet()
    assert_is_nowhere(SECRET_WORD, laptop, desktop)
    assert_is_nowhere("wobblegong", laptop, desktop)
    assert laptop.in_force() == sorted([GYM, CAR, *staying])


@pytest.mark.parametrize("service", ["syncthing"], indirect=True)
def test_a_running_server_exchanges_without_being_asked(service, laptop, desktop, share):
    share(NUTS)
    with service.running(), Running(servers.ESFIS, desktop.home) as server:
        assert PORT not in server.search("staging database")
        laptop.esfis("--add", PORT)
        wait_until(lambda: PORT in server.search("staging database"), "The server lacks the save")

        server.save(GYM)
        wait_until(lambda: laptop.esfis("--sync")["received"], "The server did not send its save")
    assert laptop.in_force() == sorted([NUTS, PORT, GYM])
