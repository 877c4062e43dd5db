"""Turns the store's changes into records for the folder."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, func, select

from esfis.core.context import NOBODY, Context
from esfis.core.storage import citations, log, replay
from esfis.core.storage.labels import Label
from esfis.core.storage.log import Entry
from esfis.core.storage.records import Records, id_of, last_change
from esfis.core.storage.schema import changes, given_ids, notes
from esfis.core.sync.sync_file import Key, Record
from esfis.core.types.memory import Content, Memory

# The store is read this many changes at a time, so that no recall waits long for its turn.
BATCH = 200


def _uid_of(memory_id: ColumnElement[int]) -> ColumnElement[str]:
    add = changes.alias()
    return select(add.c.uid).where(add.c.id == memory_id, add.c.op == "add").scalar_subquery()


_CHANGES = select(
    *(changes.c[name] for name in ("seq", "at", "op", "id", "other", "device", "spared")),
    func.coalesce(changes.c.uid, _uid_of(changes.c.id)),  # a line of the log may have none
    _uid_of(changes.c.other),
    *changes.c["rev", "value", "tag", "sets"],
)
_SINCE = _CHANGES.where(changes.c.seq > bindparam("seq"))
_ABOUT = _CHANGES.where(changes.c.id.in_(given_ids))
_DIGESTS = select(notes.c.id, notes.c.digest).where(notes.c.id.in_(given_ids))


class Change(NamedTuple):
    """A row of `changes`, with the uids of the memories that it is about."""

    seq: int
    at: int
    op: str
    id: int
    other: int | None
    device: str | None
    spared: tuple[str, ...]
    uid: str
    other_uid: str | None
    rev: int
    value: str
    tag: str
    sets: str

    @property
    def key(self) -> Key:
        detail = self.other_uid if self.op == "supersede" else self.tag
        return Key(self.op, self.uid, detail or "")


def since(db: Connection, seq: int) -> list[Change]:
    return _usable(map(Change._make, db.execute(_SINCE, {"seq": seq})))


def with_keys(db: Connection, keys: Collection[Key]) -> list[Change]:
    ids = list(filter(None, (id_of(db, uid) for uid in {key.uid for key in keys})))
    return [change for change in _about(db, ids) if change.key in keys]


def witness(db: Connection) -> list[object] | None:
    """The last change and its number. While it has that number, none before it has been lost."""
    return next(([one.seq, *one.key] for one in since(db, last_change(db) - 1)), None)


def bears_out(db: Connection, earlier: list[object] | None) -> bool:
    found = db.execute(_CHANGES.where(changes.c.seq == earlier[0])) if earlier else ()
    return not earlier or earlier in ([one.seq, *one.key] for one in map(Change._make, found))


def records(
    context: Context, due: Sequence[Change], device: str, project_keys: Mapping[str, str]
) -> Iterator[Record]:
    """A record for each change. A deleted memory's delete stands for its add and its labels."""
    for start in range(0, len(due), BATCH):
        with context.reading(NOBODY) as found:
            batch = _Batch(found, due[start : start + BATCH], device, project_keys).records()
        yield from batch


def _about(db: Connection, ids: Collection[int]) -> list[Change]:
    return _usable(map(Change._make, db.execute(_ABOUT, {"ids": json.dumps(list(ids))})))


def _usable(found: Iterator[Change]) -> list[Change]:
    """A damaged log can leave a change to a memory that was never added."""
    return sorted(one for one in found if one.uid and (one.op != "supersede" or one.other_uid))


class _Batch:
    def __init__(
        self, records: Records, due: Sequence[Change], device: str, project_keys: Mapping[str, str]
    ) -> None:
        self._records, self._due = records, due
        self._device, self._project_keys = device, project_keys
        db, ids = records.db, {change.id for change in due}
        listed = {"ids": json.dumps(list(ids))}
        self._memories = {memory.id: memory for memory in records.several(ids)}
        self._digests = {row.id: row.digest for row in db.execute(_DIGESTS, listed)}
        self._of_deleted = {(one.op, one.id): one for one in _about(db, ids - set(self._memories))}

    def records(self) -> list[Record]:
        return list(filter(None, map(self._record, self._due)))

    def _record(self, change: Change) -> Record | None:
        memory = self._memories.get(change.id)
        entry = Entry(op=change.op, at=change.at, uid=change.uid)
        entry = replace(entry, device=change.device or self._device)
        if change.op == "add":
            return self._add(entry, change, memory) if memory else None
        if change.op == "label":
            return self._label(entry, change) if memory else None
        if change.op in ("delete", *log.ERASING):
            return self._removal(entry, change)
        if memory:
            entry = replace(entry, reason=memory.end_reason, cause=memory.end_cause)
            entry = replace(entry, ended_by=memory.ended_by)
        return _without_ids(replace(entry, by_uid=change.key.by_uid or None))

    def _label(self, entry: Entry, change: Change) -> Record:
        label = Label(change.rev, change.at, change.value, change.tag, change.sets)
        record = _without_ids(replace(label.entry(0, entry.uid, ""), device=entry.device))
        del record["text"]
        return record

    def _add(self, entry: Entry, change: Change, memory: Memory) -> Record:
        db = self._records.db
        project = self._project_keys[memory.project_id] if memory.project_id else None
        entry = replace(
            entry,
            content=replace(Content.of(memory), project=project, restores=None, given_in=None),
            supersedes_uid=replay.uid_by_id(db, memory.supersedes),
            restores_uid=change.other_uid,
            digest=self._digests.get(memory.id),
            cites=citations.for_other_stores(db, memory),
        )
        return _without_ids(entry)

    def _removal(self, entry: Entry, change: Change) -> Record | None:
        """It also says what a device that never saw the memory needs to keep its place."""
        if not (added := self._of_deleted.get(("add", change.id))):
            return None
        is_scrubbed = ("scrub", change.id) in self._of_deleted
        entry = replace(
            entry,
            restores_uid=added.other_uid,
            digest=None if is_scrubbed else self._digests.get(change.id),
            spared=change.spared if change.device else self._spared(change),
        )
        return _without_ids(entry)

    def _spared(self, removal: Change) -> tuple[str, ...]:
        """The later versions that were here when the user removed this one, and were left."""
        later = [one for one in self._records.linked_ids(removal.id) if one > removal.id]
        found = _about(self._records.db, later)
        gone = {one.id for one in found if one.op == "delete"}
        return tuple(
            one.uid
            for one in found
            if one.op == "add" and one.seq < removal.seq and one.id not in gone
        )


def _without_ids(entry: Entry) -> Record:
    return {key: value for key, value in log.to_json(entry).items() if key != "id"}
