"""Splits a request into its clauses, and a long text at natural breaks."""

import re
from collections.abc import Iterator

from esfis.core.text.words import words

MAX_CLAUSES = 8  # each costs a search; a question with more is searched whole

_ASKING = (
    "(?:(?:a|de|en|per|por|amb|con|hasta|fins|desde|in|on|at|to|for|from) )?"
    "(?:what|when|where|who|whose|which|why|how|qu[eéè]|cu[aá]ndo|d[oó]nde|qui[eé]n(?:es)?"
    "|cu[aá]l(?:es)?|c[oó]mo|cu[aá]nt[oa]s?|quan|qui|quin(?:a|s|es)?|com|quant(?:a|s|es)?"
    r"|on(?= \w+))\b"
)
_AND = r"(?:and also|y también|i també|and|y|(?-i:i)|also|plus)"
_TELL_ME = r"(?:tell|remind|show) me\b|dime\b|recu[eé]rdame\b|(?:digue|recorda)['’s-]+me?\b"
_OPENS_A_QUESTION = re.compile(rf"(?i)¿|^{_ASKING}|\b(?!on ){_ASKING}")
# A question mark ends a question. "And" or a semicolon does if another question word follows it.
_BREAK = re.compile(
    rf"(?i)(?<=\?)\s++(?:¿?{_AND},? )?|(?:,? {_AND}| [+&]|;|\.) (?=¿|{_ASKING})|[.;,] also,? "
    rf"|,? {_AND} (?={_TELL_ME})"
)
_COMMA = re.compile(rf"(?i), (?={_ASKING})")
_LIST = re.compile(rf"(?i), (?:{_AND} )?| {_AND} ")
_OWN = re.compile(r"(?i)\b(?:my|our|mis?|nuestr[oa]s?|meus?|mev(?:a|es)|nostr[ea]s?)\b")


def of(question: str) -> list[str]:
    """The separate things that a question asks. Empty if it asks only one."""
    text = " ".join(question.split())
    clauses = _BREAK.split(text)
    if len(clauses) > 1:
        # In "I fly on Monday. What should I pack?", the first sentence only sets the scene.
        asks = any(c.endswith("?") or _OPENS_A_QUESTION.search(c) for c in clauses[:-1])
        if not asks and f"{clauses[0]}. " in text:
            clauses = _listed(text)
        else:
            clauses = [piece for clause in clauses for piece in _COMMA.split(clause)]
    else:
        clauses = _listed(text)
    clauses = [clause.rpartition(": ")[2] for clause in clauses]  # "Two things: …"
    clauses = [clause for clause in clauses if any(words(clause))]
    return clauses if 1 < len(clauses) <= MAX_CLAUSES else []


def _listed(text: str) -> list[str]:
    """The items of "my rate, the dates and my allergy", or of "my rate and my allergy"."""
    items = _LIST.split(text)
    if re.search(r"[.?!] ", text) or not re.search(rf"(?i) {_AND} [^,]*$", text):
        return []
    return items if (len(items) > 2 and ", " in text) or all(map(_OWN.search, items)) else []


_BREAKS = (re.compile(r"\n\s*\n"), re.compile(r"\n|[.!?…]\s|[。！？]"), re.compile(r"\s"))


def split(text: str, size: int) -> Iterator[str]:
    """Yield pieces of at most `size` characters, cut at a paragraph, a sentence or else a word."""
    start = 0
    while len(text) - start > size:
        earliest, end = start + size // 4, start + size
        for pattern in _BREAKS:
            if breaks := list(pattern.finditer(text, earliest, end)):
                end = breaks[-1].end()
                break
        if piece := text[start:end].strip():
            yield piece
        start = end
    if piece := text[start:].strip():
        yield piece
