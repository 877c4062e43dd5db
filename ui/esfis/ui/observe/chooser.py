"""The dialog that chooses which of an export's conversations to observe."""

from collections.abc import Callable, Iterable
from typing import cast

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from esfis.core.transcripts.export import Export, Listed, matching, size_of
from esfis.core.types.inputs import MAX_CONVERSATION_BYTES
from esfis.ui import i18n
from esfis.ui.i18n import tr, trn
from esfis.ui.widgets.common import MARGIN, STRETCH, Choice, Label, button, column, row
from esfis.ui.widgets.table import Column, Table


class Chooser(QDialog):
    def __init__(
        self, parent: QWidget, export: Export, on_chosen: Callable[[Export, list[Listed]], None]
    ) -> None:
        super().__init__(parent)
        self._listed = export.conversations
        self.setWindowTitle(tr("Choose conversations"))
        self.search = QLineEdit(placeholderText=tr("Filter by title"))
        self.search.setAccessibleName(tr("Filter by title"))
        periods = {
            tr("Any date"): None,
            tr("The last week"): "7d",
            tr("The last month"): "31d",
            tr("The last year"): "1y",
        }
        self.period = Choice(tr("Date"), periods.items())
        self._ticked: set[Listed] = set()  # a tick stays while the filter hides its row
        self.list: Table[Listed] = Table(
            tr("Choose conversations"),
            Column(tr("Title"), lambda one: one.title, lambda one: one in self._ticked, self._tick),
            Column(tr("Date"), lambda one: i18n.day(one.date) if one.date else ""),
            Column(tr("Size"), lambda one: i18n.size(one.size), is_number=True),
        )
        self.tick_all = button(
            tr("Tick those shown"), lambda: self._tick_only([*self._ticked, *self.list.rows])
        )
        self.tick_none = button(tr("Untick all"), lambda: self._tick_only(()))
        self.total, skipped = Label(), Label()
        self.choose = button(tr("Choose"), self.accept, "primary")
        buttons = row(
            self.tick_all, self.tick_none, STRETCH, button(tr("Cancel"), self.reject), self.choose
        )
        filters = row(self.search, self.period, grow=self.search)
        self.setLayout(
            column(filters, self.list, skipped, self.total, buttons, grow=self.list, margin=MARGIN)
        )
        self.choose.setDefault(True)
        self.resize(660, 460)
        damage = trn(
            "{n} conversation or file could not be read.",
            "{n} conversations or files could not be read.",
            export.skipped,
        )
        skipped.say(damage if export.skipped else "")
        self.search.textChanged.connect(self._filter)
        self.period.currentIndexChanged.connect(self._filter)
        self.accepted.connect(
            lambda: on_chosen(export, [one for one in self._listed if one in self._ticked])
        )
        self._filter()
        self._show_total()

    def _filter(self) -> None:
        since = cast(str | None, self.period.value())
        self.list.show_rows(matching(reversed(self._listed), [self.search.text()], since))

    def _tick(self, one: Listed, is_ticked: bool) -> None:
        self._tick_only(self._ticked | {one} if is_ticked else self._ticked - {one})

    def _tick_only(self, listed: Iterable[Listed]) -> None:
        self._ticked = set(listed)
        self.list.viewport().update()
        self._show_total()

    def _show_total(self) -> None:
        count, size = len(self._ticked), size_of(self._ticked)
        said = trn(
            "To send: {n} conversation, {size}.",
            "To send: {n} conversations, {size}.",
            count,
            size=i18n.size(size),
        )
        if is_over := size > MAX_CONVERSATION_BYTES:
            limit = i18n.size(MAX_CONVERSATION_BYTES)
            said += " " + tr("That is over the limit of {size}. Untick some.", size=limit)
        self.total.say(said, "error" if is_over else "")
        self.choose.setEnabled(count > 0 and not is_over)
