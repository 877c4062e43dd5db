"""The shared folder. A call here may block for minutes, so none is made under the store's lock."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from esfis.core.util import files

SUFFIX = ".esfis"
# No more than this is read of a file. esfis writes about a megabyte at most.
MAX_FILE_BYTES = 64 * 2**20
# Before macOS 14, iCloud Drive replaced NAME with .NAME.icloud to save space.
_EVICTED = ".icloud"


class Stamp(NamedTuple):
    modified: int
    size: int


# The files by name. One that a service has not downloaded has no stamp.
Listing = dict[str, Stamp | None]


def listing(folder: Path) -> Listing:
    """Conflict copies keep the suffix, and are listed. Temporary files are not."""
    found: Listing = {}
    with os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            if not name.isprintable():
                continue
            if name.startswith("."):
                if name.endswith(SUFFIX + _EVICTED):
                    found.setdefault(name[1:].removesuffix(_EVICTED), None)
            elif name.endswith(SUFFIX):
                with suppress(FileNotFoundError):
                    if entry.is_file():  # opening a pipe would block for ever
                        found[name] = _stamp(entry.stat())
    return found


def read(folder: Path, name: str) -> bytes:
    with (folder / name).open("rb") as file:
        return file.read(min(os.fstat(file.fileno()).st_size, MAX_FILE_BYTES))


def write(folder: Path, device_id: str, data: bytes) -> tuple[str, Stamp]:
    """Add a file under a random name, which appears only once the file is whole."""
    path = folder / f"{secrets.token_hex(16)}{SUFFIX}"
    # Clones of one disk have one device id, so the temporary name must be more than that.
    with files.replacing(path, part=(part := folder / f".{device_id}.{path.stem}.tmp")) as file:
        file.write(data)
        with suppress(OSError):  # the service may run as another user, who can read the folder
            # On Windows a folder may be marked read-only, and such a file could not be deleted.
            part.chmod(folder.stat().st_mode & 0o666 | 0o600)
    return path.name, _stamp(path.stat())


def remove(folder: Path, name: str) -> None:
    for spelling in (name, f".{name}{_EVICTED}"):
        try:
            (folder / spelling).unlink(missing_ok=True)
        except PermissionError:  # Windows does not delete a file that is marked read-only
            (folder / spelling).chmod(0o600)
            (folder / spelling).unlink()


def remove_partial(folder: Path, device_id: str) -> None:
    """Remove what a killed process left, which may hold a text that is later scrubbed."""
    for part in folder.glob(f".{device_id}*.tmp"):
        remove(folder, part.name)


def _stamp(status: os.stat_result) -> Stamp:
    return Stamp(status.st_mtime_ns, status.st_size)
