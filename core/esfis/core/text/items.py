"""Recognises the items of a memory's text in a later version of its document.

A short section is one memory, and changes as a whole when one of its bullets does. Its items show
which of the new bullets the memory had. They are short hashes, so they can outlive the text.
"""

import hashlib
import re
from itertools import islice
from pathlib import PurePath

# Only a text this short can be a whole section. A longer one is a single item.
SECTION_CHARS = 1500
# The headings before an item end at one of its first few colons or full stops.
MOST_HEADINGS = 12

_MARKER = r"[ \t]*(?:[-*+•]|\d+[.)])[ \t]+"
_HEADING_END = re.compile(r"[:.!?：][*_]*\s")


def of_text(text: str) -> set[str]:
    """The hash of everything in a memory's text that may have been one item of its document."""
    pieces = [text]
    if len(text) <= SECTION_CHARS:
        pieces += re.split(rf"\n{_MARKER}", text) + re.split(rf"\n(?:{_MARKER})?", text)
    after_headings = (text[m.end() :] for m in islice(_HEADING_END.finditer(text), MOST_HEADINGS))
    return set(map(of_item, (*pieces, *after_headings)))


def of_item(body: str) -> str:
    """Rewrapping an item does not change its hash."""
    return hashlib.sha256(" ".join(body.split()).encode(errors="replace")).hexdigest()[:12]


def of_place(path: PurePath) -> str:
    """A hash of the file or the folder that items were in."""
    return f"@{of_item(str(path))}"


def is_place(hashed: str) -> bool:
    return hashed.startswith("@")


def of_memory(text: str, path: str) -> tuple[str, ...]:
    """The hashes of an imported memory's items, its file and its folder."""
    return tuple(sorted({*of_text(text), of_place(file := PurePath(path)), of_place(file.parent)}))
