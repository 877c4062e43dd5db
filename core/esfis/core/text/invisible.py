"""Makes visible what no screen shows and a model still reads, so the user sees all of a text."""

import re

_FIRST_TAG = 0xE0000
# A flag such as Scotland's is a black flag and a few tags. Emoji and some scripts need one or two
# joiners or selectors in a row, and never more.
_HIDDEN = re.compile(
    "(?P<flag>\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f)"
    "|(?P<tags>[\U000e0000-\U000e007f]+)"
    "|[\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]{4,}"
)


def marked(text: str) -> str:
    return text if text.isascii() else _HIDDEN.sub(_mark, text)


def _mark(found: re.Match[str]) -> str:
    if found["flag"]:
        return found[0]
    letters = (chr(ord(tag) - _FIRST_TAG) for tag in found["tags"] or "")
    said = "".join(filter(str.isprintable, letters))
    return f"[hidden text: {said}]" if said else f"[{len(found[0])} invisible characters]"
