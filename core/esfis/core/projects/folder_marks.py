"""Tells a folder from a later one at the same path."""

import os
import struct
import sys
from contextlib import suppress
from pathlib import Path

from esfis.core.projects.git import RepositoryFingerprint

# From linux/stat.h: the flag for the time of birth, its place in struct statx, and that one's size.
_STATX_BTIME, _BTIME_OFFSET, _STATX_BYTES = 0x800, 80, 256


def of(folder: Path) -> RepositoryFingerprint | None:
    """The inode alone would not do, because the next folder to be made often gets the same."""
    with suppress(OSError):
        status = folder.stat()
        return RepositoryFingerprint(status.st_ino, _born_ns(folder, status))
    return None


def _born_ns(folder: Path, status: os.stat_result) -> int:
    """0 where the file system does not record it."""
    if sys.platform == "linux":  # where Python's stat does not give it
        import ctypes

        found = ctypes.create_string_buffer(_STATX_BYTES)
        if statx := getattr(ctypes.CDLL(None), "statx", None):
            statx(-1, os.fsencode(folder.absolute()), 0, _STATX_BTIME, found)
        seconds, nanoseconds = struct.unpack_from("qI", found, _BTIME_OFFSET)
        born_ns = seconds * 10**9 + nanoseconds
    else:
        unknown = status.st_ctime if sys.platform == "win32" else 0
        born_ns = getattr(status, "st_birthtime", unknown) * 10**9
    return int(born_ns)
