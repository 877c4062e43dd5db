"""A settings file's text, changed in one place at a time, with the rest left as it was."""

from copy import deepcopy
from typing import Any, Protocol

Keys = tuple[str | int, ...]


class Format(Protocol):
    """Each method raises ValueError for a text that it cannot read or change."""

    def parse(self, text: str) -> dict[str, Any]: ...

    def put(self, text: str, keys: Keys, value: object) -> str:
        """All but the last key exist. An index one past the end of a list appends."""

    def remove(self, text: str, keys: Keys) -> str: ...

    def hollow(self, text: str, keys: Keys) -> str | None:
        """How the container there is written, if it holds nothing, not even a comment."""

    def rewrite(self, text: str, keys: Keys, hollow: str) -> str:
        """Writes an empty container as `hollow` had it."""


class Document:
    """`scaffolding` is what had to be made or opened to hold an addition.

    It gives, for a container's dotted keys, how it was written when empty, or None if it was not
    there. With it, taking the addition out gives back the very same text.
    """

    def __init__(self, format: Format, text: str, scaffolding: dict[str, str | None]) -> None:
        self._format, self.text, self.scaffolding = format, text, scaffolding
        self._data = format.parse(text)

    def get(self, keys: Keys) -> Any:
        """None if it is not there."""
        value: Any = self._data
        for depth, key in enumerate(keys):
            if not _takes(value, key):
                shape = "a list" if isinstance(key, int) else "an object"
                raise ValueError(f'its "{_dotted(keys[:depth])}" is not {shape}')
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

    def _copy_down_to(self, keys: Keys) -> tuple[dict[str, Any], Any]:
        parent = copy = deepcopy(self._data)
        for key in keys[:-1]:
            parent = parent[key]  # type: ignore[index]
        return copy, parent

    def _take(self, text: str, expected: dict[str, Any]) -> None:
        """No edit counts until reading it back gives what was meant, and nothing else."""
        if _pruned(self._format.parse(text)) != _pruned(expected):
            raise ValueError("it is written in a way that esfis cannot change safely")
        self.text, self._data = text, expected


def _takes(container: object, key: str | int) -> bool:
    return isinstance(container, list if isinstance(key, int) else dict)


def _has(container: Any, key: str | int) -> bool:
    return key < len(container) if isinstance(key, int) else key in container


def _pruned(data: dict[str, Any]) -> dict[str, Any]:
    """A TOML table that was only implied goes with its last member."""
    return {key: value for key, value in data.items() if value != {}}


def _dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))
