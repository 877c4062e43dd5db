"""Cuts a text into conversations, turns and parts."""

import re
from collections.abc import Iterator

from esfis.core.text.clauses import split
from esfis.core.transcripts.chat import HEADING

_USERS = "user|usuari[oa]?|usuària|you|human|me|jo|yo|tu|tú"
_ASSISTANTS = "assistant|assistent|asistente|ai|ia|claude|chatgpt|gemini|copilot|codex|cursor"
# "User:", "User (2026-03-02):", "**Claude:**", "ChatGPT said:"
_SPEAKER = re.compile(
    rf"^(?:#+ )?\**(?:{_USERS}|(?P<assistant>{_ASSISTANTS}))"
    r"(?: said| dijo| ha dit| \([\d-]{10}\))?\**:\**",
    re.MULTILINE | re.IGNORECASE,
)


def conversations(text: str) -> list[str]:
    """The conversations in a text, without their headings. A title is not the user's words."""
    return [one for one in HEADING.split(text) if one.strip()]


def parts(text: str, max_bytes: int) -> list[str]:
    """Cut a conversation into parts of about `max_bytes`, keeping turns whole where they fit.

    A longer turn is split, and each of its pieces repeats the speaker's label.
    """
    found, room = [""], max_bytes
    for speaker, said in _turns(text):
        size = (max_bytes - len(speaker) - 3) * len(said) // max(len(said.encode()), 1)
        for piece in split(said, size):
            turn = f"{speaker} {piece}".lstrip() + "\n\n"
            if (cost := len(turn.encode())) > room:
                found.append("")
                room = max_bytes
            found[-1] += turn
            room -= cost
    return [part.rstrip() for part in found if part]


def without_assistant(text: str) -> str:
    return "\n".join(said for speaker, said in _turns(text) if not _is_assistant(speaker))


def _is_assistant(speaker: str) -> bool:
    return bool((label := _SPEAKER.match(speaker)) and label["assistant"])


def _turns(text: str) -> Iterator[tuple[str, str]]:
    speaker, start = "", 0
    for label in _SPEAKER.finditer(text):
        yield speaker, text[start : label.start()]
        speaker, start = label[0], label.end()
    yield speaker, text[start:]
