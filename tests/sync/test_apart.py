"""What two computers do apart, with one file, one text or one device id."""

import os
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from esfis.core.sync import folder, membership, send
from esfis.core.util import files
from tests.sync.devices import Device, files_of, settle

PORT = "Staging listens on port 5434"
LAYOUTS = {"one section": "# Rules\n{}", "a list": "{}"}
VERSIONS = ("Deploy on Monday", "Deploy on Tuesday", "Releases wait for Friday's review")


@pytest.fixture(params=LAYOUTS)
def pull(request, home, set_clock):
    """A device's clone gets a version of the file, an hour after the last step, and imports it."""
    hours = iter(range(10, 24))

    def write(device, version):
        set_clock(moment := f"2026-05-01T{next(hours)}:00+00:00")
        (git := home / f"{device.root.name}-work/shop/.git").mkdir(parents=True, exist_ok=True)
        (git / "config").write_text('[remote "origin"]\nurl = git@example.com:acme/shop\n')
        file = git.with_name("CLAUDE.md")
        if version is not None:
            bullets = f"- Use pnpm\n- {VERSIONS[version]}\n- Sign every commit\n"
            file.write_text(LAYOUTS[request.param].format(bullets))
            os.utime(file, (at := datetime.fromisoformat(moment).timestamp(), at))
        return device.import_notes(file)

    return write


def assert_in_force_once(version, *devices):
    settle(*devices)
    for one in devices:
        said = "\n".join(one.texts())
        counts = [said.count(text) for text in ("Use pnpm", "Sign every commit", *VERSIONS)]
        assert counts == [1, 1, *(number == version for number in range(len(VERSIONS)))], said


@pytest.mark.parametrize("is_met_first", [False, True])
@pytest.mark.parametrize("edits", [(1, 1), (2, 2), (1, 2), (2, 1)], ids=str)
def test_a_shared_file_gives_what_its_latest_version_says(
    laptop, desktop, pull, edits, is_met_first
):
    pull(laptop, 0)
    if is_met_first:
        settle(laptop, desktop)
    pull(desktop, 0)
    assert_in_force_once(0, laptop, desktop)
    pull(desktop, edits[0])
    assert_in_force_once(edits[0], desktop, laptop)
    pull(laptop, None)  # it has not pulled yet, and its file is behind
    assert_in_force_once(edits[0], laptop, desktop)
    pull(laptop, edits[1])
    assert_in_force_once(edits[1], laptop, desktop)
    pull(desktop, None)
    assert_in_force_once(edits[1], desktop, laptop)


def test_a_text_that_one_has_corrected_is_a_conflict_with_the_others_copy(laptop, desktop):
    laptop.correct("Staging listens on port 5435", id=laptop.save(PORT))
    desktop.save(PORT)
    assert settle(laptop, desktop).conflicts == 1
    assert laptop.state() == desktop.state()
    laptop.forget(laptop.memories().memories[0].id)
    assert settle(laptop, desktop).conflicts == 0


def test_saving_an_old_text_again_on_purpose_is_no_conflict(laptop, desktop):
    laptop.correct("Staging listens on port 5435", id=laptop.save(PORT))
    settle(laptop, desktop)
    desktop.save(PORT)
    assert settle(desktop, laptop).conflicts == 0


def test_the_others_copy_of_a_scrubbed_text_is_reported(laptop, desktop):
    laptop.delete(laptop.save(PORT), scrub=True)
    desktop.save(PORT)
    desktop.save("Plays the oboe")
    (problem,) = settle(laptop, desktop).problems
    assert problem.endswith(f"esfis --delete {laptop.id_of(PORT)} --scrub")
    laptop.delete(laptop.id_of(PORT), scrub=True)
    assert (settle(laptop, desktop).problems, desktop.texts()) == ((), ["Plays the oboe"])


def test_a_copy_is_still_reported_after_a_backup_is_restored(laptop, desktop):
    secret = laptop.save(PORT)
    settle(laptop, desktop)
    laptop.delete(secret, scrub=True)
    desktop.forget(desktop.save("Plays the oboe"), reason=f"Not {PORT}")
    laptop.sync()
    (problem,) = desktop.sync().problems
    backup = (log := desktop.root / "log.jsonl").read_bytes()
    desktop.save("Keeps bees")
    settle(desktop, laptop)
    desktop.close()
    for path in desktop.root.glob("memory.db*"):
        path.unlink()
    log.write_bytes(backup)
    with closing(Device(desktop.root, desktop.folder)) as restored:
        assert restored.sync().problems == (problem,)


