"""Lists the conversations of an export, and then reads those that are chosen.

The files are read twice, so that only the chosen texts are ever held in memory.
"""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from esfis.core.errors import InvalidInput
from esfis.core.messages import Message
from esfis.core.text.words import fold
from esfis.core.transcripts import formats, sources, streams
from esfis.core.transcripts.chat import WRONG_SHAPE, Chat, Reader
from esfis.core.types.inputs import MAX_CONVERSATION_BYTES
from esfis.core.types.serialiser import Result
from esfis.core.util import times
from esfis.core.util.archives import MIB, Member

# Called after each conversation that is read. It may raise, to stop the reading.
OnStep = Callable[[], None]

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _File:
    name: str
    member: Member
    reader: Reader

    def records(self) -> Iterator[tuple[int, Any]]:
        with self.member.open() as stream:
            yield from enumerate(self.reader.split(streams.in_utf8(stream)[1]), 1)


@dataclass(frozen=True, eq=False, slots=True)
class Listed(Result):
    title: str
    date: datetime | None  # of its last turn
    size: int  # the bytes of what was said, with the title
    file: _File
    place: int

    def to_json(self) -> dict[str, object]:
        return {
            "title": self.title,
            "date": self.date and self.date.isoformat(),
            "bytes": self.size,
            "format": self.file.reader.name,
        }


class Export:
    def __init__(self, paths: Iterable[Path], on_step: OnStep) -> None:
        self.skipped = 0  # the conversations and files that were damaged or unknown
        found: dict[bytes, Listed] = {}
        for file in self._files(paths):
            with sources.explained(file.name):
                for place, record in file.records():
                    on_step()
                    if (chat := self._chat(file, place, record)) and chat.text:
                        data = chat.headed_text.encode()
                        date = times.local(chat.at) if chat.at else None
                        listed = Listed(chat.title, date, len(data), file, place)
                        # A folder may have both a zip and what was unpacked from it.
                        found.setdefault(hashlib.sha256(data).digest(), listed)
        self.conversations = sorted(found.values(), key=_time)

    def text_of(self, chosen: Sequence[Listed], on_step: OnStep = lambda: None) -> str:
        """The chosen conversations in one text, each under its heading."""
        if (size := size_of(chosen)) > MAX_CONVERSATION_BYTES:
            raise InvalidInput(
                "The chosen conversations have {n:,.1f} MiB, over the limit of {limit} MiB "
                "at a time. Choose fewer, by date or by title.",
                n=size / MIB,
                limit=MAX_CONVERSATION_BYTES // MIB,
            )
        wanted: dict[_File, dict[int, Listed]] = {}
        for one in chosen:
            wanted.setdefault(one.file, {})[one.place] = one
        texts: dict[Listed, str] = {}
        for file, places in wanted.items():
            with sources.explained(file.name):
                for place, record in file.records():
                    on_step()
                    if place in places:
                        chat = self._chat(file, place, record)
                        if not chat or chat.title != places[place].title:
                            break
                        texts[places.pop(place)] = chat.headed_text
                    if not places:
                        break
                if places:
                    raise InvalidInput("It has changed since it was listed. Open it again.")
        return "".join(texts[one] for one in chosen)

    def _files(self, paths: Iterable[Path]) -> Iterator[_File]:
        for path in paths:
            for name, member in sources.within(path):
                with sources.explained(name):
                    reader = formats.reader_of(member)
                if reader:
                    yield _File(name, member, reader)
                else:
                    self._skip(f"{name}: it has no conversations in a known format")

    def _chat(self, file: _File, place: int, record: Any) -> Chat | None:
        try:
            return file.reader.chat(record)
        except WRONG_SHAPE:
            self._skip(f"conversation {place} of {file.name}: it is damaged")
            return None

    def _skip(self, what: str) -> None:
        self.skipped += 1
        logger.warning("Skipped %s.", what)


def matching(
    listed: Iterable[Listed],
    titles: Sequence[str] = (),
    since: str | None = None,
    until: str | None = None,
) -> list[Listed]:
    """Those from a period that have any of these texts in their title."""
    start = times.parse_past(since, Message("The start"), is_start=True) if since else 0
    end = times.parse_past(until, Message("The end")) if until else times.KNOWN.stop
    wanted = [" ".join(fold(title).split()) for title in titles]
    return [
        one
        for one in listed
        if (not (since or until) or (one.date and start <= _time(one) <= end))
        and (not wanted or any(title in fold(one.title) for title in wanted))
    ]


def size_of(chosen: Iterable[Listed]) -> int:
    return sum(one.size for one in chosen)


def _time(listed: Listed) -> float:
    return listed.date.timestamp() if listed.date else 0
