"""What two computers have once their changes have met."""

import shutil
import time
from pathlib import Path

import pytest

from esfis.core import Caller
from esfis.core.browse import listing
from esfis.core.memories import review
from esfis.core.types import lines
from esfis.core.util import times
from tests.durability.tools import write_notes
from tests.support.homes import use_embedder
from tests.sync.devices import Device, said_in, settle

FIRST_RELEASE = Path(__file__).parents[1] / "durability/formats/1"
OLD, MONDAY, FRIDAY = (f"Deploys go out on {day}" for day in ("Tuesday", "Monday", "Friday"))
DAY = 86400


@pytest.fixture
def shared(laptop, desktop):
    """One memory that both have, under different ids."""
    desktop.save("Plays the oboe")
    laptop.save(OLD)
    settle(laptop, desktop)
    assert laptop.id_of(OLD) != desktop.id_of(OLD)
    return lambda device: device.id_of(OLD)


def clone_of(folder, remote=None):
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/description").touch()
    (folder / ".git/config").write_text(f'[remote "origin"]\n\turl = {remote}\n' if remote else "")
    return Caller(folder=folder)


def test_every_field_travels_with_its_history(laptop, desktop):
    details = {"summary": "The boiler", "confidence": "high", "expires_at": "2099-01-01"}
    caller = Caller("mcp", "cursor")
    first = laptop.save("Pressure: 1.2 bar", cues=["no hot water"], caller=caller, **details)
    laptop.correct("Pressure: 1.5 bar", id=first, reason="serviced")
    gone = laptop.save("Answer in Catalan", kind="instruction", project="shop")
    laptop.forget(gone, reason="changed my mind")
    laptop.restore(gone)
    assert (laptop.sync().sent, desktop.sync().received) == (6, 5)  # an add brings its supersede

    def told(device):
        local = ("project_id", "device")
        return [{k: v for k, v in m.to_json().items() if k not in local} for m in device.every()]

    assert told(desktop) == told(laptop)
    assert {one.device for one in desktop.every()} == {"laptop"}
    assert {one.device for one in laptop.every()} == {None}
    assert desktop.recall("no hot water").memories[0].memory.text == "Pressure: 1.5 bar"


def test_settings_and_watched_paths_stay(laptop, desktop, home):
    write_notes(home / "notes", ["The van is in bay 4"])
    laptop.import_notes(home / "notes")
    laptop.context.configure({"language": "ca"})
    settle(laptop, desktop)
    shutil.rmtree(home / "notes")
    assert desktop.texts() == ["The van is in bay 4"]
    assert desktop.context.config.language != "ca"
    assert desktop.refresh_imports() is None
    write_notes(home / "notes", ["The bike is in bay 9"])
    assert not desktop.import_notes(home / "notes").vanished
    assert len(desktop.texts()) == 2


def test_a_correction_outlives_a_forget(laptop, desktop, shared):
    laptop.correct(MONDAY, id=shared(laptop))
    desktop.forget(shared(desktop))
    assert settle(laptop, desktop).conflicts == 0
    assert laptop.texts() == desktop.texts() == [MONDAY, "Plays the oboe"]


@pytest.mark.parametrize("ending", ["forget", "correct"])
def test_two_corrections_conflict_until_one_is_ended(laptop, desktop, shared, ending):
    laptop.correct(MONDAY, id=shared(laptop))
    desktop.correct(FRIDAY, id=shared(desktop))
    assert settle(laptop, desktop).conflicts == 1
    for one in (laptop, desktop):
        monday, friday = one.id_of(MONDAY), one.id_of(FRIDAY)
        assert {version.text for version in one.lineage(monday)} == {OLD, MONDAY, FRIDAY}
        assert {match.memory.id for match in one.review()[0]} == {monday, friday}
        assert f"conflicts with #{friday}" in lines.line(one.recall("Monday deploys").memories[0])

    if ending == "forget":
        desktop.forget(desktop.id_of(MONDAY))
    else:
        desktop.correct(FRIDAY, id=desktop.id_of(MONDAY))
    assert settle(laptop, desktop).conflicts == 0
    assert laptop.texts() == desktop.texts() == [FRIDAY, "Plays the oboe"]


def test_the_same_correction_twice_is_no_conflict(laptop, desktop, shared):
    for one in (laptop, desktop):
        one.correct(MONDAY, id=shared(one))
    assert settle(laptop, desktop).conflicts == 0
    assert laptop.texts() == [MONDAY, "Plays the oboe"]
    assert laptop.state() == desktop.state()


def test_new_cues_yield_to_a_correction(laptop, desktop, shared):
    laptop.correct(id=shared(laptop), cues=["shipping"])
    desktop.correct(FRIDAY, id=shared(desktop))
    assert settle(laptop, desktop).conflicts == 0
    assert laptop.texts() == desktop.texts() == [FRIDAY, "Plays the oboe"]


