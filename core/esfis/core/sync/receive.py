"""Applies the records that have arrived. They may come in any order, and any number of times."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from sqlalchemy import bindparam, select

from esfis.core.context import NOBODY, Context
from esfis.core.storage import labels, leftovers, log, not_duplicates
from esfis.core.storage.labels import Label
from esfis.core.storage.log import Entry
from esfis.core.storage.records import Records
from esfis.core.storage.schema import changes
from esfis.core.storage.transactions import Writer
from esfis.core.sync import shared_projects
from esfis.core.sync.sync_file import Key, Record, SyncFile, is_about_a_memory, key_of
from esfis.core.types.memory import CONTENT_FIELDS, Content

_CHANGES_OF = select(changes.c.op, changes.c.other, changes.c.at).where(
    changes.c.id == bindparam("id")
)
_TAGGED = select(changes.c.seq).where(
    changes.c.id == bindparam("id"), changes.c.tag == bindparam("tag")
)


class Arrivals:
    """A record that names a memory which has not arrived waits for it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._waiting: defaultdict[str, list[tuple[str, Record]]] = defaultdict(list)
        self.applied = 0

    def waiting(self) -> dict[str, set[Key]]:
        """The records that still wait, by the name of their file."""
        found = defaultdict(set)
        for name, record in chain.from_iterable(self._waiting.values()):
            found[name].add(key_of(record))
        return dict(found)

    def take(self, name: str, parcel: SyncFile) -> None:
        """Apply a file's records in one transaction, with the waiting ones that they release."""
        context, records_in = self._context, parcel.records
        with context.writing(NOBODY) as (records, writer):
            for record in records_in:
                if record["op"] == "project":
                    shared_projects.adopt(records.projects, record)
            not_duplicates.add(
                context.home, (one["uids"] for one in records_in if one["op"] == "kept")
            )
            applier = _Applier(context, records, writer)
            due = [(name, one) for one in reversed(records_in) if is_about_a_memory(one)]
            while due:
                source, record = due.pop()
                if lacking := next((u for u in _needs(record) if not records.id_of(u)), None):
                    self._waiting[lacking].append((source, record))
                else:
                    self.applied += applier.apply(record)
                    due += reversed(self._waiting.pop(record["uid"], []))


def _needs(record: Record) -> Iterable[str]:
    """The uids of the memories that must be here first."""
    is_later = record["op"] in ("supersede", "forget", "label")
    names = ("uid", "by_uid") if is_later else ("supersedes_uid", "restores_uid")
    return filter(None, map(record.get, names))


class _Applier:
    def __init__(self, context: Context, records: Records, writer: Writer) -> None:
        self._context, self._records, self._writer = context, records, writer

    def apply(self, record: Record) -> bool:
        """Returns whether the record was news."""
        memory_id = self._records.id_of(record["uid"])
        if record["op"] == "add":
            return not memory_id and bool(self._add(record))
        if record["op"] in ("delete", *log.ERASING):
            return self._remove(record, memory_id or self._add(record | {"text": ""}))
        if record["op"] == "label":
            return self._label(record, memory_id or 0)
        return self._end(record, memory_id or 0)

    def _label(self, record: Record, memory_id: int) -> bool:
        """Its time is kept as it came, since all computers must compare the same times."""
        value = labels.stored(record.get(record["sets"]))
        label = Label(record["rev"], record["at"], value, record["tag"], record["sets"])
        is_news = not self._records.db.scalar(_TAGGED, {"id": memory_id, "tag": label.tag})
        for memory in self._records.several([memory_id] if is_news else []):
            entry = label.entry(memory_id, memory.uid, memory.text)
            self._writer.record(replace(entry, device=record["device"]))
            return True
        return False

    def _add(self, record: Record) -> int:
        old, restored = self._id(record, "supersedes_uid"), self._id(record, "restores_uid")
        content = Content(**{name: record[name] for name in CONTENT_FIELDS if name in record})
        key = content.project
        project = shared_projects.known_as(self._records.projects, key) if key else None
        entry = replace(
            self._entry(record, old, restored),
            op="add",
            content=replace(content, restores=restored, project=project.key if project else None),
            project_name=project.name if project else None,
            supersedes=old,
            supersedes_uid=record.get("supersedes_uid"),
            restores_uid=record.get("restores_uid"),
            digest=record.get("digest"),
            cites=record.get("cites", ()),
        )
        return self._writer.add(entry)

    def _end(self, record: Record, memory_id: int) -> bool:
        by = self._id(record, "by_uid")
        is_news = (record["op"], by) not in self._changes(memory_id)
        # A new version's add has ended the old one already, but only this record has the reason.
        found = self._records.several([memory_id])
        reason, cause = (record.get(key) if found else None for key in ("reason", "cause"))
        assistant = record.get("ended_by") if found else None
        if is_news or (reason and not found[0].end_reason) or (assistant and not found[0].ended_by):
            entry = replace(self._entry(record, memory_id, by), id=memory_id, reason=reason)
            entry = replace(entry, ended_by=assistant)
            self._writer.record(replace(entry, cause=cause, by=by, by_uid=record.get("by_uid")))
        return is_news

    def _remove(self, record: Record, memory_id: int) -> bool:
        if (record["op"], None) in self._changes(memory_id):
            return False
        spared, writer = record.get("spared", ()), self._writer
        for copy in self._unknown_copies(record["op"], memory_id, spared):
            if (record["op"], None) not in self._changes(copy.id):
                writer.record(Entry(op=record["op"], at=writer.now, id=copy.id, uid=copy.uid))
        writer.record(replace(self._entry(record, memory_id), id=memory_id, spared=spared))
        return True

    def _unknown_copies(self, op: str, memory_id: int, spared: tuple[str, ...]) -> list[Entry]:
        """The later versions that repeat a memory's text, and that its remover had not seen.

        One that says more is a correction. It outlives a delete, but not a scrub.
        """
        records = self._records
        later = {one for one in records.linked_ids(memory_id) if one > memory_id}
        if not (later := later.difference(map(records.id_of, spared))):
            return []
        # The log also has the versions that were deleted, and that a scrub must reach.
        logged = (entry for line in log.read(self._context.home.log) for entry in line.entries)
        text, family, copies = "", {memory_id}, []
        for entry in chain(logged, self._writer.entries):
            if entry.op != "add" or not (content := entry.content):
                continue
            if entry.id == memory_id:
                text = content.text.strip()
            elif entry.id in later and not family.isdisjoint((entry.supersedes, content.restores)):
                family.add(entry.id)
                is_too_much = op != "scrub" and not leftovers.holds(text, content.text)
                if text and leftovers.holds(content.text, text) and not is_too_much:
                    copies.append(entry)
        return copies

    def _entry(self, record: Record, *follows: int | None) -> Entry:
        """Clocks differ, so a change is dated no later than now, and after what it follows."""
        added = (
            at
            for memory_id in filter(None, follows)
            for (op, _), at in self._changes(memory_id).items()
            if op == "add"
        )
        at = max([min(record["at"], self._writer.now), *added])
        return Entry(op=record["op"], at=at, uid=record["uid"], device=record["device"])

    def _changes(self, memory_id: int) -> dict[tuple[str, int | None], int]:
        rows = self._records.db.execute(_CHANGES_OF, {"id": memory_id})
        return {(row.op, row.other): row.at for row in rows}

    def _id(self, record: Record, name: str) -> int | None:
        return self._records.id_of(record[name]) if name in record else None
