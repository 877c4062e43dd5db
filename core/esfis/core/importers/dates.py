"""Dates as notes and other programs write them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, tzinfo

from esfis.core.text import periods
from esfis.core.text.words import fold
from esfis.core.util import times

_ISO_DAY = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_YEAR_FIRST = re.compile(r"\d{4}")
# No field of one equals that of the other, so what a text leaves out shows as a difference.
_UNSTATED = (datetime(2001, 1, 1, 0), datetime(2002, 3, 3, 12))  # noqa: DTZ001


def parse(value: object, zone: tzinfo | None = None) -> int | None:
    """The moment, or None if it is no date or may be two, as 03/04/2026.

    A time that has no zone is in `zone`, which by default is the local one.
    """
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, int | float):
            return int(value) if int(value) in times.KNOWN else None
        if isinstance(value, str) and re.search(r"\d{4}", value) and len(value) < 100:
            found = _read(value.strip())
            if not isinstance(found, datetime):
                return _during(found)
            return times.from_iso(found.replace(tzinfo=found.tzinfo or zone).isoformat())
    return None


def within(text: str) -> int | None:
    """The day that a heading or a file's name gives as 2026-03-19, unless it is still to come."""
    day = parse(found[0]) if (found := _ISO_DAY.search(text)) else None
    return day if day and day <= times.now() else None


def _read(text: str) -> date:
    with suppress(ValueError):
        return (date if len(text) <= len("2026-03-04") else datetime).fromisoformat(text)
    from dateutil import parser  # most dates are in ISO 8601

    text = re.sub(r"(?i)\b(?:del?\b|d['’])|[^\W\d_]{3,}", _in_english, text)
    one = parser.parse(text, default=_UNSTATED[0])
    other = parser.parse(text, default=_UNSTATED[1], dayfirst=not _YEAR_FIRST.match(text))
    if one.date() != other.date():
        raise ValueError("it is ambiguous or incomplete")
    return one if one == other else one.date()


def _in_english(word: re.Match[str]) -> str:
    if month := periods.MONTHS.get(fold(word[0])):
        return next(name for name, number in periods.MONTHS.items() if number == month)
    return "" if word[0].lower() in ("de", "del", "d'", "d’") else word[0]


def _during(day: date) -> int:
    """A moment of that day here, and in as many other time zones as can be."""
    first, last = (times.from_iso(f"{day}T{hour}") for hour in ("00:00:00", "23:59:59"))
    noon = int(datetime.combine(day, time(12), UTC).timestamp())
    return max(first, min(noon, last, times.now() if first <= times.now() else last))
