# PyInstaller's recipe. build.py runs it, with the model's folder as its argument.

import sys
from datetime import UTC, datetime
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF

HERE, WORK = Path(CONF["specpath"]), Path(CONF["workpath"])
sys.path.insert(0, str(HERE))

import contents
import icon
import libraries
import licences
from esfis.app import __version__
from esfis.app.install.build import Build
from esfis.app.install.copies import STARTERS

IS_WINDOWS = sys.platform == "win32"
build = Build(__version__, f"{datetime.now(UTC):%Y%m%d%H%M%S}")

found = Analysis(
    [str(HERE / "entry.py")],
    pathex=list(map(str, contents.SOURCES)),
    hookspath=[str(HERE / "hooks")],
    datas=contents.data(Path(sys.argv[1]), build, WORK),
    excludes=contents.LEFT_OUT,
    # A running program reads its archive by path, and on Windows an upgrade replaces the file at
    # that path. So there the modules are kept as separate files.
    noarchive=IS_WINDOWS,
)
binaries = [entry for entry in found.binaries if contents.is_used(entry[0])]
datas = [entry for entry in found.datas if contents.is_used(entry[0])]
libraries.check(binaries)
datas += licences.gather([*found.pure, *binaries, *datas], WORK)

# Qt's start-up hook loads Qt, so it is bundled as a file that entry.py runs only for the window.
(qt_hook,) = [script for script in found.scripts if script[0] == "pyi_rth_pyside6"]
datas.append(("start_qt.py", qt_hook[1], "DATA"))
code = [PYZ(found.pure), [script for script in found.scripts if script != qt_hook]]
look = {"icon": str(picture)} if (picture := icon.render(WORK)) else {}


def starter(name, **options):
    """Build a small executable that runs from the unpacked files."""
    return EXE(*code, exclude_binaries=True, name=name, upx=False, **look, **options)


if sys.platform == "darwin":
    unpacked = COLLECT(starter("esfis", console=False), binaries, datas, name="esfis", upx=False)
    BUNDLE(
        unpacked,
        name="Esfis.app",
        version=__version__,
        bundle_identifier="app.esfis.Esfis",
        info_plist={"CFBundleLocalizations": ["en", "ca", "es"]},
        **look,
    )
else:
    if IS_WINDOWS:
        folder = {"contents_directory": build.name}
        starters = [starter("esfis", **folder), starter("esfisw", console=False, **folder)]
        # Hide the console only if the program opened it itself, as after a double click.
        look["hide_console"] = "hide-early"
    else:
        starters = [starter("esfis")]
    inside = [(f"{STARTERS}/{Path(one.name).name}", one.name, "EXECUTABLE") for one in starters]
    EXE(*code, binaries, datas, inside, name="esfis", upx=False, **look)
