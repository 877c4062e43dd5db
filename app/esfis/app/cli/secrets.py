"""Shows someone at a terminal what would be redacted, and lets them keep it."""

from collections.abc import Sequence

from esfis.app.cli import output
from esfis.core.text.redaction import Redaction
from esfis.core.types import lines

MOST_ASKED = 20


def harmless(redactions: Sequence[Redaction]) -> list[str]:
    """The passages that the user keeps. Enter takes one out."""
    kept = []
    for one in redactions[:MOST_ASKED]:
        shown = lines.shortened(lines.one_line(one.text), 200)
        if output.agrees(f"This looks like a secret ({one.kind}): {shown}\nKeep it in the text?"):
            kept.append(one.text)
    return kept
