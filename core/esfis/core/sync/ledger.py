"""sync.sqlite: which files of the folder have been read, and which records each of them holds.

It has no text of any memory. If it is lost, every file is read again, which changes nothing.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from esfis.core.errors import StoreError
from esfis.core.sync.encryption import Fault
from esfis.core.sync.folder import Stamp
from esfis.core.sync.sync_file import Key, Privacy, SyncFile, key_of, privacy
from esfis.core.util import files
from esfis.core.util.home import Home

# "waiting" has records whose memories have not arrived. "spoilt" was whole when it was first read.
State = Literal["read", "waiting", "spoilt"] | Fault

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, state TEXT NOT NULL,
    modified INTEGER NOT NULL, size INTEGER NOT NULL, device_id TEXT, at INTEGER);
CREATE TABLE IF NOT EXISTS holds (
    uid TEXT, op TEXT, by_uid TEXT, file INTEGER, is_private INTEGER,
    PRIMARY KEY (uid, op, by_uid, file)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS holds_by_file ON holds (file);
CREATE TABLE IF NOT EXISTS devices (id TEXT PRIMARY KEY, name TEXT NOT NULL, at INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value TEXT NOT NULL);
"""
_LISTED = "(SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class File:
    id: int
    name: str | None  # None once the file with that name is no longer the one that was read
    state: State
    stamp: Stamp
    device_id: str | None
    at: int | None


@contextmanager
def opened(home: Home) -> Iterator["Ledger"]:
    try:
        if not home.sync_ledger.exists():
            home.sync_ledger.touch(mode=0o600)
        with closing(sqlite3.connect(home.sync_ledger)) as db:
            db.executescript(_SCHEMA)
            yield Ledger(db)
    except sqlite3.Error as error:
        if type(error) is sqlite3.DatabaseError:  # a full or locked file gives a subclass
            files.remove_database(home.sync_ledger)
            raise Damaged("{path} was damaged. Run esfis --sync", path=home.sync_ledger) from error
        raise StoreError(
            "Cannot use {path}: {cause}.", path=home.sync_ledger, cause=error
        ) from error


class Damaged(StoreError):
    """The ledger has been removed, and the next use starts afresh."""


class Ledger:
    """Changes last once `commit` is called."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def commit(self) -> None:
        self._db.commit()

    def clear(self) -> None:
        """Forget all that can be learnt again from the store and the folder."""
        for table in ("files", "holds", "marks WHERE name != 'copy_uids'"):
            self._db.execute(f"DELETE FROM {table}")

    def mark(self, name: str) -> Any:
        row = self._db.execute("SELECT value FROM marks WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else None

    def set_marks(self, **marks: object) -> None:
        rows = [(name, json.dumps(value)) for name, value in marks.items()]
        self._db.executemany("INSERT OR REPLACE INTO marks VALUES (?, ?)", rows)

    def files(self) -> list[File]:
        rows = self._db.execute("SELECT * FROM files ORDER BY id")
        return [
            File(file_id, name, state, Stamp(modified, size), device_id, at)
            for file_id, name, state, modified, size, device_id, at in rows
        ]

    def note(self, name: str, stamp: Stamp, state: State, parcel: SyncFile | None = None) -> int:
        """Record a file, and return its id. Another that had this name counts as missing."""
        db, sender = self._db, (parcel.device_id, parcel.at) if parcel else (None, None)
        same = "SELECT id FROM files WHERE name = ? AND modified = ? AND size = ?"
        for (read_before,) in db.execute(same, (name, *stamp)).fetchall():
            self.drop(read_before)
        db.execute("UPDATE files SET name = NULL WHERE name = ?", [name])
        row = name, state, *stamp, *sender
        file_id = db.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid
        if parcel:
            db.executemany(
                "INSERT INTO holds (op, uid, by_uid, file, is_private) VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT (uid, op, by_uid, file) DO UPDATE "
                "SET is_private = excluded.is_private WHERE excluded.is_private",
                ((*key_of(record), file_id, privacy(record)) for record in parcel.records),
            )
            db.execute(
                "INSERT INTO devices VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE "
                "SET name = excluded.name, at = excluded.at WHERE excluded.at >= at",
                (parcel.device_id, parcel.device, parcel.at),
            )
        return file_id or 0

    def set_state(self, file_id: int, state: State) -> None:
        self._db.execute("UPDATE files SET state = ? WHERE id = ?", (state, file_id))

    def drop(self, file_id: int) -> None:
        self._db.execute("DELETE FROM holds WHERE file = ?", [file_id])
        self._db.execute("DELETE FROM files WHERE id = ?", [file_id])

    def holders(self, key: Key) -> set[int]:
        query = "SELECT file FROM holds WHERE op = ? AND uid = ? AND by_uid = ?"
        return {file_id for (file_id,) in self._db.execute(query, key)}

    def held_by(self, file_ids: Collection[int]) -> set[Key]:
        query = f"SELECT op, uid, by_uid FROM holds WHERE file IN {_LISTED}"
        return set(map(Key._make, self._db.execute(query, [json.dumps(list(file_ids))])))

    def revealing(self, uids: Collection[str], what: Privacy) -> set[int]:
        """The files that give this away of one of these memories."""
        query = f"SELECT file FROM holds WHERE uid IN {_LISTED} AND is_private = ?"
        return {file_id for (file_id,) in self._db.execute(query, [json.dumps(list(uids)), what])}

    def devices(self) -> list[tuple[str, str, int]]:
        """Each device's id, its name and the time of its latest file."""
        return self._db.execute("SELECT id, name, at FROM devices ORDER BY name, id").fetchall()
