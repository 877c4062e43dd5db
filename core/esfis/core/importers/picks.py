"""What the user has chosen in the preview of an import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from esfis.core.types.memory import Kind


@dataclass(frozen=True)
class Picks:
    """The first five are as in `Store.import_notes`. The rest go by each statement's key."""

    paths: Sequence[Path] = ()
    text: str | None = None
    all_files: bool = False
    everywhere: bool = False
    harmless: Sequence[str] = ()
    unticked: frozenset[str] = frozenset()
    kinds: Mapping[str, Kind] = field(default_factory=dict)
