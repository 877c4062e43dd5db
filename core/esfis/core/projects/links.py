"""The projects as callers see them.

The catalog says which folders and keys are one project. Three more links are worked out each time,
and never stored, because what is met later can change them:

- A project known only by name applies in every repository that has that name, unless it is sealed.
- One known only by Claude Code's encoding of a folder belongs to the one folder that gives it.
- What an assistant saved for a sealed project's folder, from outside, belongs to that project.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Set
from dataclasses import dataclass, field

from esfis.core.projects import names as names
from esfis.core.projects.catalog import (
    ENCODED,
    NAMED,
    Catalog,
    ProjectRecord,
    are_namesakes,
    stands_in_for,
)
from esfis.core.text.words import fold


@dataclass(frozen=True)
class Project:
    key: str  # what new memories are stored under
    name: str
    keys: frozenset[str]  # every stored key that means this project
    # For a caller's own project, the keys of those around it, such as a submodule's repository.
    enclosing_keys: frozenset[str] = field(default=frozenset(), compare=False)


class Links:
    """Groups the catalog's entries. New memories are stored under the key of a group's head."""

    def __init__(
        self, catalog: Catalog, sealed: Set[str], hidden: Container[ProjectRecord] = ()
    ) -> None:
        self._catalog, self._sealed = catalog, sealed
        self.known = [one for one in catalog.known if one not in hidden]
        self._heads: dict[ProjectRecord, ProjectRecord] = {}  # of those that are not their own
        self._followers: defaultdict[ProjectRecord, list[ProjectRecord]] = defaultdict(list)
        # The entries that have only a name, by each project that has that name.
        self._shared: defaultdict[ProjectRecord, list[ProjectRecord]] = defaultdict(list)
        self._labels: dict[ProjectRecord, str] = {}
        self._link_encoded()
        self._link_named()
        for one in self.known:
            if (meant := self._stood_in_for(one)) and meant not in hidden:
                self._join(one, meant)
        self._by_name: defaultdict[str, list[ProjectRecord]] = defaultdict(list)
        for one in self.known:
            if one not in self._heads:
                self._by_name[names.loose(one.name)].append(one)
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
        return Project(head.key, head.name, keys)

    def label(self, known: ProjectRecord) -> str:
        head = self.head(known)
        namesakes = self._by_name[names.loose(head.name)]
        if len(namesakes) == 1 or head not in namesakes:
            return head.name
        if head not in self._labels:
            found = names.labels({self._catalog.id(one): one for one in namesakes})
            self._labels |= zip(namesakes, found, strict=True)
        return self._labels[head]

    def called(self, name: str) -> list[ProjectRecord]:
        """The heads that answer to a name. A present name wins over a remote's or a folder's."""
        wanted, known = names.loose(name), self.known
        present = self._by_name.get(wanted, [])
        exact = [one for one in present if fold(one.name) == fold(name)]
        labelled = (one for one in known if fold(self.label(one)) == fold(name))
        others = (one for one in known if wanted in names.lasting(one) | names.of_folders(one))
        return exact or present or self._distinct_heads(labelled) or self._distinct_heads(others)

    def _distinct_heads(self, entries: Iterable[ProjectRecord]) -> list[ProjectRecord]:
        return list(dict.fromkeys(map(self.head, entries)))

    def _join(self, follower: ProjectRecord, leader: ProjectRecord) -> None:
        follower, leader = self.head(follower), self.head(leader)
        if follower is not leader:
            moved = [follower, *self._followers.pop(follower, ())]
            self._followers[leader] += moved
            self._heads |= dict.fromkeys(moved, leader)

    def _stood_in_for(self, known: ProjectRecord) -> ProjectRecord | None:
        return self._catalog.get(stands_in_for(known.key) or "")

    def _is_only_a_name(self, known: ProjectRecord) -> bool:
        is_tied = known.has_place or known.is_bound or self._stood_in_for(known)
        return known.key.startswith(NAMED) and not is_tied

    def _link_encoded(self) -> None:
        known = self.known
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
        known = self.known
        if named := set(filter(self._is_only_a_name, known)):
            by_name = defaultdict(list)
            for one in known:
                is_name = one.key.startswith(NAMED) and not one.has_place
                for name in () if is_name else names.lasting(one) | names.labels_of(one):
                    by_name[name].append(one)
            first_called: dict[str, ProjectRecord] = {}  # several devices may each have sent one
            for one in filter(named.__contains__, known):
                meant = self._distinct_heads(
                    m for name in names.lasting(one) for m in by_name[name]
                )
                if not self._sealed.isdisjoint(one.keys):  # it is given to no mere namesake
                    is_sure = len(meant) == 1 and not are_namesakes(one, *meant)
                    meant = meant if is_sure else []
                for head in meant:
                    self._shared[head].append(one)
                if len(meant) == 1:
                    self._join(one, *meant)
                elif not meant:
                    self._join(one, first_called.setdefault(names.loose(one.name), one))
