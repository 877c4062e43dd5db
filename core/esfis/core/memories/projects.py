"""Lists, renames, merges and seals projects."""

import logging
import os
from collections import Counter
from pathlib import Path, PurePath
from typing import NamedTuple

from esfis.core.context import NOBODY, Context
from esfis.core.errors import InvalidInput
from esfis.core.memories import changes, duplicates
from esfis.core.projects import names as names
from esfis.core.projects.catalog import ProjectRecord, is_folder
from esfis.core.projects.resolver import Project, Projects
from esfis.core.projects.seals import Seal
from esfis.core.settings import drop_aliases, stored_aliases
from esfis.core.storage.records import Records, View
from esfis.core.storage.transactions import Writer
from esfis.core.text.words import fold
from esfis.core.types.caller import Caller
from esfis.core.types.causes import Cause
from esfis.core.types.memory import Content
from esfis.core.types.results import ProjectInfo
from esfis.core.util import times

logger = logging.getLogger(__name__)


def listing(context: Context, caller: Caller) -> list[ProjectInfo]:
    """The projects that have a seal or a memory in any state, by name. It looks at each folder."""
    with context.reading(caller) as records:
        projects = records.projects
        projects.catalog.look_at(f for one in projects.catalog.known for f in one.folders)
        sealed = filter(projects.catalog.get, projects.seals.sealed_keys)
        used = filter(
            None, map(projects.of, (*records.count_by_project(View(ended=True)), *sealed))
        )
        in_force = records.count_by_project(View())
        found = [_info(projects, project, in_force) for project in set(used)]
    return sorted(found, key=lambda info: (fold(info.name), info.id))


def rename(context: Context, caller: Caller, old: str, new: str) -> ProjectInfo:
    if fold(new) in (*names.EVERYWHERE, names.CURRENT) or names.is_path(new):
        raise InvalidInput(
            "A project cannot be called {name!r}. Choose another name.", name=new[:40]
        )
    with context.writing(caller) as (records, _):
        projects = records.projects
        if not projects.has_memories(project := projects.existing(old)):
            raise InvalidInput("The project {name!r} has no memories yet.", name=project.name)
        others = filter(None, map(projects.of, records.count_by_project(View(ended=True))))
        if any(names.loose(one.name) == names.loose(new) for one in others if one != project):
            raise InvalidInput(
                "Another project is called {name!r}. Choose another name, or merge the two.",
                name=new,
            )
        _choose_name(projects, project, names.checked(new))
        return _present_info(records, project)


def merge(context: Context, caller: Caller, source: str, into: str) -> ProjectInfo:
    """Merging two that are already one is no error, so an interrupted merge can be repeated."""
    with context.writing(caller) as (records, writer):
        projects = records.projects
        merged, target = projects.existing(source), projects.existing(into)
        head = projects.catalog[target.key]
        if merged != target:
            _choose_name(projects, target, head.name, *projects.members(merged))
        for known in projects.members(merged):
            if known is not head:
                projects.catalog.merge(known, head)
        _end_twins(records, writer, target.key)
        return _present_info(records, target)


def seal(context: Context, caller: Caller, argument: str, is_wanted: bool) -> ProjectInfo:
    with context.writing(caller) as (records, _):
        projects = records.projects
        project = projects.existing(argument)
        # The choice is dated after every earlier one, even if another device's clock is ahead.
        entries = [*projects.members(project), *projects.inside(project)]
        at = max(times.now(), *(projects.seal_of(known).at + 1 for known in entries))
        keys = {key for known in entries for key in known.keys}
        projects.seals.choose(keys, Seal(at, is_wanted))
        projects.catalog.share(projects.catalog[project.key], [], [])  # it may have no memory yet
    with context.writing(caller) as (records, _):  # which binds the names that it has, for good
        return _present_info(records, project)


