"""Compares a log with a database. Either may be damaged, old, edited or another store's."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Connection, select

from esfis.core.storage import labels, log, replay
from esfis.core.storage.labels import Label
from esfis.core.storage.log import ChangeId, Entry, change_id
from esfis.core.storage.schema import memories
from esfis.core.types.memory import CONTENT_FIELDS


@dataclass
class Comparison:
    changes: int = 0  # how many changes the log has
    damaged: list[log.Line] = field(default_factory=list)
    altered: list[int] = field(default_factory=list)  # lines that do not match their checksum
    unapplied_from: int | None = None  # the offset of the first line that the database lacks
    unlogged: list[int] = field(default_factory=list)  # ids with a change that the log lacks
    unerased: list[int] = field(default_factory=list)  # erased ids whose text is in the log
    left_by_deletes: list[int] = field(default_factory=list)  # likewise, for those before format 3
    # Ids that mean one memory in the log and another in the database.
    rivals: list[int] = field(default_factory=list)

    @property
    def needs_repair(self) -> bool:
        faults = self.altered or self.unlogged or self.unerased or self.rivals
        return bool(faults) or self.unapplied_from is not None


def compare(db: Connection, path: Path, end: int | None = None) -> Comparison:
    """Compare which changes each of the two has, reading the log up to byte `end`."""
    known = replay.applied(db)
    ids_by_uid = {uid: memory_id for (op, memory_id), uid in known.items() if op == "add" and uid}
    logged, foreign = set[ChangeId](), set[int]()
    found = Comparison()
    for line in log.read(path, 0, end):
        if line.damage:
            found.damaged.append(line)
        for entry in line.entries:
            change = entry.change
            if entry.is_altered:  # the id or the uid may be the very thing that was altered
                found.altered.append(line.number)
                memory_id = ids_by_uid.get(entry.uid or "", entry.id)
                by = ids_by_uid.get(entry.by_uid or "", entry.by)
                change = change_id(entry.op, memory_id, by, entry.tag)
            elif _is_of_another_store(entry, known):
                foreign |= {entry.id} if entry.content else set()
                continue
            logged |= {change, *_implied(entry)}
            if entry.content and entry.content.text.strip() and ("delete", change[1]) in known:
                is_erased = any((op, change[1]) in known for op in log.ERASING)
                (found.unerased if is_erased else found.left_by_deletes).append(change[1])
            is_moot = ("delete", entry.id) in known and entry.op not in log.ERASING
            if change not in known and not is_moot and found.unapplied_from is None:
                found.unapplied_from = line.start
    found.changes = sum(op not in log.ERASING for op, _ in logged)
    found.unlogged = sorted({memory_id for _, memory_id in known.keys() - logged})
    found.rivals = sorted(memory_id for memory_id in foreign if ("add", memory_id) not in logged)
    return found


def sound_entries(db: Connection, path: Path) -> dict[ChangeId, Entry]:
    """The log's entries that are intact and are of this store."""
    known = replay.applied(db)
    sound: dict[ChangeId, Entry] = {}
    for line in log.read(path):
        for entry in line.entries:
            if not entry.is_altered and not _is_of_another_store(entry, known):
                sound.setdefault(entry.change, entry)
    return sound


def differing_rows(db: Connection, path: Path) -> list[tuple[int, int]]:
    """The line and the id of each memory whose row does not say what its intact line says."""
    query = select(memories.c.id, memories.c.uid, *(memories.c[name] for name in CONTENT_FIELDS))
    rows = {row.id: row for row in db.execute(query)}
    said = [
        (line.number, entry)
        for line in log.read(path)
        for entry in line.entries
        if entry.content and not entry.is_altered
        if (row := rows.get(entry.id)) and entry.uid in (None, row.uid)
    ]
    changed: dict[int, list[Label]] = defaultdict(list)
    for _, entry in said:
        changed[entry.id] += [Label.of(entry)] if entry.sets else []

    def differs(entry: Entry) -> bool:
        latest = {name: one.value for name, one in labels.greatest(changed[entry.id]).items()}
        values = vars(entry.content) | latest
        return any(one not in (None, getattr(rows[entry.id], key)) for key, one in values.items())

    return [(number, entry.id) for number, entry in said if not entry.sets and differs(entry)]


def _is_of_another_store(entry: Entry, known: dict[ChangeId, str | None]) -> bool:
    return bool(entry.uid) and known.get(("add", entry.id)) not in (None, entry.uid)


def _implied(entry: Entry) -> list[ChangeId]:
    """The changes that applying this entry also makes, whether or not they have their own line."""
    if entry.op in log.ERASING:
        return [("delete", entry.id)]
    return [change_id("supersede", entry.supersedes, entry.id)] if entry.supersedes else []
