"""Keeps a folder with one note for each active memory, and touches nothing else in it."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from sqlalchemy import ColumnElement

from esfis.core.context import Context
from esfis.core.errors import InvalidInput, StoreError
from esfis.core.importers.note import ExportedAs
from esfis.core.importers.readers import described
from esfis.core.importers.readers.input_file import InputFile
from esfis.core.memories import labels
from esfis.core.messages import system_cause
from esfis.core.storage import citations, exports
from esfis.core.storage.records import View
from esfis.core.text.words import fold
from esfis.core.types import lines
from esfis.core.types.caller import Caller
from esfis.core.types.memory import LASTING_LABELS, Memory
from esfis.core.types.results import Exported, Progress
from esfis.core.util import archives
from esfis.core.util.files import private, real

NAME_CHARS = 50


def export(
    context: Context, caller: Caller, folder: Path, project: str | None, progress: Progress
) -> Exported:
    """Write the missing notes, and remove the outdated ones that the user has not touched."""
    if os.path.isfile(folder):
        raise InvalidInput("Cannot export to {path}: it is a file, not a folder.", path=folder)
    with context.reading(caller) as records:
        chosen = [records.only_of(project)] if project else []
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(OSError):  # a home that cannot be written must still be exported
            exports.record(context.home, real(folder))
        return _export(context, caller, real(folder), chosen, progress)
    except OSError as error:
        raise StoreError(
            "Cannot write to {path}: {cause}.", path=folder, cause=system_cause(error)
        ) from error


def _export(
    context: Context,
    caller: Caller,
    folder: Path,
    chosen: Sequence[ColumnElement[bool]],
    progress: Progress,
) -> Exported:
    earlier = {}
    for path in folder.glob("*.md"):
        with suppress(InvalidInput, OSError):  # a file that is not a note is not ours
            file = InputFile(path, archives.members(path)[0], modified=0)
            for note in (
                described.read(file) if path.is_file() and described.recognises(file) else ()
            ):
                # A renamed one is the user's copy.
                if note.exported and note.source == f"md:{path.stem}":
                    earlier[path] = note.exported

    with context.reading(caller) as records:
        everything = records.page(View(ended=True), (), None, 0).memories
        its_own = {one.id for one in (records.select(*chosen) if chosen else everything)}
        places = {key: records.projects.of(key) for key in {m.project_id for m in everything}}
        remotes = {
            key: records.projects.remote(place) if place else None for key, place in places.items()
        }
        citing = (memory for memory in everything if memory.active and "#" in memory.text)
        cites = {memory.id: citations.for_other_stores(records.db, memory) for memory in citing}
        own_ids = {path: records.id_of(note.uid) for path, note in earlier.items()}
    active = {memory.uid: memory for memory in everything if memory.active}
    imported = {memory.path for memory in everything}

    def is_behind(memory: Memory, note: ExportedAs) -> bool:
        beside = remotes[memory.project_id], cites.get(memory.id, ())
        return _has_other_labels(memory, note) or beside != (note.remote, note.cites)

    # The notes of ended memories are removed, since importing them would bring those memories back.
    # A note that the user has edited, or that another store wrote, is left alone.
    outdated = [
        path
        for path, note in earlier.items()
        if (note.uid not in active or is_behind(active[note.uid], note))
        and (note.uid not in active or own_ids[path] in its_own)
        and not note.is_touched
        and path.name.startswith(f"{own_ids[path]}-")
        and str(path) not in imported
    ]
    ended = [path for path in outdated if earlier[path].uid not in active]
    for path in outdated:
        path.unlink()
        del earlier[path]

    # A note that was edited and imported again stands for the memory that it became.
    present = {note.uid for note in earlier.values()} | set(map(str, earlier))
    # An import would take a pending instruction for an approved one.
    wanted = [memory for memory in active.values() if memory.id in its_own and not memory.pending]
    missing = [memory for memory in wanted if not present & {memory.uid, memory.path}]
    for done, memory in enumerate(missing, 1):
        place = places[memory.project_id]
        # With the project's present key, so that merged projects are one in another store too.
        placed = replace(memory, project_id=place.key) if place else memory
        beside = place.name if place else None, remotes[memory.project_id], cites.get(memory.id, ())
        _write_new(folder, placed, *beside)
        progress("Exporting", done, len(missing))
    edited = tuple(sorted(path for path, note in earlier.items() if note.is_touched))
    return Exported(len(missing), len(wanted) - len(missing), len(ended), edited)


def _has_other_labels(memory: Memory, note: ExportedAs) -> bool:
    return any(
        (getattr(note, name) or None) != labels.value_of(memory, name) for name in LASTING_LABELS
    )


def _write_new(
    folder: Path, memory: Memory, project_name: str | None, remote: str | None, cites: Sequence[str]
) -> None:
    words = "-".join(re.findall(r"[^\W_]+", fold(lines.headline(memory))))[:NAME_CHARS].strip("-")
    stem = f"{memory.id}-{words or memory.kind}"
    for attempt in count(1):
        name = stem if attempt == 1 else f"{stem}-{attempt}"
        path = folder / f"{name}.md"
        with suppress(FileExistsError), open(path, "xb", opener=private) as file:
            try:
                file.write(described.render(memory, name, project_name, remote, cites).encode())
                file.flush()
            except BaseException:  # half a note would later pass for one that the user edited
                file.close()
                path.unlink()
                raise
            return
