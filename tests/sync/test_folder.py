"""Joining a folder, and what becomes of files on their way."""

import errno
import os
import shutil
import unicodedata
import zlib

import pytest

from esfis.core import InvalidInput, health
from esfis.core.sync import encryption, folder, send
from tests.sync.devices import PASSPHRASE, files_of, settle


def sent(device, action):
    """The one file that an action adds to the folder."""
    before = files_of(device.folder)
    action()
    device.sync()
    (path,) = set(files_of(device.folder)).difference(before)
    return path


def carry(source, target):
    shutil.copytree(source.folder, target.folder, dirs_exist_ok=True)


def test_the_folder_shows_no_text_and_no_name(laptop):
    short = sent(laptop, lambda: laptop.save("Viu a Vic", project="botiga"))
    long = sent(laptop, lambda: laptop.save("Viu a Vic, " * 50))
    assert short.stat().st_size == long.stat().st_size
    for path in laptop.folder.iterdir():
        assert not any(word in path.read_bytes() for word in (b"Viu a", b"botiga", b"laptop"))


def test_a_wrong_passphrase_writes_nothing(device, laptop):
    desktop = device("desktop")
    desktop.save("Plays the oboe")
    before = sorted([*laptop.folder.iterdir(), *desktop.root.iterdir()])
    with pytest.raises(InvalidInput, match="not the passphrase"):
        desktop.joined("another one")
    assert sorted([*laptop.folder.iterdir(), *desktop.root.iterdir()]) == before


def test_a_passphrase_is_the_same_however_it_is_typed(device):
    device("laptop").joined("cançó d'hivern").save("Plays the oboe")
    pasted = unicodedata.normalize("NFD", " cançó d'hivern\n")
    assert len(device("desktop").joined(pasted).sync().devices) == 2


@pytest.mark.parametrize("place", ["laptop", "laptop/inside", ".", "no/such/place"])
def test_a_folder_that_cannot_serve_is_refused(device, place):
    with pytest.raises(InvalidInput, match=r"overlaps|cannot be made"):
        device("laptop", place).joined()


@pytest.mark.parametrize("second", [PASSPHRASE, "another one"])
def test_two_computers_start_in_a_folder_that_has_not_synchronised(device, second):
    laptop, desktop = device("laptop", "here"), device("desktop", "there")
    laptop.save("Plays the oboe"), desktop.save("Drives a van")
    laptop.joined(), desktop.joined(second)
    carry(laptop, desktop), carry(desktop, laptop)
    for one in (laptop, desktop):
        problems = one.sync().problems
        if second == PASSPHRASE:
            assert (one.texts(), problems) == (["Drives a van", "Plays the oboe"], ())
        else:
            assert len(one.texts()) == 1
            assert "Another passphrase" in problems[0]


def test_an_end_waits_for_its_beginning(laptop, desktop, home):
    beginning = sent(laptop, lambda: laptop.save("Lives in Vic"))
    sent(laptop, lambda: laptop.correct("Lives in Olot", id=1))
    sent(laptop, lambda: laptop.forget(2))
    beginning.rename(home / "late")
    synced = desktop.sync()
    assert (desktop.every(), synced.waiting) == ([], 3)
    assert "have not arrived" in synced.problems[0]
    (home / "late").rename(beginning)
    assert desktop.sync().waiting == 0
    assert desktop.state() == laptop.state()


def flipped(data):
    return data[:100] + bytes([data[100] ^ 1]) + data[101:]


def forged(data):
    body = flipped(data)[:-4]
    return body + zlib.crc32(body).to_bytes(4)


@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[:2000], flipped, forged])
def test_a_damaged_file_is_reported_and_read_once_it_is_whole(laptop, desktop, damage):
    path = sent(laptop, lambda: laptop.save("Plays the oboe"))
    path.write_bytes(damage(whole := path.read_bytes()))
    os.utime(path, (1, 1))
    assert len(desktop.sync().problems) == 1
    assert desktop.every() == []
    path.write_bytes(whole)
    assert desktop.sync().problems == ()
    assert desktop.texts() == ["Plays the oboe"]


def test_a_file_that_is_spoilt_for_good_is_written_again(laptop, desktop):
    path = sent(laptop, lambda: laptop.save("Plays the oboe"))
    path.write_bytes(path.read_bytes()[:2000])
    assert settle(desktop, laptop).problems == ()
    assert desktop.texts() == ["Plays the oboe"]


