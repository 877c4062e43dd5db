"""Reads a transcript of Codex.

It has most turns twice: as an event, which is what the user saw, and as an item, which is what the
model got. Some transcripts have only the items.
"""

import re
from collections.abc import Iterable, Iterator

from esfis.core.transcripts import records
from esfis.core.transcripts.chat import Chat, Reader, Record, Turn, moment, texts

# Matches the context that Codex gives the model in the user's name.
_INJECTED = re.compile(r"<[a-z]+[-_][\w-]+[ >]|</?(skill|image)\b|# AGENTS\.md instructions")
# An editor puts its open files and its selection before this line.
_REQUEST = "## My request for Codex:"
_LINE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")


def _recognises(record: Record) -> bool:
    is_early_form = record.get("record_type") == "state"
    return is_early_form or (record.get("type") in _LINE_TYPES and "payload" in record)


def _turns(lines: Iterable[Record]) -> Iterator[Turn]:
    held: list[Turn] = []  # the user's items, until it is known whether an event repeats them
    has_events, last_answer = False, ""
    for record in lines:
        match record:
            case {"type": "session_meta", "payload": {"source": {"subagent": _}}}:
                return  # its user is another agent
        speaker, said, is_event = _message(record.get("payload", record))
        at = moment(record.get("timestamp"))
        if speaker == "user":
            typed = (text.split(_REQUEST)[-1] for text in said if not _INJECTED.match(text.strip()))
            turn = Turn(True, "\n".join(typed), at)
            if is_event:
                held, has_events, last_answer = [], True, ""
                yield turn
            elif not has_events:
                held.append(turn)
                last_answer = ""
        elif speaker == "assistant" and (answer := "\n".join(said).strip()) != last_answer:
            yield from held
            held, last_answer = [], answer
            yield Turn(False, answer, at)
    yield from held


def _message(payload: object) -> tuple[str, list[str], bool]:
    """Who speaks in a line, what they say, and whether the line is an event."""
    match payload:
        case {"type": "user_message", "message": str(said)}:
            return "user", [said], True
        case {"type": "agent_message", "message": str(said)}:
            return "assistant", [said], True
        case {"type": "item_completed", "item": {"type": "UserMessage", "content": blocks}}:
            return "user", texts(blocks, "text"), True
        case {"type": "item_completed", "item": {"type": "AgentMessage", "content": blocks}}:
            return "assistant", texts(blocks, "Text", "text"), True
        case {"type": "message", "role": str(role), "content": blocks}:
            return role, texts(blocks, "input_text", "output_text"), False
    return "", [], False


READER = Reader("Codex", False, _recognises, records.session, lambda lines: Chat.of(_turns(lines)))
