"""Makes a write once, however often it is sent, and gives each repeat the first answer.

receipts.sqlite has what each write with an idempotency key did. It holds ids, and no text. A
receipt is made durable just before its write, and names that write's first change. It counts only
if the store has that change. So the log's line commits both, and no kill can come between them.
"""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

from sqlalchemy import Connection

from esfis.core.access.grant import Attempt, Grant, check_may_write
from esfis.core.errors import EsfisError, KeyReused, StillRunning, StoreError
from esfis.core.storage import database
from esfis.core.storage.auxiliary import AuxiliaryDatabase
from esfis.core.storage.records import Records
from esfis.core.storage.transactions import Writer
from esfis.core.types.caller import Caller
from esfis.core.types.memory import Match, Memory
from esfis.core.types.results import Saved
from esfis.core.util import times
from esfis.core.util.home import Home

_Result = TypeVar("_Result")

KEPT_FOR_S = 24 * 3600
PATIENCE_S = 5

_SCHEMA = """
CREATE TABLE IF NOT EXISTS receipts (id TEXT PRIMARY KEY, payload TEXT, at INTEGER, receipt TEXT);
CREATE INDEX IF NOT EXISTS receipts_by_time ON receipts (at);"""
_HAS_CHANGE = "SELECT 1 FROM changes WHERE op = ? AND id = ? AND ? IN (uid, tag)"


@dataclass(frozen=True)
class Receipt:
    change: (
        tuple[str, int, str | None] | None
    )  # its op, id, and uid or tag; None if nothing was written
    outcome: dict[str, Any]


class Receipts:
    def __init__(self, home: Home) -> None:
        self._path = home.receipts
        self._file = AuxiliaryDatabase(home.receipts, _SCHEMA, PATIENCE_S, is_durable=True)
        self.close = self._file.close
        self._running: set[str] = set()
        self._turn = threading.Lock()

    def once(
        self,
        caller: Caller | None,
        reading: Callable[[Caller], AbstractContextManager[Records]],
        write: Callable[[], _Result],
    ) -> _Result:
        """A write that failed has changed nothing and left no receipt, so it is made again."""
        if caller:
            check_may_write(caller)  # at once, so that no other answer comes first
        if not (caller and (attempt := _attempt(caller))):
            return write()
        with self._claim(attempt):
            with reading(caller) as records:
                if receipt := self._find(records.db, attempt):
                    return cast("_Result", _result(records, receipt.outcome))
            result = write()
            if isinstance(result, Saved) and result.similar:  # these are found after the commit
                with suppress(EsfisError):
                    self._write(attempt, Receipt(None, _outcome(result)))
            return result

    def keep(self, caller: Caller, writer: Writer, result: Saved | list[Memory]) -> None:
        """Leave the receipt of a write, inside its transaction."""
        if attempt := _attempt(caller):
            # Another gateway of this home may have made the same write while this one waited.
            if (earlier := self._find(writer.db, attempt)) and not _is_of(earlier, writer):
                raise _still_running()
            self._write(attempt, Receipt(_first_change(writer), _outcome(result)))

    @contextmanager
    def _claim(self, attempt: Attempt) -> Iterator[None]:
        with self._turn:
            if attempt.id in self._running:
                raise _still_running()
            self._running.add(attempt.id)
        try:
            yield
        finally:
            self._running.remove(attempt.id)

    def _find(self, db: Connection, attempt: Attempt) -> Receipt | None:
        query = "SELECT payload, receipt FROM receipts WHERE id = ? AND at > ?"
        for payload, stored in self._file.read(query, attempt.id, times.now() - KEPT_FOR_S):
            receipt = Receipt(**json.loads(stored))
            if receipt.change and not database.rows(db, _HAS_CHANGE, *receipt.change):
                return None
            if payload != attempt.payload:
                raise KeyReused("This Idempotency-Key was used for another request. Use a new one.")
            return receipt
        return None

    def _write(self, attempt: Attempt, receipt: Receipt) -> None:
        def write(db: sqlite3.Connection) -> bool:
            db.execute("DELETE FROM receipts WHERE at <= ?", [times.now() - KEPT_FOR_S])
            row = *attempt, times.now(), json.dumps(vars(receipt))
            return bool(db.execute("REPLACE INTO receipts VALUES (?, ?, ?, ?)", row).rowcount)

        if not self._file.use(write):
            raise StoreError(f"Cannot write {self._path.name}, so nothing was saved.")


def _still_running() -> StillRunning:
    return StillRunning("A request with this Idempotency-Key is still running. Try again.")


def _attempt(caller: Caller) -> Attempt | None:
    return caller.attempt if isinstance(caller, Grant) else None


def _first_change(writer: Writer) -> tuple[str, int, str | None] | None:
    return next(((entry.op, entry.id, entry.tag or entry.uid) for entry in writer.entries), None)


def _is_of(receipt: Receipt, writer: Writer) -> bool:
    """Whether a receipt that was left by a killed write seems true only because of this one."""
    return bool(receipt.change) and tuple(receipt.change or ()) == _first_change(writer)


def _outcome(result: Saved | list[Memory]) -> dict[str, Any]:
    if not isinstance(result, Saved):
        return {"forgotten": [memory.id for memory in result]}
    similar = [(match.memory.id, match.score) for match in result.similar]
    return vars(result) | {"memory": result.memory.id, "similar": similar}


def _result(records: Records, outcome: dict[str, Any]) -> Saved | list[Memory]:
    """Raises MemoryNotFound if the memory has since been deleted."""
    if "forgotten" in outcome:
        return [*map(records.get, outcome["forgotten"])]
    scores = dict(outcome["similar"])
    similar = (Match(_as_it_was(one), scores[one.id]) for one in records.several(scores))
    return Saved(
        outcome["status"],
        _as_it_was(records.get(outcome["memory"])),
        tuple(similar),
        tuple(outcome["replaced"]),
        tuple(outcome["redacted"]),
        outcome["new_project"],
        outcome["close_project"],
    )


def _as_it_was(memory: Memory) -> Memory:
    """A write's answer has only memories in force. Their labels are given as they are now."""
    memory = replace(memory, active=True, superseded_by=None, ended_at=None)
    return replace(memory, end_reason=None, end_cause=None, ended_by=None)
