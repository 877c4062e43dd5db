import asyncio
import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtWidgets import QLabel, QLineEdit, QTextBrowser

from esfis.core import Store
from esfis.core.sync import background, encryption, membership
from esfis.core.sync import folder as shared
from esfis.ui import sync_state
from esfis.ui.window import SMALLEST

PASSPHRASE = "seven green herons"
LAPTOP = "<b>laptop</b>"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(encryption, "SECRET_COST", (1, 8192))
    monkeypatch.setattr(encryption, "KEY_COST", (1, 8192))
    monkeypatch.setattr(background, "LOOK_EVERY_S", 0.1)


@pytest.fixture(autouse=True)
def last_exchange(home):
    """Closing does not wait for it, and Windows cannot remove a home while it has a file open."""
    yield
    for thread in threading.enumerate():
        if thread.name == "esfis-sync":
            thread.join(10)


@pytest.fixture
def folder(home):
    # A name must not be taken for markup. Windows allows no < in one.
    (path := home / ("&lt;shared" if sys.platform == "win32" else "<i>shared")).mkdir()
    return path


@pytest.fixture
def laptop(home, folder, monkeypatch):
    """Another computer, which uses the folder. The window's store never runs on this thread."""

    def name():
        return LAPTOP if threading.current_thread() is threading.main_thread() else "desk"

    monkeypatch.setattr(membership, "device_name", name)
    with Store(home / "laptop") as store:
        store.remember("Deploys go out on Tuesdays")
        store.sync(folder, PASSPHRASE)
        yield store


@pytest.fixture
def joined(laptop, assistant, folder):
    assistant.sync(folder, PASSPHRASE)


@pytest.fixture
def conflict(joined, laptop, assistant):
    """#1 has become #2 here, and #3 on the laptop."""
    assistant.correct("Deploys go out on Mondays", id=1)
    laptop.correct("Deploys go out on Fridays", id=1)
    laptop.sync()
    assistant.sync()


@pytest.fixture
def hang(monkeypatch):
    """Call it to make every folder hang. It returns a list of the threads that are stuck."""
    released, stuck = threading.Event(), []

    def listing(_):
        stuck.append(threading.current_thread())
        released.wait(120)
        raise TimeoutError

    yield lambda: monkeypatch.setattr(shared, "listing", listing) or stuck
    released.set()


def open_section(user):
    window = user.open()
    window.tabs.setCurrentWidget(window.settings)
    return window.settings.sync


def type_folder(form, path):
    form.folder.setText(str(path))
    form.folder.editingFinished.emit()


def shut_down(user):
    window, user.window = user.window, None
    user.sees(asyncio.ensure_future(window.shut_down()).done)
    window.deleteLater()


def test_a_new_folder_asks_twice_and_warns_of_a_short_passphrase(user, assistant, folder, home):
    assistant.remember("Plays the oboe")
    section = open_section(user)
    form = section.form
    assert not section.status.isVisible()
    user.clicks(form.choose)
    user.chooses_file(folder)
    user.sees(form.again.isVisible)
    assert form.passphrase.echoMode() == form.again.echoMode() == QLineEdit.EchoMode.Password
    form.passphrase.setText("heron")
    assert "short" in form.passphrase_note.text()
    form.passphrase.setText(PASSPHRASE)
    assert not form.passphrase_note.isVisible()
    form.again.setText("seven green herrings")
    user.clicks(form.start)
    user.sees(lambda: "differ" in form.passphrase_note.text())
    assert list(folder.iterdir()) == []

    form.again.setText(PASSPHRASE)
    user.clicks(form.start)
    user.sees(lambda: section.status.isVisible() and section.last.text() != "Not yet")
    assert section.folder.text() == str(folder)
    assert "No other" in section.computers.text()
    assert form.passphrase.text() == form.again.text() == ""
    with Store(home / "laptop") as laptop:
        laptop.sync(folder, PASSPHRASE)
        assert laptop.get(1).text == "Plays the oboe"


