"""OpenMemory's backup: memories.json, or memories.jsonl.gz, which repeats it."""

from collections.abc import Iterator
from datetime import UTC
from typing import Any

from esfis.core.importers import dates
from esfis.core.importers.note import Note
from esfis.core.importers.readers.input_file import InputFile, objects, place_named
from esfis.core.messages import Message

IS_LIVE = False
NEEDS_ALL = True

_STATES = ("active", "paused", "archived", "deleted")


def recognises(file: InputFile) -> bool:
    return bool(_memories(file))


def read(file: InputFile) -> Iterator[Note]:
    memories = _memories(file)
    if set_aside := sum(one["state"] in ("paused", "archived") for one in memories):
        file.remarks.append(Message("Paused or archived there, and left out: {n:,}.", n=set_aside))
    for one in memories:
        if one["state"] == "deleted":
            file.mark_deleted("openmemory", one["id"])
        elif one["state"] == "active":
            yield from file.record(
                "openmemory",
                one["id"],
                one["content"],
                created_at=file.date(one.get("created_at"), zone=UTC),
                revised_at=dates.parse(one.get("updated_at"), UTC),
                place=place_named(next(iter(objects([one.get("metadata")])), {}).get("project")),
            )


def _memories(file: InputFile) -> list[dict[str, Any]]:
    listed = (one for top in objects(file.records) for one in objects(top.get("memories", [top])))
    return [
        one for one in listed if {"id", "content"} <= one.keys() and one.get("state") in _STATES
    ]
