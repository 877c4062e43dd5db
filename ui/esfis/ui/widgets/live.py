"""Widgets and pages that keep themselves up to date."""

import asyncio

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from esfis.ui.i18n import tr
from esfis.ui.session import Session
from esfis.ui.widgets.common import Label, Part, button, column, heading, on_escape, row

LOOK_EVERY_S = 1


class Live(QWidget):
    """While it is visible, it calls `look` every second, and `load` when a memory changes."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._tasks = session, session.tasks_of(self)
        session.changed.connect(self.reload)
        # An import is watched, or no longer, only after its memories have changed.
        session.history.changed.connect(self.reload)

    async def look(self) -> None:
        """Show what the store does not signal, which must be cheap to read."""

    async def load(self) -> None:
        """Show what depends on the memories."""

    def reload(self) -> None:
        if self.isVisible():
            self._tasks.start(self.load(), replacing="load")

    def showEvent(self, event: QShowEvent) -> None:
        self._tasks.start(self._watch(), replacing="watch")
        self.reload()

    def hideEvent(self, event: QHideEvent) -> None:
        self._tasks.cancel("watch")

    async def _watch(self) -> None:
        while True:
            await self.look()
            await asyncio.sleep(LOOK_EVERY_S)


class Page(Live):
    finished = Signal()
    memory_wanted = Signal(int)

    def __init__(self, session: Session, title: str = "", hint: str = "") -> None:
        super().__init__(session)
        self.title, self.hint = heading(title), Label(hint, "muted")
        self.back = button(tr("Back to the list"), self.finished.emit)
        on_escape(self, self.finished.emit)

    def fill(self, *parts: Part, grow: Part) -> None:
        top = row(self.title, self.back, grow=self.title)
        self.setLayout(column(top, self.hint, *parts, grow=grow))

    def take_focus(self) -> None:
        self.back.setFocus()
