"""Decides what importing a note would do, from what was imported before and what became of it."""

import os
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from esfis.core.memory import Memory
from esfis.core.notes.finding import File
from esfis.core.notes.note import EVERYWHERE, Note, Place
from esfis.core.projects import Project, Projects
from esfis.core.storage.records import Records, View


@dataclass(frozen=True)
class Seen:
    """What a note said when it was last imported, and the memory that it became."""

    origin: str
    digest: str
    id: int  # 0 in a dry run
    project: str | None


@dataclass(frozen=True)
class Decision:
    outcome: Literal["added", "updated", "moved", "unchanged", "conflict"]
    project: Project | None = None
    replaces: Memory | None = None  # in a conflict, the correction that stays
    moved_from: str | None = None

    @property
    def writes(self) -> bool:
        return self.outcome in ("added", "updated", "moved")


UNCHANGED = Decision("unchanged")


class History:
    """The imported notes, in memory, so that a dry run can follow its own changes."""

    def __init__(self, records: Records) -> None:
        self._by_origin: dict[str, Seen] = {}
        self._by_digest: defaultdict[str, dict[str, Seen]] = defaultdict(dict)
        for row in records.imported_notes():
            self.add(Seen(*row))

    def __contains__(self, origin: str) -> bool:
        return origin in self._by_origin

    def add(self, seen: Seen, moved_from: str | None = None) -> None:
        for origin in (seen.origin, moved_from or seen.origin):
            if old := self._by_origin.pop(origin, None):
                del self._by_digest[old.digest][origin]
        self._by_origin[seen.origin] = self._by_digest[seen.digest][seen.origin] = seen

    def is_current(self, note: Note, file: File) -> bool:
        """The quick answer for most notes, which needs neither a query nor the lock."""
        seen = self._by_origin.get(note.origin)
        return bool(seen and seen.digest == note.digest and not (file.everywhere and seen.project))

    def decide(self, records: Records, note: Note, file: File) -> Decision:
        if self.is_current(note, file):
            return UNCHANGED
        place = note.exported.place if note.exported and not file.everywhere else file.place
        project = _project(records.projects, place)
        if seen := self._by_origin.get(note.origin):
            if seen.digest == note.digest:
                return _carried_over(records, seen, "updated", None)
            # An edit does not take back --global.
            stays_global = seen.project is None and not note.exported
            return _edited(records, note, seen.id, None if stays_global else project)
        if note.exported and (own_id := records.id_of(note.exported.uid)):
            if not note.exported.is_edited:
                return UNCHANGED
            if not self._by_digest[note.digest]:
                return _edited(records, note, own_id, project)

        alike = self._by_digest[note.digest].values()
        if gone := next((seen for seen in alike if not os.path.lexists(seen.origin)), None):
            return _carried_over(
                records, gone, "moved", project if gone.project else None, gone.origin
            )
        # A copy is known, unless it is another project's own: each needs its instructions.
        if any(not project or not seen.project or seen.project in project.keys for seen in alike):
            return UNCHANGED
        if note.summary is None and _was_saved_otherwise(records, note, project):
            return UNCHANGED
        return Decision("added", project)


def _project(projects: Projects, place: Place) -> Project | None:
    if place == EVERYWHERE:
        return None
    return projects.add(place.key, place.name) if place.key else projects.named(place.name or "")


def _carried_over(
    records: Records,
    seen: Seen,
    outcome: Literal["updated", "moved"],
    project: Project | None,
    moved_from: str | None = None,
) -> Decision:
    """The same words in a new place. What the user forgot, deleted or corrected stays so."""
    current = records.current_version(seen.id)
    if current is None or _is_corrected(records, seen.id, current):
        return UNCHANGED
    return Decision(outcome, project, current, moved_from)


def _edited(records: Records, note: Note, memory_id: int, project: Project | None) -> Decision:
    current = records.current_version(memory_id)
    if current is None:
        return Decision("added", project)
    if _is_corrected(records, memory_id, current):
        return (
            UNCHANGED
            if _content(current) == _content(note)
            else Decision("conflict", None, current)
        )
    return Decision("updated", project, current)


def _is_corrected(records: Records, imported_id: int, current: Memory) -> bool:
    """A restored memory, or one whose confidence was changed, still says what its file said."""
    return [_content(memory) for memory in records.several([imported_id])] != [_content(current)]


def _content(item: Memory | Note) -> tuple[str, str, str | None]:
    return item.kind, item.text, item.summary


def _was_saved_otherwise(records: Records, note: Note, project: Project | None) -> bool:
    """Ended memories count too, or forgetting one would let its twin in at the next refresh."""
    return any(
        memory.path is None
        and memory.kind == note.kind
        and records.projects.of(memory.project_id) in (None, project)
        for memory in records.saying_the_same(note.text, View(ended=True))
    )
