"""The projects as callers see them.

The catalog says which folders and keys are one project. Three more links are worked out each time,
and never stored, because what is met later can change them:

- A project known only by name applies in every repository that has that name.
- One known only by Claude Code's encoding of a folder belongs to the one folder that gives it.
- The setting `project_aliases` joins two projects for as long as it is set.
"""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePath

from esfis.core.errors import InvalidInput
from esfis.core.projects import checkouts
from esfis.core.projects import names as names
from esfis.core.projects.catalog import ENCODED, NAMED, Catalog, ProjectRecord, folder_key
from esfis.core.text.words import fold

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Project:
    key: str  # what new memories are stored under
    name: str
    keys: frozenset[str]  # every stored key that means this project
    # For a caller's own project, the keys of those around it, such as a submodule's repository.
    enclosing_keys: frozenset[str] = field(default=frozenset(), compare=False)


class Links:
    """Groups the catalog's entries. New memories are stored under the key of a group's head."""

    def __init__(self, catalog: Catalog, aliases: Mapping[str, str]) -> None:
        self._catalog = catalog
        self._heads: dict[
            ProjectRecord, ProjectRecord
        ] = {}  # only for the entries that are not their own
        self._followers: defaultdict[ProjectRecord, list[ProjectRecord]] = defaultdict(list)
        self._shared: defaultdict[ProjectRecord, list[ProjectRecord]] = defaultdict(
            list
        )  # name-only entries
        self._names: dict[ProjectRecord, str] = {}  # where an alias has changed a head's name
        self._labels: dict[ProjectRecord, str] = {}
        self._link_encoded()
        self._link_named()
        self.alias_faults: list[str] = []
        for new, old in aliases.items():
            try:
                self._link_alias(new, old, is_chained=old in aliases)
            except InvalidInput as error:
                self.alias_faults.append(f"In project_aliases, {new!r} is not applied: {error}")
                _warn(self.alias_faults[-1])
        self._by_name: defaultdict[str, list[ProjectRecord]] = defaultdict(list)
        for one in catalog.known:
            if one not in self._heads:
                self._by_name[names.loose(self._name(one))].append(one)
        self.revision = catalog.revision

    def head(self, known: ProjectRecord) -> ProjectRecord:
        return self._heads.get(known, known)

    def members(self, known: ProjectRecord) -> list[ProjectRecord]:
        head = self.head(known)
        return [head, *self._followers.get(head, ())]

    def project(self, known: ProjectRecord) -> Project:
        head, *_ = members = self.members(known)
        shared = (other for one in members for other in self._shared.get(one, ()))
        keys = frozenset(key for one in (*members, *shared) for key in one.keys)
        return Project(head.key, self._name(head), keys)

    def label(self, known: ProjectRecord) -> str:
        head = self.head(known)
        namesakes = self._by_name[names.loose(self._name(head))]
        if len(namesakes) == 1:
            return self._name(head)
        if head not in self._labels:
            found = names.labels({self._catalog.id(one): one for one in namesakes})
            self._labels |= zip(namesakes, found, strict=True)
        return self._labels[head]

    def called(self, name: str) -> list[ProjectRecord]:
        """The heads that answer to a name. A present name wins over a remote's or a folder's."""
        wanted, known = names.loose(name), self._catalog.known
        present = self._by_name.get(wanted, [])
        exact = [one for one in present if fold(self._name(one)) == fold(name)]
        labelled = (one for one in known if fold(self.label(one)) == fold(name))
        others = (one for one in known if wanted in names.lasting(one) | names.of_folders(one))
        return exact or present or self._distinct_heads(labelled) or self._distinct_heads(others)

    def _distinct_heads(self, entries: Iterable[ProjectRecord]) -> list[ProjectRecord]:
        return list(dict.fromkeys(map(self.head, entries)))

    def _name(self, head: ProjectRecord) -> str:
        return self._names.get(head, head.name)

    def _join(self, follower: ProjectRecord, leader: ProjectRecord) -> None:
        follower, leader = self.head(follower), self.head(leader)
        if follower is not leader:
            moved = [follower, *self._followers.pop(follower, ())]
            self._followers[leader] += moved
            self._heads |= dict.fromkeys(moved, leader)

    def _link_encoded(self) -> None:
        known = self._catalog.known
        if encoded := [one for one in known if one.key.startswith(ENCODED) and not one.has_place]:
            by_encoding = defaultdict(set)
            for one in known:
                for folder in filter(names.is_told_by_encoding, (*one.folders, *one.keys)):
                    by_encoding[names.comparable(names.encode(folder))].add(one)
            for one in encoded:
                meant = by_encoding[names.comparable(one.key.removeprefix(ENCODED))]
                if len(meant) == 1:
                    self._join(one, *meant)

    def _link_named(self) -> None:
        known = self._catalog.known
        if named := {one for one in known if one.key.startswith(NAMED) and not one.has_place}:
            by_name = defaultdict(list)
            for one in known:
                for name in () if one in named else names.lasting(one) | names.labels_of(one):
                    by_name[name].append(one)
            first_called: dict[str, ProjectRecord] = {}  # several devices may each have sent one
            for one in filter(named.__contains__, known):
                meant = self._distinct_heads(
                    m for name in names.lasting(one) for m in by_name[name]
                )
                for head in meant:
                    self._shared[head].append(one)
                if len(meant) == 1:
                    self._join(one, *meant)
                elif not meant:
                    self._join(one, first_called.setdefault(names.loose(one.name), one))

    def _link_alias(self, new: str, old: str, *, is_chained: bool) -> None:
        # New memories go under OLD's key, so a mistyped one must not become a project.
        leader = self._in_alias(old, may_be_new=is_chained)
        self._join(self._in_alias(new, may_be_new=True), leader)
        head = self.head(leader)
        if names.loose(self._name(head)) == names.loose(PurePath(old).name):  # not renamed
            self._names[head] = PurePath(new).name

    def _in_alias(self, side: str, *, may_be_new: bool) -> ProjectRecord:
        """The project that one side of an alias means. Each side is a folder or a name."""
        catalog, unknown = self._catalog, InvalidInput(f"there is no project {side!r}.")
        if names.is_path(side):
            folder = folder_key(checkouts.real(Path(side)))
            known = catalog.get(folder) or catalog.last_seen_at(folder)
            if not (known or may_be_new or os.path.isdir(folder)):
                raise unknown
            return known or catalog.add(folder)
        found = self._distinct_heads(
            one for one in catalog.known if names.loose(side) in names.lasting(one)
        )
        if len(found) > 1:
            raise InvalidInput(f"several projects are called {side!r}. Give its folder.")
        if not (found or may_be_new):
            raise unknown
        return found[0] if found else catalog.add(NAMED + fold(side), side)


@cache
def _warn(fault: str) -> None:
    logger.warning("%s", fault)
