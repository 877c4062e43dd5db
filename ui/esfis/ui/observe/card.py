"""Shows one proposal: its editable text, its quotation, and any known or similar memories."""

import asyncio
from dataclasses import replace
from typing import cast

from PySide6.QtCore import QLocale, Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QTextEdit

from esfis.core import Memory
from esfis.core.types import lines
from esfis.ui import wording
from esfis.ui.i18n import tr
from esfis.ui.observe.observer import Item, Observer
from esfis.ui.session import Session
from esfis.ui.widgets.common import GAP, Choice, Label, column, row, typed

QUOTE_CHARS = 300
PAUSE_S = 0.3  # how long typing must pause before the text is compared again
TALLEST_TEXT = 180


class Card(QFrame):
    ticked = Signal()

    def __init__(self, session: Session, observer: Observer, item: Item) -> None:
        super().__init__()
        self._tasks = session.tasks_of(self)
        self._observer, self._item = observer, item
        self.setProperty("look", "card")
        self.tick = QCheckBox()
        self.tick.setChecked(item.is_ticked)
        self.tick.setAccessibleName(tr("Keep: {text}", text=item.text))
        self.kind = Choice(tr("Kind"), wording.options(wording.kinds()))
        self.kind.choose(item.kind)
        self.text = QTextEdit(acceptRichText=False, tabChangesFocus=True)
        self.text.setAccessibleName(tr("Text"))
        self.text.document().documentLayout().documentSizeChanged.connect(self._fit_text)
        self.text.setPlainText(item.text)
        quote = lines.shortened(lines.one_line(item.proposal.quote), QUOTE_CHARS)
        self.quote = Label(QLocale().quoteString(quote), "quote")
        self.doubt = Label(_doubt(item), "error")
        self.similar = Label("", "muted")
        self.outcome = Choice(tr("What to do with the similar memories"))
        self.problem = Label()
        self.setLayout(
            column(
                row(self.tick, self.kind, grow=self.tick),
                self.text,
                self.quote,
                self.doubt,
                self.similar,
                self.outcome,
                self.problem,
                margin=GAP * 3 // 2,
            )
        )
        self.quote.setVisible(bool(item.proposal.quote))
        self.doubt.setVisible(not item.proposal.is_quoted)
        self.show_standing()
        self.tick.toggled.connect(self._take_choices)
        self.kind.currentIndexChanged.connect(self._take_choices)
        self.outcome.currentIndexChanged.connect(self._take_outcome)
        self.text.textChanged.connect(self._take_text)

    def compare_again(self) -> None:
        self._tasks.start(self._compare(), replacing="compare")

    def show_standing(self) -> None:
        item = self._item
        known, similar = item.preview.known, [match.memory for match in item.preview.similar]
        if known:
            self.tick.setText(tr("Already known as #{id}", id=known.id))
        else:
            self.tick.setText(tr("Similar to #{id}", id=similar[0].id) if similar else tr("New"))
        shown = [known] if known else similar
        self.similar.setText("\n".join(map(_line, shown)))
        replacing = [(tr("Replace #{id}", id=memory.id), memory) for memory in similar]
        self.outcome.offer([(tr("Save it as a new memory"), None), *replacing])
        self.outcome.choose(item.replaces)
        item.replaces = cast(Memory | None, self.outcome.value())
        self.similar.setVisible(bool(shown))
        self.outcome.setVisible(bool(similar))
        self.problem.say(item.problem, "error")

    async def _compare(self) -> None:
        await asyncio.sleep(PAUSE_S)
        item = self._item
        if item.text.strip():
            preview = await self._observer.preview(item.text)
            # Keep offering the memory that the user chose to replace, even if it is no longer
            # similar.
            chosen = [match for match in item.preview.similar if match.memory == item.replaces]
            if chosen and chosen[0].memory.id not in [m.memory.id for m in preview.similar]:
                preview = replace(preview, similar=(*preview.similar, *chosen))
            item.preview = preview
            self.show_standing()

    def _take_text(self) -> None:
        self._item.text, self._item.problem = typed(self.text.document()), ""
        self.compare_again()

    def _take_outcome(self) -> None:
        # Take the replaced memory's kind, so the model's guess cannot make an instruction a fact.
        if isinstance(replaced := self.outcome.value(), Memory):
            self.kind.choose(replaced.kind)
        self._take_choices()

    def _take_choices(self) -> None:
        self._item.is_ticked = self.tick.isChecked()
        self._item.kind = str(self.kind.value())
        self._item.replaces = cast(Memory | None, self.outcome.value())
        self.ticked.emit()

    def _fit_text(self) -> None:
        height = int(self.text.document().size().height()) + self.text.frameWidth() * 2
        self.text.setFixedHeight(min(height + 2, TALLEST_TEXT))


def _line(memory: Memory) -> str:
    details = (tr("Instruction") if memory.kind == "instruction" else None, memory.project)
    named = lines.one_line(", ".join(filter(None, details)))
    return f"#{memory.id}{named and f' ({named})'}  {lines.headline(memory)}"


def _doubt(item: Item) -> str:
    if item.proposal.kind == "instruction":
        return tr("The model gave no quotation of your own words for this instruction.")
    return tr("The model gave no quotation that is in the conversation.")
