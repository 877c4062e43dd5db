"""A scrub either erases a text, or says where it still is."""

import json
import shutil

import pytest

from esfis.core import Store, health
from tests.durability.tools import (
    assert_the_log_agrees,
    delete_without_erasing,
    holders,
    write_notes,
)

pytestmark = pytest.mark.usefixtures("no_model")

TEXT = 'La paraula és "xylocarp"'


@pytest.mark.parametrize(
    "earlier",
    [
        lambda store: store.forget(store.remember(TEXT).memory.id),
        lambda store: delete_without_erasing(store, store.remember(TEXT).memory.id),
        lambda store: store.remember(TEXT, project="other"),
        lambda store: store.remember("la paraula es xylocarp", project="other"),
        lambda store: store.remember(f"Notes\n\n{TEXT}, fins al març."),
        lambda store: store.remember("The router", summary=TEXT),
        lambda store: store.forget(store.remember("The router").memory.id, reason=TEXT),
    ],
    ids=["forgotten", "deleted", "elsewhere", "retyped", "inside", "summary", "reason"],
)
def test_every_other_memory_with_the_text_is_named_with_the_command(store, esfis, earlier):
    earlier(store)
    store.remember(TEXT, project="shop")
    said = esfis("--delete", "2", "--scrub")
    assert "not gone yet" in said
    assert "also in #1. To erase it there, run: esfis --delete 1 --scrub" in said
    assert "blanked the text" in esfis("--delete", "1", "--scrub")
    store.close()
    assert holders("xylocarp") == []


def test_a_memory_that_only_shares_letters_is_not_named(store):
    for text in ("Port 12", "Sport 1", "Port 1", "密码是木果", "我的密码是木果吗"):
        store.remember(text)
    deleted = store.delete(3, 4, scrub=True)
    assert (deleted.copies, deleted.unclean, deleted.to_json()["copies"]) == ((5,), (), [5])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_a_log_that_was_saved_in_another_encoding_is_cleaned_or_named(store, log, encoding):
    store.remember(TEXT)
    store.remember("Two")
    log.write_bytes(log.read_text(encoding="utf-8").encode(encoding))
    unclean = store.delete(1, scrub=True).unclean
    (backup,) = log.parent.glob("backups/*")
    is_left = b"xylocarp" in backup.read_bytes().replace(b"\0", b"")
    assert (unclean, is_left) == (((), False) if encoding == "cp1252" else ((backup,), True))


@pytest.mark.parametrize(
    "content",
    [TEXT.encode(), TEXT.encode("utf-16"), TEXT.encode("cp1252"), json.dumps([TEXT]).encode()],
    ids=["plain", "UTF-16", "Windows", "escaped"],
)
@pytest.mark.parametrize("is_deleted", [False, True])
def test_any_file_in_the_home_that_has_the_text_is_named(store, home, content, is_deleted):
    store.remember(TEXT)
    if is_deleted:
        delete_without_erasing(store, 1)
    (folder := home / ".esfis/mine").mkdir()
    (folder / "clean.txt").write_text("La contrasenya")
    (folder / "notes.txt").write_bytes(bytes(2**22 - 8) + content)  # across two blocks
    assert store.delete(1, scrub=True).unclean == (folder / "notes.txt",)


@pytest.mark.parametrize("joined", [False, True], ids=["in its place", "before it"])
def test_a_log_from_between_the_delete_and_the_scrub_does_not_undo_it(store, log, caplog, joined):
    store.remember(TEXT)
    delete_without_erasing(store, 1)
    older = log.read_bytes()
    store.delete(1, scrub=True)
    store.close()
    log.write_bytes(older + log.read_bytes() * joined)
    assert_the_log_agrees()
    assert holders("xylocarp") == []
    assert "deleted text of #1" in caplog.text


def test_a_scrub_is_on_record_once_as_a_delete(store, log):
    uid = store.remember(TEXT).memory.uid
    for _ in range(2):
        store.delete(1, scrub=True)
    added, scrubbed = map(json.loads, log.read_bytes().splitlines())
    assert (scrubbed["op"], scrubbed["scrub"], scrubbed["uid"]) == ("delete", True, uid)
    assert added["crc"].isspace(), "a guess at the text could be tested against it"
    assert {finding.status for finding in health.examine(store.context)} == {"ok"}


