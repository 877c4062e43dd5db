"""bin/esfis in the home: the one path that assistants call, whichever installation is behind it."""

import os
import shlex
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from esfis.core import EsfisError, files
from esfis.core.home import Home
from esfis.core.storage.database import explained


def path(home: Home) -> Path:
    return home.root / "bin" / ("esfis.exe" if sys.platform == "win32" else "esfis")


def variables(home: Home) -> dict[str, str]:
    """What an assistant must pass on, since some start their servers with a bare environment."""
    chosen = {
        "ESFIS_HOME": home.root != Path.home() / ".esfis" and home.root,
        "ESFIS_MODEL_DIR": home.models != home.root / "models" and home.models,
    }
    return {name: str(value) for name, value in chosen.items() if value}


def install(home: Home) -> Path:
    target = path(home)
    with explained(home):
        home.create()
        target.parent.mkdir(exist_ok=True)
        with files.lock(home.lock):
            _put(target, _windows_script() if sys.platform == "win32" else _shell_script(home))
    return target


def _shell_script(home: Home) -> bytes:
    # A hook's entry has no place for variables, so the script has them too.
    defaults = [
        f'[ -n "${name}" ] || export {name}={shlex.quote(value)}\n'
        for name, value in variables(home).items()
    ]
    # -P, or a project's own json.py would be imported from the assistant's working folder.
    command = shlex.join([sys.executable, "-P", "-m", "esfis"])
    return os.fsencode(f'#!/bin/sh\n{"".join(defaults)}exec {command} "$@"\n')


def _windows_script() -> bytes:
    """Assistants cannot start a .cmd. The .exe that pip makes names its Python, so a copy works."""
    folders = (sysconfig.get_path("scripts", scheme) for scheme in ("venv", "nt_user"))
    for script in (Path(folder, "esfis.exe") for folder in folders):
        if script.exists():
            return script.read_bytes()
    raise EsfisError("This installation has no esfis.exe. Install esfis with pip, pipx or uv.")


def _put(target: Path, content: bytes) -> None:
    if not target.exists() or target.read_bytes() != content:
        if sys.platform == "win32" and target.exists():
            _move_aside(target)
        with files.replacing(target) as file:
            file.write(content)
            Path(file.name).chmod(0o700)
    target.chmod(0o700)


def _move_aside(target: Path) -> None:
    """Windows lets a running program be renamed, and not replaced."""
    for earlier in target.parent.glob(f"{target.name}.*.old"):
        with suppress(OSError):
            earlier.unlink()
    target.rename(target.with_name(f"{target.name}.{os.urandom(4).hex()}.old"))
