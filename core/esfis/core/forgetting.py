"""Ending a memory: forgotten and kept, deleted from the database, or scrubbed from every file."""

from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection

from esfis.core import files
from esfis.core.context import Context
from esfis.core.errors import MemoryNotFound
from esfis.core.memory import Deleted, Memory
from esfis.core.storage import database, failures, journal, replay


def forget(context: Context, ids: Sequence[int], reason: str | None) -> list[Memory]:
    with context.writing() as (records, writer):
        for memory in map(records.get, ids):
            if memory.active:
                writer.forget(memory, reason)
            elif memory.superseded_by:
                raise records.conflict(memory)
        return records.several(ids)


def delete(context: Context, ids: Sequence[int], *, scrub: bool) -> Deleted:
    """A memory that is already deleted is no error, so that a scrub can follow or be repeated."""
    with context.writing() as (records, writer):
        for memory_id in ids:
            if not records.ever_existed(memory_id):
                raise MemoryNotFound(memory_id)
        doomed = set().union(*map(records.earlier_ids, ids)) if scrub else set(ids)
        for memory in records.several(sorted(doomed)):
            writer.delete(memory)
        remaining = {version.id for memory_id in ids for version in records.lineage(memory_id)}

    home, unclean = context.home, []
    with context.ledger.alone() as db:
        if scrub:
            journal.blank(home.log, doomed)
            # A process that was killed may have left half a copy of either.
            files.remove_database(home.rebuilding)
            files.partial(home.log).unlink(missing_ok=True)
            unclean += _scrub_backups(home.backups, doomed)
        if not _wipe_free_space(db):
            unclean.append(home.database)
    return Deleted(tuple(sorted(doomed)), tuple(sorted(remaining)), tuple(unclean))


def _wipe_free_space(db: Connection) -> bool:
    """Deleted text lingers in the word index, in free pages and in the write-ahead log.

    Returns False if a reader in another process kept the last of those from being emptied.
    """
    db.exec_driver_sql("INSERT INTO words (words) VALUES ('optimize')")
    db.exec_driver_sql("VACUUM")
    return not db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()


def _scrub_backups(folder: Path, ids: Collection[int]) -> list[Path]:
    unclean: list[Path] = []
    for path in sorted([*folder.glob("*.jsonl"), *folder.glob("*.db")]):
        try:
            if path.suffix == ".jsonl":
                journal.blank(path, ids)
            elif not _scrub_database(path, ids):
                unclean += filter(Path.exists, [path, *files.sidecars(path)])
        except (OSError, *failures.OF_SQLITE):
            unclean.append(path)
    return unclean


def _scrub_database(path: Path, ids: Collection[int]) -> bool:
    with closing(database.connect(path)) as db:
        if not database.is_ours(db):
            return database.is_blank(db) and not files.size(path)
        for memory_id in ids:
            replay.remove(db, memory_id)
        return _wipe_free_space(db)
