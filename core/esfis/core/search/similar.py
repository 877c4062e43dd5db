"""Finds memories that resemble each other, so that someone can tell which of them to keep."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from esfis.core.context import Context
from esfis.core.memory import Match, Memory
from esfis.core.search import backfill, matching
from esfis.core.search.index import Index, Mask, best_rows
from esfis.core.search.passages import PASSAGE_CHARS
from esfis.core.storage.records import Records, View
from esfis.core.words import stem, words

SIMILAR_SHOWN = 3
# Cosines of the stored vectors, or shares of words without them. docs/recall.md has the figures.
SIMILAR = 0.6
SUSPECT = 0.7
# Comparing every pair of 100,000 would take minutes, so the newest are compared with all.
REVIEWED = 2000
GROUP_SIZE = 5
_COMPARED_AT_ONCE = 128


def similar_to(context: Context, memory: Memory) -> tuple[Match, ...]:
    """The memories in force that are most like this one."""
    embedder = backfill.ready_embedder(context)
    with context.reading() as records:
        index = context.index(records.db, embedder.tag if embedder else None)
        visible = index.visible(View())
        scores = next(_likeness(records, index, visible, [memory]))
        others = visible & (index["id"] != memory.id)
        return _closest(records, index, scores, others & (scores >= SIMILAR), SIMILAR_SHOWN)


def review(context: Context, kind: str | None, project: str | None) -> list[tuple[Match, ...]]:
    """Groups that look redundant or contradictory, the most alike first."""
    embedder = backfill.ready_embedder(context)
    with context.reading() as records:
        index = context.index(records.db, embedder.tag if embedder else None)
        visible = index.visible(View())
        free = visible.copy()
        newest = records.page(View(), kind, project, REVIEWED, 0).memories
        groups = []
        for memory, scores in zip(newest, _likeness(records, index, visible, newest), strict=True):
            row = index.rows([memory.id])[0]
            if not free[row]:
                continue
            alike = free & (scores >= SUSPECT)
            alike[row] = False
            # Two projects may well each have their own port, and both be right.
            if place := records.projects.of(memory.project_id):
                alike &= index.in_projects({None, *place.keys})
            if alike.any():
                others = _closest(records, index, scores, alike, GROUP_SIZE - 1)
                groups.append((Match(memory, 1.0), *others))
                free[index.rows([match.memory.id for match in groups[-1]])] = False
    return sorted(groups, key=lambda group: group[1].score, reverse=True)


def _likeness(
    records: Records, index: Index, visible: Mask, memories: Sequence[Memory]
) -> Iterator[NDArray[np.float32]]:
    """For each of these memories, how like it every row is."""
    embedded = index.embedded()
    for start in range(0, len(memories), _COMPARED_AT_ONCE):
        batch = memories[start : start + _COMPARED_AT_ONCE]
        rows = index.rows([memory.id for memory in batch])
        is_known = rows < len(index)  # another process may have just deleted it
        with_vector = rows[is_known][embedded[rows[is_known]]]
        cosines = {}
        if len(with_vector):
            products = index.products(index.vectors(with_vector).T)
            cosines = dict(zip(index["id"][with_vector].tolist(), products.T, strict=True))
        for memory in batch:
            if memory.id in cosines:
                yield cosines[memory.id]
            else:
                yield _shared_words(records, index, visible, memory)


def _shared_words(
    records: Records, index: Index, visible: Mask, memory: Memory
) -> NDArray[np.float32]:
    """Dice's coefficient, over the stems of the text's opening."""
    own = list(words(memory.text[:PASSAGE_CHARS]))
    shared = np.zeros(len(index), np.float32)
    for rows in matching.postings(records.db, index, visible, set(map(stem, own))).values():
        shared[rows] += 1
    return np.asarray(2 * shared / np.maximum(index["word_count"] + len(own), 1), np.float32)


def _closest(
    records: Records, index: Index, scores: NDArray[np.float32], among: Mask, count: int
) -> tuple[Match, ...]:
    rows = best_rows(scores, among, count)
    memories = records.several(index["id"][rows].tolist())
    return tuple(Match(m, min(float(s), 1.0)) for m, s in zip(memories, scores[rows], strict=True))
