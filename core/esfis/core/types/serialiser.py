"""Turns a result into JSON. Every front end does it this way."""

from collections.abc import Collection, Mapping
from dataclasses import Field, fields
from datetime import datetime
from pathlib import PurePath
from typing import Any, ClassVar

Json = dict[str, Any]


class Result:
    """A dataclass whose JSON has a key for each field.

    A subclass lists in `optional` the fields that appear only when they say something, and in
    `hidden` those that never do.
    """

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    _optional: ClassVar[Collection[str]]
    _hidden: ClassVar[Collection[str]]

    def __init_subclass__(cls, optional: Collection[str] = (), hidden: Collection[str] = ()):
        cls._optional, cls._hidden = optional, hidden

    def to_json(self) -> Json:
        values = ((one.name, getattr(self, one.name)) for one in fields(self))
        return {
            name: plain(value)
            for name, value in values
            if name not in self._hidden and (value or name not in self._optional)
        }


def plain(value: object) -> Any:
    """A result, or any value inside one, in the types that JSON has."""
    if isinstance(value, Result):
        return value.to_json()
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(one) for key, one in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


def unless_empty(**values: object) -> Json:
    """For a result's `to_json`, the keys that appear only when they say something."""
    return {key: plain(value) for key, value in values.items() if value}
