"""A conversation as Observe reads it, whatever its format was, and what a format's reader is."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

from esfis.core.types import lines
from esfis.core.types.inputs import MAX_CONVERSATION_BYTES
from esfis.core.util import times

Record = dict[str, Any]

# What a reader raises when a conversation is not in the shape that it expects.
WRONG_SHAPE = (LookupError, TypeError, AttributeError, ValueError)
# The line that opens each of several conversations in one text.
HEADING = re.compile(r"^═══ .* ═══$", re.MULTILINE)
TITLE_CHARS = 200


@dataclass(frozen=True)
class Turn:
    is_user: bool
    said: str
    at: int | None


@dataclass(frozen=True)
class Chat:
    title: str
    at: int | None  # when it was last spoken in
    text: str

    @classmethod
    def of(cls, turns: Iterable[Turn], title: object = None, at: int | None = None) -> "Chat":
        """Write out the turns. `at` is the date of those that have none.

        It stops once the text is over the limit, since such a text is never sent.
        """
        name = title.strip() if isinstance(title, str) else ""
        written, size, last = [], 0, at
        for turn in turns:
            # A tool can leave a lone surrogate when it cuts a text in the middle of an emoji.
            said = turn.said.encode(errors="replace").decode().replace("\0", "").strip()
            if not said:
                continue
            last = turn.at or last
            name = name or (said[:TITLE_CHARS] if turn.is_user else "")
            # Later lines are indented, so that none can pass for a turn's start or a heading.
            written.append(f"{_label(turn, at)}: " + "\n  ".join(said.splitlines()) + "\n\n")
            if (size := size + len(written[-1])) > MAX_CONVERSATION_BYTES:
                break
        return cls(lines.shortened(lines.one_line(name), TITLE_CHARS), last, "".join(written))

    @property
    def headed_text(self) -> str:
        return f"═══ {self.title} ═══\n\n{self.text}"


@dataclass(frozen=True)
class Reader:
    name: str
    is_export: bool  # a JSON list of conversations, and not one conversation in JSON lines
    recognises: Callable[[Record], bool]  # is given a file's first records, the last one cut short
    split: Callable[[IO[bytes]], Iterator[Any]]  # yields what `chat` takes, for each conversation
    chat: Callable[[Any], Chat]


def moment(value: object) -> int | None:
    """A time given in Unix seconds or milliseconds, or in ISO 8601. Otherwise None."""
    with suppress(TypeError, ValueError, ArithmeticError):
        if isinstance(value, str):
            return times.from_iso(value)
        number = int(float(str(value)))
        return next((at for at in (number, number // 1000) if at in times.KNOWN), None)
    return None


def texts(blocks: object, *kinds: str) -> list[str]:
    """The texts of a message's blocks of these kinds. A bare string is one text."""
    if not isinstance(blocks, list):
        return [blocks] if isinstance(blocks, str) else []
    found = (b.get("text") for b in blocks if isinstance(b, dict) and b.get("type") in kinds)
    return [text.strip() for text in found if isinstance(text, str)]


def branch(nodes: Mapping[str, Record], leaf: str, parent_key: str) -> list[Record]:
    """The nodes from a tree's root down to a leaf. The rest were edited away or regenerated."""
    found: dict[str, Record] = {}
    name: Any = leaf
    while name in nodes and name not in found:
        found[name] = nodes[name]
        name = nodes[name].get(parent_key)
    return list(reversed(found.values()))


def _label(turn: Turn, at: int | None) -> str:
    """The speaker's label. The user's has the date, so that the model can resolve "tomorrow"."""
    if not turn.is_user:
        return "Assistant"
    day = turn.at or at
    return f"User ({times.local(day):%Y-%m-%d})" if day else "User"
