"""exports.json: the folders that were exported to, so that a delete can name the notes there.

Those notes are never changed. They are the user's, and may have been handed over.
"""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from esfis.core.storage.leftovers import Wordings
from esfis.core.util import files
from esfis.core.util.home import Home
from esfis.core.util.state_file import StateFile, as_json


def _file(home: Home) -> StateFile[list[str]]:
    return StateFile(
        home.exports,
        home.lock,
        decode=lambda data: [*map(str, json.loads(data)["folders"])],
        encode=lambda folders: as_json({"v": 1, "folders": folders}),
        empty=list,
    )


def record(home: Home, folder: Path) -> None:
    _file(home).change(lambda folders: sorted({*folders, str(folder)}))


def holding(home: Home, texts: Collection[str], uids: Collection[str]) -> list[Path]:
    """The exported notes that have one of these texts, or are of one of these memories."""
    wordings, found = Wordings([*texts, *uids]), []
    for path in (note for folder in _file(home).read() for note in Path(folder).glob("*.md")):
        with suppress(OSError):
            if not files.is_database(path) and wordings.are_in(
                path.read_text("utf-8", errors="replace")
            ):
                found.append(path)
    return sorted(found)