def test_one_text_in_two_projects_that_were_merged_elsewhere_is_in_force_once(laptop, desktop):
    for name in ("api", "web"):
        laptop.save(f"It is called {name}", project=name)
    settle(laptop, desktop)
    laptop.merge_projects("api", "web")
    for name in ("api", "web"):
        desktop.save(PORT, project=name)
    settle(desktop, laptop)
    assert laptop.texts().count(PORT) == desktop.texts().count(PORT) == 1


def test_twins_that_each_merged_into_the_other_return_as_one(laptop, desktop, set_clock):
    def sync_unheard(device):
        """What it sends is on its way until `arrive` is called."""
        before = set(device.folder.iterdir())
        device.sync()
        sent = {path: path.read_bytes() for path in set(device.folder.iterdir()) - before}
        for path in sent:
            path.unlink()
        return lambda: [path.write_bytes(data) for path, data in sent.items()]

    set_clock("2027-03-01T10:00")
    first = laptop.save(PORT)
    arrive = sync_unheard(laptop)
    set_clock("2027-03-01T11:00")
    desktop.save(PORT)
    desktop.sync()
    arrive()
    laptop.correct(id=first, cues=["database"])  # so that here the earlier one is kept
    arrive = sync_unheard(laptop)
    desktop.sync()
    arrive()
    assert settle(laptop, desktop).conflicts == 0
    assert [(one.text, one.cues) for one in desktop.memories().memories] == [(PORT, ("database",))]
    assert laptop.state() == desktop.state()


def test_clones_of_one_disk_may_write_at_the_same_moment(laptop, desktop, monkeypatch):
    monkeypatch.setattr(membership, "device_id", lambda _: "one-disk")
    monkeypatch.setattr(folder, "remove_partial", lambda *_: None)  # both are past that step
    laptop.save("Plays the oboe")
    desktop.save("Keeps bees")
    replace, meanwhile = files._replace, [desktop.sync]

    def interleaved(source, target):
        if target.suffix == folder.SUFFIX and meanwhile:
            assert not meanwhile.pop()().failed
        replace(source, target)

    monkeypatch.setattr(files, "_replace", interleaved)
    assert not laptop.sync().failed
    settle(laptop, desktop)
    assert laptop.texts() == desktop.texts() == ["Keeps bees", "Plays the oboe"]


@pytest.fixture
def windows_deletes(monkeypatch):
    """As on Windows, a file that is marked read-only cannot be deleted."""
    unlink, locked = Path.unlink, set()

    def unless_read_only(path, missing_ok=False):
        if path.suffix == folder.SUFFIX and (locked or not path.stat().st_mode & 0o200):
            raise PermissionError(13, "Access is denied", str(path))
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", unless_read_only)
    monkeypatch.setattr(send, "MOST_SMALL_FILES", 4)
    return locked


def save_many(device, count):
    for _ in range(count):
        device.save(f"Fact {len(device.every())}")
        synced = device.sync()
    return synced


def test_a_folder_that_is_marked_read_only_gets_files_that_can_be_deleted(laptop, monkeypatch):
    stat, before = Path.stat, files_of(laptop.folder)

    def marked(path, **options):
        found = stat(path, **options)
        return os.stat_result((0o40555, *found[1:])) if path == laptop.folder else found

    monkeypatch.setattr(Path, "stat", marked)
    save_many(laptop, 1)
    (new,) = {*files_of(laptop.folder)} - {*before}
    assert new.stat().st_mode & 0o200


def test_read_only_files_of_an_earlier_release_are_merged_away(laptop, windows_deletes):
    save_many(laptop, 3)
    for path in files_of(laptop.folder):
        path.chmod(0o444)
    assert not save_many(laptop, 8).failed
    assert len(files_of(laptop.folder)) <= 5


def test_files_that_cannot_be_removed_do_not_multiply(laptop, desktop, windows_deletes):
    windows_deletes.add("all")
    assert "Access is denied" in save_many(laptop, 6).problems[0]
    before = files_of(laptop.folder)
    for _ in range(8):
        laptop.sync()
    assert files_of(laptop.folder) == before
    windows_deletes.clear()
    assert not settle(laptop, desktop).failed
    assert (len(desktop.texts()), len(files_of(laptop.folder)) <= 6) == (6, True)
