"""engram's export, and the chunks of its git sync. Its prompts are not memories."""

import os
from collections.abc import Iterator
from datetime import UTC
from pathlib import Path
from typing import Any

from esfis.core.importers import dates
from esfis.core.importers.note import EVERYWHERE, Note, Place
from esfis.core.importers.readers.input_file import InputFile, objects, place_named

IS_LIVE = False
NEEDS_ALL = True


def recognises(file: InputFile) -> bool:
    return any(
        {"sessions", "observations"} <= one.keys() or any(_deleted(one))
        for one in objects(file.records)
    )


def _deleted(export: dict[str, Any]) -> Iterator[object]:
    """A hard delete leaves no observation, only a mutation with its sync_id."""
    latest = {
        str(one.get("entity_key")): one.get("op")
        for one in objects(export.get("mutations"))
        if one.get("entity") == "observation"
    }
    return (key for key, op in latest.items() if op == "delete")


def read(file: InputFile) -> Iterator[Note]:
    for export in objects(file.records):
        sessions = {str(one.get("id")): one for one in objects(export.get("sessions"))}
        for sync_id in _deleted(export):
            file.mark_deleted("engram", sync_id)
        for one in objects(export.get("observations")):
            if one.get("deleted_at"):
                file.mark_deleted("engram", one.get("sync_id"))
            else:
                yield from file.record(
                    "engram",
                    one.get("sync_id"),  # "id" means something else on each machine
                    one.get("content") or one.get("title"),
                    one.get("title"),
                    created_at=file.date(one.get("created_at"), zone=UTC),
                    revised_at=dates.parse(one.get("updated_at"), UTC),
                    place=_place(one, sessions.get(str(one.get("session_id")), {})),
                )


def _place(observation: dict[str, Any], session: dict[str, Any]) -> Place:
    if observation.get("scope") in ("personal", "global"):
        return EVERYWHERE
    name, folder = observation.get("project") or session.get("project"), session.get("directory")
    is_here = isinstance(folder, str) and os.path.exists(Path(folder, ".git"))
    if is_here and name == session.get("project") and (path := Path(str(folder))).is_absolute():
        return Place(folder=path)
    return place_named(name)
