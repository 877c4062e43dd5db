"""The window's icon, in the format that Windows or macOS wants for a program."""

import sys
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

SOURCE = Path(__file__).parents[1] / "ui/esfis/ui/resources/esfis.svg"
FORMATS = {"win32": ("ico", 256), "darwin": ("icns", 1024)}


def render(folder: Path, system: str = sys.platform) -> Path | None:
    if system not in FORMATS:
        return None
    suffix, pixels = FORMATS[system]
    reader, target = QImageReader(str(SOURCE)), folder / f"esfis.{suffix}"
    reader.setScaledSize(QSize(pixels, pixels))
    if not reader.read().save(str(target)):
        sys.exit(f"Qt could not write {target}.")
    return target
