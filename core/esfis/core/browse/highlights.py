"""Where the words of a search are in a text."""

import re
from collections.abc import Iterator
from functools import lru_cache

from esfis.core.text.words import stem, words

LEAD_CHARS = 24

_WORD = re.compile(r"\w(?:[\w\u0300-\u036f]|·(?=\w))*")


def highlighted_spans(text: str, search: str) -> Iterator[tuple[int, int]]:
    """Words that share a stem with one searched for, or that begin with it."""
    typed, stems = _terms(search)
    if not typed:
        return
    for word in _WORD.finditer(text):
        found = list(words(word[0]))
        if len(found) > 1 and not word[0].isascii():  # a script with no spaces, searched by pairs
            pairs = (i for i in range(*word.span()) if text[i : i + 2] in typed)
            yield from ((i, i + 2) for i in pairs)
        elif any(one.startswith(typed) or stem(one) in stems for one in found):
            yield word.span()


def matching_place(text: str, search: str, passage: str | None) -> tuple[int, int] | None:
    """Where a search found a text: the passage that recall chose, or else the first word."""
    if passage and (start := text.find(passage)) >= 0:
        return start, start + len(passage)
    return next(highlighted_spans(text, search), None)


def glimpse(text: str, search: str, passage: str | None, size: int) -> tuple[int, str]:
    """A stretch that starts a few words before what the search found, and where it starts."""
    start, end = matching_place(text, search, passage) or (0, 0)
    first_word = start + next(highlighted_spans(text[start:end], search), (0, 0))[0]
    if first_word - start > LEAD_CHARS or not passage:
        earliest = max(first_word - LEAD_CHARS, 0)
        start = earliest and (text.find(" ", earliest, first_word) + 1 or first_word)
    return start, text[start : start + size]


@lru_cache(maxsize=4)
def _terms(search: str) -> tuple[tuple[str, ...], frozenset[str]]:
    typed = tuple(dict.fromkeys(words(" ".join(_WORD.findall(search)))))
    return typed, frozenset(map(stem, typed))