def test_two_memories_that_replaced_each_other_both_return(laptop, desktop):
    laptop.save(MONDAY), laptop.save(FRIDAY)
    settle(laptop, desktop)
    laptop.correct(FRIDAY, id=laptop.id_of(MONDAY))
    desktop.correct(MONDAY, id=desktop.id_of(FRIDAY))
    settle(laptop, desktop)
    assert laptop.texts() == [FRIDAY, MONDAY]
    assert laptop.state() == desktop.state()


def test_what_both_saved_or_imported_is_in_force_once(laptop, desktop, home):
    for one, text in ((laptop, "Viu a Vic"), (desktop, "viu a vic.")):
        one.save(text)
        write_notes(notes := home / f"{one.root.name}-notes", ["The van is in bay 4"])
        one.import_notes(notes)
    settle(laptop, desktop)
    assert len(laptop.texts()) == 2
    assert laptop.state() == desktop.state()
    for one in (laptop, desktop):
        assert one.import_notes(home / f"{one.root.name}-notes").added == 0


def test_a_delete_reaches_both_and_a_scrub_leaves_nothing(laptop, desktop, shared):
    secret = laptop.save("The door code is xylocarp")
    settle(laptop, desktop)
    desktop.correct(id=desktop.id_of("The door code is xylocarp"), cues=["getting in"])
    desktop.sync()
    assert "xylocarp" in said_in(laptop.folder)
    laptop.delete(shared(laptop))
    laptop.delete(secret, scrub=True)
    settle(laptop, desktop)
    assert [one.text for one in laptop.every() + desktop.every()] == ["Plays the oboe"] * 2
    assert laptop.holders("xylocarp") == desktop.holders("xylocarp") == []
    assert "xylocarp" not in said_in(laptop.folder)


def test_a_scrubbed_text_does_not_return_with_a_rolled_back_folder(device, laptop, home):
    secret = laptop.save("The door code is xylocarp")
    laptop.sync()
    shutil.copytree(laptop.folder, home / "before")
    laptop.delete(secret, scrub=True)
    laptop.sync()
    shutil.copytree(home / "before", laptop.folder, dirs_exist_ok=True)
    settle(late := device("desktop").joined(), laptop)
    assert late.every() == laptop.every() == []
    assert late.holders("xylocarp") == laptop.holders("xylocarp") == []
    assert "xylocarp" not in said_in(laptop.folder)


def test_a_cited_id_leads_to_the_same_memory(laptop, desktop, shared):
    laptop.save(text := f"See #{shared(laptop)} before a release, and PR #1")
    settle(laptop, desktop)
    there = desktop.get(desktop.id_of(text))
    assert there.cites == ((shared(laptop), shared(desktop)),)
    assert f"its #1 is #{shared(desktop)} here" in lines.line(there)


def test_a_project_is_the_same_in_another_clone(laptop, desktop, home):
    here = clone_of(home / "src/shop", "git@github.com:ana/shop.git")
    there = clone_of(home / "work/botiga", "https://github.com/ana/shop")
    laptop.save("Tests need Docker", project="current", caller=here)
    desktop.save("Tests need Docker", project="current", caller=there)
    desktop.save("The port is 5434", project="current", caller=there)
    settle(laptop, desktop)
    for one, caller in ((laptop, here), (desktop, there)):
        assert one.texts(project="current", caller=caller) == [
            "Tests need Docker",
            "The port is 5434",
        ]
        assert [project.folders for project in one.projects()] == [(caller.folder,)]


def test_renames_merges_and_kept_look_alikes_travel(laptop, desktop, hasher):
    for one in (laptop, desktop):
        use_embedder(one, hasher())
    ids = [
        laptop.save(
            f"The office of the design team in the old factory is on floor {floor}", project="api"
        )
        for floor in (3, 4)
    ]
    laptop.save("Tests need Docker", project="backend")
    settle(laptop, desktop)
    desktop.prepare()
    assert len(desktop.review()) == 1
    review.keep_together(laptop.context, Caller(), listing.several(laptop.context, ids))
    laptop.merge_projects("backend", "api")
    settle(laptop, desktop)
    desktop.rename_project("api", "Server")
    settle(laptop, desktop)
    for one in (laptop, desktop):
        assert [(project.name, project.memories) for project in one.projects()] == [("Server", 3)]
        assert one.review() == []


def test_two_first_release_homes_meet(device, home):
    """They began as copies of one home, and each then gave the next id to something else."""
    for name in ("laptop", "desktop"):
        shutil.copytree(FIRST_RELEASE, home / name)
    laptop, desktop = device("laptop"), device("desktop")
    before = laptop.texts()
    assert laptop.save("Plays the flute") == desktop.save("Drives a van")
    settle(laptop.joined(), desktop.joined(), empty := device("new").joined())
    assert laptop.texts() == sorted([*before, "Plays the flute", "Drives a van"])
    assert laptop.state() == desktop.state() == empty.state()


def test_a_cloned_home_is_another_computer(laptop, home):
    laptop.save(OLD)
    laptop.sync()
    laptop.close()
    shutil.copytree(laptop.root, home / "clone")
    with Device(laptop.root, laptop.folder) as one, Device(home / "clone", laptop.folder) as clone:
        one.save(MONDAY), clone.save(FRIDAY)
        assert [device.name for device in settle(one, clone).devices] == ["laptop", "clone"]
        assert one.texts() == clone.texts() == [FRIDAY, MONDAY, OLD]


