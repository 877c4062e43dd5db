"""Finds credentials in text.

A credential is told by its shape, by its place in a URL, a command or a call, or by the name that
it is given. A hash or a UUID with none of these marks is left alone. Every pattern must take
linear time, since a text can be 5 MiB long.
"""

from collections.abc import Iterable
from typing import NamedTuple

from esfis.core.text.secrets import names, places, shapes
from esfis.core.text.secrets.values import Span

# The surest rules come first, so that a vendor's token is reported as that vendor's.
_RULES = (
    shapes.private_keys,
    places.url_passwords,
    shapes.vendor_tokens,
    places.placed_values,
    names.named_values,
    places.table_cells,
    shapes.prefixed_keys,
)
_MAX_ROUNDS = 4  # real text needs one, and another to see that nothing is left


class Secret(NamedTuple):
    start: int
    end: int
    kind: str

    @property
    def marker(self) -> str:
        return f"[redacted {self.kind}]"


def find(text: str) -> list[Secret]:
    """The credentials in the text, in order. They do not overlap."""
    found: list[Secret] = []
    # Each rule reads the text as redacted so far. A marker changes what stands next to it, which
    # can expose another credential, so the rules go round until all of them find nothing.
    redacted, idle = text, 0
    for rule in _RULES * _MAX_ROUNDS:
        if new := _located(rule(redacted), found):
            found = sorted(found + new)
            redacted, idle = _replaced(text, found), 0
        elif (idle := idle + 1) == len(_RULES):
            break
    return found


def _replaced(text: str, found: list[Secret]) -> str:
    parts, position = [], 0
    for secret in found:
        parts += [text[position : secret.start], secret.marker]
        position = secret.end
    return "".join(parts) + text[position:]


def _located(spans: Iterable[Span], marked: list[Secret]) -> list[Secret]:
    """Moves spans of the redacted text to the original, and drops those that overlap another."""
    located: list[Secret] = []
    passed = shift = 0  # the markers before a span, and how much text they have taken away
    for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
        while passed < len(marked) and marked[passed].start <= start + shift:
            shift += marked[passed].end - marked[passed].start - len(marked[passed].marker)
            passed += 1
        new = Secret(start + shift, end + shift, kind)
        before = [*marked[passed - 1 : passed], *located[-1:]]
        if all(other.end <= new.start for other in before) and (
            passed == len(marked) or new.end <= marked[passed].start
        ):
            located.append(new)
    return located
