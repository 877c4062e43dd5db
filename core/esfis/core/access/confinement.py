"""The projects and the memories as a key's holder sees them. No name is looked for on the disk."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from esfis.core.access.grant import Grant
from esfis.core.errors import Forbidden, InvalidInput
from esfis.core.projects import names as names
from esfis.core.projects.catalog import NAMED, Catalog, ProjectRecord
from esfis.core.projects.resolver import Project, Projects
from esfis.core.storage.records import Records, View, among
from esfis.core.storage.schema import memories
from esfis.core.text.words import fold
from esfis.core.types.memory import Memory
from esfis.core.types.results import Page

# What a normalised remote looks like: host/owner/name.
_REMOTE = re.compile(r"[\w.-]+(?:/[^/\s]+){2,}|[\w-]+(?:\.[\w-]+)+/[^/\s]+")


class RemoteProjects(Projects):
    def __init__(self, catalog: Catalog, stored: Collection[str], grant: Grant) -> None:
        super().__init__(catalog, stored, None)
        self._grant = grant

    @property
    def current(self) -> Project | None:
        named = self._grant.project
        return self.resolve(named) if named and fold(named) != names.CURRENT else None

    def named(self, name: str) -> Project:
        """A new project that is given by its remote is the repository, once that is met."""
        if not _REMOTE.fullmatch(name):
            return super().named(name)
        known = self.catalog.add(NAMED + fold(name), name.rpartition("/")[2])
        known.remotes = known.remotes or [name.lower()]
        self.catalog.revision += 1
        return self.add(known.key)

    def _by_id(self, argument: str) -> Project | None:
        if _looks_like_a_path(argument):
            raise InvalidInput(
                "A path means nothing to the gateway. Give the project's name or its remote."
            )
        known = self.catalog.get(argument) if argument.startswith(NAMED) else None
        return self.add(known.key) if known else None

    def _is_path(self, argument: str) -> bool:
        return False

    def _choices(self, namesakes: list[ProjectRecord]) -> list[str]:
        def choice(known: ProjectRecord) -> str:
            remotes = (one for one in known.remotes if not _looks_like_a_path(one))
            return next(remotes, self.label(known.key))

        placed = sorted(choice(one) for one in namesakes if one.has_place)
        return placed or super()._choices(namesakes)


class ConfinedProjects(RemoteProjects):
    """There is one project. Every answer is the same, whatever others the store has."""

    @property
    def own(self) -> Project:
        """Without what was saved under a name that namesakes share, which is theirs too."""
        project = self.add(self._grant.confined_to or "")
        keys = frozenset(key for one in self.members(project) for key in one.keys)
        return replace(project, keys=keys)

    @property
    def current(self) -> Project:
        return self.own

    @property
    def default(self) -> Project:
        return self.own

    def resolve(self, argument: str) -> Project:
        own = self.own
        called = {names.CURRENT}.union(*map(names.lasting, self.members(own)))
        if argument in own.keys or names.loose(names.of_argument(argument)) in called:
            return own
        raise Forbidden(f"This key is only for the project {own.name!r}. Leave out project.")

    def find(self, argument: str) -> Project:
        return self.resolve(argument)

    def label(self, key: str) -> str:
        return self.own.name

    def mentioned(self, text: str) -> Project | None:
        own = self.own
        return own if names.is_meant(own.name, names.spoken.__wrapped__(text)) else None

    def may_be_a_slip(self, project: Project) -> bool:
        return False


def _looks_like_a_path(argument: str) -> bool:
    return names.is_spelt_as_path(argument) or PureWindowsPath(argument).is_absolute()


class ConfinedRecords(Records):
    """Any other memory does not exist here, so no operation needs a check of its own."""

    def __init__(self, db: Connection, projects: ConfinedProjects) -> None:
        super().__init__(db, projects)
        self.only_keys = projects.own.keys
        self._is_own = memories.c.project.in_(self.only_keys)

    def select(
        self, *conditions: ColumnElement[bool], limit: int | None = None, offset: int = 0
    ) -> list[Memory]:
        return super().select(*conditions, self._is_own, limit=limit, offset=offset)

    def page(
        self, view: View, narrowing: Iterable[ColumnElement[bool]], limit: int | None, offset: int
    ) -> Page:
        return super().page(view, [*narrowing, self._is_own], limit, offset)

    def count_by_project(self, view: View) -> Counter[str]:
        counts = super().count_by_project(view)
        return Counter({key: counts[key] for key in self.only_keys or () if key in counts})

    def _memories(self, rows: Sequence[Row[Any]]) -> list[Memory]:
        found = super()._memories([row for row in rows if row.project in (self.only_keys or ())])
        named = {other for memory in found for other in _named_by(memory) if other}
        own = set(self.db.scalars(select(memories.c.id).where(among(named), self._is_own)))
        return [_knowing_only(memory, own) for memory in found]


def _named_by(memory: Memory) -> Iterable[int | None]:
    cited = (here for _, here in memory.cites)
    return memory.supersedes, memory.superseded_by, memory.restores, *memory.conflicts, *cited


def _knowing_only(memory: Memory, own: set[int]) -> Memory:
    """A memory that was moved to another project, or replaced there, looks forgotten."""
    links = ("supersedes", "superseded_by", "restores")
    hidden: dict[str, Any] = {name: None for name in links if getattr(memory, name) not in own}
    if memory.superseded_by and "superseded_by" in hidden:
        hidden |= {"end_reason": None, "end_cause": None}
    return replace(
        memory,
        conflicts=tuple(other for other in memory.conflicts if other in own),
        cites=tuple(cite for cite in memory.cites if cite[1] in own),
        **hidden,
    )
