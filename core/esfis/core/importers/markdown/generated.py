"""Takes out of a document what its owner did not write: tools' blocks, comments and boilerplate."""

import re
from collections import defaultdict
from collections.abc import Iterator

from esfis.core.delivery import rules
from esfis.core.importers.markdown import blocks

_COMMENT = re.compile(
    # Only a comment that begins its line may run over several.
    r"^ *<!--(?s:(?!<!--).)*?-->|<!--(?:(?!<!--).)*?-->|</?claude-mem-context>",
    re.MULTILINE,
)
_OPENS, _CLOSES = {"start", "begin"}, {"end", "stop"}
# Markers with these words enclose the owner's own text.
_OWNERS = {
    "manual",
    "user",
    "custom",
    "ignore",
    "disable",
    "enable",
    "todo",
    "more",
    "slide",
    "pagebreak",
}
_BOILERPLATE = re.compile(
    r"^(?:This file provides guidance to|Este archivo proporciona|Aquest fitxer proporciona)"
    r" [^\n]{0,60}(?:Claude Code|AI|agents|Codex|Gemini)[^\n]{0,80}reposit\w+\.$|"
    # These are the lines that --connect suggests, however they were wrapped or listed.
    + "|".join(
        r"(?:[-*>] +)?" + r"\s+".join(map(re.escape, line.split()))
        for line in rules.POINTER.split("\n")
    ),
    re.MULTILINE,
)


def without(text: str) -> tuple[str, list[str]]:
    """The owner's text, and the names of the tools' blocks that were in it."""
    kept, names, position = [], [], 0
    for start, end, name in sorted(_spans(text), key=lambda span: (span[0], -span[1])):
        if start >= position:
            kept.append(text[position:start])
            names += [name] if name else []
            position = end
    return _BOILERPLATE.sub("", "".join([*kept, text[position:]])), names


def _spans(text: str) -> Iterator[tuple[int, int, str]]:
    """Each comment, and each block between two comments that name the same tool."""
    opened: defaultdict[str, list[tuple[int, list[str]]]] = defaultdict(list)
    for comment in _outside_code(text):
        yield comment.start(), comment.end(), ""
        words = re.findall(r"[^\W_]+", comment[0].lower())
        name = [word for word in words if word not in _OPENS | _CLOSES]
        if not name or _OWNERS.intersection(name):
            continue
        closes = not _CLOSES.isdisjoint(words) or bool(re.match(r" *<(!--\s*)?/", comment[0]))
        is_bare = len(name) == len(words) and len(comment[0].strip("<!-> ").split()) == 1
        earlier = opened[name[0]]
        if (closes or is_bare) and earlier and earlier[-1][1][: len(name)] == name:
            yield earlier.pop()[0], comment.end(), " ".join(name)
        elif not closes and (is_bare or not _OPENS.isdisjoint(words)):
            earlier.append((comment.start(), name))


def _outside_code(text: str) -> Iterator[re.Match[str]]:
    comments = list(_COMMENT.finditer(text))
    code = blocks.code_lines(text) if comments else set()
    line = position = 0
    for comment in comments:
        line += text.count("\n", position, comment.start())
        position = comment.start()
        is_in_backticks = text[max(position - 200, 0) : position].rpartition("\n")[2].count("`") % 2
        if line not in code and not is_in_backticks:
            yield comment
