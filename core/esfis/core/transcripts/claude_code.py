"""Reads a transcript of Claude Code."""

import re
from collections.abc import Iterable, Iterator

from esfis.core.transcripts import records
from esfis.core.transcripts.chat import Chat, Reader, Record, Turn, moment, texts

# Matches the user turns that Claude Code writes itself: commands, their output, reminders and
# interruptions.
_NOT_TYPED = re.compile(r"<[a-z]+[-_][\w-]+[ >]|\[Request interrupted")
_NOT_THE_CONVERSATION = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
# The keys of the lines that may come before the first turn, or before a long turn's type.
_OWN_KEYS = ({"parentUuid", "isSidechain"}, {"summary", "leafUuid"}, {"messageId", "snapshot"})


def _recognises(record: Record) -> bool:
    is_turn = record.get("type") in ("user", "assistant") and "message" in record
    return is_turn or any(keys <= record.keys() for keys in _OWN_KEYS)


def _turns(lines: Iterable[Record]) -> Iterator[Turn]:
    for record in lines:
        speaker, message = record.get("type"), record.get("message")
        is_spoken = speaker in ("user", "assistant") and isinstance(message, dict)
        if is_spoken and not any(map(record.get, _NOT_THE_CONVERSATION)):
            said = texts(record["message"].get("content"), "text")
            typed = (t for t in said if speaker == "assistant" or not _NOT_TYPED.match(t.lstrip()))
            yield Turn(speaker == "user", "\n".join(typed), moment(record.get("timestamp")))


READER = Reader(
    "Claude Code", False, _recognises, records.session, lambda lines: Chat.of(_turns(lines))
)
