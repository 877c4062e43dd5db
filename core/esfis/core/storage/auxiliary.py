"""A small database beside the store, which may be lost without harm."""

import json
import logging
import os
import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from esfis.core.util import files

_Result = TypeVar("_Result")

_QUICK = "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY;"
_DURABLE = "PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL;"

logger = logging.getLogger(__name__)


class AuxiliaryDatabase:
    """It starts afresh if it is damaged, and never raises. Only a durable one is synced to disk."""

    def __init__(
        self, path: Path, schema: str, patience_s: float, *, is_durable: bool = False
    ) -> None:
        self._path, self._patience_s = path, patience_s
        self._script = (_DURABLE if is_durable else _QUICK) + schema
        self._db: sqlite3.Connection | None = None
        self._inode = 0
        self._turn = threading.Lock()

    def read(self, query: str, *parameters: object) -> list[Any]:
        if not os.path.exists(self._path):
            return []
        return self.use(lambda db: db.execute(query, parameters).fetchall(), write=False) or []

    def use(
        self, work: Callable[[sqlite3.Connection], _Result], *, write: bool = True
    ) -> _Result | None:
        """Do some work in one transaction. Returns None if the file could not be used."""
        with self._turn:
            try:
                with self._connection() as db:
                    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    return work(db)
            except (OSError, sqlite3.Error, json.JSONDecodeError) as error:
                logger.debug("Cannot use %s: %s", self._path, error)
                self._disconnect()
                # A full, read-only or locked file gives a subclass of DatabaseError.
                if type(error) in (sqlite3.DatabaseError, json.JSONDecodeError):
                    with suppress(OSError):
                        self._discard()
                return None

    def close(self) -> None:
        with self._turn:
            self._disconnect()

    def _discard(self) -> None:
        try:
            files.remove_database(self._path)
        except PermissionError:  # Windows removes no file that another connection has open
            os.truncate(self._path, 0)

    def _connection(self) -> sqlite3.Connection:
        if not os.path.exists(self._path):
            self._disconnect()
            self._path.touch(mode=0o600)
        inode = self._path.stat().st_ino
        if self._db is None or inode != self._inode:
            self._disconnect()
            self._inode = inode
            self._db = sqlite3.connect(
                self._path, self._patience_s, isolation_level=None, check_same_thread=False
            )
            self._db.executescript(self._script)
        return self._db

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
        self._db = None