def test_a_new_folder_is_never_started_with_a_passphrase_typed_once(user, folder):
    form = open_section(user).form
    form.folder.setText(str(folder))
    form.passphrase.setText(PASSPHRASE)
    user.clicks(form.start)
    user.sees(lambda: "once more" in form.passphrase_note.text())
    assert form.again.hasFocus()


@pytest.mark.parametrize(
    ("typed", "said"),
    [("", "whole path"), ("Dropbox", "whole path"), ("~/.esfis", "overlaps"), ("~/a/b", "made")],
)
def test_a_bad_folder_is_said_beside_its_field(user, typed, said):
    form = open_section(user).form
    form.folder.setText(typed)
    user.clicks(form.start)
    user.sees(lambda: said in form.folder_note.text())


def test_joining_refuses_a_wrong_passphrase_and_stopping_keeps_the_memories(user, laptop, folder):
    section = open_section(user)
    form = section.form
    type_folder(form, folder)
    user.sees(lambda: "already has" in form.folder_note.text())
    assert not form.again.isVisible()
    form.passphrase.setText("wrong")
    user.clicks(form.start)
    user.sees(lambda: form.passphrase_note.text() == "That is not this folder's passphrase.")
    assert form.passphrase.hasFocus()

    form.passphrase.setText(PASSPHRASE)
    user.clicks(form.start)
    user.sees(lambda: f"{LAPTOP}  ·  last heard from" in section.computers.text())
    assert {one.textFormat() for one in section.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    user.sees_rows(1)
    user.clicks(section.now)
    user.sees_notice("Changes sent")
    user.clicks(section.stop)
    user.sees_notice("Sync is off")
    assert form.start.isVisible()
    assert form.start.isEnabled()
    assert form.folder.text() == str(folder)
    user.sees_rows(1)


def test_what_arrives_is_listed_with_its_computer_and_gets_vectors(user, joined, laptop, assistant):
    assistant.remember("Plays the oboe")
    tab = user.open().recall.browser
    laptop.remember("The release manager is Núria")
    laptop.remember("Ask the person in #2 before a release")
    laptop.sync()
    user.sees_rows(4, 3, 2, 1)
    user.selects(4)
    user.sees(lambda: f"Computer: {LAPTOP}" in tab.detail.toPlainText())
    assert "Its #2 is #3 on this computer." in tab.detail.toPlainText()
    user.selects(2)
    user.sees(lambda: "Computer: This computer" in tab.detail.toPlainText())
    user.sees(assistant.is_prepared)


def test_no_computer_is_named_without_sync(user, assistant):
    assistant.remember("Plays the oboe")
    tab = user.open().recall.browser
    user.selects(1)
    user.sees(lambda: "oboe" in tab.detail.toPlainText())
    assert "omputer" not in tab.detail.toPlainText()


def test_what_waits_and_what_is_wrong_are_shown_as_they_change(user, joined, folder, home):
    section = open_section(user)
    (folder / ".late.esfis.icloud").touch()
    user.sees(lambda: section.waiting.text() == "1 file or change is waiting.")
    assert "must be downloaded" in section.problems.text()
    folder.rename(home / "elsewhere")
    user.sees(lambda: f"Cannot use {folder}" in section.problems.text())
    (home / ".esfis/sync.json").write_text("{")
    user.sees(lambda: "is damaged" in section.problems.text())
    user.clicks(section.stop)
    user.sees(section.form.isVisible)


def test_closing_sends_what_is_new(user, joined, laptop, assistant, monkeypatch):
    monkeypatch.setattr(background.BackgroundSync, "start", lambda _: None)
    user.open()
    assistant.remember("Plays the oboe")
    shut_down(user)
    assert laptop.sync().received == 1


def test_a_conflict_is_marked_and_its_history_shows_both_branches(user, conflict, assistant):
    tab = user.open().recall.browser
    user.selects(3)
    user.sees(lambda: "Conflicts with #2" in tab.detail.toPlainText())
    assert "Conflicts with #2" in user.sees(lambda: tab.list.memories.row(0)).details
    history = tab.detail.toPlainText().partition("History")[2]
    assert f"{LAPTOP}\nDeploys go out on Fridays\nReplaces #1\n" in history
    assert "Tuesdays → Mondays" in history
    assistant.forget(2)
    user.sees(lambda: "Conflicts" not in tab.detail.toPlainText())


def test_a_conflict_is_ended_by_keeping_one_version(user, conflict, laptop, assistant):
    assistant.remember("Plays the oboe")
    assistant.remember("Plays the oboe well")
    section = open_section(user)
    user.sees(lambda: section.conflicts.text().startswith("1 memory was corrected"))
    user.clicks(section.review)
    review = user.window.recall.review
    user.sees(lambda: review.title.text() == "Corrected differently on two computers: 1 of 1")
    here, there = (card.toPlainText() for card in review.findChildren(QTextBrowser))
    assert here.startswith("This computer\n#2")
    assert here.endswith("Mondays")
    assert there.startswith(f"{LAPTOP}\n#3")
    assert there.endswith("Fridays")
    assert review.isVisible()
    assert not review.keep_all.isVisible()

    user.clicks(review.cards[0].keep)
    user.sees_notice("Forgot")
    assert review.title.text() == "Look-alikes: 1 of 1"
    assert review.keep_all.isVisible()
    user.sees(lambda: laptop.sync().conflicts == 0 and not laptop.get(2).active)
    user.undoes()
    user.sees(lambda: review.title.text() == "Corrected differently on two computers: 1 of 1")


def test_a_conflicts_details_lead_to_review(user, conflict):
    tab = user.open().recall.browser
    user.selects(2)
    user.sees(lambda: "Choose which to keep" in tab.detail.toPlainText())
    tab.detail.anchorClicked.emit(QUrl("review"))
    user.sees(lambda: len(user.window.recall.review.cards) == 2)


@pytest.mark.parametrize("language", ["ca", "es"])
def test_the_state_fits_the_smallest_window(user, conflict, configure, language):
    configure(language=language)
    section = open_section(user)
    user.sees(section.review.isVisible)
    assert section.minimumSizeHint().width() < SMALLEST.width() - 100


def test_a_folder_that_hangs_holds_up_nothing_else(user, joined, assistant, hang):
    section = open_section(user)
    stuck = hang()
    user.clicks(section.now)
    user.sees(lambda: any(not thread.daemon for thread in stuck))
    assistant.remember("Plays the oboe")
    user.sees_rows(2, 1)
    user.window.recall.operations.forget([1])
    user.sees_rows(2)
    user.clicks(section.stop)
    user.sees_notice("Sync is off")


def test_folders_that_hang_leave_threads_to_close_with(user, home, hang):
    form = open_section(user).form
    stuck = hang()
    for number in range(12):
        type_folder(form, home / str(number))
        user.sees(form.folder_note.text)
    assert "not answering" in form.folder_note.text()
    assert len(stuck) <= sync_state.MOST_WAITING
    shut_down(user)


QUITS_WHILE_STUCK = """
import threading, time
from PySide6.QtCore import QTimer
from esfis.app.assistants.for_window import Assistants
from esfis.core import Store
from esfis.core.sync import folder
from esfis.ui import launch
from esfis.ui.window import Window

stuck = []
folder.listing = lambda _: stuck.append(threading.current_thread()) or time.sleep(600)

def step():
    (window,) = (one for one in app.topLevelWidgets() if isinstance(one, Window))
    if any(not thread.daemon for thread in stuck):
        timer.stop()
        with Store() as store:
            store.remember("Plays the oboe")
        print("closing", flush=True)
        window.close()
    elif stuck:
        window.settings.sync.now.click()

app = launch.application()
timer = QTimer(interval=100, timeout=step)
timer.start()
launch.run(app, "1.0", Assistants())
"""


def test_the_process_ends_though_the_folder_hangs(joined):
    command = [sys.executable, "-c", QUITS_WHILE_STUCK]
    done = subprocess.run(command, capture_output=True, text=True, timeout=90, check=True)
    assert done.stdout == "closing\n"
    assert "Traceback" not in done.stderr
