"""One lasting connection to memory.db: opening it, upgrading it, and its transactions."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, create_engine
from sqlalchemy.exc import DatabaseError, DBAPIError

from esfis.core import files
from esfis.core.errors import StoreBusy, StoreError, StoreTooNew
from esfis.core.home import Home
from esfis.core.storage import migrations

BUSY_TIMEOUT_S = 30

logger = logging.getLogger(__name__)


def connect(path: Path) -> Connection:
    """A connection that begins no transaction by itself. Its user keeps threads apart."""
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        poolclass=NullPool,
        isolation_level="AUTOCOMMIT",
        connect_args={"timeout": BUSY_TIMEOUT_S, "check_same_thread": False},
    )
    return engine.connect()


def open_current(home: Home) -> Connection:
    """Connect to the store's database, creating, upgrading or replacing it as needed."""
    db = _open_if_current(home.database)
    if db is None:
        # Switching to WAL ignores the busy timeout, so processes take turns by a lock of our own.
        with files.lock(home.lock):
            db = _open_if_current(home.database) or _set_up(home)
    # The log is what makes a write durable: a commit lost with the power is replayed from it.
    db.exec_driver_sql("PRAGMA synchronous = NORMAL")
    db.exec_driver_sql("PRAGMA foreign_keys = ON")
    return db


@contextmanager
def transaction(db: Connection, *, write: bool) -> Iterator[None]:
    driver = _driver(db)
    driver.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    try:
        _version(db)  # a newer release may have upgraded the file since it was opened
        yield
        driver.commit()
    finally:
        driver.rollback()


@contextmanager
def explained(home: Home) -> Iterator[None]:
    """Turns the failures of SQLite and of the disk into errors fit to show."""
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        if _code(cause) == sqlite3.SQLITE_BUSY:
            raise StoreBusy(
                f"Another process has kept {home.database} locked for {BUSY_TIMEOUT_S} seconds. "
                "Try again."
            ) from error
        advice = ""
        if _code(cause) == sqlite3.SQLITE_CORRUPT and home.log.exists():
            advice = " Move it away, and esfis will rebuild it from the log."
        raise StoreError(f"Cannot use {home.database}: {cause}.{advice}") from error
    except OSError as error:
        raise StoreError(f"Cannot use {error.filename or home.root}: {error.strerror}.") from error


def is_ours(db: Connection) -> bool:
    return _pragma(db, "application_id") == migrations.APPLICATION_ID


def _open_if_current(path: Path) -> Connection | None:
    if not path.exists():
        return None
    db = connect(path)
    current = False
    try:
        with _unless_damaged():
            current = is_ours(db) and _version(db) == len(migrations.STEPS)
    finally:
        if not current:
            db.close()
    return db if current else None


def _set_up(home: Home) -> Connection:
    if home.database.exists() and not _is_usable(home.database):
        _set_aside(home)
    if not home.database.exists():
        for leftover in files.sidecars(home.database):
            leftover.unlink(missing_ok=True)
        home.database.touch(mode=0o600)
    db = connect(home.database)
    try:
        db.exec_driver_sql("PRAGMA journal_mode = WAL")
        _upgrade(db, home)
    except BaseException:
        db.close()
        raise
    return db


def _is_usable(path: Path) -> bool:
    """Whether the file is a database of ours, or an empty one."""
    with closing(connect(path)) as db, _unless_damaged():
        tables = db.exec_driver_sql("SELECT count(*) FROM sqlite_master").scalar()
        return is_ours(db) or not tables
    return False


def _set_aside(home: Home) -> None:
    if not home.log.exists() or not home.log.stat().st_size:
        raise StoreError(
            f"{home.database} is damaged or has a schema that esfis does not know, and there is no "
            f"{home.log.name} to rebuild it from. It was left untouched. Move it away to start "
            "a new store."
        )
    aside = home.backup_path(home.database, "unknown")
    for source, target in zip(files.sidecars(home.database), files.sidecars(aside), strict=True):
        if source.exists():
            source.rename(target)
    home.database.rename(aside)
    logger.warning(
        "%s was damaged or had an unknown schema. It is kept as %s, and rebuilt from the log.",
        home.database,
        aside,
    )


def _upgrade(db: Connection, home: Home) -> None:
    while (version := _version(db)) < len(migrations.STEPS):
        if version:
            backup = home.backup_path(home.database, f"v{version}")
            backup.touch(mode=0o600)
            with closing(sqlite3.connect(backup)) as copy:
                _driver(db).backup(copy)
        with transaction(db, write=True):
            migrations.STEPS[version](db)
            db.exec_driver_sql(f"PRAGMA user_version = {version + 1}")


def _version(db: Connection) -> int:
    version = _pragma(db, "user_version")
    if version > len(migrations.STEPS):
        raise StoreTooNew(
            f"A newer release of esfis wrote {db.engine.url.database} (schema {version}; this one "
            f"knows {len(migrations.STEPS)}). Nothing was changed. Upgrade esfis, and restart it."
        )
    return version


@contextmanager
def _unless_damaged() -> Iterator[None]:
    """Leaves the block early if the file is not a sound database."""
    try:
        yield
    except (DatabaseError, sqlite3.DatabaseError) as error:
        cause = error.orig if isinstance(error, DatabaseError) else error
        if _code(cause) not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            raise


def _code(error: BaseException | None) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF  # without the extended part


def _pragma(db: Connection, name: str) -> int:
    return int(_driver(db).execute(f"PRAGMA {name}").fetchone()[0])


def _driver(db: Connection) -> sqlite3.Connection:
    driver = db.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver
