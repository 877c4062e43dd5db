"""A small file in the home that several processes read and change."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from esfis.core.errors import EsfisError
from esfis.core.util import files
from esfis.core.util.home import BUSY_TIMEOUT_S

State = TypeVar("State")

_MALFORMED = (ValueError, RecursionError, LookupError, TypeError, AttributeError)


@dataclass(frozen=True)
class StateFile(Generic[State]):
    """Reading takes no lock, because a change replaces the whole file at once."""

    path: Path
    lock: Path
    decode: Callable[[bytes], State]
    encode: Callable[[State], str]
    empty: Callable[[], State]  # the state while there is no file
    # The error for a file that cannot be decoded. With none, such a file counts as empty.
    damaged: Callable[[Exception], EsfisError] | None = None

    def read(self) -> State:
        try:
            return self.decode(self.path.read_bytes())
        except FileNotFoundError:
            return self.empty()
        except _MALFORMED as error:
            if self.damaged:
                raise self.damaged(error) from error
            return self.empty()

    def change(self, edit: Callable[[State], State], patience_s: float = BUSY_TIMEOUT_S) -> State:
        """Read, edit and write the state under the lock. Returns the new state."""
        with files.lock(self.lock, patience_s):
            before = self.encode(state := self.read())
            if (after := self.encode(state := edit(state))) != before:
                # The user may have made the file a link into their dotfiles.
                with files.replacing(Path(os.path.realpath(self.path))) as file:
                    file.write(after.encode(errors="backslashreplace"))
            return state


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2, default=str) + "\n"
