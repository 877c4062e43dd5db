"""A saved listing of mem0's memories: an array, an object with `results`, or one to a line."""

from collections.abc import Iterator
from datetime import UTC
from typing import Any

from esfis.core.importers import dates
from esfis.core.importers.note import Note
from esfis.core.importers.readers.input_file import InputFile, objects, place_named

IS_LIVE = False
NEEDS_ALL = True


def recognises(file: InputFile) -> bool:
    marks = {"id", "hash", "user_id", "created_at"}
    return any(isinstance(one["memory"], str) and marks & one.keys() for one in _memories(file))


def read(file: InputFile) -> Iterator[Note]:
    kept = [
        one for one in _memories(file) if one.get("event") != "DELETE" and not one.get("deleted_at")
    ]
    # The texts have no subject, which matters once a file holds several people's.
    has_several = len({str(one["user_id"]) for one in kept if one.get("user_id")}) > 1
    for one in kept:
        person, text = one.get("user_id"), one["memory"]
        yield from file.record(
            "mem0",
            one.get("id"),
            f"{person}: {text}" if has_several and person and text else text,
            created_at=file.date(one.get("created_at"), zone=UTC),
            revised_at=dates.parse(one.get("updated_at"), UTC),
            expires_at=dates.parse(one.get("expiration_date"), UTC),
            place=place_named(next(iter(objects([one.get("metadata")])), {}).get("project")),
        )


def _memories(file: InputFile) -> list[dict[str, Any]]:
    pages = (one.get("results") or one.get("memories") or [one] for one in objects(file.records))
    return [one for page in pages for one in objects(page) if "memory" in one]
