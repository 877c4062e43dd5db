"""Finds a user's custom instructions, which ChatGPT's export repeats in each conversation."""

import re
from collections.abc import Iterator
from contextlib import suppress

from esfis.core.transcripts import chatgpt, formats, streams
from esfis.core.transcripts.chat import WRONG_SHAPE, Record, moment
from esfis.core.util.archives import Member

# Each field's name in a message's metadata, where it is bare, and in its content, where OpenAI's
# own sentences wrap it.
_FIELDS = (("about_user_message", "user_profile"), ("about_model_message", "user_instructions"))
_WRAPPED = re.compile(r"The user provided [^`]*```(.*)```", re.DOTALL)
_PREAMBLE = re.compile(
    r"\A(?:\s*(?:Follow the instructions below naturally"
    r"|All the following instructions should guide your behavior silently)[^\n!]*!)+"
)
# ChatGPT also uses the profile to tell the model the date.
_CLOCK = "Very important: The user's timezone is"


def custom_instructions(member: Member) -> tuple[list[str], int] | None:
    """The latest custom instructions in a file of ChatGPT's conversations, and their Unix time.

    They are what the user said about themselves, then how to answer. An empty one is left out.
    The time is 0 if the conversation has none.
    """
    if formats.reader_of(member) is not chatgpt.READER:
        return None
    latest: tuple[list[str], int] | None = None
    with member.open() as stream:
        for record in chatgpt.READER.split(streams.in_utf8(stream)[1]):
            with suppress(*WRONG_SHAPE):
                for said, at in _given(record):
                    if not latest or at >= latest[1]:
                        latest = said, at
    return latest


def _given(record: Record) -> Iterator[tuple[list[str], int]]:
    for node in record["mapping"].values():
        message = node.get("message") or {}
        bare = (message.get("metadata") or {}).get("user_context_message_data") or {}
        content = message.get("content") or {}
        fields = (bare.get(name) or _unwrapped(content.get(key) or "") for name, key in _FIELDS)
        if said := [text for field in fields if (text := _PREAMBLE.sub("", field).strip())]:
            yield said, moment(message.get("create_time")) or moment(record.get("create_time")) or 0


def _unwrapped(text: str) -> str:
    if wrapped := _WRAPPED.search(text):
        return wrapped[1]
    return "" if text.startswith(_CLOCK) else text
