"""The side list of projects. It narrows the list, and renames, merges and seals."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from esfis.core.browse.listing import Facets
from esfis.ui import i18n, wording
from esfis.ui.i18n import tr
from esfis.ui.recall.dialogs import MergeDialog, RenameDialog
from esfis.ui.session import Session
from esfis.ui.widgets.common import action, button, column, offer_menu, panel, present
from esfis.ui.widgets.table import Column, Table


@dataclass(frozen=True)
class Place:
    id: str | None  # None for all the memories
    name: str
    count: int
    is_sealed: bool = False


def _name(place: Place) -> str:
    return tr("{name} (sealed)", name=place.name) if place.is_sealed else place.name


class ProjectList(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.chosen: str | None = None
        self._is_offering = False
        self.list: Table[Place] = Table(
            tr("Projects"),
            Column(tr("Project"), _name),
            Column("", lambda place: i18n.number(place.count), is_number=True),
        )
        self.list.setObjectName("projects")
        self.list.horizontalHeader().hide()
        self.list.horizontalHeader().setMinimumSectionSize(20)
        self.rename = action(self, tr("Rename…"), self._ask_name)
        self.merge = action(self, tr("Merge into another…"), self._ask_where)
        self.seal = action(self, tr("Seal"), self._toggle_seal)
        offer_menu(self.list, [[self.rename, self.merge, self.seal]])
        buttons = [
            button(a.text(), a.trigger, "place") for a in (self.rename, self.merge, self.seal)
        ]
        self.seal.changed.connect(lambda: buttons[-1].setText(self.seal.text()))
        links = column(*buttons)
        links.setSpacing(0)
        self._links = panel(links)
        self.setLayout(column(self.list, self._links, grow=self.list))
        self.list.chosen.connect(self._follow)
        self.offer(Facets())

    def offer(self, facets: Facets) -> None:
        places = [Place(None, tr("All memories"), sum(facets.counts.values()))]
        for key, name in wording.places(facets).items():
            count = facets.counts.get(None if key == wording.EVERYWHERE else key, 0)
            if count or key in (wording.EVERYWHERE, self.chosen, *facets.sealed):
                places.append(Place(key, name, count, key in facets.sealed))
        if places != self.list.rows:
            self._is_offering = True
            self.list.show_rows(places, lambda place: place.id)
            self._is_offering = False
            self._follow()

    def choose_all(self) -> None:
        self.list.choose(lambda place: place.id is None)

    def _follow(self) -> None:
        if self._is_offering:
            return
        if not (place := self.list.current):
            self.choose_all()
            return
        is_project = place.id not in (None, wording.EVERYWHERE)
        self._links.setVisible(is_project)
        self.rename.setEnabled(is_project)
        self.merge.setEnabled(is_project)
        self.seal.setEnabled(is_project)
        self.seal.setText(tr("Unseal") if place.is_sealed else tr("Seal"))
        if place.id != self.chosen:
            self.chosen = place.id
            self.changed.emit()

    def _ask_name(self) -> None:
        if place := self.list.current:
            dialog, start = RenameDialog(place.name, self.window()), self._session.tasks.start
            dialog.accepted.connect(lambda: start(self._rename(place, dialog.name.text().strip())))
            present(dialog)

    def _ask_where(self) -> None:
        if (place := self.list.current) and place.id:
            others = [(one.name, one) for one in self.list.rows[2:] if one != place]
            dialog, start = (
                MergeDialog(place.name, others, self.window()),
                self._session.tasks.start,
            )
            dialog.accepted.connect(lambda: start(self._merge(place, dialog.into.value())))
            present(dialog)

    def _toggle_seal(self) -> None:
        if (place := self.list.current) and place.id:
            self._session.tasks.start(self._seal(place))

    async def _seal(self, place: Place) -> None:
        store = self._session.store
        change, revert = (
            (store.unseal, store.seal) if place.is_sealed else (store.seal, store.unseal)
        )
        async with self._session.history.step() as step:
            await change(str(place.id))
            step.revert = partial(revert, str(place.id))
            if place.is_sealed:
                step.said = tr("Unsealed {name}.", name=place.name)
                step.more = tr("Assistants that work elsewhere can now ask for it.")
            else:
                step.said = tr("Sealed {name}.", name=place.name)
                step.more = tr("For assistants that work elsewhere, it does not exist.")

    async def _rename(self, place: Place, name: str) -> None:
        rename = partial(self._session.store.rename_project, str(place.id))
        async with self._session.history.step() as step:
            if name != place.name:
                await rename(name)
                step.revert = partial(rename, place.name)
                step.said = tr("Renamed {old} to {new}.", old=place.name, new=name)

    async def _merge(self, place: Place, into: object) -> None:
        assert isinstance(into, Place)
        # Undoing an earlier renaming of this project would rename the other.
        async with self._session.history.final_step():
            await self._session.store.merge_projects(str(place.id), str(into.id))
        self._session.tell(tr("Merged {old} into {new}.", old=place.name, new=into.name))
