"""Private files that survive a crash, and locks between processes."""

import errno
import os
import stat
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

LOCK_POLL_S = 0.005
_WINDOWS_ATTEMPTS = 20
# What a file system answers to a kind of sync that it does not have, as network shares do.
_UNSUPPORTED = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY)

_held: set[tuple[int, Path]] = set()  # each lock that this process holds, with its thread


def private(path: str, flags: int) -> int:
    """An `opener` for files that only the user may read."""
    return os.open(path, flags, 0o600)


def size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def real(path: Path) -> Path:
    """The canonical form of a path, with links resolved and the letter case that is on the disk."""
    resolved = Path(os.path.realpath(path))  # Path.resolve raises on a loop before Python 3.13
    if sys.platform == "darwin":  # macOS ignores case, and realpath keeps the case that it is given
        with suppress(OSError):
            return _as_on_disk(resolved)
    return resolved


def _as_on_disk(path: Path) -> Path:
    """Only folders are opened, since a file may be a live database: see `is_database`."""
    if sys.platform != "darwin":
        return path
    import fcntl

    if not os.path.isdir(path):
        own = path.stat().st_ino
        with os.scandir(folder := _as_on_disk(path.parent)) as entries:
            names = [entry.name for entry in entries if entry.inode() == own]
        return folder / (path.name if path.name in names or not names else names[0])
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        found = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024))
    finally:
        os.close(descriptor)
    return Path(os.fsdecode(found.partition(b"\0")[0]))


def sync(file: BinaryIO) -> None:
    file.flush()
    if sys.platform == "darwin":
        import fcntl

        with _if_supported():  # on macOS, fsync does not flush the drive's own cache
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)
            return
    os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make a new or renamed file's name durable. Windows has no such call."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with _if_supported():
                os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _if_supported() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise


@contextmanager
def replacing(
    path: Path, like: os.stat_result | None = None, *, part: Path | None = None
) -> Iterator[BinaryIO]:
    """Yield a temporary file, `part`, that replaces `path` atomically if the block succeeds.

    Only the user may read it, unless `like` is given: then it gets that owner and those
    permissions.
    """
    part = part or partial(path)
    try:
        with open(part, "wb", opener=private) as file:
            yield file
            sync(file)
        if like:
            if sys.platform != "win32" and (like.st_uid, like.st_gid) != (os.getuid(), os.getgid()):
                os.chown(part, like.st_uid, like.st_gid)
            part.chmod(stat.S_IMODE(like.st_mode))
        _replace(part, path)
    finally:
        part.unlink(missing_ok=True)
    sync_folder(path.parent)


def partial(path: Path) -> Path:
    """The temporary file that `replacing` writes for `path`."""
    return path.with_name(f"{path.name}.part")


def remove_database(path: Path) -> None:
    for file in (path, *sidecars(path)):
        file.unlink(missing_ok=True)


def _replace(source: Path, target: Path) -> None:
    """Rename over `target`. On Windows it retries, since that fails while the target is read."""
    for _ in range(_WINDOWS_ATTEMPTS if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.05)
    source.replace(target)


def is_database(path: Path) -> bool:
    """Whether a path is a database file, judged by its name so that the file is not opened.

    Opening and closing a file that SQLite has open would drop this process's locks on it, and
    another process would then delete its WAL.
    """
    return os.path.realpath(path).lower().endswith((".db", ".db-shm", ".sqlite", ".sqlite-shm"))


def sidecars(database: Path) -> list[Path]:
    """The files that SQLite may keep beside a database, and that must travel with it."""
    return [database.with_name(database.name + end) for end in ("-wal", "-shm", "-journal")]


@contextmanager
def lock(path: Path, timeout_s: float = -1) -> Iterator[None]:
    """Hold a lock between processes, or raise TimeoutError. It is released if its holder dies.

    A thread that holds it may take it again.
    """
    from filelock import FileLock  # slow to import, and an ordinary start needs no lock

    if (holder := (threading.get_ident(), path)) in _held:
        yield
        return
    with FileLock(path, timeout_s, poll_interval=LOCK_POLL_S):
        _held.add(holder)
        try:
            yield
        finally:
            _held.remove(holder)