@pytest.mark.parametrize("skew", [-5 * DAY, 5 * DAY])
def test_a_wrong_clock_puts_no_version_before_the_one_it_follows(
    laptop, desktop, shared, monkeypatch, skew
):
    with monkeypatch.context() as patched:
        patched.setattr(times, "now", lambda: int(time.time()) + skew)
        desktop.correct(MONDAY, id=shared(desktop))
        desktop.sync()
    laptop.sync()
    now = times.now()
    assert laptop.texts(as_of=times.local(now)) == [MONDAY, "Plays the oboe"]
    assert laptop.texts(as_of=times.local(now - DAY)) == []


def test_a_computer_that_returns_after_a_year_has_the_past_as_it_was(laptop, desktop, set_clock):
    set_clock("2027-03-01T10:00")
    old, secret = laptop.save(OLD), laptop.save("The door code is xylocarp")
    settle(laptop, desktop)
    desktop.save("Written on the way")
    set_clock("2027-09-01T10:00")
    laptop.correct(MONDAY, id=old)
    laptop.delete(secret, scrub=True)
    for number in range(40):
        laptop.forget(laptop.save(f"Errand {number}"))
        laptop.sync()
    set_clock("2028-03-01T10:00")
    settle(desktop, laptop)
    assert laptop.state() == desktop.state()
    assert desktop.texts(as_of="2027-06-01") == [OLD, "Written on the way"]
    assert desktop.texts(as_of="2027-10-01") == [MONDAY, "Written on the way"]


def test_a_correction_that_says_more_outlives_a_delete(laptop, desktop, shared):
    desktop.correct(longer := f"{OLD}, except in August", id=shared(desktop))
    laptop.delete(shared(laptop))
    settle(laptop, desktop)
    assert laptop.texts() == desktop.texts() == [longer, "Plays the oboe"]


def test_a_copy_of_a_scrubbed_text_is_reported_until_it_is_scrubbed(laptop, desktop, shared):
    copy = desktop.save(f"Remember: {OLD}, before lunch")
    laptop.delete(shared(laptop), scrub=True)
    settle(laptop, desktop)
    assert f"--delete {copy} --scrub" in desktop.sync().problems[0]
    desktop.delete(copy, scrub=True)
    assert desktop.sync().problems == ()


def test_projects_that_only_share_a_name_do_each_other_no_harm(laptop, desktop, home, set_clock):
    hobby, work = clone_of(home / "a/api"), clone_of(home / "b/api", "git@github.com:acme/api")
    for day, (one, caller) in enumerate(((laptop, hobby), (desktop, work)), 1):
        set_clock(f"2027-01-0{day}")
        one.save("Tests need Docker", project="current", caller=caller)
    settle(laptop, desktop)
    assert laptop.texts(project="current", caller=hobby) == ["Tests need Docker"]
    laptop.rename_project("current", "hobby", caller=hobby)
    settle(laptop, desktop)
    assert "api" in [project.name for project in desktop.projects()]


def test_projects_with_no_remote_are_found_by_their_folders(laptop, desktop, home):
    for place in ("work/api", "home/api", "shop"):
        laptop.save(f"Of {place}", project="current", caller=clone_of(home / "a" / place))
    settle(laptop, desktop)
    (home / "a/shop").rename(home / "a/store")
    laptop.texts(caller=Caller(folder=home / "a/store"))
    settle(laptop, desktop)
    for place, text in (("work/api", "work/api"), ("home/api", "home/api"), ("store", "shop")):
        caller = clone_of(home / "b" / place)
        assert desktop.texts(project="current", caller=caller) == [f"Of {text}"]


@pytest.mark.parametrize("ending", ["forget", "delete"])
def test_an_edit_that_was_ended_does_not_return_with_the_other_copy(laptop, desktop, home, ending):
    def imports(device, text):
        path = home / f"{device.root.name}.md"
        path.write_text(f"---\ndescription: Parking\n---\n{text}\n")
        device.import_notes(path)
        settle(device, laptop, desktop)

    imports(laptop, "Bay 4"), imports(desktop, "Bay 4"), imports(laptop, "Bay 5")
    getattr(laptop, ending)(laptop.id_of("Bay 5"))
    settle(laptop, desktop)
    imports(desktop, "Bay 5")
    assert laptop.texts() == []
    imports(desktop, "Bay 6")
    assert laptop.texts() == ["Bay 6"]


def test_a_line_stays_while_the_file_that_gave_it_has_it(laptop, desktop, home):
    for one, own in ((laptop, "Ana is allergic to nuts"), (desktop, "The van is in bay 4")):
        (path := home / f"{one.root.name}.md").write_text(f"- Tests need Docker running\n- {own}\n")
        one.import_notes(path)
        settle(laptop, desktop)
    path.write_text("- The van is in bay 4\n")
    desktop.import_notes(path)
    settle(laptop, desktop)
    assert any("Docker" in text for text in laptop.texts())
