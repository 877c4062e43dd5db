"""Repairs the database from the log, and the log from the database. The caller holds the lock."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection, func, update

from esfis.core.errors import StoreDamaged, StoreError
from esfis.core.messages import system_cause
from esfis.core.storage import database, failures, log, replay, scrub
from esfis.core.storage.comparison import Comparison, compare, sound_entries
from esfis.core.storage.log import Stamp
from esfis.core.storage.records import last_change
from esfis.core.storage.schema import log_position
from esfis.core.types import lines
from esfis.core.types.results import Progress
from esfis.core.util import files
from esfis.core.util.home import Home

logger = logging.getLogger(__name__)


def open_mended(home: Home) -> Connection:
    """Connect to a database that agrees with the log, creating, upgrading or replacing it."""
    is_blank = is_new = not home.database.exists()
    if not is_new:
        with failures.unless_damaged(), database.closed_on_failure(home.database) as db:
            if database.is_ours(db):
                if database.is_cut_short(db):
                    raise failures.damaged(home, database.CUT_SHORT)
                if database.version(db) == 1:
                    _record_old_scrubs(home)
                if database.version(db) < 4:  # activity.sqlite has taken its place
                    files.remove_database(home.root / "conversations.sqlite")
                database.upgrade(db, home)
                catch_up(db, home)
                return db
            is_blank = database.is_blank(db)
            db.close()
    if not is_blank:
        need_log(home)
    if not files.size(home.log):  # a new store has no part in what an earlier one left
        home.last_id.unlink(missing_ok=True)
        files.remove_database(home.activity)
    _record_old_scrubs(home)
    with made_from_log(home.creating, home, log.stamp(home.log)) as (new, _):
        kept = move_into_place(new, home, keep=not is_blank)
    if kept:
        fate = f"was damaged or had an unknown schema. It is kept as {kept}, and"
        logger.warning("%s %s was rebuilt from the log.", home.database, fate)
    elif files.size(home.log):
        logger.warning("%s was missing or empty, and was rebuilt from the log.", home.database)
    elif not is_new:
        logger.warning("%s was empty, and there is no log. A new store begins.", home.database)
    return database.connect(home.database)


def catch_up(db: Connection, home: Home) -> None:
    """Reconcile the database with the log, if the log's size or time is not the one recorded.

    That happens when a write was interrupted, or when something else changed one of the files.
    """
    with database.transaction(db, write=False):
        is_in_step = replay.position(db) == log.stamp(home.log)
    if not is_in_step:
        reconcile(db, home)


def reconcile(db: Connection, home: Home, *, mends_altered: bool = False) -> Comparison:
    """Copy into the database the changes that only the log has, and the other way round.

    A line that does not match its checksum may be the user's own edit. It is replaced with the
    database's version only if `mends_altered` is set, or if the log lacks changes and so must be
    written again. Returns what was found before the repair.
    """
    with database.transaction(db, write=True):
        deleted = replay.deleted(db)
        found = apply_missing(db, home)
        if found.unlogged or (found.altered and mends_altered):
            _write_log_again(db, home, found)
        elif found.unerased:
            scrub.blank(home.log, replay.erased(db))
            replay.set_position(db, log.stamp(home.log))
        db.execute(update(log_position).values(generation=func.random()))
    if found.unerased:
        ids = lines.ids(found.unerased)
        logger.warning("%s held the deleted text of %s, which was blanked again.", home.log, ids)
    if replay.deleted(db) != deleted:
        database.wipe_free_space(db)
    return found


def apply_missing(db: Connection, home: Home) -> Comparison:
    """Apply the lines of the log that the database lacks, within the caller's transaction."""
    stamp, found = log.stamp(home.log), compare(db, home.log)
    if found.rivals:
        raise StoreDamaged(
            "{log} and {database} are of different stores: #{id} is not the same memory in "
            "both. To keep the log's, run esfis --rebuild. To keep the database's, move "
            "the log away.",
            log=home.log,
            database=home.database,
            id=found.rivals[0],
        )
    # New damaged lines are read again too, so that each is reported once.
    seen = replay.position(db).bytes
    starts = [found.unapplied_from, *(one.start for one in found.damaged if one.start >= seen)]
    due = [start for start in starts if start is not None]
    replay.apply_log(db, home.log, min(due, default=stamp.bytes), stamp)
    return found


def need_log(home: Home) -> None:
    if not files.size(home.log):
        raise StoreError(
            "{path} is damaged or has a schema that esfis does not know, and there is no "
            "{log} to rebuild it from. It was left untouched. Move it away to start a new "
            "store.",
            path=home.database,
            log=home.log.name,
        )


