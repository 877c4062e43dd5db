"""Matches what files say now to what they said before: what has moved, changed or gone."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from esfis.core.importers.file_reader import Reading
from esfis.core.importers.history import History, ImportedNote, as_imported
from esfis.core.importers.note import Note
from esfis.core.storage.records import Records
from esfis.core.text.words import words

# A new statement is an edit of an old one if it is at least this like it.
LEAST_LIKENESS = 0.35
# What more candidates than this share says nothing about which of them is meant.
MOST_CANDIDATES = 50


class Revisions:
    def __init__(self, records: Records, history: History, readings: Sequence[Reading]) -> None:
        self.forerunners: dict[str, int] = {}  # by a note's origin, the version that it follows
        self.moved_files: set[str] = set()
        before = history.by_file()
        changed: list[tuple[list[Note], list[ImportedNote]]] = []
        new_files = []
        for reading in filter(lambda one: one.is_whole, readings):
            if (said := before.get(str(reading.path))) is None:
                new_files.append(reading)
                continue
            reading.notes = list(_without_rejected(records, reading.notes, said))
            now = {(note.origin, note.digest): note for note in reading.notes}
            gone = [
                seen for seen in said if now.pop((seen.origin or "", seen.digest), None) is None
            ]
            changed.append((list(now.values()), gone))
        changed += self._moved(before, new_files)
        # The versions that nothing follows yet.
        self._left = {seen.id: seen for _, gone in changed for seen in gone}

        # Text that has gone to another file keeps its memory. A note that is new to the history
        # does not count, since it may be a backup of one that was then edited.
        left_by_digest = defaultdict(list)
        for seen in self._left.values():
            left_by_digest[seen.digest].append(seen)
        for notes, gone in changed:
            own = {seen.digest: seen for seen in gone}
            for note in notes:
                if seen_before := own.get(note.digest):
                    self._follow(note, seen_before)
        statements = (note for one in new_files for note in one.notes if note.is_statement)
        for note in (*(note for notes, _ in changed for note in notes), *statements):
            while left_by_digest[note.digest] and note.origin not in self.forerunners:
                self._follow(note, left_by_digest[note.digest].pop())
        for notes, gone in changed:
            self._match_edits(records, notes, gone)

    @property
    def dropped(self) -> list[int]:
        return list(self._left)

    def _follow(self, note: Note, seen: ImportedNote) -> None:
        if note.origin not in self.forerunners and seen.id in self._left:
            del self._left[seen.id]
            self.forerunners[note.origin] = seen.id

    def _moved(
        self, before: Mapping[str, list[ImportedNote]], new_files: Sequence[Reading]
    ) -> Iterator[tuple[list[Note], list[ImportedNote]]]:
        """A new file is one that has gone if it says most of what that one said."""
        gone_with: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for file, said in before.items() if new_files else ():
            for seen in () if os.path.lexists(file) else said:
                gone_with[seen.digest][file] = None
        for reading in new_files if gone_with else ():
            digests = {note.digest for note in reading.notes}
            votes = Counter(f for one in digests for f in islice(gone_with[one], MOST_CANDIDATES))
            for file, _ in votes.most_common(1):
                if 2 * sum(seen.digest in digests for seen in before[file]) > len(before[file]):
                    self.moved_files.add(file)
                    for seen in before[file]:
                        gone_with[seen.digest].pop(file, None)
                    yield reading.notes, before[file]

    def _match_edits(self, records: Records, notes: list[Note], gone: list[ImportedNote]) -> None:
        for note in notes:
            for seen in () if note.is_statement else gone:  # a note is its file, whatever it says
                self._follow(note, seen)
        notes = [note for note in notes if note.origin not in self.forerunners]
        olds = records.several(seen.id for seen in gone if notes and seen.id in self._left)
        pairs = _alike([note.text for note in notes], [old.text for old in olds])
        for _, new, old in sorted(pairs, reverse=True):
            if seen_before := self._left.get(olds[old].id):
                self._follow(notes[new], seen_before)


def _without_rejected(
    records: Records, notes: list[Note], said: list[ImportedNote]
) -> Iterator[Note]:
    """Leave out what the user forgot or corrected, even with other headings or neighbours now."""
    origins = {seen.origin for seen in said}
    rejected = []
    if any(note.is_statement and note.origin not in origins for note in notes):
        by_id = {seen.id: seen for seen in said}
        ended = (one for one in records.several(by_id) if not one.active)
        rejected = [_spaced(one.text) for one in ended if not as_imported(records, by_id[one.id])]

    def kept(note: Note) -> list[Note]:
        if note.origin in origins or not rejected or not note.is_statement:
            return [note]
        parts = [one for part in note.parts for one in kept(replace(part, place=note.place))]
        if [one.origin for one in parts] != [part.origin for part in note.parts]:
            return parts
        return [] if any(_spaced(note.body) in text for text in rejected) else [note]

    return (one for note in notes for one in kept(note))


def _spaced(text: str) -> str:
    return f" {' '.join(text.split())} "


def _alike(new_texts: list[str], old_texts: list[str]) -> Iterator[tuple[float, int, int]]:
    """The likeness and the indexes of each pair that may be one statement, before and after."""
    new, old = ([set(words(text)) for text in texts] for texts in (new_texts, old_texts))
    holders = defaultdict(list)
    for index, own in enumerate(old):
        for word in own:
            holders[word].append(index)
    uses = Counter(word for own in new for word in own)

    def weight(shared: set[str]) -> float:
        """The words of headings are in many statements, and count for less."""
        return sum(1 / max(uses[word], len(holders[word])) for word in shared)

    for index, own in enumerate(new):
        telling = (holders[word] for word in own if len(holders[word]) <= MOST_CANDIDATES)
        for other in set().union(*telling):
            likeness = weight(own & old[other]) / weight(own | old[other])
            # "Port 5434" and "Port 5435" share little but their shape.
            has_one_other_word = len(own - old[other]) == len(old[other] - own) == 1
            if likeness >= LEAST_LIKENESS or has_one_other_word:
                yield likeness, index, other
