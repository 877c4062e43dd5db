"""Edits one value at a time in a settings file, and leaves the rest of its text unchanged."""

from copy import deepcopy
from typing import Any, Protocol

from esfis.core.messages import Message

Keys = tuple[str | int, ...]


class Format(Protocol):
    """A file format. Each method raises ValueError for a text that it cannot read or change."""

    def parse(self, text: str) -> dict[str, Any]: ...

    def put(self, text: str, keys: Keys, value: object) -> str:
        """Set a value, whose parent must exist. An index one past the end of a list appends."""

    def remove(self, text: str, keys: Keys) -> str: ...

    def hollow(self, text: str, keys: Keys) -> str | None:
        """The text of the container at `keys` if it is empty, even of comments. Otherwise None."""

    def rewrite(self, text: str, keys: Keys, hollow: str) -> str:
        """Replace the empty container at `keys` with the text that `hollow` returned earlier."""


class Document:
    """A settings file's text and its parsed data, which are edited together.

    `scaffolding` records the containers that were created or were empty when something was added.
    It maps a container's dotted keys to its text when empty, or to None if it did not exist. With
    that, removing the addition restores the original text exactly.
    """

    def __init__(self, format: Format, text: str, scaffolding: dict[str, str | None]) -> None:
        self._format, self.text, self.scaffolding = format, text, scaffolding
        self._data = format.parse(text)
        # For each part that esfis wrote, the value that was there before, or None if none was.
        self.replaced: dict[str, Any] = {}

    def get(self, keys: Keys) -> Any:
        """The value at `keys`, or None if there is none."""
        value: Any = self._data
        for depth, key in enumerate(keys):
            if not _takes(value, key):
                shape = Message("a list") if isinstance(key, int) else Message("an object")
                raise ValueError(
                    Message('its "{key}" is not {what}', key=_dotted(keys[:depth]), what=shape)
                )
            if not _has(value, key):
                return None
            value = value[key]
        return value

    def put(self, keys: Keys, value: object) -> None:
        if self.get(keys) == value:
            return
        made = []
        while self.get(keys[:-1]) is None:
            keys, value = keys[:-1], [value] if isinstance(keys[-1], int) else {keys[-1]: value}
            made.append(keys)
        if (hollow := self._format.hollow(self.text, keys[:-1])) is not None:
            self.scaffolding[_dotted(keys[:-1])] = hollow
        self.scaffolding |= dict.fromkeys(map(_dotted, made))

        expected, parent = self._copy_down_to(keys)
        if isinstance(parent, list) and keys[-1] == len(parent):
            parent.append(value)
        else:
            parent[keys[-1]] = value
        self._take(self._format.put(self.text, keys, value), expected)

    def remove(self, keys: Keys) -> None:
        if self.get(keys) is None:
            return
        expected, parent = self._copy_down_to(keys)
        del parent[keys[-1]]
        self._take(self._format.remove(self.text, keys), expected)
        keys = keys[:-1]
        if _dotted(keys) in self.scaffolding and self._format.hollow(self.text, keys) is not None:
            hollow = self.scaffolding.pop(_dotted(keys))
            if hollow is None:
                self.remove(keys)
            else:
                self._take(self._format.rewrite(self.text, keys, hollow), self._data)

    def replace(self, keys: Keys, value: object) -> None:
        """Put a value, or remove one if it is None, so that `restore` can undo it."""
        if (old := self.get(keys)) != value:
            is_recorded = any(_dotted(keys[: n + 1]) in self.replaced for n in range(len(keys)))
            if not is_recorded:
                self.replaced[_dotted(keys)] = old
            self.set(keys, value)

    def restore(self, keys: Keys) -> None:
        """Undo every `replace` at or below `keys`, the latest first."""
        for dotted, old in reversed(self.disown(keys).items()):
            self.set(tuple(dotted.split(".")), old)

    def disown(self, keys: Keys) -> dict[str, Any]:
        """Drop and return the record of what was replaced at or below `keys`."""
        below = [part for part in self.replaced if f"{part}.".startswith(f"{_dotted(keys)}.")]
        return {part: self.replaced.pop(part) for part in below}

    def set(self, keys: Keys, value: object) -> None:
        if value is None:
            self.remove(keys)
        else:
            self.put(keys, value)

    def _copy_down_to(self, keys: Keys) -> tuple[dict[str, Any], Any]:
        parent = copy = deepcopy(self._data)
        for key in keys[:-1]:
            parent = parent[key]  # type: ignore[index]
        return copy, parent

    def _take(self, text: str, expected: dict[str, Any]) -> None:
        """Accept an edited text, but only if it parses to exactly the expected data."""
        if _pruned(self._format.parse(text)) != _pruned(expected):
            raise ValueError(Message("it is written in a way that esfis cannot change safely"))
        self.text, self._data = text, expected


def _takes(container: object, key: str | int) -> bool:
    return isinstance(container, list if isinstance(key, int) else dict)


def _has(container: Any, key: str | int) -> bool:
    return key < len(container) if isinstance(key, int) else key in container


def _pruned(data: dict[str, Any]) -> dict[str, Any]:
    """Drop empty top-level tables, since an implicit TOML table vanishes with its last member."""
    return {key: value for key, value in data.items() if value != {}}


def _dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))
