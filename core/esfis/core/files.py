"""Private files that survive a crash, and locks between processes."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO


def private(path: str, flags: int) -> int:
    """An `opener` for files that only the user may read."""
    return os.open(path, flags, 0o600)


def size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def sync(file: BinaryIO) -> None:
    file.flush()
    if sys.platform == "darwin":
        import fcntl

        fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)  # fsync there stops at the drive's cache
    else:
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make a new or renamed file's name durable. Windows has no such call."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def replacing(path: Path, like: os.stat_result | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole, or not at all.

    It is private, unless it is to have the owner and the permissions of `like`.
    """
    partial = path.with_name(f"{path.name}.part")
    try:
        with open(partial, "wb", opener=private) as file:
            yield file
            sync(file)
        if like:
            if sys.platform != "win32" and (like.st_uid, like.st_gid) != (os.getuid(), os.getgid()):
                os.chown(partial, like.st_uid, like.st_gid)
            partial.chmod(stat.S_IMODE(like.st_mode))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    sync_folder(path.parent)


def sidecars(database: Path) -> list[Path]:
    """The files that SQLite may keep beside a database, and that must travel with it."""
    return [database.with_name(database.name + end) for end in ("-wal", "-shm", "-journal")]


def lock(path: Path) -> AbstractContextManager[object]:
    """Waits for other processes. The system releases it if its holder dies."""
    from filelock import FileLock  # slow to import, and an ordinary start needs no lock

    return FileLock(path)
