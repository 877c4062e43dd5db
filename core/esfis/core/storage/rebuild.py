"""Makes the database again from the log, while other processes go on reading and writing.

The new database is built aside. The store is locked only to see how far the log goes, and at the
end to apply its last few lines and copy the new database over the old.
"""

import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import Connection, func, select

from esfis.core.errors import StoreDamaged
from esfis.core.storage import database, failures, log, recovery, replay
from esfis.core.storage.comparison import compare
from esfis.core.storage.log import ChangeId, Stamp
from esfis.core.storage.schema import memories
from esfis.core.types.results import Progress, Rebuilt
from esfis.core.util import files
from esfis.core.util.home import Home

# A scrub or a repair changes lines that were already read, and the build must start again. After
# this many tries the store is locked for the whole build.
TRIES_ASIDE = 3
# The most of the log that is applied under the lock: a few hundred lines.
LAST_BYTES = 2**16
# If writers stay ahead for this many rounds of catching up, they are made to wait.
ROUNDS = 10

Lock = Callable[[], AbstractContextManager[None]]


class _LogRewritten(Exception):
    pass


def rebuild(home: Home, locked: Lock, progress: Progress) -> Rebuilt:
    """`locked` takes the store's lock, and closes this process's connection to the old database."""
    with files.lock(home.rebuild_lock):
        build = _Build(home, progress)
        build.mend_log(locked)
        if build.is_empty:
            return Rebuilt(0, (), (), None)
        recovery.need_log(home)
        for _ in range(TRIES_ASIDE):
            with suppress(_LogRewritten):
                return build.run(locked)
        with locked():
            return build.run(nullcontext)


class _Build:
    def __init__(self, home: Home, progress: Progress) -> None:
        self._home, self._progress = home, progress
        self._known: dict[ChangeId, str | None] = {}  # the old database's changes
        self._altered: list[int] = []
        self._read = Stamp(0, 0)  # how much of the log the new database is to have
        self._checksum = 0  # of that part
        self.is_empty = False

    def mend_log(self, locked: Lock) -> None:
        """Give the log whatever only a sound old database has, so that it is not lost."""
        home = self._home
        with suppress(StoreDamaged, *failures.OF_SQLITE), self._old() as old:
            if old:
                self._known = replay.applied(old)
                with locked():
                    recovery.catch_up(old, home)
                with database.transaction(old, write=False):
                    found = compare(old, home.log, replay.position(old).bytes)
                if found.needs_repair:
                    with locked():
                        self._altered = recovery.reconcile(old, home, mends_altered=True).altered
                self.is_empty = not replay.applied(old)

    def run(self, locked: Lock) -> Rebuilt:
        home = self._home
        with locked():
            self._read = log.stamp(home.log)
            self._checksum = _checksum(home.log, self._read.bytes)
        with (
            recovery.made_from_log(home.rebuilding, home, self._read, self._progress) as (
                new,
                faults,
            ),
            self._backup() as kept,
        ):
            lost = self._lost(new)
            with self._caught_up(new, locked):
                count = new.execute(select(func.count()).select_from(memories)).scalar_one()
                if not (kept and self._copy_into_place(new)):
                    kept = recovery.move_into_place(new, home, keep=home.database.exists())
        return Rebuilt(
            count, tuple(faults.damaged), lost, kept, tuple(self._altered or faults.altered)
        )

    @contextmanager
    def _caught_up(self, new: Connection, locked: Lock) -> Iterator[None]:
        """Apply what was written meanwhile. The block runs under the lock, with nothing left."""
        path = self._home.log
        for rounds_left in reversed(range(ROUNDS)):
            with locked():
                start = self._read.bytes
                if _checksum(path, start) != self._checksum:
                    raise _LogRewritten
                self._read = log.stamp(path)
                if self._read.bytes - start <= LAST_BYTES or not rounds_left:
                    self._apply(new, start)
                    yield
                    return
                self._checksum = _checksum(path, self._read.bytes)
            self._apply(new, start)

    def _apply(self, new: Connection, start: int) -> None:
        deleted = replay.deleted(new)
        with database.transaction(new, write=True):
            replay.apply_log(new, self._home.log, start, self._read)
        if replay.deleted(new) != deleted:
            database.wipe_free_space(new)

    def _lost(self, new: Connection) -> tuple[int, ...]:
        now = replay.applied(new)
        lost = {
            memory_id
            for (op, memory_id), uid in self._known.items()
            if (op, memory_id) not in now or (op == "add" and now[op, memory_id] not in (uid, None))
        }
        return tuple(sorted(lost))

    @contextmanager
    def _backup(self) -> Iterator[Path | None]:
        """Back up the old database, if it can be read.

        The backup is removed if the build starts again, since it may be from before a scrub.
        """
        kept = None
        with failures.unless_damaged(), self._old() as old:
            kept = database.back_up(old, self._home, "replaced") if old else None
        try:
            yield kept
        except _LogRewritten:
            if kept:
                files.remove_database(kept)
            raise

    def _copy_into_place(self, new: Connection) -> bool:
        """Copy the new database into the old one's file. False if that is too damaged.

        Running servers have that file open, so Windows would not allow it to be replaced.
        """
        with failures.unless_damaged(), self._old() as old:
            if old:
                database.copy(new, old)
                return True
        return False

    @contextmanager
    def _old(self) -> Iterator[Connection | None]:
        """The old database, or None if it is missing, cut short or of another schema."""
        if not self._home.database.exists():
            yield None
            return
        with closing(database.connect(self._home.database)) as old:
            is_usable = False
            with failures.unless_damaged():
                is_usable = database.is_current(old) and not database.is_cut_short(old)
            yield old if is_usable else None


def _checksum(path: Path, size: int) -> int:
    """A checksum of the first `size` bytes of the log."""
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(min(size - file.tell(), 2**20)):
            checksum = zlib.crc32(block, checksum)
    return checksum
