"""Converts times. esfis keeps whole seconds since the epoch, and shows local ISO 8601."""

import re
import time
from datetime import UTC, date, datetime, timedelta
from datetime import time as time_of_day

from esfis.core.errors import InvalidInput
from esfis.core.messages import Message

When = str | date | datetime

_DURATION = re.compile(r"\+?(\d{1,6}) ?(h|hours?|d|days?|w|weeks?|y|years?)", re.IGNORECASE)
_UNIT_S = {"h": 3600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}
# The supported times, from 1971 to 2999. Windows cannot give the local time much outside that.
KNOWN = range(31_622_400, 32_503_600_000)


def now() -> int:
    return int(time.time())


def local(moment: int) -> datetime:
    """The moment in local time, or in UTC if it is from a clock that was far wrong."""
    if not KNOWN.start <= moment < KNOWN.stop:
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=moment)
    return datetime.fromtimestamp(moment).astimezone()


def to_iso(moment: int) -> str:
    return local(moment).isoformat()


def from_iso(text: str) -> int:
    """Parse ISO 8601, or raise ValueError. With no zone it is local, and with no time 00:00."""
    moment = datetime.fromisoformat(text)
    if not 1970 < moment.year < 3000 or int(moment.timestamp()) not in KNOWN:
        raise ValueError(Message("the year must be from 1971 to 2999"))
    return int(moment.timestamp())


def from_stored(text: str) -> int:
    """Like `from_iso`, for a time that esfis wrote. The clock may have been reset to 1970 then."""
    moment = datetime.fromisoformat(text)
    return (
        int(moment.timestamp()) if moment.tzinfo and 1900 < moment.year < 9000 else from_iso(text)
    )


def parse(when: When, name: str, other_forms: str = "", *, is_start: bool = False) -> int:
    """Parse a time that a user gave.

    A bare date includes its whole day: it means the day's end, or with `is_start` its start.
    """
    if not isinstance(when, When):
        raise InvalidInput("{field} must be a text, a date or a datetime.", field=name)
    text = when.strip() if isinstance(when, str) else when.isoformat()
    try:
        if len(text) <= len("2027-01-31"):
            hour = time_of_day() if is_start else time_of_day(23, 59, 59)
            text = datetime.combine(date.fromisoformat(text), hour).isoformat()
        return from_iso(text)
    except ValueError as error:
        raise InvalidInput(
            "{field} must be {what}a date such as 2027-01-31, or a time such as 2027-01-31T18:00, "
            "not {value!r}{cause}.",
            field=name,
            what=other_forms,
            value=text[:40],
            cause="" if "isoformat" in str(error) else Message(" ({cause})", cause=error),
        ) from error


def parse_expiry(when: When) -> int | None:
    """Parse an expiry, which is a date, a time, a duration or "never". Returns None for "never"."""
    if isinstance(when, str) and when.strip().lower() == "never":
        return None
    if (seconds := _duration(when)) is not None:
        if now() < KNOWN.stop <= now() + seconds:  # a clock that is far wrong is not refused
            raise InvalidInput('The expiry is too far off. For none, give "never".')
        return now() + seconds
    return parse(
        when, Message("The expiry"), Message('"never", a duration such as 12h, 30d or 2w, ')
    )


def parse_past(when: When, name: str, *, is_start: bool = False) -> int:
    """Parse an end of a period, which is a date, a time, or a duration back from now."""
    if (seconds := _duration(when)) is not None:
        return max(now() - seconds, 0)
    return parse(when, name, Message("a duration such as 12h, 30d or 2w, "), is_start=is_start)


def _duration(when: When) -> int | None:
    found = _DURATION.fullmatch(when.strip()) if isinstance(when, str) else None
    return int(found[1]) * _UNIT_S[found[2][0].lower()] if found else None
