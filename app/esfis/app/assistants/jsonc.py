"""Edits JSON, with or without comments, in the file's own indentation and line ends.

The `json` module parses a copy in which comments are replaced with spaces, so that offsets in the
copy match those in the original.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from esfis.app.assistants.documents import Keys
from esfis.core.messages import Message

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*[\s\S]*?(?:\*/|(?P<open>\Z))")
_TRAILING_COMMA = re.compile(rf"({_STRING}|[\[{{,]\s*+,)|,(?=\s*+[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Node:
    key: str | int
    start: int  # the offset of its key, or of its value if it has no key
    value: int
    end: int


@dataclass(frozen=True)
class Json:
    comments: bool
    trailing_commas: bool

    def parse(self, text: str) -> dict[str, Any]:
        plain = _without_comments(text) if self.comments else text
        plain = _without_trailing_commas(plain) if self.trailing_commas else plain
        data = json.loads(plain) if plain.strip() else {}
        if not isinstance(data, dict):
            raise ValueError(Message("it does not hold a JSON object"))
        return data

    def put(self, text: str, keys: Keys, value: object) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        if not (plain := _without_comments(text)).strip():
            text += newline if text.strip() and not text.endswith("\n") else ""
            return self.put(f"{text}{{}}{newline}", keys, value)
        parent, members = _container(plain, keys[:-1])
        top = _container(plain, ())[1]
        step = (top and _indent_at(text, top[0].start)) or "  "
        is_one_line = bool(members) and "\n" not in text[parent.value : parent.end]
        outer = _indent_at(text, parent.value)
        margin = newline + (_indent_at(text, members[-1].start) if members else outer + step)
        written = json.dumps(value, ensure_ascii=False, indent=None if is_one_line else step)
        written = written.replace("\n", margin)
        if old := _member(members, keys[-1]):
            return text[: old.value] + written + text[old.end :]

        name = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
        addition = (" " if is_one_line else margin) + name + written
        # Insert after any trailing comments, because they belong to the previous member.
        at = len(text[: parent.end - 1].rstrip())
        at += len(re.match(r"[ \t]*(?=[\r\n])|", text[at:])[0])  # type: ignore[index]
        head, tail = text[:at], text[at:]
        if not members:
            closing = newline + outer if at == parent.value + 1 else ""
            closing = "" if "\n" in text[at : parent.end] else closing
            return head + addition + closing + tail
        last = members[-1].end
        if "," in plain[last : parent.end]:
            return f"{head}{addition},{tail}"
        return f"{head[:last]},{head[last:]}{addition}{tail}"

    def remove(self, text: str, keys: Keys) -> str:
        plain = _without_comments(text)
        parent, members = _container(plain, keys[:-1])
        gone = _member(members, keys[-1])
        assert gone
        start = len(text[: gone.start].rstrip())
        if (line := text.rfind("\n", start, gone.start)) >= 0:
            ends_its_line = re.match(r"[ \t]*,?[ \t]*[\r\n]", text[gone.end : parent.end])
            ends_a_comment = not _without_comments(text[:start] + "x").endswith("x")
            is_needed = ends_a_comment and not ends_its_line
            start = gone.start if is_needed else line - (text[line - 1] == "\r")
        after = re.compile(r"\s*,").match(plain, gone.end)
        comma = after.end() - 1 if after else plain.rfind(",", members[0].end, gone.start)
        cuts = [(start, gone.end), *([(comma, comma + 1)] if comma >= 0 else [])]
        for first, last in sorted(cuts, reverse=True):
            text = text[:first] + text[last:]
        return text

    def hollow(self, text: str, keys: Keys) -> str | None:
        if not (plain := _without_comments(text)).strip():
            return text
        node, _ = _container(plain, keys)
        if text[node.value + 1 : node.end - 1].strip():
            return None
        return text[node.value : node.end]

    def rewrite(self, text: str, keys: Keys, hollow: str) -> str:
        node, _ = _container(_without_comments(text), keys)
        if _without_comments(hollow).strip():
            return text[: node.value] + hollow + text[node.end :]
        # The file had no object at first. Remove the object, unless comments were added since.
        return hollow if (text[: node.value] + text[node.end :]).strip() == hollow.strip() else text


JSON = Json(comments=False, trailing_commas=False)
JSON_WITH_COMMENTS = Json(comments=True, trailing_commas=False)
JSONC = Json(comments=True, trailing_commas=True)


def _without_comments(text: str) -> str:
    def blank(match: re.Match[str]) -> str:
        is_kept = match[1] is not None or match["open"] is not None
        return match[0] if is_kept else re.sub(r"[^\r\n]", " ", match[0])

    return _COMMENT.sub(blank, text)


def _without_trailing_commas(plain: str) -> str:
    return _TRAILING_COMMA.sub(lambda match: match[1] or " ", plain)


def _container(plain: str, keys: Keys) -> tuple[_Node, list[_Node]]:
    plain = _without_trailing_commas(plain)
    start = plain.index("{")
    node = _Node("", start, start, len(plain.rstrip()))
    for key in keys:
        node = _member(_members(plain, node), key) or node
    return node, _members(plain, node)


def _members(plain: str, parent: _Node) -> list[_Node]:
    def next_token(at: int) -> int:
        return _BETWEEN.match(plain, at).end()  # type: ignore[union-attr]

    found: list[_Node] = []
    end = parent.value + 1
    while (start := next_token(end)) < parent.end - 1:
        key, value = len(found), start
        if plain[parent.value] == "{":
            key, end = _DECODER.raw_decode(plain, start)
            value = next_token(end)
        end = _DECODER.raw_decode(plain, value)[1]
        found.append(_Node(key, start, value, end))
    return found


def _member(members: list[_Node], key: str | int) -> _Node | None:
    """Find a member by its key. If the key is repeated the last one wins, as in JSON parsers."""
    return next((member for member in reversed(members) if member.key == key), None)


def _indent_at(text: str, place: int) -> str:
    return _INDENT.match(text, text.rfind("\n", 0, place) + 1)[0]  # type: ignore[index]
