"""Keeps the database and the log in step, between threads, processes and crashes.

A write takes the database's lock, changes the rows, appends and syncs the log, and commits the
log's new size with the rows. So the log is never behind, and whatever lies past the recorded size
is a write that was cut short, which the next process to come finishes.
"""

import logging
import shutil
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sqlalchemy import Connection, func, select, update

from esfis.core import files, times
from esfis.core.errors import StoreClosed
from esfis.core.home import Home
from esfis.core.memory import Memory
from esfis.core.storage import database, journal, replay
from esfis.core.storage.journal import Entry
from esfis.core.storage.schema import changes, log_position

_LAST_ID = select(func.max(changes.c.id))

logger = logging.getLogger(__name__)


class Writer:
    """The changes of one transaction. Each shows in `db` at once, and all are logged together."""

    def __init__(self, db: Connection) -> None:
        self.db = db
        self.now = times.now()
        self.entries: list[Entry] = []

    def add(self, content: Entry) -> int:
        """Add a memory with this content, under an id that has never been used."""
        new_id = (self.db.scalar(_LAST_ID) or 0) + 1
        uid = content.uid or str(uuid.uuid4())
        self._record(replace(content, at=self.now, id=new_id, uid=uid))
        return new_id

    def supersede(self, old: Memory, new: Memory, reason: str | None) -> None:
        self._record(replace(self._about(old, "supersede", reason), by=new.id, by_uid=new.uid))

    def forget(self, memory: Memory, reason: str | None) -> None:
        self._record(self._about(memory, "forget", reason))

    def delete(self, memory: Memory) -> None:
        self._record(self._about(memory, "delete", None))

    def _about(self, memory: Memory, op: str, reason: str | None) -> Entry:
        return Entry(at=self.now, op=op, id=memory.id, uid=memory.uid, reason=reason)

    def _record(self, entry: Entry) -> None:
        replay.apply(self.db, entry)
        self.entries.append(entry)


class Ledger:
    """The one way to the store's files. Threads take turns, and blocks do not nest."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._turn = threading.RLock()
        self._db: Connection | None = None
        self._inode = 0
        self._closed = False
        with self.connection():
            pass

    def close(self) -> None:
        with self._turn:
            self._closed = True
            self._disconnect()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """The connection, outside any transaction. It is a new one if the file was replaced."""
        with self._turn, database.explained(self.home):
            if self._closed:
                raise StoreClosed("This store has been closed.")
            if self._db is None or self._inode != self._current_inode():
                self._disconnect()
                self._db = self._connect()
            yield self._db

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.connection() as db, database.transaction(db, write=False):
            yield db

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """When the block has ended, its changes are durable."""
        with self.connection() as db, database.transaction(db, write=True):
            self._catch_up(db)
            writer = Writer(db)
            yield writer
            if writer.entries:
                _set_position(db, journal.append(self.home.log, writer.entries))

    def _connect(self) -> Connection:
        self.home.create()
        db = database.open_current(self.home)
        try:
            self._inode = self._current_inode()
            if _position(db) != files.size(self.home.log):
                with database.transaction(db, write=True):
                    self._catch_up(db)
        except BaseException:
            db.close()
            raise
        return db

    def _disconnect(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    def _current_inode(self) -> int:
        return self.home.database.stat().st_ino if self.home.database.exists() else 0

    def _catch_up(self, db: Connection) -> None:
        applied, size = _position(db), files.size(self.home.log)
        if size > applied:
            for entry in journal.read(self.home.log, applied):
                replay.apply(db, entry)
            _set_position(db, size)
        elif size < applied:
            self._write_log_again(db)

    def _write_log_again(self, db: Connection) -> None:
        log = self.home.log
        if files.size(log):
            shutil.copy(log, self.home.backup_path(log, "short"))
        with files.replacing(log) as file:
            file.writelines(map(journal.encode, replay.entries(db)))
        _set_position(db, files.size(log))
        logger.warning("%s was missing or cut short. It was written again from the database.", log)


def _position(db: Connection) -> int:
    return int(db.execute(select(log_position.c.bytes)).scalar_one())


def _set_position(db: Connection, size: int) -> None:
    db.execute(update(log_position), {"bytes": size})
