"""Holds the conversation and its proposals, so they survive when the tab is rebuilt.

The tab is rebuilt whenever the language changes.
"""

import asyncio
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QPlainTextDocumentLayout

from esfis.core import Conflict, EsfisError, InvalidInput, Memory
from esfis.core.observe import proposals
from esfis.core.observe.extraction import Proposal
from esfis.core.observe.provider import Provider, ProviderError
from esfis.core.transcripts.export import Export, Listed
from esfis.core.transcripts.inputs import open_conversations
from esfis.core.types import inputs
from esfis.core.types.results import Preview
from esfis.ui import wording
from esfis.ui.i18n import from_core, tr, trn
from esfis.ui.session import Session
from esfis.ui.undo import Step
from esfis.ui.widgets.common import GAP, typed

if TYPE_CHECKING:
    from esfis.core.observe.observation import Observation

CHARS_AT_ONCE = 50_000  # how much of a file is inserted in the box per turn of the event loop

# Reads files on a worker, and calls its argument now and then, which may raise to stop it.
Reading = Callable[[Callable[[], None]], str | Export]
# It is worded when it is shown, since the language may have changed by then.
Message = Callable[[], str]


@dataclass(eq=False)
class Item:
    """A proposal, with the user's edits and choices."""

    proposal: Proposal
    preview: Preview
    text: str
    kind: str
    is_ticked: bool
    replaces: Memory | None = None
    problem: str = ""


