"""What is known of each project, and how a folder is recognised as one of them.

A memory stores its project's key, which never changes. The key is the folder where the project was
first seen, or `name:NAME` if it was first given by name. An import that cannot find a project's
folder uses `claude:` and Claude Code's encoding of that folder.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePath

from esfis.core.projects import checkouts
from esfis.core.projects.checkouts import Checkout
from esfis.core.projects.git import RepositoryFingerprint
from esfis.core.types.memory import STAND_IN

NAMED = "name:"
OF_A_FOLDER = f"{NAMED}#"  # starts the key under which a folder's project syncs
ENCODED = "claude:"
# Added to the key of a project whose first folder now holds another repository, to give its id.
FIRST_TENANT = "#1"
# Fingerprints are kept for this many of a project's clones, the latest ones.
CLONES_KEPT = 10


@dataclass(eq=False)
class ProjectRecord:
    """One project, as projects.json has it: a key, and the aliases that mean it."""

    key: str  # what its new memories are stored under
    name: str
    remotes: list[str] = field(default_factory=list)  # the latest first
    folders: list[str] = field(default_factory=list)
    fingerprints: list[RepositoryFingerprint] = field(default_factory=list)
    parted: list[str] = field(default_factory=list)  # its clones that took another remote
    merged_keys: list[str] = field(default_factory=list)
    former_names: list[str] = field(default_factory=list)
    renamed_at: int = 0  # when the user last chose its name. Between devices, the latest wins
    is_shared: bool = False  # another device has told of it, or a key or a seal is for it
    is_bound: bool = False  # a key of the gateway is for it, so it joins no repository by name

    @property
    def keys(self) -> list[str]:
        return [self.key, *self.merged_keys]

    @property
    def is_repository(self) -> bool:
        return bool(self.remotes or self.fingerprints)

    @property
    def has_place(self) -> bool:
        """Whether it has ever had a folder or a remote, and not only a name."""
        return bool(self.remotes or self.folders) or any(map(is_folder, self.keys))


def are_namesakes(one: ProjectRecord, other: ProjectRecord) -> bool:
    """Whether only a name links a repository that has a remote to another device's folder.

    That device sees two projects, so nothing lasting may follow from the link.
    """
    return any(
        a.remotes and not b.remotes and any(key.startswith(OF_A_FOLDER) for key in b.keys)
        for a, b in ((one, other), (other, one))
    )


def is_folder(key: str) -> bool:
    return not key.startswith((NAMED, ENCODED))


def stands_in_for(key: str) -> str | None:
    """The name or the key that an assistant gave for a sealed project, if this key came of that."""
    return key.removeprefix(NAMED).replace(STAND_IN, "") if key.endswith(STAND_IN) else None


def folder_key(folder: Path) -> str:
    return os.fsencode(folder).decode(errors="replace")  # the log must be UTF-8, unlike a path


class Catalog:
    """The known projects. It learns as it meets folders, and `revision` counts its changes."""

    def __init__(self, known: Iterable[ProjectRecord], stored: Mapping[str, str]) -> None:
        """`stored` has the name for each key that memories use. Keys that are new are looked at."""
        self.known = list(known)
        self.revision = 0
        self._by_key = {key: one for one in self.known for key in one.keys}
        self._by_folder = {folder: one for one in self.known for folder in one.folders}
        unseen = [self.add(key, name) for key, name in stored.items() if key not in self._by_key]
        self.look_at(folder for one in unseen for folder in one.folders)

    def get(self, key: str) -> ProjectRecord | None:
        return self._by_key.get(key)

    def __getitem__(self, key: str) -> ProjectRecord:
        return self._by_key[key]

    def last_seen_at(self, folder: str) -> ProjectRecord | None:
        return self._by_folder.get(folder)

    def plain(self, folder: Path) -> ProjectRecord | None:
        """The project that is known by this folder alone, if there is one."""
        known = self._by_folder.get(folder_key(folder))
        return known if known and not known.is_repository else None

    def id(self, project: ProjectRecord) -> str:
        """An argument that means this project and no other."""
        tenant = self._by_folder.get(project.key)  # one with no memories is not kept
        is_taken = tenant is not project if tenant else os.path.isdir(project.key)
        return project.key + FIRST_TENANT * is_taken

    def add(self, key: str, name: str | None = None) -> ProjectRecord:
        """The project with this key, which is made if there is none."""
        if key not in self._by_key:
            one = self._create(key, name or PurePath(key).name)
            if is_folder(key) and self._by_folder.setdefault(key, one) is one:
                one.folders.append(key)
        return self._by_key[key]

    def look_at(self, folders: Iterable[str]) -> None:
        """Learn what is in these folders now."""
        for checkout in list(filter(None, map(checkouts.exactly_at, folders))):
            self.identify(checkout)

    def identify(self, checkout: Checkout) -> ProjectRecord:
        """The project that a checkout is of. The first alias that matches wins.

        1. A remote.
        2. The clone's fingerprint, which follows it through a move. If the clone has taken an
           address that no project has, this counts only for a project's sole clone.
        3. The folder on this machine that it was cloned from, or that was cloned from it.
        4. Its folder, for a project that has neither a remote nor a fingerprint.

        With no match it is a new project. Where that is wrong, `--doctor` offers the merge.
        """
        folder, former = folder_key(checkout.folder), self._by_fingerprint(checkout)
        addresses = [remote for remote in checkout.remotes if not _is_local(remote)]
        if former and checkout.has_only_upstream:  # a fork without its origin is still the fork
            addresses = []
        project = self._with_remote(addresses)
        if not (project or former):
            project = self._by_local_remote(checkout)
        former = former or self._by_its_folder(checkout)
        if former and former is not project:
            project = self._follow(former, project, folder, addresses)
        if project is None:
            project = self._create(self._free_key(folder), checkout.folder.name)
            project.remotes = list(checkout.remotes)
        self._learn(project, checkout, addresses)
        return project

    def add_key(self, project: ProjectRecord, key: str) -> None:
        project.merged_keys.append(key)
        self._by_key[key] = project
        self.revision += 1

    def share(self, project: ProjectRecord, remotes: list[str], former_names: list[str]) -> None:
        """Add what another device knows of a project."""
        project.remotes = _distinct(*project.remotes, *remotes)
        project.former_names = _distinct(*project.former_names, *former_names)
        project.is_shared = True
        self.revision += 1

    def merge(self, source: ProjectRecord, into: ProjectRecord) -> None:
        if source.renamed_at > into.renamed_at:
            self.rename(into, source.name, source.renamed_at)
        into.is_shared |= source.is_shared
        into.is_bound |= source.is_bound
        into.merged_keys += source.keys
        into.former_names = _distinct(*into.former_names, source.name, *source.former_names)
        into.remotes = _distinct(*into.remotes, *source.remotes)
        into.folders += source.folders
        into.fingerprints += source.fingerprints
        into.parted = [one for one in into.parted + source.parted if one not in into.folders]
        self.known.remove(source)
        self._by_key |= dict.fromkeys(source.keys, into)
        self._by_folder |= dict.fromkeys(source.folders, into)
        self.revision += 1

    def rename(self, project: ProjectRecord, name: str, at: int = 0) -> None:
        """`at` is given if the name is the user's choice."""
        if name != project.name:
            project.former_names = _distinct(*project.former_names, project.name)
        project.name, project.renamed_at = name, at or project.renamed_at
        self.revision += 1

    def _with_remote(self, remotes: list[str]) -> ProjectRecord | None:
        found = (one for remote in remotes for one in self.known if remote in one.remotes)
        return next(found, None)

    def _by_fingerprint(self, checkout: Checkout) -> ProjectRecord | None:
        if checkout.is_apart or not (own := checkout.fingerprint):
            return None
        if found := next((one for one in self.known if own in one.fingerprints), None):
            return found
        # A repository that was restored in place has other inodes, but its files' times are kept.
        before = self._by_folder.get(folder_key(checkout.folder))
        times = [one.modified_ns for one in before.fingerprints] if before else []
        return before if own.modified_ns in times else None

    def _by_local_remote(self, checkout: Checkout) -> ProjectRecord | None:
        if checkout.is_apart or not checkout.git_folder:
            return None
        sources = list(filter(_is_local, checkout.remotes))
        seen_there = next(filter(None, map(self._by_folder.get, sources)), None)
        return seen_there or self._with_remote([*sources, folder_key(checkout.folder)])

    def _by_its_folder(self, checkout: Checkout) -> ProjectRecord | None:
        if not checkout.exists:  # nothing else can be known of it
            return self._by_folder.get(folder_key(checkout.folder))
        return None if checkout.is_apart else self.plain(checkout.folder)

    def _follow(
        self, former: ProjectRecord, named: ProjectRecord | None, folder: str, addresses: list[str]
    ) -> ProjectRecord | None:
        """The project of a checkout that was `former`'s, and whose remote now means `named`."""
        old = [remote for remote in former.remotes if not _is_local(remote)]
        if named and not old:  # it has gained its first remote
            self.merge(former, named)
            return named
        if not (old and addresses):
            return former
        self.revision += 1
        if named or any(os.path.isdir(one) for one in former.folders if one != folder):
            former.parted = _distinct(*former.parted, folder)
            return named
        # The old address still names the project, but a later clone of it may be anything.
        former.former_names = _distinct(*former.former_names, *old)
        former.remotes = [remote for remote in former.remotes if remote not in old]
        return former

    def _create(self, key: str, name: str) -> ProjectRecord:
        self.known.append(one := ProjectRecord(key, name))
        self._by_key[key] = one
        self.revision += 1
        return one

    def _learn(self, project: ProjectRecord, checkout: Checkout, addresses: list[str]) -> None:
        """Make the checkout's folder, fingerprint and addresses aliases of this project alone."""
        folder, own = folder_key(checkout.folder), checkout.fingerprint
        if folder not in project.folders:
            self._move_in(project, folder)
        if new := [remote for remote in addresses if remote not in project.remotes]:
            project.remotes = [*new, *project.remotes]
            self.revision += 1
        if own and own not in project.fingerprints and not checkout.is_apart:
            for other in self.known:
                other.fingerprints = [one for one in other.fingerprints if one != own]
            project.fingerprints = [own, *project.fingerprints][:CLONES_KEPT]
            self.revision += 1

    def _move_in(self, project: ProjectRecord, folder: str) -> None:
        if before := self._by_folder.get(folder):
            before.folders.remove(folder)
        gone = [one for one in project.folders if not os.path.isdir(one)]
        for one in gone:
            del self._by_folder[one]
        self._by_folder[folder] = project
        project.folders = [*(one for one in project.folders if one not in gone), folder]
        project.parted = [one for one in project.parted if one != folder]
        # A folder can change hands, so one that has been seen is no longer kept as a remote.
        project.remotes = [one for one in project.remotes if one != folder]
        # A project that has moved takes its new folder's name, unless the user has named it.
        was_named_by_folder = project.name in (PurePath(one).name for one in (*gone, project.key))
        if project.folders == [folder] and was_named_by_folder and not project.renamed_at:
            self.rename(project, PurePath(folder).name)
        self.revision += 1

    def _free_key(self, folder: str) -> str:
        keys = (f"{folder}#{number}" if number > 1 else folder for number in count(1))
        return next(key for key in keys if key not in self._by_key)


def _is_local(remote: str) -> bool:
    return PurePath(remote).is_absolute()


def _distinct(*items: str) -> list[str]:
    return list(dict.fromkeys(items))
