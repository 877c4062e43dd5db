"""Makes the database from the log, and the log from the database. The caller holds the lock."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, func, select

from esfis.core import files
from esfis.core.errors import StoreError
from esfis.core.home import Home
from esfis.core.memory import Progress, Rebuilt
from esfis.core.storage import database, failures, journal, replay
from esfis.core.storage.schema import memories

logger = logging.getLogger(__name__)


def open_mended(home: Home) -> Connection:
    """Connect to a database that agrees with the log, creating, upgrading or replacing it."""
    is_blank = not home.database.exists()
    if not is_blank:
        with failures.unless_damaged(), database.closed_on_failure(home.database) as db:
            if database.is_ours(db):
                database.upgrade(db, home)
                with database.transaction(db, write=True):
                    catch_up(db, home)
                return db
            is_blank = database.is_blank(db)
            db.close()
    if not is_blank:
        _need_log(home)
    with _made_from_log(home, lambda *_: None):
        kept = _move_into_place(home, keep=not is_blank)
    if kept:
        fate = f"was damaged or had an unknown schema. It is kept as {kept}, and"
        logger.warning("%s %s was rebuilt from the log.", home.database, fate)
    elif files.size(home.log):
        logger.warning("%s was missing or empty, and was rebuilt from the log.", home.database)
    return database.connect(home.database)


def catch_up(db: Connection, home: Home) -> None:
    """Whatever the log has past the recorded size is a write that was cut short."""
    applied, size = replay.position(db), files.size(home.log)
    if size > applied:
        replay.apply_log(db, home.log, applied)
    elif size < applied:
        _write_log_again(db, home)


def rebuild(home: Home, progress: Progress) -> Rebuilt:
    """This process must have no connection of the ledger's open, since the file may be moved."""
    known: set[tuple[str, int]] = set()
    if home.database.exists():
        # First, or what only a sound database still has would be thrown away.
        with suppress(*failures.OF_SQLITE), closing(database.connect(home.database)) as old:
            if database.is_current(old):
                with database.transaction(old, write=True):
                    catch_up(old, home)
                known = replay.applied(old)
                if not known:
                    return Rebuilt(0, (), (), None)
    _need_log(home)
    with _made_from_log(home, progress) as damaged_lines:
        with closing(database.connect(home.rebuilding)) as new:
            count = new.execute(select(func.count()).select_from(memories)).scalar_one()
            lost = sorted({memory_id for _, memory_id in known - replay.applied(new)})
            kept = _copy_into_place(new, home)
        kept = kept or _move_into_place(home, keep=home.database.exists())
    return Rebuilt(count, tuple(damaged_lines), tuple(lost), kept)


def _need_log(home: Home) -> None:
    if not files.size(home.log):
        raise StoreError(
            f"{home.database} is damaged or has a schema that esfis does not know, and there is no "
            f"{home.log.name} to rebuild it from. It was left untouched. Move it away to start "
            "a new store."
        )


@contextmanager
def _made_from_log(home: Home, progress: Progress) -> Iterator[list[int]]:
    """Makes `home.rebuilding`, and yields the numbers of the log's damaged lines.

    Nobody else opens that file, which matters since switching to WAL ignores the busy timeout.
    """
    files.remove_database(home.rebuilding)
    try:
        home.rebuilding.touch(mode=0o600)
        with closing(database.connect(home.rebuilding)) as db:
            database.upgrade(db, None)
            with database.transaction(db, write=True):
                damaged = replay.apply_log(db, home.log, 0, progress) if home.log.exists() else []
            db.exec_driver_sql("PRAGMA journal_mode = WAL")
        yield damaged
    finally:
        files.remove_database(home.rebuilding)


def _copy_into_place(new: Connection, home: Home) -> Path | None:
    """Into the file that running servers have open, which Windows would not let be replaced.

    Returns the copy of what it held, or None if it is too damaged for this.
    """
    if home.database.exists():
        with failures.unless_damaged(), closing(database.connect(home.database)) as old:
            if database.is_current(old):
                kept = database.back_up(old, home, "replaced")
                database.copy(new, old)
                return kept
    return None


def _move_into_place(home: Home, *, keep: bool) -> Path | None:
    aside = home.backup_path(home.database, "damaged") if keep else None
    try:
        if aside:
            old, new = ([path, *files.sidecars(path)] for path in (home.database, aside))
            for source, target in zip(old, new, strict=True):
                if source.exists():
                    source.rename(target)
        files.remove_database(home.database)
    except PermissionError as error:
        raise StoreError(
            f"{home.database} must be rebuilt, and cannot be moved: {error.strerror}. Close the "
            "window and the assistants that use esfis, and try again."
        ) from error
    home.rebuilding.rename(home.database)
    files.sync_folder(home.root)
    return aside


def _write_log_again(db: Connection, home: Home) -> None:
    log = home.log
    if files.size(log):
        shutil.copy(log, home.backup_path(log, "short"))
        replay.apply_log(db, log, 0)  # shorter is not always older
    with files.replacing(log) as file:
        file.writelines(map(journal.encode, replay.entries(db)))
    replay.set_position(db, files.size(log))
    logger.warning("%s was missing or cut short. It was written again from the database.", log)
