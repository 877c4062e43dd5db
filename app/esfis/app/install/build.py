"""Identifies the running build and the one in bin/. Every start loads it, so it imports little."""

import json
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from esfis.app import __version__

# This file holds the time of the build. Only the executable has it.
BUILT_FILE = Path(__file__).with_name("built.txt")
RECORD = "installed.json"
_UNREADABLE = (OSError, ValueError, RecursionError, LookupError, TypeError, AttributeError)


@dataclass(frozen=True)
class Build:
    version: str
    built: str | None  # when the executable was built, as digits; None for a Python installation

    @classmethod
    def running(cls) -> "Build":
        return cls(__version__, BUILT_FILE.read_text("ascii") if BUILT_FILE.exists() else None)

    @classmethod
    def installed(cls, bin_folder: Path) -> "Build | None":
        with suppress(*_UNREADABLE):
            record = json.loads((bin_folder / RECORD).read_bytes())
            return cls(str(record["version"]), record["built"] and str(record["built"]))
        return None

    @property
    def name(self) -> str:
        return f"esfis-{self.version}-{self.built}"

    def is_newer_than(self, other: "Build") -> bool:
        if self.version != other.version:
            return _numbers(self.version) > _numbers(other.version)
        return bool(self.built and other.built and self.built > other.built)


def adopt_recorded_variables() -> None:
    """Set the environment variables that were recorded at installation, unless they are set.

    A hook's entry cannot set ESFIS_HOME, and on Windows there is no launcher script to set it.
    """
    # An executable's argv[0] is as typed, so a bare "esfis" would point at the working folder.
    program = sys.executable if BUILT_FILE.exists() else sys.argv[0]
    with suppress(*_UNREADABLE):
        record = json.loads(Path(program).with_name(RECORD).read_bytes())
        for name, value in record["variables"].items():
            os.environ.setdefault(name, value)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
