"""Keeps account of what one action of the user has changed, so that it can be undone."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from esfis.core.messages import Message
from esfis.core.storage import sources
from esfis.core.storage.log import Entry
from esfis.core.storage.sources import Source, SourceId
from esfis.core.types.caller import Caller
from esfis.core.util.home import Home


@dataclass
class Step:
    added: set[int] = field(default_factory=set)
    ended: dict[int, int | None] = field(default_factory=dict)  # each with its successor
    kept: list[list[str]] = field(default_factory=list)  # groups of look-alikes, as uids
    reason: str = Message("it was undone")  # for ending what it added
    # The rest is only for an import, or for taking one back.
    is_import: bool = False
    watched: dict[SourceId, Source | None] = field(default_factory=dict)  # as each was before
    origins: dict[int, str] = field(default_factory=dict)  # of the memories that it replaced
    statements: list[tuple[Path, str]] = field(default_factory=list)  # each one's file and key

    def __bool__(self) -> bool:
        return bool(self.added or self.ended or self.kept or self.watched)

    def note(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if entry.op == "add":
                self.added.add(entry.id)
            else:
                self.ended.setdefault(entry.id, entry.by)
            if entry.supersedes and entry.origin:
                self.origins[entry.supersedes] = entry.moved_from or entry.origin

    @contextmanager
    def importing(self, home: Home) -> Iterator[None]:
        """Note how the block changes the watched sources."""
        self.is_import = True
        before = {source.id: source for source in sources.load(home)}
        try:
            yield
        finally:
            after = {source.id: source for source in sources.load(home)}
            for one in before | after:
                if before.get(one) != after.get(one):
                    self.watched.setdefault(one, before.get(one))


@dataclass(frozen=True, kw_only=True)
class UndoRecorder(Caller):
    """A caller whose writes are noted in a step, whichever operations make them."""

    step: Step = field(default_factory=Step, compare=False)
