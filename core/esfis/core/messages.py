"""What the core says to people. It speaks English, and the window translates."""

from collections.abc import Iterable
from typing import Any, Self


class Message(str):
    """A sentence in English that keeps its template and its values.

    The window looks the template up in its catalogue, and fills the translation in. A value that is
    itself a Message is translated too, and any other is the user's text, which is never changed.
    """

    template: str
    values: dict[str, object]

    def __new__(cls, template: str, /, **values: object) -> Self:
        """With no values, the template is the text itself, and may hold braces."""
        values = {k: str(v) if isinstance(v, BaseException) else v for k, v in values.items()}
        message = super().__new__(cls, template.format(**values) if values else template)
        message.template, message.values = template, values
        return message

    def __str__(self) -> Self:
        """An error's `str` is then its Message, template included."""
        return self

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, object]]:  # for copy and pickle
        return (self.template,), self.values


def joined(parts: Iterable[str], separator: str = " ") -> Message:
    """Several messages as one. Each is translated by itself."""
    values = {f"part{number}": part for number, part in enumerate(parts)}
    return Message(separator.join(f"{{{name}}}" for name in values), **values)


def system_cause(error: OSError) -> str:
    """Why the system refused, in its own words. The catalogue has the common causes."""
    return Message(error.strerror) if error.strerror else str(error)


def to_stored(value: object) -> Any:
    """A message, or one of its values, as JSON from which `from_stored` makes it again."""
    if isinstance(value, Message):
        values = {name: to_stored(one) for name, one in value.values.items()}
        return {"template": value.template, "values": values}
    return value if value is None or isinstance(value, int | float) else str(value)


def from_stored(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    return Message(stored["template"], **{k: from_stored(v) for k, v in stored["values"].items()})
