"""The reference MCP memory server's memory.jsonl: entities, their observations, and relations."""

from collections.abc import Iterator
from typing import Any

from esfis.core.importers.note import Note
from esfis.core.importers.readers.input_file import InputFile
from esfis.core.messages import Message

IS_LIVE = True
NEEDS_ALL = False


def recognises(file: InputFile) -> bool:
    return any(
        isinstance(record, dict)
        and record.get("type") in ("entity", "relation")
        and f"{record['type']}Type" in record
        for record in file.records
    )


def read(file: InputFile) -> Iterator[Note]:
    for line, record in file.numbered_records:
        for statement in _statements(record):
            if statement is None:
                file.faults.append(
                    Message("Line {n} has something that is no entity, relation or text.", n=line)
                )
            else:
                yield from file.record("mcp-memory", None, statement)


def _statements(record: Any) -> Iterator[str | None]:
    """None stands for a part that cannot be read."""
    match record:
        case {"type": "entity", "name": str(name), **rest}:
            listed = rest.get("observations") or []
            listed = listed if isinstance(listed, list) else [listed]
            # Put the entity's name first, because observations seldom name their subject.
            subject = f"{name} ({rest['entityType']})" if rest.get("entityType") else name
            said = [one for one in listed if one is not None and str(one).strip()]
            for one in said:
                yield None if isinstance(one, dict | list) else f"{subject}: {str(one).strip()}"
            if not said:
                yield subject
        case {"type": "relation", "from": str(start), "to": str(end), "relationType": str(verb)}:
            yield f"{start} {verb.replace('_', ' ')} {end}"
        case _:
            yield None
