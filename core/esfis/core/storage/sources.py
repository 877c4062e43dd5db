"""imports.json: what has been imported, so that it can be refreshed."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from esfis.core.errors import InvalidInput
from esfis.core.util import files
from esfis.core.util.home import Home
from esfis.core.util.state_file import StateFile, as_json

SourceId = tuple[Path, bool]


@dataclass(frozen=True)
class Source:
    """What the user asked to import: a file, a folder, or Claude Code's configuration folder."""

    path: Path
    is_claude_code: bool = False
    everywhere: bool = False
    project: str | None = None
    all_files: bool = False  # not only the notes that have a description
    as_instructions: bool = False
    without: frozenset[Path] = frozenset()  # real paths in it that were taken back
    unticked: frozenset[str] = frozenset()  # the keys of the statements that the user left out
    harmless: frozenset[str] = frozenset()  # see `redaction.fingerprints`

    @property
    def id(self) -> SourceId:
        """It stays the same when the user's choices change."""
        return self.path, self.is_claude_code


Watched = dict[Source, str]  # each with the fingerprint of its files at the last complete import


def _file(home: Home) -> StateFile[Watched]:
    return StateFile(
        home.imports,
        home.lock,
        decode=lambda data: {_decoded(e): e["fingerprint"] for e in json.loads(data)["sources"]},
        encode=_encoded,
        empty=dict,
        damaged=lambda error: InvalidInput(
            "{path} is damaged ({cause}). Delete it, and import again.",
            path=home.imports,
            cause=error,
        ),
    )


def load(home: Home) -> Watched:
    return _file(home).read()


def change(home: Home, edit: Callable[[Watched], Watched]) -> None:
    _file(home).change(edit)


def record(home: Home, fingerprints: Watched) -> None:
    """Save these sources. Each replaces its old entry, so the latest choices hold."""
    if not fingerprints.items() <= load(home).items():
        ids = {source.id for source in fingerprints}
        change(
            home, lambda known: {s: f for s, f in known.items() if s.id not in ids} | fingerprints
        )


def remove(home: Home, paths: Collection[Path]) -> None:
    """Stop refreshing the sources at these real paths."""
    change(home, lambda known: {s: f for s, f in known.items() if files.real(s.path) not in paths})


def _encoded(watched: Watched) -> str:
    entries = {
        source.id: {
            "path": str(source.path),
            "claude_code": source.is_claude_code,
            "global": source.everywhere,
            "project": source.project,
            "all": source.all_files,
            "instructions": source.as_instructions,
            "without": sorted(map(str, source.without)),
            "unticked": sorted(source.unticked),
            "harmless": sorted(source.harmless),
            "fingerprint": fingerprint,
        }
        for source, fingerprint in watched.items()
    }
    return as_json({"v": 1, "sources": list(entries.values())})


def _decoded(entry: dict[str, Any]) -> Source:
    return Source(
        Path(entry["path"]),
        entry["claude_code"],
        entry["global"],
        entry.get("project"),
        entry.get("all", False),
        entry.get("instructions", False),
        frozenset(map(Path, entry.get("without", ()))),
        frozenset(entry.get("unticked", ())),
        frozenset(entry.get("harmless", ())),
    )
