"""Keeps out what the user has forgotten, corrected, deleted or unticked, whatever else changes.

A statement that is on record as it stands needs nothing from here. But its digest changes with its
headings and, in a short section, with its neighbours. So the items that it had are looked for too.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from esfis.core.importers import rule_files
from esfis.core.importers.history import History, as_imported
from esfis.core.importers.note import Note
from esfis.core.storage.records import Records, among
from esfis.core.storage.schema import memories
from esfis.core.text import items


def key(note: Note, replaced_text: str = "") -> str:
    """What a preview calls a statement: its version, and then the items that it would bring."""
    brought = set(_items(note)) - items.of_text(replaced_text)
    return " ".join([note.key, *sorted(brought)])


class Rejections:
    def __init__(
        self, records: Records, history: History, unticked: Set[str], read: Iterable[Path]
    ) -> None:
        """`read` has the files of this import."""
        self._read = read
        self._records, self._history, self._unticked = records, history, unticked

    def leave_out(self, notes: list[Note], file: Path) -> list[Note]:
        """The notes without the rejected items. `file` is where they were at the last import."""
        if not any(map(self._is_new, notes)):
            return notes
        # The rule files of one folder are often copies of each other.
        place = items.of_place(file.parent if rule_files.is_one(file) else file)
        rejected = self._unticked | self._by_place[place] | self._by_place[None]
        return [kept for note in notes for kept in self._without(note, rejected)]

    def _is_new(self, note: Note) -> bool:
        is_known = self._history.by_digest.get(note.digest) or note.key in self._unticked
        return bool(note.body) and not is_known

    def _without(self, note: Note, rejected: Set[str]) -> Iterator[Note]:
        if not self._is_new(note) or rejected.isdisjoint(_items(note)):
            yield note
        elif items.of_item(note.body) not in rejected:
            for part in note.parts:
                yield from self._without(replace(part, place=note.place), rejected)

    @cached_property
    def _by_place(self) -> defaultdict[str | None, set[str]]:
        """The rejected items, by the hash of their file and of their folder.

        A file that is gone may have moved. Its items are listed under None, and stay out of all.
        """
        known = map(Path, filter(os.path.lexists, self._history.by_file()))
        files = set(map(items.of_place, (*known, *self._read)))
        found: defaultdict[str | None, set[str]] = defaultdict(set)
        for hashes in self._rejected():
            places = {one for one in hashes if items.is_place(one)}
            for place in [*places] if places & files else [None]:
                found[place].update(hashes)
        return found

    def _rejected(self) -> Iterator[tuple[str, ...]]:
        """The hashes of each statement that the user has forgotten, corrected or deleted."""
        records, history = self._records, self._history
        statements = {one.id: one for one in history.by_origin.values() if one.origin != one.path}
        for memory in records.select(among(statements), memories.c.active.is_(False)):
            imported = statements[memory.id]
            # Another computer's import of an edit is no correction by the user.
            is_edited = any(
                one.path and one.device for one in records.several([memory.superseded_by or 0])
            )
            if imported.file and not (
                memory.summary or is_edited or as_imported(records, imported)
            ):
                yield items.of_memory(memory.text, imported.file)
        yield from (one.items for one in history.by_id.values() if one.items)


def _items(note: Note) -> Iterator[str]:
    if note.body:
        yield items.of_item(note.body)
    for part in note.parts:
        yield from _items(part)
