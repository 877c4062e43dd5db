"""What a search needs of every memory, in arrays that follow the database change by change."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, bindparam, func, select

from esfis.core.search import vectors
from esfis.core.storage.records import View, last_change
from esfis.core.storage.schema import changes, memories

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]  # places in the index

_NEVER = 2**62
# Rows turned to floats at a time: few enough to stay in the processor's cache.
_BLOCK_ROWS = 256
# Enough to know the store's mean, at a cost that does not grow with it.
_MEAN_SAMPLE = 512

_NUMBERS: dict[str, ColumnElement[Any]] = {
    "id": memories.c.id,
    "added_at": memories.c.added_at,
    "ended_at": func.coalesce(memories.c.ended_at, _NEVER),
    "expires_at": func.coalesce(memories.c.expires_at, _NEVER),
    "word_count": memories.c.word_count,
}
_COLUMNS: dict[str, type[np.generic]] = {
    **dict.fromkeys(_NUMBERS, np.int64),
    "project": np.int32,
    "is_instruction": np.bool_,
    "exists": np.bool_,
    "scale": np.float32,  # 0 while there is no vector
}
# Whole columns as text: five times as fast to fetch as rows.
_ALL = select(
    memories.c.kind, memories.c.project, *map(func.group_concat, _NUMBERS.values())
).group_by(memories.c.kind, memories.c.project)
_CHANGED_IDS = select(changes.c.id).where(changes.c.seq > bindparam("seq"))
_CHANGED = select(memories.c.kind, memories.c.project, *_NUMBERS.values()).where(
    memories.c.id.in_(_CHANGED_IDS)
)


def numbers(joined: str | None) -> NDArray[np.int64]:
    """The result of SQLite's group_concat over integers."""
    return np.fromstring(joined or "", np.int64, sep=",")


def best_rows(scores: NDArray[np.float32], wanted: Mask, count: int) -> Rows:
    """The wanted rows with the highest scores, best first."""
    rows = np.flatnonzero(wanted)
    if len(rows) > count:
        # All that tie for the last place stay in, so that the newest of them is the one kept.
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    return rows[np.lexsort((rows, scores[rows]))[::-1][:count]]


class Index:
    """A row for each memory, active or not, in order of id."""

    def __init__(self) -> None:
        self._db: Connection | None = None
        self._clear()

    def _clear(self) -> None:
        self.tag: str | None = None
        self._size = self._change = self._vector_seq = 0
        self._columns = {name: np.zeros(0, kind) for name, kind in _COLUMNS.items()}
        self._values: NDArray[np.int8] = np.zeros((0, 0), np.int8)
        self._projects: dict[str | None, int] = {None: 0}

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self._size]

    def refresh(self, db: Connection, tag: str | None) -> None:
        """Read what has changed. Call it inside the transaction that will search."""
        change = last_change(db)
        is_stale = db is not self._db
        if is_stale or (change != self._change and not self._follow(db)):
            self._load(db)
        self._db, self._change = db, change
        if tag != self.tag:
            self.tag, self._vector_seq, self._values = tag, 0, np.zeros((0, 0), np.int8)
            self["scale"][:] = 0
        if tag:
            for seq, ids, scales, values in vectors.since(db, tag, self._vector_seq):
                self._fit_values(values.shape[1])
                rows = self.rows(ids)
                self["scale"][rows], self._values[rows] = scales, values
                self._vector_seq = max(seq, self._vector_seq)

    def rows(self, ids: Collection[int] | NDArray[np.int64]) -> Rows:
        return np.searchsorted(self["id"], np.asarray(ids, np.int64))

    def visible(self, view: View) -> Mask:
        """`View.conditions`, over arrays."""
        mask: Mask = self["exists"].copy()
        if view.as_of is not None:
            mask &= self["added_at"] <= view.as_of
        if not view.ended:
            mask &= self["ended_at"] > (_NEVER - 1 if view.as_of is None else view.as_of)
            mask &= self["expires_at"] >= view.earliest_expiry()
        return mask

    def embedded(self) -> Mask:
        return self["scale"] > 0

    def in_projects(self, keys: Collection[str | None]) -> Mask:
        wanted = np.array([key in keys for key in self._projects], np.bool_)
        mask: Mask = wanted[self["project"]]
        return mask

    def vectors(self, rows: Rows) -> NDArray[np.float32]:
        unpacked: NDArray[np.float32] = self._values[rows] * self["scale"][rows, None]
        return unpacked

    def mean_vector(self, rows: Rows) -> NDArray[np.float32]:
        mean: NDArray[np.float32] = self.vectors(rows[:: len(rows) // _MEAN_SAMPLE + 1]).mean(
            axis=0
        )
        return mean

    def products(self, columns: NDArray[np.float32]) -> NDArray[np.float32]:
        """Every vector times `columns` [width] or [width, n]. Rows with no vector give 0."""
        products = np.zeros((self._size, *columns.shape[1:]), np.float32)
        for start in range(0, min(self._size, len(self._values)), _BLOCK_ROWS):
            block = self._values[start : min(start + _BLOCK_ROWS, self._size)]
            np.matmul(block.astype(np.float32), columns, out=products[start : start + len(block)])
        products.T[...] *= self["scale"]
        return products

    def _load(self, db: Connection) -> None:
        self._clear()
        for kind, project, *joined in db.execute(_ALL):
            start, columns = self._size, [numbers(column) for column in joined]
            self._resize(start + len(columns[0]))
            self._set(slice(start, self._size), kind, project, columns)
        order = np.argsort(self["id"])
        for name in _COLUMNS:
            self[name][:] = self[name][order]

    def _follow(self, db: Connection) -> bool:
        """Apply the changes since the last refresh, unless one would put the ids out of order."""
        since = {"seq": self._change}
        changed = np.array(db.scalars(_CHANGED_IDS, since).all(), np.int64)
        self["exists"][np.isin(self["id"], changed)] = False  # the deleted ones stay so
        for kind, project, *values in db.execute(_CHANGED.order_by(memories.c.id), since).all():
            row = int(self.rows([values[0]])[0])
            if row == self._size:
                self._resize(row + 1)
            elif self["id"][row] != values[0]:
                return False
            self._set(row, kind, project, values)
        return True

    def _set(self, rows: int | slice, kind: str, project: str | None, values: list[Any]) -> None:
        for name, value in zip(_NUMBERS, values, strict=True):
            self[name][rows] = value
        self["project"][rows] = self._projects.setdefault(project, len(self._projects))
        self["is_instruction"][rows] = kind == "instruction"
        self["exists"][rows] = True

    def _resize(self, size: int) -> None:
        if size > len(self._columns["id"]):
            self._columns = {name: _grown(array, size) for name, array in self._columns.items()}
        self._size = size

    def _fit_values(self, width: int) -> None:
        if len(self._values) < self._size:
            self._values = _grown(self._values.reshape(len(self._values), width), self._size)


def _grown(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """A copy with room to spare. Zeroed pages take no memory until they are written."""
    larger = np.zeros((rows + rows // 2 + 64, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
