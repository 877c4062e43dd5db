"""The import dialog. It lists what an import would bring, for the user to pick from."""

import asyncio
import threading
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from esfis.core import EsfisError, Imported, Statement
from esfis.core.importers.picks import Picks
from esfis.core.importers.preview import import_picked
from esfis.core.storage.undo_recorder import UndoRecorder
from esfis.core.types import inputs, lines
from esfis.ui import wording
from esfis.ui.i18n import from_core, tr
from esfis.ui.recall import import_report as report
from esfis.ui.session import Session
from esfis.ui.tasks import relayed
from esfis.ui.widgets.common import (
    MARGIN,
    STRETCH,
    Bar,
    Label,
    button,
    column,
    heading,
    row,
    small_print,
    text_box,
    typed,
)
from esfis.ui.widgets.secret_list import SecretList
from esfis.ui.widgets.table import Column, Table

FILES_LISTED = 1000
PAUSE_S = 0.3  # how long typing must pause before pasted text is read again


class ImportDialog(QDialog):
    observe_wanted = Signal(list)

    def __init__(self, session: Session, picks: Picks, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._picks, self._tasks = session, picks, session.tasks_of(self)
        self._cancel = threading.Event()
        self._is_importing = False
        self._unticked: set[str] = set()
        self._kinds: dict[str, Literal["fact", "instruction"]] = {}
        self._conversations: list[Path] = []
        self.setWindowTitle(tr("Import notes"))
        self.title, self.summary, self.bar = heading(""), Label(), Bar(tr("Progress"))
        self.text = text_box(tr("Pasted text"))
        self.text.setPlaceholderText(
            tr("Paste a list of facts, such as what an assistant knows of you.")
        )
        self.text.setPlainText(picks.text or "")
        self.list: Table[Statement] = Table(
            tr("What would be imported"),
            Column(tr("Memory"), _line, self._is_ticked, self._tick, _is_ended),
            Column(tr("Instruction"), is_ticked=self._is_instruction, on_tick=self._set_kind),
            Column(tr("Project"), lambda one: lines.shortened(one.project or tr("Everywhere"), 20)),
        )
        self.secrets = SecretList()
        self.secrets.changed.connect(lambda: self._preview())
        self.whole = small_print("")
        self.files = text_box(tr("Skipped files"), read_only=True)
        self.all_files = QCheckBox(tr("Also read &rule files, and notes with no description"))
        self.all_files.setChecked(picks.all_files)
        self.everywhere = QCheckBox(tr("Let every note &apply everywhere, not only in its project"))
        self.tick_all = button(tr("Untick all"), self._tick_all)
        self.observe = button(tr("Open in Observe"), self._go_to_observe)
        self.confirm = button(tr("Import"), self._import, "primary")
        self.cancel = button(tr("Cancel"), self.reject)
        self._lay_out()
        self.list.chosen.connect(self._show_whole)
        self.text.textChanged.connect(lambda: self._preview(PAUSE_S))
        for option in (self.all_files, self.everywhere):
            option.toggled.connect(lambda: self._preview())
        self._preview()

    def reject(self) -> None:
        """Close the dialog. During an import, stop it instead, and stay open to show the result."""
        self._cancel.set()
        if self._is_importing:
            self.cancel.setEnabled(False)
        else:
            super().reject()

    def _lay_out(self) -> None:
        names = lines.shortened(", ".join(map(wording.origin, self._picks.paths)), 200)
        origin = Label(names or tr("Claude Code's notes, from all of its projects"), "muted")
        layout = column(
            *(self.title, origin, self.text, self.summary, self.bar, self.list, self.whole),
            *(self.files, self.secrets, STRETCH, self.all_files, self.everywhere),
            row(self.tick_all, STRETCH, self.cancel, self.observe, self.confirm),
            margin=MARGIN,
        )
        for box, share in (self.text, 100), (self.list, 300), (self.files, 70):
            layout.setStretchFactor(box, share)
        self.setLayout(layout)
        is_pasted = self._picks.text is not None
        self.text.setVisible(is_pasted)
        for part in (origin, self.all_files, self.everywhere):
            part.setHidden(is_pasted)
        self.confirm.setDefault(True)
        self.resize(720, 520)

    def _is_ticked(self, one: Statement) -> bool:
        return one.key not in self._unticked

    def _tick(self, one: Statement, is_ticked: bool) -> None:
        (self._unticked.discard if is_ticked else self._unticked.add)(one.key)
        self.tick_all.setText(tr("Tick all") if self._unticked else tr("Untick all"))

    def _tick_all(self) -> None:
        self._unticked = set() if self._unticked else {one.key for one in self.list.rows}
        self.tick_all.setText(tr("Tick all") if self._unticked else tr("Untick all"))
        self.list.viewport().update()

    def _is_instruction(self, one: Statement) -> bool | None:
        can_be = not _is_ended(one) and len(one.text) <= inputs.MAX_INSTRUCTION_CHARS
        return self._kinds.get(one.key, one.kind) == "instruction" if can_be else None

    def _set_kind(self, one: Statement, is_instruction: bool) -> None:
        self._kinds[one.key] = "instruction" if is_instruction else "fact"

    def _show_whole(self) -> None:
        one = self.list.current
        self.whole.say(lines.shortened(lines.one_line(one.text[:1000]), 300) if one else "")

    def _go_to_observe(self) -> None:
        self.observe_wanted.emit(list(self._picks.paths) or self._conversations)
        self.reject()

    def _wanted(self) -> Picks:
        text = None if self._picks.text is None else typed(self.text.document())
        everywhere, all_files = self.everywhere.isChecked(), self.all_files.isChecked()
        picks = replace(self._picks, text=text, everywhere=everywhere, all_files=all_files)
        return replace(picks, harmless=self.secrets.harmless)

    def _preview(self, pause_s: float = 0) -> None:
        async def preview() -> None:
            await asyncio.sleep(pause_s)
            wanted = self._wanted()
            if wanted.text is not None and not wanted.text.strip():
                self._finish(tr("Import pasted text"), None)
            elif result := await self._run(wanted, None):
                is_claude_code = not wanted.paths and wanted.text is None
                self._finish(report.preview_title(result, is_claude_code=is_claude_code), result)

        self._begin(tr("Looking at the notes…"))
        self._tasks.start(preview(), replacing="import")

    def _import(self) -> None:
        async def carry_out() -> None:
            wanted = replace(self._wanted(), unticked=frozenset(self._unticked), kinds=self._kinds)
            async with self._session.history.step() as step:
                if result := await self._run(wanted, step.caller):
                    step.said = report.outcome(result)
                    stopped = tr("Stopped. What was imported is kept")
                    self._finish(stopped if result.cancelled else tr("Imported"), result)
            self._session.tasks.start(self._session.follow_import())

        self._is_importing = True
        self._begin(tr("Importing…"))
        for part in (self.text, self.all_files, self.everywhere):
            part.hide()
        self._tasks.start(carry_out(), replacing="import")

    async def _run(self, wanted: Picks, caller: UndoRecorder | None) -> Imported | None:
        try:
            with relayed(lambda _, done, total: self.bar.show_part(done, total)) as progress:
                store = self._session.store
                return await store.run_beside(
                    import_picked, caller or self._session.caller, wanted, progress, self._cancel
                )
        except EsfisError as error:
            self._finish(tr("The import failed"), None)
            self.summary.say(from_core(error), "error")
            return None

    def _begin(self, title: str) -> None:
        self._cancel.set()
        self._cancel = threading.Event()
        self.title.setText(title)
        self.summary.say("")
        self.list.show_rows(())
        for part in (self.list, self.tick_all, self.files, self.observe):
            part.hide()
        self.bar.show_part(0, 0)
        self.confirm.setEnabled(False)

    def _finish(self, title: str, result: Imported | None) -> None:
        can_import = bool(result and report.has_work(result) and not self._is_importing)
        self._is_importing = False
        self.title.setText(title)
        self.bar.hide()
        if result:
            self.summary.say("\n".join(report.summary(result)), "")
            self.list.show_rows(result.statements if can_import else ())
            self.files.setPlainText(listed := "\n".join(islice(report.files(result), FILES_LISTED)))
            self.files.setVisible(bool(listed))
            self._conversations = report.conversations(result)
            self.observe.setVisible(bool(self._conversations))
        self.secrets.offer(result.redactions if result else ())
        self.secrets.setVisible(can_import and bool(self.secrets.boxes))
        for part in (self.list, self.tick_all):
            part.setVisible(bool(self.list.rows))
        self.confirm.setEnabled(can_import)
        self.confirm.setVisible(can_import)
        self.cancel.setEnabled(True)
        self.cancel.setText(tr("Cancel") if can_import else tr("Close"))
        if not self.text.isVisible():
            next(
                one for one in (self.confirm, self.observe, self.cancel) if not one.isHidden()
            ).setFocus()


def _is_ended(one: Statement) -> bool:
    return one.outcome == "ended"


def _line(one: Statement) -> str:
    text = one.summary or one.text
    return tr("No longer said: {text}", text=text[:1000]) if _is_ended(one) else text
