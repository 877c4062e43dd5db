"""Keeps account of what one action of the user has changed, so that it can be undone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from esfis.core.storage import sources
from esfis.core.storage.sources import Source, SourceId
from esfis.core.storage.transactions import Writer
from esfis.core.types.caller import Caller
from esfis.core.types.causes import Cause
from esfis.core.util.home import Home


@dataclass
class Step:
    added: set[int] = field(default_factory=set)
    ended: dict[int, int | None] = field(default_factory=dict)  # each with its successor
    labels: dict[tuple[int, str], tuple[object, object]] = field(default_factory=dict)
    kept: list[list[str]] = field(default_factory=list)  # groups of look-alikes, as uids
    cause: Cause = Cause.UNDONE  # for ending what it added
    # The rest is only for an import, or for taking one back.
    is_import: bool = False
    watched: dict[SourceId, Source | None] = field(default_factory=dict)  # as each was before
    origins: dict[int, str] = field(default_factory=dict)  # of the memories that it replaced
    statements: list[tuple[Path, str]] = field(default_factory=list)  # each one's file and key

    def __bool__(self) -> bool:
        return bool(self.added or self.ended or self.labels or self.kept or self.watched)

    def note(self, writer: Writer) -> None:
        for label, (before, after) in writer.relabelled.items():
            self.labels[label] = self.labels.get(label, (before,))[0], after
        for entry in writer.entries:
            if entry.op == "add":
                self.added.add(entry.id)
            elif entry.op != "label":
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
