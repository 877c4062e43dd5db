"""The list of memories with its search, filters and details, kept in step with the store."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction, QHideEvent, QKeySequence, QMouseEvent, QShowEvent
from PySide6.QtWidgets import QPushButton, QWidget

from esfis.core.browse import history, listing
from esfis.core.browse.listing import Listing, Query, SelectionCounts
from esfis.ui.i18n import tr, trn
from esfis.ui.notice import Offer
from esfis.ui.recall.chart import Chart
from esfis.ui.recall.commands import Commands
from esfis.ui.recall.detail import Detail
from esfis.ui.recall.filters import Filters
from esfis.ui.recall.imports import Transfer
from esfis.ui.recall.list_view import MemoryList
from esfis.ui.recall.operations import Operations
from esfis.ui.recall.projects import ProjectList
from esfis.ui.session import Session
from esfis.ui.widgets.common import (
    STRETCH,
    Label,
    button,
    column,
    menu_button,
    offer_menu,
    on_escape,
    on_key,
    panel,
    panes,
    row,
)

# Only this many of the selected memories are read, to name them and to copy them.
SAMPLE = 200


class Browser(QWidget):
    def __init__(
        self, session: Session, operations: Operations, transfer: Transfer, links: Iterable[Offer]
    ) -> None:
        super().__init__()
        self._session, self._tasks = session, session.tasks_of(self)
        self._operations, self._transfer = operations, transfer
        self._shown: Query | None = None
        self._to_select: int | None = None
        self._state_before_day: object = "active"
        self.filters = Filters(session.assistants.name_of)
        self.projects = ProjectList(session)
        self.list = MemoryList(session)
        self.chart = Chart()
        self.detail = Detail(session)
        self.commands = Commands(session, operations, self.list)
        self.count = Label("", "muted")
        self.clear = button(tr("Clear filters"), self._clear_filters, "link")
        self.pending = button(tr("Waits for approval"), partial(self._show_only, "pending"), "link")
        self.ended = button(tr("Ended by an assistant"), partial(self._show_only, "ended"), "link")
        self._lay_out(links)
        self.clear.hide()
        self._connect()
        self._follow_store()

    def add(self) -> None:
        self.commands.open_editor(None, self.projects.chosen)

    def take_focus(self) -> None:
        self.filters.search.setFocus()
        self.filters.search.selectAll()

    def showEvent(self, event: QShowEvent) -> None:
        self._aim()

    def hideEvent(self, event: QHideEvent) -> None:
        self._aim()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self._refresh()  # a memory may have expired, which the store does not signal

    def _lay_out(self, links: Iterable[Offer]) -> None:
        commands, search = self.commands, self.filters.search
        transfers = [self._transfer.import_actions, [self._transfer.export_action]]
        top = row(
            search,
            menu_button(tr("Import"), transfers),
            button(tr("Add"), self.add, "primary"),
            grow=search,
        )
        places = column(*(button(name, show, "place") for name, show in links))
        places.setSpacing(0)
        side = column(self.projects, places, grow=self.projects)
        caption = row(self.count, self.clear, grow=self.count)
        self._news = panel(row(self.pending, self.ended, STRETCH))
        self._news.hide()
        middle = column(self._news, self.list, caption, self.chart, grow=self.list)
        more = menu_button(tr("More"), commands.groups)
        edit, forget = map(_CommandButton, (commands.edit, commands.forget))
        restore = _CommandButton(commands.restore)
        # There is room for one of the two, and Restore is the one that is seldom needed.
        restore.hide()
        commands.restore.enabledChanged.connect(restore.setVisible)
        commands.restore.enabledChanged.connect(forget.setHidden)
        approve = _CommandButton(commands.approve)
        approve.hide()
        commands.approve.enabledChanged.connect(approve.setVisible)
        commands.approve.enabledChanged.connect(edit.setHidden)
        right = column(self.detail, row(approve, edit, forget, restore, STRETCH, more))
        body = panes("memories", (panel(side), 17), (panel(middle), 47), (panel(right), 36))
        self.setLayout(column(top, self.filters, body, grow=body))

    def _connect(self) -> None:
        self._session.changed.connect(self._follow_store)
        self._session.model_changed.connect(self._follow_model)
        self._session.sync.changed.connect(self._aim)
        self.filters.changed.connect(self._refresh)
        self.projects.changed.connect(self._refresh)
        self.chart.picked.connect(self._follow_chart)
        self.list.chosen.connect(self._aim)
        self.filters.search.textChanged.connect(self._aim)
        self.list.activated.connect(self.commands.edit.trigger)
        self.commands.saved.connect(self._reveal)
        self.detail.restore_wanted.connect(lambda memory_id: self._operations.restore([memory_id]))
        self.detail.pin_wanted.connect(self.commands.pin.trigger)
        offer_menu(self.list, self.commands.groups)
        on_key(self.list, QKeySequence.StandardKey.Paste, self._transfer.import_clipboard)
        on_key(self.filters.search, "Down", self.list.setFocus)
        on_escape(self, self.filters.search.clear)

    def _clear_filters(self) -> None:
        self._state_before_day = "active"
        self.chart.pick(None)
        self.projects.choose_all()
        self.filters.clear()
        self.take_focus()

    def _show_only(self, state: str) -> None:
        self._clear_filters()
        self.filters.state.choose(state)
        self._refresh()
        self.list.setFocus()

    def _follow_store(self) -> None:
        if facets := self._session.facets:
            self.pending.setText(
                trn("{n} waits for approval", "{n} wait for approval", facets.pending)
            )
            self.pending.setVisible(bool(facets.pending))
            self.ended.setText(trn("{n} rule was ended", "{n} rules were ended", facets.ended))
            self.ended.setVisible(bool(facets.ended))
            self._news.setVisible(bool(facets.pending or facets.ended))
            self.filters.offer(facets)
            self.projects.offer(facets)
            self._refresh()
            self._tasks.start(self._chart(), replacing="chart")

    def _follow_model(self) -> None:
        if self._session.model.step is None and self.filters.search.text():
            self._refresh()

    def _follow_chart(self) -> None:
        state = self.filters.state
        if self.chart.day and not (self._shown and self._shown.changed_on):
            self._state_before_day = state.value()
        state.choose("all" if self.chart.day else self._state_before_day)
        self._refresh()

    def _reveal(self, memory_id: int) -> None:
        self._to_select = memory_id
        self._refresh()

    def _refresh(self) -> None:
        query = self._query()
        self._tasks.start(self._find(query), replacing="find")
        if query != self._shown:
            self._aim()

    def _query(self) -> Query:
        return replace(
            self.filters.query(), project=self.projects.chosen, changed_on=self.chart.day
        )

    async def _find(self, query: Query) -> None:
        found = await self._session.store.run(listing.find, query)
        is_new, self._shown = query != self._shown, query
        selected, place = self.list.selected_ids(), self.list.currentIndex().row()
        self.list.show_listing(found, query.text.strip(), is_new=is_new)
        if not is_new and 0 < len(selected) <= SAMPLE and selected != self.list.selected_ids():
            self._tasks.start(self._follow_selection(selected, place), replacing="follow")
        if self._to_select and self._to_select in found.ids:
            self.list.select([self._to_select])
        self._to_select = None
        self.count.say(self._caption(query, found))
        self.clear.setVisible(query != Query(order=query.order))

    async def _follow_selection(self, former: list[int], place: int) -> None:
        """Move the selection from memories that left the list to their new versions.

        If nothing is selected then, select the next row, but only if the user removed them.
        """
        left = self.list.selected_ids()
        lineages = [
            await self._session.store.run(history.versions, one) for one in set(former) - set(left)
        ]
        if left == self.list.selected_ids():
            self.list.select([*left, *(versions[0].memory.id for versions in lineages if versions)])
            ids = self.list.memories.ids
            if ids and not self.list.selected_ids() and set(former) <= self._operations.taken_out:
                self.list.select([ids[min(max(place, 0), len(ids) - 1)]])

    def _caption(self, query: Query, found: Listing) -> str:
        if query.changed_on:
            return self.chart.describe(query.changed_on)
        count = trn("{n} memory", "{n} memories", len(found.ids))
        return (
            tr("{count}, some found by words alone for now", count=count) if found.notice else count
        )

    async def _chart(self) -> None:
        self.chart.show_activity(await self._session.store.run(history.changes_by_day))

    def _aim(self) -> None:
        ids = self.list.selected_ids()
        # Disable the actions meanwhile, so that a shortcut cannot act on the previous selection.
        if ids != self.commands.ids or not self._can_act():
            self.commands.aim_at((), (), SelectionCounts())
        self._tasks.start(self._show_selection(ids), replacing="selection")

    def _can_act(self) -> bool:
        """Whether actions may run: the list is visible, and shows the current query's results."""
        return self.isVisible() and self.list.isVisible() and self._query() == self._shown

    async def _show_selection(self, ids: list[int]) -> None:
        store = self._session.store
        sample, census = (
            await store.run(listing.several, ids[:SAMPLE]),
            await store.run(listing.selection_counts, ids),
        )
        if self._can_act():
            self.commands.aim_at(ids, sample, census)
        if len(ids) == 1 and sample:
            memories = self.list.memories
            await self.detail.show_memory(sample[0], memories.search, memories.passage(ids[0]))
        elif len(ids) > 1:
            self.detail.show_note(trn("{n} memory selected", "{n} memories selected", len(ids)))
        else:
            self.detail.show_note(tr("Select a memory to see all of it, and its history."))


class _CommandButton(QPushButton):
    def __init__(self, command: QAction) -> None:
        super().__init__(command.text().replace("&", ""))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keys with the list
        self.setEnabled(command.isEnabled())
        self.clicked.connect(command.trigger)
        command.enabledChanged.connect(self.setEnabled)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignore the second click, by which time the next memory is selected."""