def test_a_backed_up_log_is_scrubbed_by_uid_and_not_by_id(store, home):
    store.remember(TEXT)
    store.export(home / "out")
    with Store(home / "other") as other:
        other.remember("Allergic to nuts")
        other.forget(1, reason="cured")
        other.import_notes(home / "out")
    shutil.rmtree(home / "out")
    (backups := home / ".esfis/backups").mkdir()
    shutil.copy(home / "other/log.jsonl", backups)
    assert store.delete(1, scrub=True).unclean == ()
    assert (backups / "log.jsonl").read_bytes().splitlines()[:2] == (
        (home / "other/log.jsonl").read_bytes().splitlines()[:2]
    )
    store.close()
    assert holders("xylocarp") == []


@pytest.mark.parametrize("damage", [(b"nuts", b"nets"), (b'"v":3}', b"")], ids=["letter", "torn"])
def test_a_damaged_line_of_another_store_is_spared(store, home, damage):
    store.remember(TEXT)
    with Store(home / "other") as other:
        other.remember("Allergic to nuts")
    theirs = (home / "other/log.jsonl").read_bytes().replace(*damage)
    (backups := home / ".esfis/backups").mkdir()
    (backups / "log.jsonl").write_bytes(theirs)
    store.delete(1, scrub=True)
    assert (backups / "log.jsonl").read_bytes() == theirs


@pytest.mark.parametrize("changed", [slice(0, 1), slice(35, 36), slice(0, 36)])
def test_a_line_whose_uid_is_damaged_is_blanked_or_named(store, log, changed):
    uid = store.remember(TEXT).memory.uid
    other = uid[: changed.start] + "x" * len(uid[changed]) + uid[changed.stop :]
    log.write_bytes(log.read_bytes().replace(uid.encode(), other.encode()))
    unclean = store.delete(1, scrub=True).unclean
    is_left = b"xylocarp" in log.read_bytes()
    assert (unclean, is_left) == (((log,), True) if other == "x" * 36 else ((), False))


def test_a_repeated_scrub_still_names_a_copy_of_the_log(store, log, esfis):
    store.remember(TEXT)
    store.rebuild()  # its backup has the uid too, but is cleaned
    shutil.copy(log, copy := log.with_name("log-copy.txt"))
    first, again = (store.delete(1, scrub=True) for _ in range(2))
    assert (first.unclean, first.unsearched) == ((copy,), ())
    assert (again.unclean, again.to_json()["unsearched"]) == ((copy,), [1])
    assert "not gone yet" in esfis("--delete", "1", "--scrub")


@pytest.mark.parametrize("is_removed", [False, True], ids=["older log", "no log"])
def test_a_scrub_that_no_longer_knows_the_text_says_so(store, log, esfis, is_removed):
    store.forget(store.remember(TEXT).memory.id)
    store.remember(TEXT)
    older = log.read_bytes()
    delete_without_erasing(store, 2)
    log.write_bytes(older)
    if is_removed:
        log.unlink()
    said = esfis("--delete", "2", "--scrub")
    assert "#2 is no longer known, so no search was made" in said
    assert "blanked" not in said


def test_a_memory_of_a_log_with_no_uids_stays_scrubbed_after_a_rebuild(log, database):
    log.parent.mkdir()
    log.write_text('{"at":"2026-09-09","id":5,"op":"add","source":"mcp","text":"xylocarp"}\n')
    with Store() as store:
        store.delete(5, scrub=True)
        rebuilt = store.rebuild()
    assert (rebuilt.memories, rebuilt.damaged_lines, rebuilt.lost) == (0, (), ())
    assert holders("xylocarp") == []


@pytest.mark.parametrize("is_deleted", [False, True])
def test_the_path_of_a_scrubbed_note_leaves_the_list_of_imports(store, home, is_deleted):
    write_notes(home / "notes", ["The key is xylocarp", "Plays the oboe"])
    store.import_notes(*sorted((home / "notes").iterdir()))
    if is_deleted:
        delete_without_erasing(store, 2)
    assert store.delete(2, scrub=True).unclean == (home / "notes/The-key-is-xylocarp.md",)
    store.close()
    assert (holders("xylocarp"), "imports.json" in holders("oboe")) == ([], True)