class Observer(QObject):
    progressed = Signal()
    listed = Signal()  # items were added or removed
    export_opened = Signal(Export)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._tasks = session, session.tasks
        self.document = QTextDocument(self)
        self.document.setDocumentLayout(QPlainTextDocumentLayout(self.document))
        self.document.setDocumentMargin(GAP * 1.5)
        self.document.contentsChanged.connect(self._forget_progress)
        self.items: list[Item] = []
        self.project = wording.EVERYWHERE
        self.message: Message = str
        self.has_failed = False
        self.is_loading = self.is_running = self.is_saving = False
        self.observation: Observation | None = None
        self._proposals_listed = self._worth_saving = 0
        self._listing = asyncio.Lock()
        self._stop_reading = threading.Event()

    @property
    def has_unsaved(self) -> bool:
        return self.is_running or any(item.is_ticked for item in self.items)

    @property
    def can_resume(self) -> bool:
        """Whether a half-read conversation can go on. Its parts were sized for one endpoint."""
        begun, endpoint = self.observation, Provider.of(self._session.config).endpoint
        return bool(
            begun and begun.provider.endpoint == endpoint and 0 < begun.parts_read < begun.parts
        )

    def open_files(self, paths: Sequence[Path]) -> None:
        self._load(partial(open_conversations, paths))

    def open_text(self, text: str) -> None:
        self._load(lambda _: text)

    def open_chosen(self, export: Export, chosen: Sequence[Listed]) -> None:
        self._load(partial(export.text_of, chosen))

    def start(self) -> None:
        if not (self.is_running or self.is_loading):
            self.is_running = True
            self._say(lambda: tr("Looking for secrets in the text…"))
            self._tasks.start(self._observe(Provider.of(self._session.config)), replacing="observe")

    def cancel(self) -> None:
        self._tasks.cancel("observe")
        self._stop_reading.set()

    def save(self) -> None:
        self.is_saving = True
        self.listed.emit()
        self._tasks.start(self._save())

    def discard(self) -> None:
        self.items = []
        self.listed.emit()

    def _load(self, reading: Reading) -> None:
        if not (self.is_running or self.is_loading):
            self.is_loading = True
            self._say(lambda: tr("Reading the file…"))
            self._stop_reading = threading.Event()
            self._tasks.start(self._open(reading))

    async def _open(self, reading: Reading) -> None:
        problem: Message | None = None
        try:
            opened = await _on_worker(reading, self._stop_reading)
            if isinstance(opened, Export) and opened.conversations:
                self.export_opened.emit(opened)
            elif isinstance(opened, str) and opened.strip():
                await self._fill(opened)
            else:
                raise InvalidInput(tr("There is no conversation in that file."))
        except EsfisError as error:
            problem = partial(from_core, error)
        finally:
            self.is_loading = False
            self._say(problem or str, has_failed=bool(problem))

    async def _fill(self, text: str) -> None:
        # Insert through a cursor, so that Undo brings back the previous text.
        cursor = QTextCursor(self.document)
        cursor.select(QTextCursor.SelectionType.Document)
        for start in range(0, len(text), CHARS_AT_ONCE):
            cursor.joinPreviousEditBlock() if start else cursor.beginEditBlock()
            cursor.insertText(text[start : start + CHARS_AT_ONCE])
            cursor.endEditBlock()
            await asyncio.sleep(0.001)

    async def _observe(self, provider: Provider) -> None:
        try:
            if not (self.observation and self.can_resume):
                self.observation = await asyncio.to_thread(_begin, typed(self.document), provider)
                self._proposals_listed = self._worth_saving = 0
            self.observation.provider = provider  # its model or its timeout may have changed
            await self.observation.run(self._session.keys, self._take_part, self._show_retry)
            await asyncio.sleep(0)  # lets the last part's listing take its turn first
            async with self._listing:
                self.message = partial(_outcome, self._worth_saving, self._proposals_listed)
        except EsfisError as error:
            self.message, self.has_failed = partial(from_core, error), True
        except asyncio.CancelledError:
            self.message = lambda: tr("Cancelled. What was found so far is kept.")
            raise
        finally:
            self.is_running = False
            self._say(self.message, has_failed=self.has_failed)

    async def preview(self, text: str) -> Preview:
        session = self._session
        return await session.store.run(proposals.preview, session.caller, text, self.project)

    def _take_part(self) -> None:
        self._show_part()
        if self.observation:
            new = self.observation.proposals[self._proposals_listed :]
            self._proposals_listed += len(new)
            self._tasks.start(self._list(new))  # a separate task, so that Cancel loses none

    async def _list(self, found: Sequence[Proposal]) -> None:
        async with self._listing:
            for one in found:
                preview = await self.preview(one.text)
                self._worth_saving += (is_ticked := one.is_worth_saving(preview))
                if all(item.proposal != one for item in self.items):
                    self.items.append(Item(one, preview, one.text, one.kind, is_ticked))
                    self.listed.emit()

    async def _save(self) -> None:
        try:
            async with self._session.history.step() as step:
                ticked = [item for item in self.items if item.is_ticked]
                saved = [memory for item in ticked if (memory := await self._keep(item, step))]
                step.said = tr("Saved {what}.", what=wording.named(saved)) if saved else ""
        finally:
            self.is_saving = False
            self.listed.emit()

    async def _keep(self, item: Item, step: Step) -> Memory | None:
        """If it cannot be saved, the item stays and shows why."""
        store = self._session.store
        try:
            edited = replace(item.proposal, text=item.text, kind=inputs.kind(item.kind) or "fact")
            saved = await store.run(
                proposals.accept, step.caller, edited, self.project, item.replaces
            )
        except Conflict:
            item.problem = tr("The memory to replace has changed. Choose again.")
            item.preview = await self.preview(item.text)
        except EsfisError as error:
            item.problem = from_core(error)
        else:
            self.items.remove(item)
            return saved.memory
        return None

    def _show_part(self) -> None:
        if begun := self.observation:
            place = min(begun.parts_read + 1, begun.parts)
            count = begun.parts
            self._say(lambda: tr("Reading part {place} of {count}…", place=place, count=count))

    def _show_retry(self, fault: ProviderError, wait_s: float) -> None:
        again = tr("Trying again in {seconds} s…", seconds=max(round(wait_s), 1))
        self._say(lambda: f"{from_core(fault)} {again}")

    def _say(self, message: Message, *, has_failed: bool = False) -> None:
        self.message, self.has_failed = message, has_failed
        self.progressed.emit()

    def _forget_progress(self) -> None:
        if not self.is_running:
            self.observation = None
            self.progressed.emit()


def _outcome(worth_saving: int, proposed: int) -> str:
    if worth_saving:
        return trn("Found {n} new thing to keep.", "Found {n} new things to keep.", worth_saving)
    if proposed:
        return tr("What the model proposes is already known, or is not in the conversation.")
    return tr("The model found nothing worth keeping.")


async def _on_worker(reading: Reading, stop: threading.Event) -> str | Export:
    def give_up_if_stopped() -> None:
        if stop.is_set():
            raise asyncio.CancelledError

    try:
        opened = await asyncio.to_thread(reading, give_up_if_stopped)
        give_up_if_stopped()
        return opened
    finally:
        stop.set()  # a worker left in a large export would delay the window's closing


def _begin(text: str, provider: Provider) -> "Observation":
    from esfis.core.observe.observation import Observation  # loads the HTTP client

    return Observation(text, provider)