def inside(context: Context, caller: Caller, argument: str) -> list[str]:
    """The names of the projects with memories whose folders are in this one's."""
    with context.reading(caller) as records:
        projects, counts = records.projects, records.count_by_project(View(ended=True))
        found = (
            ()
            if fold(argument) in names.EVERYWHERE
            else projects.inside(projects.existing(argument))
        )
        return sorted(projects.label(one.key) for one in found if any(map(counts.get, one.keys)))


class Split(NamedTuple):
    """A folder that was of one project and is now of another, and the merge that joins them."""

    folder: str
    was_of: ProjectInfo
    source: str
    into: str


def splits(context: Context, caller: Caller) -> list[Split]:
    found = []
    with context.reading(caller) as records:
        projects, in_force = records.projects, records.count_by_project(View())
        for project in set(filter(None, map(projects.of, in_force))):
            info = _info(projects, project, in_force)
            parted = [folder for known in projects.members(project) for folder in known.parted]
            for folder in filter(os.path.isdir, [*parted, *map(str, info.folders)]):
                if (now := projects.at(Path(folder))) and now != project:
                    # A clone that has parted goes back, and a folder joins the repository it is in.
                    pair = projects.id(now), info.id
                    found.append(Split(folder, info, *(pair if folder in parted else pair[::-1])))
    return sorted(found, key=lambda split: split.folder)


def merge_aliases(context: Context) -> None:
    """Turn the setting `project_aliases` into merges, and remove it."""
    if not (aliases := stored_aliases(context.home)):
        return
    with context.writing(NOBODY) as (records, _):
        for new, old in aliases.items():
            try:
                _merge_alias(records.projects, new, old, is_chained=old in aliases)
            except InvalidInput as error:
                logger.warning("In project_aliases, %r was not applied: %s", new, error)
    with context.home.explaining_failures():
        drop_aliases(context.home)


def _merge_alias(projects: Projects, new: str, old: str, *, is_chained: bool) -> None:
    target = projects.resolve(old) if is_chained else projects.existing(old)
    if target and (merged := projects.resolve(new)) and merged != target:
        head, members = projects.catalog[target.key], projects.members(merged)
        if names.loose(head.name) == names.loose(PurePath(old).name):  # an alias gave NEW's name
            _choose_name(projects, target, PurePath(new).name)
        for known in members:
            projects.catalog.merge(known, head)


def _choose_name(projects: Projects, project: Project, name: str, *others: ProjectRecord) -> None:
    """The choice is dated after every earlier one, even if another device's clock is ahead."""
    earlier = (one.renamed_at + 1 for one in (*projects.members(project), *others))
    projects.catalog.rename(projects.catalog[project.key], name, max(times.now(), *earlier))


def _end_twins(records: Records, writer: Writer, key: str) -> None:
    """Where the merged projects both said the same, leave one memory in force."""
    project = records.projects.add(key)
    for memory in records.in_projects(project.keys, View()):
        for twin in duplicates.in_force(records, Content.of(memory)):
            is_from_the_other = twin.project_id not in (None, memory.project_id)
            if is_from_the_other and (
                pair := duplicates.redundant(records, twin, records.get(memory.id))
            ):
                kept, ended = pair
                changes.write(
                    records,
                    writer,
                    changes.Change(kept, (ended,), Cause.PROJECTS_MERGED),
                )


def _present_info(records: Records, project: Project) -> ProjectInfo:
    projects = records.projects
    return _info(projects, projects.add(project.key), records.count_by_project(View()))


def _info(projects: Projects, project: Project, in_force: Counter[str]) -> ProjectInfo:
    members = projects.members(project)
    folders = [folder for known in members for folder in known.folders]
    was_here = folders or any(is_folder(key) for known in members for key in known.keys)
    return ProjectInfo(
        name=projects.label(project.key),
        id=projects.id(project),
        folders=tuple(map(Path, folders)),
        remote=next((remote for known in members for remote in known.remotes), None),
        memories=sum(in_force[key] for known in members for key in known.keys),
        sealed=projects.is_sealed(project),
        missing=bool(was_here) and not any(map(os.path.isdir, folders)),
    )
