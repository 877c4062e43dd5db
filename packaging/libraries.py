"""Stops the build if a library is missing from the bundle. PyInstaller would only warn."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from PyInstaller.depend import bindepend, dylib

from contents import Entry
from esfis.app.install import qt_libraries

# These libraries must match the machine's kernel, display server or graphics driver, so they are
# not bundled.
_PART_OF_LINUX = re.compile(
    r"(ld-linux.*|lib(c|m|dl|rt|util|pthread|resolv|EGL|GL|GLX|GLdispatch|OpenGL|xcb|wayland-\w+))\.so"
)
# API sets: names that Windows itself resolves, with no file behind them.
_PART_OF_WINDOWS = re.compile(r"(api|ext)-ms-win-", re.IGNORECASE)


def check(binaries: Sequence[Entry]) -> None:
    bundled = {Path(name).name.lower() for name, _, _ in binaries}
    missing = {
        Path(needed).name: name
        for name, source, kind in binaries
        if kind != "SYMLINK"
        for needed, place in bindepend.get_imports(source)
        if Path(needed).name.lower() not in bundled and not _is_part_of_the_system(place or needed)
    }
    if missing:
        listed = "".join(f"\n  {library}, for {user}" for library, user in sorted(missing.items()))
        packages = [
            qt_libraries.PACKAGES[name] for name in missing if name in qt_libraries.PACKAGES
        ]
        advice = f"\n{qt_libraries.advice(packages)}" if packages else ""
        sys.exit(f"The executable would lack these libraries:{listed}{advice}")


def _is_part_of_the_system(library: str) -> bool:
    if sys.platform == "linux":
        return bool(_PART_OF_LINUX.match(Path(library).name))
    return bool(_PART_OF_WINDOWS.match(Path(library).name)) or not dylib.include_library(library)
