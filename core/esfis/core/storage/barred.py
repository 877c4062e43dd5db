"""The memories that a reader of the store may not be given."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, case, func, select

from esfis.core.storage.schema import memories
from esfis.core.types.memory import Kind


@dataclass(frozen=True)
class Barred:
    """`access.reach` decides what is barred. `Index.without` applies it to its arrays."""

    keys: frozenset[str] = frozenset()  # of projects
    global_kinds: frozenset[Kind] = frozenset()  # of the memories that have no project
    ids: frozenset[int] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.keys or self.global_kinds or self.ids)

    def __or__(self, other: "Barred") -> "Barred":
        kinds = self.global_kinds | other.global_kinds
        return Barred(self.keys | other.keys, kinds, self.ids | other.ids)

    def conditions(self) -> list[ColumnElement[bool]]:
        """What every other memory meets."""
        if not self:
            return []
        row = memories.c
        is_let_in = case(
            (row.project.is_(None), row.kind.not_in(self.global_kinds)),
            else_=row.project.not_in(listed(self.keys)),
        )
        return [is_let_in, row.id.not_in(listed(self.ids))]

    def covers(self, memory_id: int, kind: Kind, key: str | None) -> bool:
        return memory_id in self.ids or (key in self.keys if key else kind in self.global_kinds)


def listed(values: Iterable[int | str]) -> Select[Any]:
    """These values as a subquery, however many they are."""
    return select(func.json_each(json.dumps(list(values))).table_valued("value").c.value)
