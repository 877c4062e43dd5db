"""Only the Qt plugins that the window uses. The others would bring GTK, QML, PDF and OpenGL."""

import re
from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

_USED = re.compile(
    r"platforms/(lib)?q(xcb|wayland|windows|cocoa|offscreen)\."
    r"|platformthemes/libqxdgdesktopportal"
    r"|platforminputcontexts/lib(compose|ibus)"  # accents are typed through these
    r"|(iconengines|imageformats)/(lib)?qsvg"
    r"|wayland-decoration-client/"
    r"|wayland-shell-integration/libxdg-shell"
)

hiddenimports, found, datas = add_qt6_dependencies(__file__)
binaries = [(source, target) for source, target in found if _USED.search(Path(source).as_posix())]
