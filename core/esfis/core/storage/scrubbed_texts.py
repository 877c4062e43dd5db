"""scrubbed.json: a short hash of each text that was lately scrubbed on this computer.

Another computer may have saved the same text apart, and its copy must be reported when it arrives.
The hash is too short to single out a text among guesses, and is dropped after a while.
"""

import json
from collections.abc import Iterable

from esfis.core.text import duplicates
from esfis.core.util import times
from esfis.core.util.home import Home
from esfis.core.util.state_file import StateFile, as_json

MASK = 2**24 - 1
KEPT_S = 90 * 86_400


def _file(home: Home) -> StateFile[dict[int, int]]:
    return StateFile(
        home.scrubbed,
        home.lock,
        decode=lambda data: {int(key): int(at) for key, at in json.loads(data)["texts"].items()},
        encode=lambda texts: as_json({"v": 1, "texts": texts}),
        empty=dict,
    )


def note(home: Home, texts: Iterable[str]) -> None:
    new = {duplicates.signature(text) & MASK: times.now() for text in texts}
    _file(home).change(lambda known: _recent(known) | new)


def recent(home: Home) -> set[int]:
    """The low bits of their signatures."""
    return set(_recent(_file(home).read()))


def _recent(texts: dict[int, int]) -> dict[int, int]:
    return {key: at for key, at in texts.items() if at > times.now() - KEPT_S}
