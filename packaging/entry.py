"""The executable's entry point. It undoes PyInstaller's environment changes, and runs esfis."""

import os
import runpy
import sys

from esfis.app.install import copies
from esfis.app.main import main

if not sys.argv[1:]:
    runpy.run_path(f"{vars(sys)['_MEIPASS']}/start_qt.py")

# Programs that esfis starts, such as a file manager or another esfis, must not load this bundle's
# libraries.
os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
    os.environ.pop(name, None)
if sys.platform == "linux":
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original

# On Windows, a program with no console has no streams.
for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
    if getattr(sys, name) is None:
        setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115

copies.hold()
sys.exit(main())
