"""Any other text: a rule file, a note, a day's log, or a list of facts."""

import re
from collections.abc import Iterator
from contextlib import suppress

from esfis.core.importers import dates
from esfis.core.importers.markdown import frontmatter
from esfis.core.importers.markdown.frontmatter import Fields
from esfis.core.importers.note import Note
from esfis.core.importers.readers.input_file import PASTED, IndexOfNotes, InputFile, Unwanted
from esfis.core.messages import Message
from esfis.core.types import inputs

IS_LIVE = True
NEEDS_ALL = True

_DATES = ("modified", "updated", "date", "created")
_SCOPES = ("globs", "paths", "applyto")
# These keys are for programs, or are used in another way. Any other says something of the subject.
_NOT_PROPERTIES = {*_DATES, *_SCOPES, "title", "description", "alwaysapply", "type"} | {
    *("permalink", "tags", "cssclasses", "cssclass", "id", "uid", "publish", "layout", "metadata"),
    *("excludeagent", "trigger", "slug"),
}
_INDEX_LINE = re.compile(r"^[-*] +\[[^\n\]]*\]\([^)\n]*\.md\).*\n?", re.MULTILINE)
_INCLUDE = re.compile(r"^(?:See )?@([\w~./-]+\.\w+)\.?$", re.MULTILINE)
# A chat model that is asked for its memories answers with a list inside a code fence.
_FENCED_LIST = re.compile(
    r"^```(?:text|plaintext|markdown|md)?\n((?:(?:(?:[-*•] |\d+[.)] |\[\w).*)?\n)+)```$",
    re.MULTILINE,
)


def recognises(file: InputFile) -> bool:
    if not file.is_data:
        return True
    # A list of strings that nobody pointed at may be anything.
    return file.is_named and all(isinstance(record, str) for record in file.records or [None])


def read(file: InputFile) -> Iterator[Note]:
    name = inputs.InputValidator().text(file.path.stem, "file's name")
    source = "pasted" if file.path == PASTED else f"md:{name}"
    if file.is_data:  # a JSON list of facts
        items = ("- " + text.replace("\n", "\n  ") for text in file.records)
        return file.statements(source, "\n".join(items))

    fields, text = _with_frontmatter(file.text)
    if fields.text("status").lower() in ("deprecated", "obsolete", "superseded"):
        file.remarks.append(
            Message(
                "It was left out, because its status is {status}.", status=fields.text("status")
            )
        )
        return iter(())
    if "\n<!-- esfis keeps this file" in text:
        raise Unwanted("esfis wrote it.")
    if file.path.stem.upper() == "MEMORY":
        text = _without_index(text)
    if file.is_rule_file:
        file.remarks += (
            Message("It includes {path}, which is read only if you import it too.", path=included)
            for included in _INCLUDE.findall(text)
        )
        text = _INCLUDE.sub("", text)
    elif (listed := _FENCED_LIST.search(text)) and _is_chatter(text.replace(listed[0], "")):
        if text.strip() != listed[0]:
            file.remarks.append(Message("Only the list in its code block was read."))
        text = listed[1]
    return file.statements(
        source,
        text if file.is_rule_file else _with_properties(text, fields),
        heading=_heading(fields),
        date=file.date(*map(fields.text, _DATES)) or dates.within(file.path.name),
    )


def _without_index(text: str) -> str:
    """Claude Code's MEMORY.md is mostly links to notes, while OpenClaw's is the memory itself."""
    rest, links = _INDEX_LINE.subn("", text)
    others = len(re.findall(r"(?m)^[^#\s]", rest))
    if links and not others:
        raise IndexOfNotes("It is an index of other notes.")
    return rest if links > others else text


def _is_chatter(text: str) -> bool:
    return len(text) < 300 and not re.search(r"(?m)^(?:#|```|[-*] )", text)


def _with_frontmatter(text: str) -> tuple[Fields, str]:
    with suppress(frontmatter.NeverClosed):
        fields, body = frontmatter.split(text)
        if fields and re.match(r"\s*---\s+(?:(?:#.*\n)*+[\w\"'-]+ *:|---)", text):
            return fields, body
    return Fields(""), text  # its first line may be a horizontal rule


def _heading(fields: Fields) -> str:
    """The title, and the files that a rule is limited to."""
    patterns = ", ".join(pattern for key in _SCOPES for pattern in fields.items(key))
    is_limited = patterns.strip("*/\"'") and fields.text("alwaysapply").lower() != "true"
    title = fields.text("title") or fields.text("description")
    return f"{title} ({patterns})".lstrip() if is_limited else title


def _with_properties(text: str, fields: Fields) -> str:
    """The text, with the free keys of the frontmatter as a paragraph under its title."""
    stated = (
        f"{key}: {', '.join(values)}"
        for key in fields.names()
        if key not in _NOT_PROPERTIES and (values := fields.items(key))
    )
    title = re.match(r"\s*# .*\n|", text)
    assert title, "it also matches nothing"
    return (
        f"{title[0]}\n{line}\n\n---\n{text[title.end() :]}" if (line := "; ".join(stated)) else text
    )
