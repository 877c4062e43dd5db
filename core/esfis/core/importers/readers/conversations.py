"""Conversations, which are for Observe. Only ChatGPT's custom instructions are taken from them."""

from collections.abc import Iterator

from esfis.core.importers.note import EVERYWHERE, Note
from esfis.core.importers.readers.input_file import InputFile
from esfis.core.messages import Message
from esfis.core.transcripts.custom_instructions import custom_instructions
from esfis.core.transcripts.formats import format_of

IS_LIVE = False
NEEDS_ALL = True


def recognises(file: InputFile) -> bool:
    return file.is_data and format_of(file.member) is not None


def read(file: InputFile) -> Iterator[Note]:
    program = format_of(file.member)
    remark = Message(
        "It has conversations from {program}, which an import does not read. To have a model "
        "propose memories from them, give it to esfis --observe.",
        program=program,
    )
    file.remarks.append(remark)
    file.has_conversations = True
    # An export may be split over several files, and only the latest instructions hold.
    group = [one for one in file.beside if format_of(one) == program] or [file.member]
    if program == "ChatGPT" and file.member is group[0]:
        found = filter(None, map(custom_instructions, group))
        texts, date = max(found, key=lambda one: one[1], default=([], None))
        for text in texts:
            yield from file.statements("chatgpt", text, date=date, place=EVERYWHERE)
