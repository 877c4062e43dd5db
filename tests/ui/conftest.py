import asyncio
import os

import pytest
from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from esfis.app.assistants.for_window import Assistants
from esfis.core import Store
from esfis.ui import launch, theme
from esfis.ui.window import Window

os.environ["QT_QPA_PLATFORM"] = "offscreen"
PATIENCE_MS = 30_000


class User:
    """Someone at the window."""

    def __init__(self, qtbot):
        self.qtbot, self.window = qtbot, None

    def open(self):
        self.window = window = Window("1.0", Assistants())
        window.show()
        self.sees(
            lambda: window.session and window.session.facets and not window.session.model.step
        )
        window.activateWindow()
        self.sees(window.isActiveWindow)
        return window

    def sees(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)
        return condition()

    def sees_rows(self, *ids):
        self.sees(lambda: self.window.recall.list.memories.ids == list(ids))

    def sees_notice(self, text):
        self.sees(lambda: text in self.window.banner.text.text())

    def sees_dialog(self, kind):
        return self.sees(lambda: [d for d in self.window.findChildren(kind) if d.isVisible()])[0]

    def clicks(self, button):
        self.sees(lambda: button.isVisible() and button.isEnabled())
        button.click()

    def triggers(self, action):
        self.sees(action.isEnabled)
        action.trigger()

    def presses(self, keys):
        self.window.activateWindow()
        self.sees(self.window.isActiveWindow)
        self.qtbot.keySequence(QApplication.focusWidget() or self.window, keys)

    def picks(self, choice, label):
        self.sees(lambda: choice.findText(label) >= 0)
        choice.setCurrentIndex(choice.findText(label))

    def selects(self, *ids):
        memories = self.window.recall.list
        self.sees(lambda: set(ids) <= set(memories.memories.ids))
        memories.select(ids)
        self.sees(lambda: set(self.window.recall.commands.ids) == set(ids))

    def chooses_file(self, path):
        dialog = self.sees_dialog(QFileDialog)
        dialog.focusWidget().setText(str(path))
        dialog.accept()

    def drops(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        state = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier)
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPointF(200, 200), actions, data, *state)
            QApplication.sendEvent(self.window.windowHandle(), event)
        assert event.dropAction() == Qt.DropAction.CopyAction


@pytest.fixture(scope="session")
def loop(qapp):
    """Runs whenever a test waits. One for all, as a loop collected on a worker crashes Qt."""
    return launch.event_loop(qapp, already_running=True)


@pytest.fixture
def user(home, qapp, loop, qtbot, caplog):
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    theme.apply(qapp, Qt.ColorScheme.Light)
    asyncio._set_running_loop(loop)
    person = User(qtbot)
    yield person
    if person.window:
        person.sees(asyncio.ensure_future(person.window.shut_down()).done)
        person.window.deleteLater()
        qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    person.sees(lambda: not asyncio.all_tasks(loop))
    asyncio._set_running_loop(None)
    assert [r for r in caplog.get_records("call") if r.levelname == "ERROR"] == []


@pytest.fixture
def assistant(home):
    """Another connection to the same store."""
    with Store(source="mcp") as store:
        store.set_client("cursor")
        yield store