@contextmanager
def made_from_log(
    path: Path, home: Home, until: Stamp, progress: Progress = lambda *_: None
) -> Iterator[tuple[Connection, replay.Faults]]:
    """Build a temporary database at `path`, from the log as it was at `until`.

    Nobody else opens that file, which matters since switching to WAL ignores the busy timeout.
    """
    files.remove_database(path)
    try:
        path.touch(mode=0o600)
        with closing(database.connect(path)) as db:
            database.upgrade(db, None)
            with database.transaction(db, write=True):
                faults = replay.apply_log(db, home.log, 0, until, progress)
            if faults.damaged and not last_change(db):
                raise StoreError(
                    "No line of {path} can be read, so nothing was rebuilt from it. It "
                    "must be UTF-8, with one JSON object a line. Move it away to start a "
                    "new store.",
                    path=home.log,
                )
            if replay.deleted(db):
                database.wipe_free_space(db)
            db.exec_driver_sql("PRAGMA journal_mode = WAL")
            yield db, faults
    finally:
        files.remove_database(path)


def move_into_place(new: Connection, home: Home, *, keep: bool) -> Path | None:
    """Close `new`, and make its file the store's. With `keep`, returns where the old one went."""
    new.close()
    aside = home.backup_path(home.database, "damaged") if keep else None
    try:
        if aside:
            old, kept = ([path, *files.sidecars(path)] for path in (home.database, aside))
            for source, target in zip(old, kept, strict=True):
                if source.exists():
                    source.rename(target)
        files.remove_database(home.database)
    except PermissionError as error:
        raise StoreError(
            "{path} must be rebuilt, and cannot be moved: {cause}. Close the window and "
            "the assistants that use esfis, and try again.",
            path=home.database,
            cause=system_cause(error),
        ) from error
    database.path_of(new).rename(home.database)
    files.sync_folder(home.root)
    return aside


def _record_old_scrubs(home: Home) -> None:
    """Format 1 logged a scrub as a plain delete, so only its blanked text shows that it was one."""
    blanked, scrubs = set[int](), dict[int, log.Entry]()
    for line in log.read(home.log):
        if b'"crc":' in line.raw:  # the log has been upgraded already
            return
        for entry in line.entries:
            if entry.content and entry.content.text.isspace():
                blanked.add(entry.id)
            elif entry.op == "delete" and entry.id in blanked:
                scrubs[entry.id] = replace(entry, op="scrub")
    if scrubs:
        log.append(home.log, scrubs.values())


def _write_log_again(db: Connection, home: Home, found: Comparison) -> None:
    """Write a log with every change that the database has. The old log is kept in the backups."""
    path, fate = home.log, "was missing, and"
    if files.size(path):
        if damage := database.damage(db):  # never overwrite the log from a damaged database
            raise failures.damaged(home, damage)
        shutil.copy(path, kept := home.backup_path(path, "replaced"))
        scrub.blank(kept, replay.deleted(db))  # a scrub of format 1 may not be on record
        faults = ["lacked changes"] if found.unlogged else []
        if edited := sorted({*found.altered, *(line.number for line in found.damaged)}):
            places = ", ".join(f"line {number}" for number in edited)
            faults.append(f"was edited or damaged at {lines.shortened(places, 80)}")
        fate = f"{', and '.join(faults)}. It is kept as {kept}, and"
    entries = replay.entries(db, sound_entries(db, path))
    with files.replacing(files.real(path)) as file:
        file.writelines(map(log.encode, entries))
    replay.set_position(db, log.stamp(path))
    logger.warning("%s %s was written again from the database.", path, fate)


def copy_in_memory(home: Home) -> Connection | None:
    """A copy of the store, for a disk that is full or read-only. None if its files give nothing.

    To open a database in WAL mode, SQLite must write files beside it, and esfis may have to migrate
    it or apply the log's last lines. So all that is done in memory.
    """
    db = database.in_memory(home.database)
    if home.database.exists():
        # The changes that are only in the write-ahead log are left out here. The log has them too.
        with (
            failures.unless_damaged(),
            closing(database.connect_without_writing(home.database)) as stored,
        ):
            if (
                database.is_ours(stored)
                and not database.is_cut_short(stored)
                and not database.damage(stored)
            ):
                database.copy(stored, db)
    has_rows = database.is_ours(db)
    database.upgrade(db, None)
    if replay.position(db).bytes != files.size(home.log):
        with database.transaction(db, write=True):
            apply_missing(db, home)
    if has_rows or last_change(db):
        return db
    db.close()
    return None
