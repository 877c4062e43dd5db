"""Takes credentials out of text, except what the user has seen and called harmless."""

import hashlib
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

from esfis.core.text import secrets


class Redaction(NamedTuple):
    """A passage that is taken for a credential. It is only for showing to the user."""

    text: str
    kind: str


@dataclass(frozen=True)
class _Screening:
    harmless: Set[str] = frozenset()
    taken: dict[Redaction, None] = field(default_factory=dict)


# An import screens text in every one of its readers, so the choice is not passed down to each.
_screening: ContextVar[_Screening | None] = ContextVar("screening", default=None)


def fingerprints(passages: Iterable[str]) -> frozenset[str]:
    """How harmless passages are named, so that imports.json holds no text."""
    encoded = (passage.encode(errors="replace") for passage in passages)
    return frozenset(hashlib.sha256(one).hexdigest()[:32] for one in encoded)


@contextmanager
def sparing(harmless: Set[str]) -> Iterator[dict[Redaction, None]]:
    """In the block, passages with these fingerprints stay. Yields those that are taken out."""
    outer = _screening.get() or _Screening()
    token = _screening.set(screening := _Screening(outer.harmless | harmless))
    try:
        yield screening.taken
    finally:
        _screening.reset(token)


def redact(text: str) -> tuple[str, list[str]]:
    """The text with a marker in place of each credential, and the kinds that were found."""
    screening, parts, kinds, position = _screening.get() or _Screening(), [], [], 0
    for secret in secrets.find(text):
        passage = text[secret.start : secret.end]
        if screening.harmless.isdisjoint(fingerprints([passage])):
            parts += [text[position : secret.start], secret.marker]
            position = secret.end
            kinds.append(secret.kind)
            screening.taken[Redaction(passage, secret.kind)] = None
    return "".join(parts) + text[position:], list(dict.fromkeys(kinds))
