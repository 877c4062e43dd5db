"""The memory in claude.ai's data export: prose about the user and each project, or later files."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from pathlib import Path, PurePosixPath

from esfis.core.errors import InvalidInput
from esfis.core.importers import dates
from esfis.core.importers.markdown import frontmatter
from esfis.core.importers.note import EVERYWHERE, Note
from esfis.core.importers.readers.input_file import InputFile, objects, place_named
from esfis.core.util import archives

IS_LIVE = False
NEEDS_ALL = True
SOURCE = "claude.ai"

_KEYS = {"conversations_memory", "project_memories", "memory_files"}


def recognises(file: InputFile) -> bool:
    return any(_KEYS & one.keys() for one in objects(file.records))


def read(file: InputFile) -> Iterator[Note]:
    for memory in objects(file.records):
        pages = objects(memory.get("memory_files"))
        for page in pages:
            text = str(page.get("content") or "")
            with suppress(InvalidInput):
                text = frontmatter.split(text)[1]
            subject = PurePosixPath(str(page.get("path") or "")).stem
            date = dates.parse(page.get("updated_at"), UTC)
            yield from file.statements(SOURCE, text, heading=subject, date=date, place=EVERYWHERE)
        if not pages:  # once there are files, the prose is no longer kept up to date
            prose = str(memory.get("conversations_memory") or "")
            yield from file.statements(SOURCE, prose, place=EVERYWHERE)
        for by_project in objects([memory.get("project_memories")]):
            names = _project_names(file) if by_project else {}
            for uuid, text in by_project.items():
                place = place_named(names.get(uuid) or f"claude.ai-{uuid[:8]}")
                yield from file.statements(SOURCE, str(text or ""), place=place)


def _project_names(file: InputFile) -> dict[str, object]:
    """From projects.json or projects/UUID.json, in the same zip or the same unpacked export."""
    folder = file.path.parent
    folder = folder.parent if folder.name == "memories" else folder
    members = [one for one in file.beside if "projects" in (one.name.stem, one.name.parent.name)]
    names: dict[str, object] = {}
    paths: list[Path] = [*folder.glob("projects*.*"), *folder.glob("projects/*.json")]
    for path in paths if not members else ():
        with suppress(InvalidInput, OSError):
            members += archives.members(path) if path.is_file() else []
    for member in members:
        with suppress(InvalidInput, OSError):  # a project can do without its name
            projects = objects(InputFile(file.path, member, file.modified).records)
            names |= {str(one.get("uuid")): one.get("name") for one in projects}
    return names
