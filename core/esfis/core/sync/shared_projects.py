"""Projects between devices. A path means nothing elsewhere, so they travel by remotes and keys.

A project that has only folders for keys gains a random one. Where it arrives with no remote it is
known only by its name, and so applies in the repository that has that name there.
"""

import secrets
from pathlib import PurePosixPath, PureWindowsPath

from esfis.core.context import NOBODY, Context
from esfis.core.projects.catalog import NAMED, OF_A_FOLDER, ProjectRecord, are_namesakes, is_folder
from esfis.core.projects.resolver import Projects
from esfis.core.projects.seals import Seal
from esfis.core.storage.records import Records, stored_projects
from esfis.core.sync.sync_file import Record


def described(context: Context) -> dict[str, Record]:
    """A record of each project, by every key that the project has here."""
    with context.reading(NOBODY) as records:
        if all(map(_keys, _shared(records))):
            return _records(records)
    with context.writing(NOBODY) as (records, _):
        for known in _shared(records):
            if not _keys(known):
                records.projects.catalog.add_key(known, OF_A_FOLDER + secrets.token_hex(8))
        return _records(records)


def known_as(projects: Projects, key: str) -> ProjectRecord:
    """The project that a record of a memory names."""
    return projects.catalog.add(NAMED + key if is_folder(key) else key)


def adopt(projects: Projects, record: Record) -> None:
    """Learn what another device knows of a project. The order of such records does not matter."""
    catalog, name = projects.catalog, record["name"]
    keys = [key for key in record["keys"] if not is_folder(key)]
    same = [
        one
        for one in catalog.known
        if not (set(keys).isdisjoint(one.keys) and set(record["remotes"]).isdisjoint(one.remotes))
    ]
    if not (same or keys):
        return
    project, *others = same or [catalog.add(keys[0], name)]
    for other in others:
        catalog.merge(other, project)
    for key in keys:
        if not catalog.get(key):
            catalog.add_key(project, key)
    # An address that the project has left here is not taken up again from an older record.
    remotes = [one for one in record["remotes"] if one not in project.former_names]
    catalog.share(project, remotes, record["former_names"])
    seal, own = Seal(record.get("sealed_at", 0), record.get("sealed", False)), project.keys
    if seal > projects.seal_of(project):
        projects.seals.choose(own, seal)
    if at := record["renamed_at"]:
        for member in projects.members(projects.add(project.key)):
            is_later = (at, name) > (member.renamed_at, member.name)
            if is_later and not are_namesakes(member, project):
                catalog.rename(member, name, at)
    elif _has_moved(project, record):
        catalog.rename(project, name)


def _has_moved(project: ProjectRecord, record: Record) -> bool:
    """Whether a project that is known here only by name has taken its new folder's name."""
    is_news = project.name in record["former_names"] and record["name"] not in project.former_names
    return is_news and not (project.has_place or project.renamed_at)


def _shared(records: Records) -> list[ProjectRecord]:
    stored = stored_projects(records.db).keys()
    known = records.projects.catalog.known
    return [one for one in known if one.is_shared or not stored.isdisjoint(one.keys)]


def _records(records: Records) -> dict[str, Record]:
    described = ((known, _record(records.projects, known)) for known in _shared(records))
    return {key: record for known, record in described for key in known.keys}


def _record(projects: Projects, known: ProjectRecord) -> Record:
    remotes = sorted(one for one in known.remotes if not _is_path(one))
    # With no remote only the name tells it from another, so that includes the parent folder.
    needs_label = known.folders and not (remotes or known.renamed_at)
    seal = projects.seal_of(known)
    return {
        "op": "project",
        "keys": _keys(known),
        "name": projects.label(known.key) if needs_label else known.name,
        "renamed_at": known.renamed_at,
        "remotes": remotes,
        "former_names": sorted(one for one in known.former_names if not _is_path(one)),
        **({"sealed": seal.is_sealed, "sealed_at": seal.at} if seal.at else {}),
    }


def _keys(known: ProjectRecord) -> list[str]:
    return sorted(key for key in known.keys if not is_folder(key))


def _is_path(remote: str) -> bool:
    return PurePosixPath(remote).is_absolute() or PureWindowsPath(remote).is_absolute()
