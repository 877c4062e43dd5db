"""Tells the text that announces what follows, such as "Never do these:"."""

import re

from esfis.core.types import lines

# Every statement repeats its headings and its lead-ins, so each is cut to about this length.
CONTEXT_CHARS = 200

COLON = re.compile(r"[:：]([*_]*)$")
_FORBIDS = re.compile(
    r"(?i)\b(?:never|not?\b|don.t|avoid|reject|forbid|prohib|banned|nunca|jamás|mai\b|evit|rechaz|rebut)"
)
_POINTS_AHEAD = re.compile(
    r"(?i)\b(?:these|following|below|things|est[ao]s|siguientes?|aquest[eo]s|següents?)\b"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


def announces(text: str) -> bool:
    """Whether it ends in a colon, or forbids something that is still to come."""
    return bool(COLON.search(text)) or any(
        _FORBIDS.search(one) and _POINTS_AHEAD.search(one) for one in _SENTENCE_END.split(text)
    )


def lent(text: str) -> str:
    """What a text lends to the blocks below it: all of it, or the sentences that matter most."""
    line = lines.one_line(re.sub(r"(?m)^> ?", "", text))
    if len(line) <= CONTEXT_CHARS:
        return line
    sentences = _SENTENCE_END.split(line)
    chosen = dict.fromkeys((next(filter(announces, sentences), sentences[0]), sentences[-1]))
    return " … ".join(lines.shortened(sentence, CONTEXT_CHARS) for sentence in chosen)
