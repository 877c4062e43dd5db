"""The assistants on this machine: whether esfis answers each, and when each last used it."""

import asyncio
from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QPushButton, QWidget

from esfis.core import EsfisError
from esfis.core.delivery import activity, rules
from esfis.core.util import times
from esfis.ui import i18n
from esfis.ui.assistants import Status
from esfis.ui.i18n import from_core, tr
from esfis.ui.session import Session
from esfis.ui.settings.connect_dialog import ConnectDialog
from esfis.ui.widgets.common import (
    STRETCH,
    Label,
    button,
    column,
    in_tab_order,
    present,
    restyle,
    row,
    small_print,
)
from esfis.ui.widgets.live import Live


class AssistantRow(QWidget):
    def __init__(self, status: Status) -> None:
        super().__init__()
        self.status = status
        self.is_checked = False
        self.fault: str | None = None
        self.last_use: int | None = None
        self.state, self.cause = small_print(""), small_print("")
        self.repair, self.switch = QPushButton(tr("Repair")), QPushButton()
        self.repair.setAccessibleName(f"{self.repair.text()}: {status.name}")
        self.switch.setMinimumWidth(150)
        about = column(Label(status.name), self.state, self.cause)
        about.setSpacing(0)
        self.setLayout(row(about, self.repair, self.switch, grow=about))

    def draw(self) -> None:
        status = self.status
        fault = self.fault if status.is_connected else status.problem
        self.state.setText(self._state())
        restyle(self.state, "error" if fault else "accent" if status.is_connected else "muted")
        self.cause.say(from_core(fault) if fault else "", "error")
        self.repair.setVisible(status.is_connected and bool(fault))
        self.switch.setText(tr("Disconnect") if status.is_connected else tr("Connect…"))
        restyle(self.switch, "" if status.is_connected else "primary")
        self.switch.setAccessibleName(f"{self.switch.text()}: {status.name}")

    def _state(self) -> str:
        if not self.status.is_connected:
            return tr("Its settings cannot be read") if self.status.problem else tr("Not connected")
        if not self.is_checked:
            return tr("Checking…")
        if self.fault:
            return tr("It cannot reach esfis")
        if self.last_use is None:
            return tr("Connected. It has not used esfis yet.")
        when = i18n.moment(times.local(self.last_use))
        return tr("Connected. It last used esfis on {when}.", when=when)


class AssistantList(Live):
    def __init__(self, session: Session, after: QWidget) -> None:
        super().__init__(session)
        self._after, self._assistants = after, session.assistants
        self.rows: dict[str, AssistantRow] = {}
        self._list = column()
        self.absent = small_print("")
        self.problem = Label()
        self.copy_entry = button(
            tr("Copy the settings for another assistant"),
            lambda: self._tasks.start(self._copy_entry()),
            "link",
        )
        self.copy_pointer = button(tr("Copy a reminder"), self._copy_pointer, "link")
        extras = row(self.copy_entry, self.copy_pointer, STRETCH)
        self.setLayout(column(self._list, self.problem, self.absent, extras))
        self.problem.hide()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._survey()

    async def look(self) -> None:
        used = await self._session.store.run(activity.last_use_by_client)
        for one in self.rows.values():
            own = (
                at for name, at in used.items() if self._assistants.name_of(name) == one.status.name
            )
            one.last_use = max(own, default=None)
            one.draw()

    def _survey(self) -> None:
        async def survey() -> None:
            self._show(await asyncio.to_thread(self._assistants.statuses))
            for client, one in list(self.rows.items()):
                if one.status.is_connected:
                    one.fault = await asyncio.to_thread(self._assistants.fault, client)
                    one.is_checked = True
                    await self.look()

        self._tasks.start(survey(), replacing="survey")

    def _show(self, statuses: Sequence[Status]) -> None:
        for status in statuses:
            if status.is_found and status.client not in self.rows:
                self.rows[status.client] = new = AssistantRow(status)
                new.switch.clicked.connect(partial(self._switch, new))
                new.repair.clicked.connect(partial(self._change, new, is_repair=True))
                self._list.addWidget(new)
                buttons = (b for one in self.rows.values() for b in (one.repair, one.switch))
                in_tab_order(self._after, *buttons)
            if shown := self.rows.get(status.client):
                shown.status = status
                shown.is_checked &= status.is_connected
                shown.draw()
        absent = ", ".join(status.name for status in statuses if status.client not in self.rows)
        self.absent.setText(tr("Not found on this computer: {names}.", names=absent))
        self.absent.setVisible(bool(absent))

    def _switch(self, one: AssistantRow) -> None:
        if one.status.is_connected:
            self._change(one, is_repair=False)
        else:
            dialog = ConnectDialog(self._session, one.status, self.window())
            dialog.finished.connect(self._survey)
            present(dialog)

    def _change(self, one: AssistantRow, *, is_repair: bool) -> None:
        # Connecting again rewrites what is there, and adds neither hooks nor permission.
        repair = partial(self._assistants.connect, with_hooks=False, allow=False)
        status = one.status

        async def change() -> None:
            self.problem.say("")
            try:
                act = repair if is_repair else self._assistants.disconnect
                await asyncio.to_thread(act, status.client)
            except EsfisError as error:
                self.problem.say(from_core(error), "error")
            else:
                self._session.tell(tr("Restart {name} if it is running.", name=status.name))
            self._survey()

        if not self._tasks.is_running(status.client):
            self._tasks.start(change(), replacing=status.client)

    async def _copy_entry(self) -> None:
        QApplication.clipboard().setText(await asyncio.to_thread(self._assistants.snippet))
        self._session.tell(
            tr("Copied. Paste them where that assistant's settings list its MCP servers.")
        )

    def _copy_pointer(self) -> None:
        QApplication.clipboard().setText(rules.POINTER)
        self._session.tell(
            tr("Copied. If an assistant ignores esfis, paste it in its rules or preferences.")
        )
