"""Connections to memory.db: their transactions, and upgrading the schema."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sqlalchemy import URL, Connection, NullPool, create_engine

from esfis.core.errors import StoreTooNew
from esfis.core.messages import Message
from esfis.core.storage import migrations
from esfis.core.util import files
from esfis.core.util.home import BUSY_TIMEOUT_S, Home

CUT_SHORT = Message("its last page is incomplete")


def connect(path: Path) -> Connection:
    """Connect to an existing database, in autocommit mode.

    Any thread may use the connection, but the caller must see that only one does at a time.
    """
    # mode=rw never creates the file. Otherwise a race with a rebuild could leave an empty database
    # in the store's place.
    return _connect(path, "mode=rw")


def connect_without_writing(path: Path) -> Connection:
    """Connect to the main file alone. It takes no lock, and ignores the write-ahead log."""
    return _connect(path, "immutable=1")


def in_memory(name: Path) -> Connection:
    """A new, empty database that uses no file. Messages about it use `name`."""
    db = _connect(name, "mode=memory")
    db.exec_driver_sql("PRAGMA temp_store = MEMORY")
    return db


def path_of(db: Connection) -> Path:
    return Path(db.engine.url.database or "")


@contextmanager
def closed_on_failure(path: Path) -> Iterator[Connection]:
    db = connect(path)
    try:
        yield db
    except BaseException:
        db.close()
        raise


@contextmanager
def transaction(db: Connection, *, write: bool) -> Iterator[None]:
    driver = _driver(db)
    if write:
        # NORMAL is safe here, because a commit lost in a power cut is replayed from the log.
        driver.execute("PRAGMA synchronous = NORMAL")
    driver.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    try:
        version(db)  # a newer release may have upgraded the file since it was opened
        yield
        driver.commit()
    finally:
        driver.rollback()


def rows(db: Connection, query: str, *parameters: object) -> list[Any]:
    """Run a query that every recall makes. SQLAlchemy would take several times as long over it."""
    return _driver(db).execute(query, parameters).fetchall()


def is_ours(db: Connection) -> bool:
    return _pragma(db, "application_id") == migrations.APPLICATION_ID


def is_current(db: Connection) -> bool:
    return is_ours(db) and version(db) == len(migrations.STEPS)


def is_blank(db: Connection) -> bool:
    return not db.exec_driver_sql("SELECT count(*) FROM sqlite_master").scalar()


def version(db: Connection) -> int:
    found = _pragma(db, "user_version")
    if found > len(migrations.STEPS):
        raise StoreTooNew(
            "A newer release of esfis wrote {path} (schema {found}; this one knows "
            "{known}). Nothing was changed. Upgrade esfis, and restart it.",
            path=path_of(db),
            found=found,
            known=len(migrations.STEPS),
        )
    return found


def upgrade(db: Connection, home: Home | None) -> None:
    """Run the pending migrations. If `home` is given, back up the database there first."""
    if home and not is_current(db):
        back_up(db, home, f"v{version(db)}")
    while (taken := version(db)) < len(migrations.STEPS):
        with transaction(db, write=True):
            migrations.STEPS[taken](db)
            db.exec_driver_sql(f"PRAGMA user_version = {taken + 1}")


def is_cut_short(db: Connection) -> bool:
    """Whether the file ends inside a page. SQLite would read the rest as zeros, with no error.

    That is harmless while there is a write-ahead log, from which the page is still being copied.
    """
    path = path_of(db)
    is_partial = bool(files.size(path) % _pragma(db, "page_size"))
    return is_partial and not files.size(files.sidecars(path)[0])


def damage(db: Connection) -> str | None:
    """Run SQLite's integrity check. Returns the first fault, or None if there is none."""
    verdict = str(db.exec_driver_sql("PRAGMA integrity_check(1)").scalar())
    return None if verdict == "ok" else verdict


def wipe_free_space(db: Connection) -> bool:
    """Erase deleted text from the word index, the free pages and the write-ahead log.

    Returns False if a reader in another process kept the write-ahead log from being emptied.
    """
    db.exec_driver_sql("INSERT INTO words (words) VALUES ('optimize')")
    db.exec_driver_sql("VACUUM")
    return not db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()


def back_up(db: Connection, home: Home, why: str) -> Path:
    backup = home.backup_path(home.database, why)
    backup.touch(mode=0o600)
    try:
        with closing(connect(backup)) as target:
            copy(db, target)
    except BaseException:
        files.remove_database(backup)
        raise
    return backup


def copy(source: Connection, target: Connection) -> None:
    """Copy a database page by page. Other users of the target see one ordinary transaction."""
    _driver(source).backup(_driver(target))


def _connect(path: Path, options: str) -> Connection:
    def open_driver() -> sqlite3.Connection:
        address = f"file:///{quote(os.fsencode(path.as_posix().removeprefix('/')))}?{options}"
        driver = sqlite3.connect(address, BUSY_TIMEOUT_S, check_same_thread=False, uri=True)
        driver.execute("PRAGMA foreign_keys = ON")
        return driver

    url = URL.create("sqlite", database=str(path))
    engine = create_engine(
        url, poolclass=NullPool, isolation_level="AUTOCOMMIT", creator=open_driver
    )
    return engine.connect()


def _pragma(db: Connection, name: str) -> int:
    return int(_driver(db).execute(f"PRAGMA {name}").fetchone()[0])


def _driver(db: Connection) -> sqlite3.Connection:
    driver = db.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver
