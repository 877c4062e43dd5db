import threading
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication

from esfis.core.importers import importer
from esfis.ui.observe.chooser import Chooser
from esfis.ui.recall.import_dialog import ImportDialog
from tests.support.exports import THREE, zipped
from tests.ui.conftest import texts

FACTS = "- Plays the oboe\n- Owns a yacht\n- Answer in Catalan\n"


def write_notes(folder, count):
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"{number}.md").write_text(f"---\ndescription: Room {number}\n---\nKey {number}")
    return folder


@pytest.mark.parametrize("route", ["drop", "folder", "file", "claude"])
def test_an_import_is_previewed_and_then_made(user, assistant, home, route):
    notes = write_notes(home / ".claude/projects/-srv-shop/memory", 1)
    transfer = user.open().recall.transfer
    if route == "drop":
        user.drops(notes)
    else:
        user.triggers(transfer.import_actions[["claude", "file", "folder"].index(route)])
    if route in ("file", "folder"):
        user.chooses_file(notes / "0.md" if route == "file" else notes)
    dialog = user.sees_dialog(ImportDialog)
    user.sees(lambda: dialog.summary.text().startswith("New: 1."))
    assert assistant.memories().total == 0
    user.clicks(dialog.confirm)
    user.sees_rows(1)
    assert assistant.get(1).project == "srv-shop"


def test_statements_are_unticked_or_made_instructions_and_the_import_is_undone(
    user, assistant, home
):
    (path := home / "me.md").write_text(FACTS)
    user.open()
    user.drops(path)
    dialog = user.sees_dialog(ImportDialog)
    user.sees(lambda: len(dialog.list.rows) == 3)
    user.ticks(dialog.list, 1)
    user.ticks(dialog.list, 2, column=1)
    user.clicks(dialog.confirm)
    user.sees_notice("Imported 2 memories.")
    assert texts(assistant, kind="fact") == ["Plays the oboe"]
    assert texts(assistant, kind="instruction") == ["Answer in Catalan"]
    user.clicks(dialog.cancel)
    user.undoes()
    assert (texts(assistant), assistant.imports()) == ([], [])


@pytest.mark.parametrize("route", ["menu", "paste", "drop"])
def test_pasted_text_is_imported(user, browser, assistant, route):
    if route == "drop":
        user.drops(text=FACTS)
    elif route == "paste":
        QApplication.clipboard().setText(FACTS)
        browser.list.setFocus()
        user.presses("Ctrl+V")
    else:
        user.triggers(user.window.recall.transfer.import_actions[-1])
        user.sees_dialog(ImportDialog).text.setPlainText(FACTS)
    user.clicks(user.sees_dialog(ImportDialog).confirm)
    user.sees(lambda: "Owns a yacht" in texts(assistant))


def test_a_dropped_export_of_conversations_leads_to_observe(user, home):
    window = user.open()
    user.drops(zipped(home / "export.zip", {"conversations.json": THREE}))
    user.clicks(user.sees_dialog(ImportDialog).observe)
    assert len(user.sees_dialog(Chooser).list.rows) == 3
    assert window.observe.isVisible()


def test_with_no_claude_code_its_import_says_so(user):
    user.triggers(user.open().recall.transfer.import_actions[0])
    dialog = user.sees_dialog(ImportDialog)
    user.sees(lambda: dialog.title.text() == "Claude Code has left no notes on this computer")


def test_imports_are_listed_and_taken_back(user, assistant, home):
    shown = str(Path("~/notes"))
    assistant.import_notes(write_notes(home / "notes", 2))
    page = user.open().recall.imports
    user.opens("Imports")
    user.sees(lambda: user.reads(page.list) == [(shown, "Yes", "2")])
    page.list.choose(lambda _: True)
    user.clicks(page.take_back)
    user.sees_notice(f"Took back 2 memories from {shown}.")
    user.sees(lambda: not page.list.rows and not texts(assistant))
    user.undoes()
    user.sees(lambda: user.reads(page.list) == [(shown, "Yes", "2")])


def test_skipped_files_are_listed_with_their_cause(user, home):
    notes = write_notes(home / "notes", 1)
    (notes / "old.md").write_bytes("---\ndescription: Заметка о проекте\n---\n".encode("cp1251"))
    user.open()
    user.drops(notes)
    dialog = user.sees_dialog(ImportDialog)
    user.clicks(dialog.confirm)
    user.sees(lambda: dialog.title.text() == "Imported")
    assert "old.md\n    It is not text in UTF-8" in dialog.files.toPlainText()


def test_a_path_that_is_gone_is_named(user, home):
    user.open()
    user.drops(home / "gone")
    assert "gone does not exist" in user.sees(user.sees_dialog(ImportDialog).summary.text)


def test_cancelling_keeps_what_was_imported(user, assistant, home, monkeypatch):
    monkeypatch.setattr(importer, "BATCH", 2)
    cancelled = threading.Event()
    monkeypatch.setattr(importer.Import, "_embed", lambda *_: cancelled.wait())
    user.open()
    user.drops(write_notes(home / "notes", 20))
    dialog = user.sees_dialog(ImportDialog)
    user.clicks(dialog.confirm)
    user.sees(lambda: assistant.memories().total == 4 and dialog.bar.maximum() == 20)
    user.clicks(dialog.cancel)
    cancelled.set()
    user.sees(lambda: dialog.title.text().startswith("Stopped"))
    assert dialog.summary.text().startswith("New: 4.")


def test_imported_notes_are_refreshed_when_the_window_opens(user, assistant, home):
    assistant.import_notes(notes := write_notes(home / "notes", 1))
    (notes / "new.md").write_text("---\ndescription: The attic\n---\nIt is locked")
    user.open()
    user.sees_rows(2, 1)


def test_export(user, assistant, home):
    assistant.remember("Plays the oboe")
    (home / "out").mkdir()
    user.triggers(user.open().recall.transfer.export_action)
    user.chooses_file(home / "out")
    user.sees_notice("Exported 1 memory")
    assert "Plays the oboe" in next((home / "out").glob("*.md")).read_text()
