"""Opens what a user gives to Observe: one conversation's text, or an export to choose from."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from esfis.core.errors import InvalidInput
from esfis.core.transcripts import claude_code, formats, records, sources, streams
from esfis.core.transcripts.chat import Reader
from esfis.core.transcripts.export import Export, OnStep
from esfis.core.types import inputs

MAX_BYTES = inputs.MAX_CONVERSATION_BYTES


def open_conversations(paths: Sequence[Path], on_step: OnStep = lambda: None) -> str | Export:
    """The text of plain files and transcripts, or a listing if there is an export or a folder."""
    if any(map(_is_export, paths)):
        return Export(paths, on_step)
    texts = []
    for path in paths:
        for name, member in sources.within(path):
            with sources.explained(name), member.open() as stream:
                texts.append(_spoken(*streams.in_utf8(stream)))
    return _within_limit("\n".join(texts))


def read_conversation(stream: IO[bytes], name: str) -> str:
    """Read plain text unchanged, or extract what both speakers said in a transcript."""
    with sources.explained(name):
        return _within_limit(_spoken(*streams.in_utf8(stream)))


def pasted(text: str) -> str:
    data = text.encode(errors="replace")
    return _within_limit(_spoken(data[: streams.HEAD_BYTES], io.BytesIO(data)))


def _is_export(path: Path) -> bool:
    if sources.is_collection(path):
        return True
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    name, member = next(sources.within(path))
    with sources.explained(name):
        reader = formats.reader_of(member)
    return bool(reader and reader.is_export)


def _spoken(head: bytes, stream: IO[bytes]) -> str:
    if not (reader := formats.reader_for(head) or _for_any_log(head)):
        if alike := formats.resembled(head):  # as plain text, its tools' output would be sent
            raise InvalidInput(
                "It is not laid out as {program} writes it. Open the original.", program=alike.name
            )
        return _plain(stream)
    if reader.is_export:
        raise InvalidInput(
            "It is an export of {program}. Open its file, to choose from it.", program=reader.name
        )
    return reader.chat(next(reader.split(stream))).text


def _for_any_log(head: bytes) -> Reader | None:
    """An unknown log must not pass for plain text, or its tools' output would be sent."""
    # Look at two lines, because plain text may also begin with some JSON.
    is_log = sum("type" in record for record in records.opening_lines(head)[:2]) == 2
    return claude_code.READER if is_log else None


def _plain(stream: IO[bytes]) -> str:
    # A longer file comes out over the limit, even if each of its line ends becomes one byte.
    text = stream.read(2 * MAX_BYTES + 2).decode(errors="replace")
    if "\0" in text:
        raise InvalidInput("It is not text: it contains a NUL character.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _within_limit(text: str) -> str:
    """The limit is on what was said, since most of a transcript is the output of tools."""
    inputs.check_size(text, "conversation", MAX_BYTES)
    return text
