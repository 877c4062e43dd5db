"""Which esfis this is, and which one bin/ starts. Every start reads this, so it imports little."""

import json
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from esfis.app import __version__

# Only the executable has it.
BUILT_FILE = Path(__file__).with_name("built.txt")
RECORD = "installed.json"
_UNREADABLE = (OSError, ValueError, RecursionError, LookupError, TypeError, AttributeError)


@dataclass(frozen=True)
class Build:
    version: str
    built: str | None  # an executable's time of building, as digits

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
    """A hook's entry has no place for ESFIS_HOME, and on Windows no script stands in between."""
    # An executable's argv[0] is as typed, so a bare "esfis" would point at the working folder.
    program = sys.executable if BUILT_FILE.exists() else sys.argv[0]
    with suppress(*_UNREADABLE):
        record = json.loads(Path(program).with_name(RECORD).read_bytes())
        for name, value in record["variables"].items():
            os.environ.setdefault(name, value)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
