"""Turns the bytes of a user's file into text."""

import math

from esfis.core.errors import InvalidInput

# Text in another code page is also valid cp1252, but looks more garbled than this.
_MOST_GARBLED = 0.5


def decoded(data: bytes) -> str:
    """Read UTF-8, UTF-16 or cp1252. Raises InvalidInput for anything else."""
    from charset_normalizer import from_bytes  # most starts read no file of the user's

    readings = from_bytes(
        data,
        threshold=math.inf,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    )
    # The library's own best guess takes a short UTF-8 text, such as "a → b", for cp1252.
    for reading in sorted(readings, key=lambda one: one.encoding == "cp1252"):
        if reading.encoding != "cp1252" or reading.chaos < _MOST_GARBLED:
            return str(reading)
    raise InvalidInput("It is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
