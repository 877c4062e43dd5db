"""Keeps a folder with one note for each active memory, and touches nothing else in it."""

import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from esfis.core import lines
from esfis.core.context import Context
from esfis.core.errors import InvalidInput, StoreError
from esfis.core.files import private
from esfis.core.memory import Exported, Memory, Progress
from esfis.core.notes import markdown
from esfis.core.storage.records import View
from esfis.core.words import fold

NAME_CHARS = 50


def export(context: Context, folder: Path, progress: Progress) -> Exported:
    """A memory never changes, so a note that is there is never written again."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return _export(context, folder, progress)
    except OSError as error:
        raise StoreError(f"Cannot write to {folder}: {error.strerror}.") from error


def _export(context: Context, folder: Path, progress: Progress) -> Exported:
    earlier = {}
    for path in folder.glob("*.md"):
        with suppress(InvalidInput, OSError):  # whatever else is there is not ours
            if exported := markdown.read(path).exported:
                earlier[path] = exported

    with context.reading() as records:
        everything = records.page(View(ended=True), None, None, None, 0).memories
        active = {memory.uid: memory for memory in everything if memory.active}
        places = {key: records.projects.of(key) for key in {m.project_id for m in everything}}
        # Left there, these would bring back what was forgotten. Another store's notes are not ours.
        outdated = [
            path
            for path, note in earlier.items()
            if note.uid not in active and not note.is_edited and records.id_of(note.uid)
        ]

    present = {note.uid for note in earlier.values()}
    missing = [memory for uid, memory in active.items() if uid not in present]
    for done, memory in enumerate(missing, 1):
        place = places[memory.project_id]
        _write_new(folder, memory, place.name if place else None)
        progress("Exporting", done, len(missing))
    for path in outdated:
        path.unlink()
    edited = tuple(sorted(path for path, note in earlier.items() if note.is_edited))
    return Exported(len(missing), len(active) - len(missing), len(outdated), edited)


def _write_new(folder: Path, memory: Memory, project_name: str | None) -> None:
    words = "-".join(re.findall(r"[^\W_]+", fold(lines.headline(memory))))[:NAME_CHARS].strip("-")
    name = f"{memory.id}-{words or memory.kind}"
    for attempt in count(1):
        path = folder / (f"{name}.md" if attempt == 1 else f"{name}-{attempt}.md")
        with suppress(FileExistsError), open(path, "xb", opener=private) as file:
            try:
                file.write(markdown.render(memory, name, project_name).encode())
                file.flush()
            except BaseException:  # half a note would later pass for one that the user edited
                file.close()
                path.unlink()
                raise
            return
