"""The gateway's keys: lists them, makes one and revokes one."""

from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit

from esfis.core import EsfisError, KeyInfo
from esfis.core.types import lines
from esfis.ui import i18n, wording
from esfis.ui.i18n import from_core, tr
from esfis.ui.session import Session
from esfis.ui.widgets.common import STRETCH, Choice, Form, Label, ask, button, column, panel, row
from esfis.ui.widgets.live import Live
from esfis.ui.widgets.table import Column, Table

ROWS_SHOWN = 5


class GatewayKeys(Live):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        about = tr(
            "An assistant on another computer or in a container needs a key of its own. "
            "It can reach your memories while this command is running: esfis --serve"
        )
        self.list: Table[KeyInfo] = Table(
            tr("Keys"),
            Column(tr("Name"), lambda key: key.name),
            Column(
                tr("Project"), lambda key: lines.shortened(key.project or tr("Any project"), 24)
            ),
            Column(tr("It can"), lambda key: tr("Read") if key.read_only else tr("Read and write")),
            Column(tr("Date"), lambda key: i18n.day(key.created_at)),
        )
        self.revoke = button(tr("Revoke…"), self._ask, "danger")
        self.list.chosen.connect(lambda: self.revoke.setEnabled(bool(self.list.current)))
        self._listed = panel(column(self.list, row(STRETCH, self.revoke)))
        self.name = QLineEdit(placeholderText=tr("Who it is for"))
        self.project = Choice(tr("Project"))
        self.read_only = QCheckBox(tr("It can only read"))
        self.make = button(tr("Make a key"), lambda: self._tasks.start(self._make()))
        self.name.returnPressed.connect(self.make.click)
        self.name.textChanged.connect(lambda text: self.make.setEnabled(bool(text.strip())))
        self.make.setEnabled(False)
        self.outcome = Label()
        self.secret = QLineEdit(readOnly=True)
        self.secret.setAccessibleName(tr("The new key"))
        copy = button(tr("Copy"), lambda: QApplication.clipboard().setText(self.secret.text()))
        self._made = panel(row(self.secret, copy, grow=self.secret))
        form = Form(
            (tr("Name"), self.name),
            (tr("Project"), self.project),
            ("", panel(row(self.read_only, STRETCH, self.make))),
        )
        self.setLayout(column(Label(about, "muted"), self._listed, form, self.outcome, self._made))
        for part in (self._listed, self.outcome, self._made):
            part.hide()

    async def load(self) -> None:
        places = wording.options(wording.places(self._session.facets))[1:]
        self.project.offer([(tr("Any project"), None), *places])

    async def look(self) -> None:
        if (keys := await self._session.store.keys()) != self.list.rows:
            self.list.show_rows(keys, lambda key: key.name)
            row_height = self.list.verticalHeader().defaultSectionSize()
            self.list.setFixedHeight((min(len(keys), ROWS_SHOWN) + 1) * row_height + 12)
            self._listed.setVisible(bool(keys))

    async def _make(self) -> None:
        project, name = self.project.value(), self.name.text().strip()
        try:
            secret = await self._session.store.add_key(
                name,
                read_only=self.read_only.isChecked(),
                project=str(project) if project else None,
            )
        except EsfisError as error:
            self.outcome.say(from_core(error), "error")
            return
        self.name.clear()
        self._show_secret(secret)
        self.outcome.say(
            tr("The key for {name}. Copy it now: it is not shown again.", name=name), ""
        )
        await self.look()

    def _ask(self) -> None:
        if key := self.list.current:
            question = tr("Revoke the key of {name}? It stops working at once.", name=key.name)
            ask(self, question, tr("Revoke"), lambda: self._tasks.start(self._revoke(key)))

    async def _revoke(self, key: KeyInfo) -> None:
        await self._session.store.revoke_key(key.name)
        self._show_secret("")
        self.outcome.say("")
        await self.look()

    def _show_secret(self, secret: str) -> None:
        self.secret.setText(secret)
        self._made.setVisible(bool(secret))