def test_copies_count_once_and_strangers_are_left_alone(laptop, desktop):
    path = sent(laptop, lambda: laptop.save("Plays the oboe"))
    for name in ("{} (Ana's conflicted copy).esfis", "{}.sync-conflict-20260101-1-ABC.esfis"):
        shutil.copy(path, path.with_name(name.format(path.stem)))
    names = [".DS_Store", "notes.txt", "theirs.esfis", f".syncthing.{path.name}.tmp"]
    strangers = [laptop.folder / name for name in names]
    for stranger in strangers:
        stranger.write_text("something else")
    (laptop.folder / "folder.esfis").mkdir()
    synced = desktop.sync()
    assert (synced.received, synced.waiting, synced.problems) == (1, 0, ())
    assert {stranger.read_text() for stranger in strangers} == {"something else"}


NEWER = encryption.FORMAT + 1


def test_a_file_of_a_newer_release_waits_for_the_upgrade(laptop, desktop, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(encryption, "FORMAT", NEWER)
        sent(laptop, lambda: laptop.save("Plays the oboe"))
    synced = desktop.sync()
    assert (desktop.every(), synced.waiting) == ([], 1)
    assert "Upgrade esfis" in synced.problems[0]
    monkeypatch.setattr(encryption, "FORMAT", NEWER)
    assert desktop.sync().received == 1


def test_a_file_that_icloud_evicted_is_not_taken_for_lost(laptop, desktop):
    path = sent(laptop, lambda: laptop.save("Plays the oboe"))
    path.rename(path.with_name(f".{path.name}.icloud"))
    assert laptop.sync().sent == 0
    assert "must be downloaded" in desktop.sync().problems[0]


def test_any_computer_fills_an_emptied_folder(device, laptop, desktop):
    laptop.save("Plays the oboe"), desktop.save("Drives a van")
    settle(laptop, desktop)
    for path in files_of(laptop.folder):
        path.unlink()
    assert desktop.sync().sent == 2
    assert device("new").joined().texts() == desktop.texts() == ["Drives a van", "Plays the oboe"]


def test_an_unmounted_folder_is_not_made_again(laptop, desktop, home):
    laptop.folder.rename(home / "away")
    laptop.save("Plays the oboe")
    synced = laptop.sync()
    assert (synced.failed, laptop.folder.exists()) == (True, False)
    assert "Connect its drive" in synced.problems[0]
    with pytest.raises(InvalidInput, match="not the passphrase"):
        laptop.joined("a slip")
    (home / "away").rename(laptop.folder)
    assert (laptop.sync().sent, desktop.sync().received) == (1, 1)


@pytest.mark.parametrize("code", [errno.EROFS, errno.ENOSPC])
def test_a_folder_that_takes_nothing_still_gives(laptop, desktop, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    sent(desktop, lambda: desktop.save("Drives a van"))
    laptop.save("Plays the oboe")
    with monkeypatch.context() as full:
        full.setattr(folder, "write", refuse)
        synced = laptop.sync()
    assert (synced.failed, synced.received) == (True, 1)
    said = [finding.detail for finding in health.examine(laptop.context) if finding.check == "sync"]
    assert any(os.strerror(code) in one for one in said)
    assert any("not been sent" in one for one in said)
    assert settle(laptop, desktop).problems == ()
    assert desktop.texts() == ["Drives a van", "Plays the oboe"]


@pytest.mark.parametrize("content", [None, b"not a database" * 100])
def test_a_lost_ledger_changes_nothing(laptop, content):
    sent(laptop, lambda: laptop.save("Plays the oboe"))
    ledger, before = laptop.root / "sync.sqlite", files_of(laptop.folder)
    ledger.write_bytes(content) if content else ledger.unlink()
    synced = laptop.sync()
    assert (synced.sent, synced.received, synced.problems) == (0, 0, ())
    assert files_of(laptop.folder) == before


def test_small_files_are_merged(device, laptop):
    for number in range(send.MOST_SMALL_FILES + 5):
        laptop.save(f"Errand {number}")
        assert laptop.sync().sent == 1
    assert len(files_of(laptop.folder)) < 10
    assert device("new").joined().state() == laptop.state()


def test_a_new_folder_and_passphrase_shut_out_a_lost_computer(device, laptop, desktop, home):
    desktop.save("Drives a van")
    settle(laptop, desktop)
    laptop.sync(home / "second", "a new passphrase")
    sent_before = files_of(desktop.folder)
    laptop.save("Plays the oboe")
    laptop.sync()
    assert files_of(desktop.folder) == sent_before
    assert device("new", "second").joined("a new passphrase").texts() == laptop.texts()
    assert (laptop.unsync(), laptop.unsync(), len(laptop.texts())) == (True, False, 2)
    assert not any(laptop.root.glob("sync.[js]*"))
