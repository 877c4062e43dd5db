"""The Sync section: the form that starts it or, once it is on, how it stands."""

from PySide6.QtCore import Qt, Signal

from esfis.core import Device, EsfisError, Synced
from esfis.core.types import lines
from esfis.ui import i18n, wording
from esfis.ui.i18n import from_core, tr, trn
from esfis.ui.session import Session
from esfis.ui.settings.sync_form import SyncForm
from esfis.ui.tasks import relayed
from esfis.ui.widgets.common import Bar, Form, Label, button, column, panel, row
from esfis.ui.widgets.live import Live


class SyncSection(Live):
    review_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._syncing = session.sync
        self.form = SyncForm(session)
        self.folder, self.last, self.computers = Label(), Label(), Label()
        self.waiting, self.problems, self.conflicts = Label(), Label(), Label()
        for label in (self.folder, self.problems):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.review = button(tr("Review"), self.review_wanted.emit)
        self.outcome = Label("", "muted")
        self.now = button(tr("Sync now"), self._sync_now)
        self.stop = button(tr("Stop"), lambda: self._tasks.start(self._stop()))
        self.bar = Bar(tr("Progress"))

        self._facts = panel(
            Form(
                (tr("Folder"), self.folder),
                (tr("Last synchronised"), self.last),
                (tr("Computers"), self.computers),
                align=Qt.AlignmentFlag.AlignTop,
            )
        )
        self._conflicts_row = panel(row(self.conflicts, self.review, grow=self.conflicts))
        buttons = row(self.outcome, self.now, self.stop, grow=self.outcome)
        self.status = panel(
            column(self._facts, self.waiting, self.problems, self._conflicts_row, buttons, self.bar)
        )
        self.setLayout(column(self.form, self.status))
        self._syncing.changed.connect(self._show)
        self._show()

    async def look(self) -> None:
        await self._syncing.look()

    def _show(self) -> None:
        state, is_on = self._syncing.state, self._syncing.is_on
        if is_on and not self.form.isHidden():
            self.form.reset(str(state.folder) if state else "")
        self.form.setVisible(not is_on)
        self.status.setVisible(is_on)
        self._facts.setVisible(bool(state))
        self._conflicts_row.setVisible(bool(state and state.conflicts))
        problems = state.problems if state else filter(None, [self._syncing.problem])
        self.problems.say("\n".join(map(from_core, problems)), "error")
        waiting = state.waiting if state else 0
        said = trn("{n} file or change is waiting.", "{n} files or changes are waiting.", waiting)
        self.waiting.say(said if waiting else "", "")
        if state:
            self._show_state(state)

    def _show_state(self, state: Synced) -> None:
        self.folder.setText(lines.one_line(str(state.folder)))
        self.last.setText(i18n.moment(state.at) if state.at else tr("Not yet"))
        alone = [tr("No other has been heard from yet.")] * (len(state.devices) == 1)
        self.computers.setText("\n".join([*map(_computer, state.devices), *alone]))
        self.conflicts.setText(
            trn(
                "{n} memory was corrected differently on two computers.",
                "{n} memories were corrected differently on two computers.",
                state.conflicts,
            )
        )

    def _sync_now(self) -> None:
        if not self._tasks.is_running("sync"):
            self._tasks.start(self._exchange(), replacing="sync")

    async def _exchange(self) -> None:
        self.outcome.setText(tr("Synchronising…"))
        self.bar.show_part(0, 0)
        try:
            with relayed(lambda _, done, total: self.bar.show_part(done, total)) as progress:
                synced = await self._syncing.exchange(progress)
        except EsfisError as error:
            self._rest()
            self._session.fail(error)
            return
        self._rest()
        if not synced.failed:
            sent, received = i18n.number(synced.sent), i18n.number(synced.received)
            said = tr("Changes sent: {sent}. Received: {received}.", sent=sent, received=received)
            self._session.tell(said)
        await self._syncing.look()

    async def _stop(self) -> None:
        self._tasks.cancel("sync")
        self._rest()
        await self._syncing.stop()
        self.form.folder.setFocus()
        said = tr("Sync is off. This computer keeps its memories, and the folder is left as it is.")
        self._session.tell(said)

    def _rest(self) -> None:
        self.outcome.clear()
        self.bar.hide()


def _computer(device: Device) -> str:
    heard = tr("last heard from on {when}", when=i18n.moment(device.last_heard))
    about = tr("this computer") if device.is_this else heard
    return f"{lines.one_line(device.name)}{wording.BETWEEN}{about}"
