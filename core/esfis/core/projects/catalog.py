"""What is known of each project, and how a folder is recognised as one of them.

A memory stores its project's key, which never changes. The key is the folder where the project was
first seen, or `name:NAME` if it was first given by name. An import that cannot find a project's
folder uses `claude:` and Claude Code's encoding of that folder.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path, PurePath

from esfis.core.projects import checkouts, folder_marks
from esfis.core.projects.checkouts import Checkout
from esfis.core.projects.git import RepositoryFingerprint

NAMED = "name:"
ENCODED = "claude:"
# Added to the key of a project whose first folder now holds another repository, to give its id.
FIRST_TENANT = "#1"
# Marks are kept for this many of a project's clones, the latest ones.
MARKS_KEPT = 10
# Stands for a checkout that was gone before it could be looked at. Nothing later matches it.
_LOST = RepositoryFingerprint(0, 0)


@dataclass(eq=False)
class ProjectRecord:
    """One project, as projects.json has it."""

    key: str  # what its new memories are stored under
    name: str
    remotes: list[str] = field(default_factory=list)  # the latest first
    folders: list[str] = field(default_factory=list)
    marks: list[RepositoryFingerprint] = field(default_factory=list)
    folder_marks: list[RepositoryFingerprint] = field(default_factory=list)  # of its plain folders
    merged_keys: list[str] = field(default_factory=list)
    former_names: list[str] = field(default_factory=list)
    renamed_at: int = 0  # when the user last chose its name. Between devices, the latest wins
    is_shared: bool = False  # another device has told of it, or a key of the gateway is for it

    @property
    def keys(self) -> list[str]:
        return [self.key, *self.merged_keys]

    @property
    def has_place(self) -> bool:
        """Whether it has ever had a folder or a remote, and not only a name."""
        return bool(self.remotes or self.folders) or any(map(is_folder, self.keys))


def is_folder(key: str) -> bool:
    return not key.startswith((NAMED, ENCODED))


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
        for one in unseen:
            if one.folders and not os.path.isdir(one.key):
                one.marks.append(_LOST)
        self.look_at(folder for one in unseen for folder in one.folders)

    def get(self, key: str) -> ProjectRecord | None:
        return self._by_key.get(key)

    def __getitem__(self, key: str) -> ProjectRecord:
        return self._by_key[key]

    def last_seen_at(self, folder: str) -> ProjectRecord | None:
        return self._by_folder.get(folder)

    def enclosing(self, plain: Checkout, *, is_in_repository: bool) -> ProjectRecord | None:
        """The project of a plain folder that someone works in or below, if it is one."""
        known = self._by_folder.get(folder_key(plain.folder))
        return known if known and _is_still_there(known, plain, is_in_repository) else None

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
            self.meet(checkout)

    def meet(self, checkout: Checkout, clones: tuple[Path, ...] = ()) -> ProjectRecord:
        """The project that a checkout is of. `clones` are those being met that led to it."""
        folder = folder_key(checkout.folder)
        owner = self._owner(checkout)
        if owner and checkout.has_only_upstream:  # a fork without its origin is still the fork
            checkout = replace(checkout, remotes=())
        same = self._by_remote(checkout, owner, clones)
        if owner and owner not in same:
            owner = self._owner(checkout)  # meeting its source may have merged it
            if owner and owner not in same and self._follow(owner, checkout, same):
                same.append(owner)
        if (before := self._by_folder.get(folder)) and before not in same:
            before.folders.remove(folder)
            self.revision += 1
        same = [one for one in self.known if one in same]  # the oldest keeps its key
        project, *others = same or [self._create(self._free_key(folder), checkout.folder.name)]
        for other in others:
            self.merge(other, project)
        self._learn(project, checkout, folder)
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
        into.merged_keys += source.keys
        into.former_names = _distinct(*into.former_names, source.name, *source.former_names)
        into.remotes = _distinct(*into.remotes, *source.remotes)
        into.folders += source.folders
        into.marks += source.marks
        into.folder_marks += source.folder_marks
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

    def _owner(self, checkout: Checkout) -> ProjectRecord | None:
        """The project that this very checkout was of when it was last seen."""
        if checkout.is_apart:
            return None
        if marked := next((one for one in self.known if checkout.mark in one.marks), None):
            return marked
        before = self._by_folder.get(folder_key(checkout.folder))
        is_repository = bool(checkout.git_folder)
        return before if before and _is_still_there(before, checkout, is_repository) else None

    def _by_remote(
        self, checkout: Checkout, owner: ProjectRecord | None, clones: tuple[Path, ...]
    ) -> list[ProjectRecord]:
        """The projects that a checkout's remotes name. Only mirrors can name more than one."""
        remotes = set(checkout.remotes)
        if checkout.git_folder == checkout.folder:  # a bare repository is its clones' remote
            remotes.add(folder_key(checkout.folder))
        for remote in checkout.remotes:
            # A folder can change hands, so what it holds counts only for a clone that is new to it.
            if PurePath(remote).is_absolute() and owner and remote in owner.remotes:
                return [owner]
            source = checkouts.exactly_at(remote)
            if source and source.git_folder and source.folder not in (*clones, checkout.folder):
                is_server = source.git_folder == source.folder and remote not in self._by_folder
                if not is_server:
                    return [self.meet(source, (*clones, checkout.folder))]
        return [one for one in self.known if not remotes.isdisjoint(one.remotes)]

    def _follow(self, owner: ProjectRecord, checkout: Checkout, named: list[ProjectRecord]) -> bool:
        """Move a project to its checkout's new remote, or else let the checkout leave it.

        A new address may be a rename, a fork or a template's copy. It is taken for a rename only
        if that joins nothing that was apart.
        """
        if not checkout.remotes:
            return True
        others = filter(None, map(checkouts.exactly_at, owner.folders))
        held = {*checkout.remotes, folder_key(checkout.folder)}
        is_divided = any(
            one.folder != checkout.folder
            and one.mark in owner.marks
            and held.isdisjoint(one.remotes)
            for one in others
        )
        old = [remote for remote in owner.remotes if remote not in owner.folders]
        self.revision += 1
        if is_divided or (old and named):
            owner.marks = [mark for mark in owner.marks if mark != checkout.mark] or [_LOST]
            return False
        # The old address still names the project, but a later clone of it may be anything.
        owner.former_names = _distinct(*owner.former_names, *old)
        owner.remotes = [remote for remote in owner.remotes if remote not in old]
        return True

    def _create(self, key: str, name: str) -> ProjectRecord:
        self.known.append(one := ProjectRecord(key, name))
        self._by_key[key] = one
        self.revision += 1
        return one

    def _learn(self, project: ProjectRecord, checkout: Checkout, folder: str) -> None:
        if folder not in project.folders:
            gone = [one for one in project.folders if not os.path.isdir(one)]
            project.folders = [*(one for one in project.folders if one not in gone), folder]
            for one in gone:
                del self._by_folder[one]
            # A project that has moved takes its new folder's name, unless the user has named it.
            was_named_by_folder = project.name in (
                PurePath(one).name for one in (*gone, project.key)
            )
            if project.folders == [folder] and was_named_by_folder and not project.renamed_at:
                self.rename(project, checkout.folder.name)
            self.revision += 1
        self._by_folder[folder] = project
        if new := [remote for remote in checkout.remotes if remote not in project.remotes]:
            project.remotes = _distinct(*new, *project.remotes)
            self.revision += 1
        if checkout.mark and checkout.mark not in project.marks and not checkout.is_apart:
            project.marks = [checkout.mark, *project.marks][:MARKS_KEPT]
            self.revision += 1
        is_plain = not checkout.git_folder
        if (is_plain or project.folder_marks) and (mark := folder_marks.of(checkout.folder)):
            if is_plain and mark not in project.folder_marks:
                project.folder_marks = [mark, *project.folder_marks][:MARKS_KEPT]
                self.revision += 1
            elif not is_plain and mark in project.folder_marks:  # its .git speaks for it now
                project.folder_marks.remove(mark)
                self.revision += 1

    def _free_key(self, folder: str) -> str:
        keys = (f"{folder}#{number}" if number > 1 else folder for number in count(1))
        return next(key for key in keys if key not in self._by_key)


def _is_still_there(project: ProjectRecord, checkout: Checkout, is_repository: bool) -> bool:
    """Whether the folder where a project was last seen still holds it."""
    if not checkout.exists:
        return True
    if project.folder_marks and folder_marks.of(checkout.folder) in project.folder_marks:
        return True
    if not (project.remotes or project.marks):
        # A plain folder is known by its path, but a repository must have been made in that folder.
        return not (is_repository and project.folder_marks)
    # A repository that was restored from a backup has other inodes, but its files' times are kept.
    created = checkout.mark and checkout.mark.created_ns
    return any(mark.created_ns == created for mark in project.marks if mark != _LOST)


def _distinct(*items: str) -> list[str]:
    return list(dict.fromkeys(items))
