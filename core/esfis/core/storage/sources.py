"""imports.json: what has been imported, so that it can be refreshed."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from esfis.core.errors import InvalidInput
from esfis.core.util import files
from esfis.core.util.home import Home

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

    @property
    def id(self) -> SourceId:
        """It stays the same when the user's choices change."""
        return self.path, self.is_claude_code


def load(home: Home) -> dict[Source, str]:
    """Load each source, with the fingerprint of its files at the last complete import."""
    try:
        listed = json.loads(home.imports.read_bytes())["sources"]
        return {_decoded(one): one["fingerprint"] for one in listed}
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError, KeyError, TypeError, AttributeError) as error:
        raise InvalidInput(
            "{path} is damaged ({cause}). Delete it, and import again.",
            path=home.imports,
            cause=error,
        ) from error


def record(home: Home, fingerprints: Mapping[Source, str]) -> None:
    """Save these sources. Each replaces its old entry, so the latest choices hold."""
    if fingerprints.items() <= load(home).items():
        return
    with files.lock(home.lock):
        write(home, [*load(home).items(), *fingerprints.items()])


def remove(home: Home, paths: Collection[Path]) -> None:
    """Stop refreshing the sources at these real paths. The caller holds the lock."""
    known = load(home)
    kept = [one for one in known.items() if files.real(one[0].path) not in paths]
    if len(kept) < len(known):
        write(home, kept)


def write(home: Home, fingerprints: Iterable[tuple[Source, str]]) -> None:
    """The caller holds the lock."""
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
            "fingerprint": fingerprint,
        }
        for source, fingerprint in fingerprints
    }
    with files.replacing(home.imports) as file:
        file.write(json.dumps({"v": 1, "sources": list(entries.values())}, indent=1).encode())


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
    )
