"""Keeps unpacked copies of the executable, because the single file unpacks at every start.

Each build has its own folder, so installing a new one never removes a running server's files.
"""

import filecmp
import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

from esfis.app.install.build import Build
from esfis.core.util import files

# The build puts the small programs that start an unpacked copy in this folder.
STARTERS = "starters"
# Every process that runs from a copy holds a shared lock on this file. Its modification time is
# when the copy was last installed.
IN_USE = "in-use"


def unpack(copy: Path) -> None:
    """Copy the running executable's files into `copy`, skipping those that are already right."""
    contents = _contents()
    if sys.platform == "darwin":
        _mirror(contents.parents[1], copy / "Esfis.app")
    elif sys.platform == "win32":
        # The starters go in bin/, beside this folder, because the launcher must be an .exe.
        _mirror(contents, copy)
    else:
        _mirror(contents, copy / "_internal")
        _mirror(contents / STARTERS, copy)
    (copy / IN_USE).touch()


def program(copy: Path) -> Path:
    if sys.platform == "darwin":
        return copy / "Esfis.app/Contents/MacOS/esfis"
    return copy / (f"{STARTERS}/esfis.exe" if sys.platform == "win32" else "esfis")


def hold() -> None:
    """Lock the copy that this process runs from, if any, so that it is not removed."""
    for folder in (_contents(), *_contents().parents):
        if folder.name == Build.running().name:
            with suppress(OSError):
                _lock(os.open(folder / IN_USE, os.O_RDONLY), shared=True)  # held until exit


def clear(bin_folder: Path, current: Build, installed_at: float) -> None:
    """Remove the copies that are older than the current one, unless a process is using them."""
    for copy in bin_folder.glob("esfis-*"):
        with suppress(OSError):
            marker = copy / IN_USE
            age = (marker if marker.exists() else copy).stat().st_mtime
            if copy.name != current.name and age <= installed_at:
                if marker.exists():
                    with marker.open("rb") as file:
                        _lock(file.fileno(), shared=False)
                # On Windows this fails while a file in the folder is open, so the copy stays.
                copy.rename(copy.with_name(f"removed-{os.urandom(4).hex()}"))
    for removed in bin_folder.glob("removed-*"):
        shutil.rmtree(removed, ignore_errors=True)


def _contents() -> Path:
    return Path(vars(sys)["_MEIPASS"])


def _lock(descriptor: int, *, shared: bool) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)


def _mirror(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for original in source.iterdir():
        copy = target / original.name
        if original.is_symlink():
            if not copy.is_symlink():
                copy.symlink_to(original.readlink())
        elif original.is_dir():
            _mirror(original, copy)
        elif not (copy.exists() and filecmp.cmp(original, copy, shallow=False)):
            with original.open("rb") as reading, files.replacing(copy) as writing:
                shutil.copyfileobj(reading, writing)
                Path(writing.name).chmod(stat.S_IMODE(original.stat().st_mode) | 0o600)
