"""Connects one assistant, checks that esfis answers it, and gives a sentence to try."""

import asyncio

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QCheckBox, QDialog, QLayout, QWidget

from esfis.core import EsfisError
from esfis.ui.assistants import Status
from esfis.ui.i18n import from_core, tr
from esfis.ui.session import Session
from esfis.ui.widgets.common import (
    MARGIN,
    STRETCH,
    Bar,
    Label,
    button,
    column,
    heading,
    panel,
    row,
    small_print,
)

WIDTH = 520


class ConnectDialog(QDialog):
    def __init__(self, session: Session, status: Status, parent: QWidget) -> None:
        super().__init__(parent)
        self._assistants, self._status = session.assistants, status
        self._tasks = session.tasks_of(self)
        self.setWindowTitle(tr("Connect {name}", name=status.name))
        self.title = heading(self.windowTitle())
        self.about = Label(
            tr("This adds esfis to its settings. Disconnecting puts them back as they were.")
        )
        if status.must_quit_first:
            advice = tr("Quit it first, from its menu or tray icon, or it may undo this.")
            self.about.setText(f"{self.about.text()} {advice}")
        self.hooks = QCheckBox(tr("Let &memories arrive by themselves"))
        self.hooks.setChecked(status.takes_hooks)
        self.allow = QCheckBox(tr("Let it use esfis without &asking each time"))
        hooks = tr("The relevant ones are added to what you write, even if it does not search.")
        allow = tr("It can then save, correct and forget. You can restore anything here.")
        with_hooks = panel(column(self.hooks, small_print(hooks)))
        with_permission = panel(column(self.allow, small_print(allow)))
        self._choices = panel(column(with_hooks, with_permission))
        self.bar, self.problem = Bar(tr("Progress")), Label()
        self.to_try = panel(
            column(
                Label(tr("Restart the assistant, and say:")),
                _quoted(tr("Remember that my favourite fruit is the fig.")),
                Label(tr("Then ask, in a new conversation or in another assistant:")),
                _quoted(tr("What is my favourite fruit?")),
            )
        )
        self.confirm = button(tr("Connect"), self._start, "primary")
        self.cancel = button(tr("Cancel"), self.reject)
        layout = column(
            *(self.title, self.about, self._choices, self.to_try, self.bar, self.problem, STRETCH),
            row(STRETCH, self.cancel, self.confirm),
            margin=MARGIN,
        )
        self.setLayout(layout)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.about.setFixedWidth(WIDTH)
        with_hooks.setVisible(status.takes_hooks)
        with_permission.setVisible(status.takes_permission)
        self.to_try.hide()
        self.problem.hide()
        self.confirm.setDefault(True)

    def _start(self) -> None:
        self.confirm.setEnabled(False)
        self.problem.say("")
        self.bar.show_part(0, 0)
        self._tasks.start(self._connect())

    async def _connect(self) -> None:
        client, name = self._status.client, self._status.name
        choices = {"with_hooks": self.hooks.isChecked(), "allow": self.allow.isChecked()}
        try:
            notes = await asyncio.to_thread(self._assistants.connect, client, **choices)
            if fault := await asyncio.to_thread(self._assistants.fault, client):
                raise EsfisError(fault)
        except EsfisError as error:
            self.problem.say(from_core(error), "error")
            self.confirm.setEnabled(True)
        else:
            self.title.setText(tr("{name} is connected", name=name))
            said = [tr("The connection was tested, and it works.")]
            self.about.say("\n".join([*said, *map(from_core, notes)]), "")
            self._choices.hide()
            self.to_try.show()
            self.confirm.hide()
            self.cancel.setText(tr("Close"))
            self.cancel.setFocus()
        self.bar.hide()


def _quoted(sentence: str) -> QWidget:
    label = Label(sentence)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    copy = button(tr("Copy"), lambda: QApplication.clipboard().setText(sentence), "link")
    return panel(row(label, copy, grow=label, margin=MARGIN // 2), "notice")
