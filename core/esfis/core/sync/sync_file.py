"""What a file in the folder says, once it is opened: who wrote it, when, and a list of records."""

import hashlib
import json
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, Self

from esfis.core.storage import log
from esfis.core.sync.encryption import FORMAT, Unreadable
from esfis.core.types import lines
from esfis.core.types.causes import Cause
from esfis.core.util import times

Record = dict[str, Any]

# What a record must have besides its op. A record about a memory is a line of the log, without ids.
_ABOUT_A_MEMORY = {
    "add": ("at", "uid", "device", "text"),
    "supersede": ("at", "uid", "device", "by_uid"),
    "label": ("at", "uid", "device", "sets", "rev", "tag"),
    **dict.fromkeys(("forget", "delete", *log.ERASING), ("at", "uid", "device")),
}
_LISTS = {"project": ("keys", "remotes", "former_names"), "kept": ("uids",)}


class Key(NamedTuple):
    """Identifies a record, whichever device wrote it into whichever file."""

    op: str
    uid: str  # for a record that is not about one memory, a digest of it
    by_uid: str = ""  # for a label, its tag


def key_of(record: Record) -> Key:
    if is_about_a_memory(record):
        return Key(record["op"], record["uid"], record.get("by_uid") or record.get("tag", ""))
    digest = hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()
    return Key(record["op"], digest[:32])


def is_about_a_memory(record: Record) -> bool:
    return record["op"] in _ABOUT_A_MEMORY


class Privacy(IntEnum):
    """What a record gives away of its memory."""

    NOTHING = 0
    TEXT = 1
    DIGEST = 2  # which a delete leaves, so that no computer imports the note again


def privacy(record: Record) -> Privacy:
    if record["op"] == "label" or not record.keys().isdisjoint(("text", "reason")):
        return Privacy.TEXT
    return Privacy.DIGEST if "digest" in record else Privacy.NOTHING


@dataclass(frozen=True)
class SyncFile:
    device_id: str
    device: str
    at: int
    records: list[Record]

    def encode(self) -> bytes:
        return lines.json_text(vars(self) | {"at": times.to_iso(self.at), "v": FORMAT}).encode()

    @classmethod
    def decode(cls, content: bytes) -> Self:
        """Raises Unreadable. In the records, times become seconds."""
        try:
            found = json.loads(content)
            sender = _text(found["device_id"]), _text(found["device"])
            records = [*map(_checked, found["records"])]
            for record in () if "v" in found else records:  # format 1 has only the sentences
                if cause := Cause.of_old_reason(record.get("reason")):
                    record["cause"] = cause.value
            return cls(*sender, times.from_stored(found["at"]), records)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Unreadable("damaged") from None


def _checked(record: Record) -> Record:
    if is_about_a_memory(record):
        values = log.values_of(record | {"op": None}) | {"op": record["op"]}
        if not values.keys() >= set(_ABOUT_A_MEMORY[record["op"]]):
            raise ValueError("a key is missing")
        return values
    for name in _LISTS[record["op"]]:
        record[name] = [*map(_text, record[name])]
    if record["op"] == "project":
        _text(record["name"]), _text(record["keys"][0]), int(record["renamed_at"])
        if "sealed" in record:
            record |= {
                "sealed": record["sealed"] is not False,
                "sealed_at": int(record["sealed_at"]),
            }
    return record


def _text(value: str) -> str:
    return value.encode().decode()  # fails for what is not text, or is not valid Unicode
