"""What "#31" in a memory's text means. Ids differ between devices, and texts are never rewritten.

So a text that has travelled keeps beside it a list of "NUMBER UID", one for each id that it cites.
"""

import re

from sqlalchemy import Connection

from esfis.core.storage import database
from esfis.core.types.memory import Memory

_CITED = re.compile(r"(?<![\w/&#])#([1-9]\d{0,14})\b")
# Before a number, these words show that it is something else's.
_OF_SOMETHING_ELSE = re.compile(
    r"(?i)\b(prs?|mr|request|issues?|ticket|bug|build|incid[eè]nci?[at]|tiquet)\s*$"
)


def for_other_stores(db: Connection, memory: Memory) -> tuple[str, ...]:
    """A text that was written here cites this store's ids, unless a file was its source."""
    stored = inherited(db, memory.id, memory.text)
    if memory.device or memory.path:
        return stored
    known = {cite.partition(" ")[0] for cite in stored}
    found = []
    for number in _numbers(memory.text):
        if number not in known and int(number) < memory.id:
            query = "SELECT uid FROM changes WHERE id = ? AND op = 'add' AND uid IS NOT NULL"
            found += [f"{number} {uid}" for (uid,) in database.rows(db, query, int(number))]
    return (*stored, *found)


def inherited(db: Connection, memory_id: int, new_text: str) -> tuple[str, ...]:
    """The citations of a memory that its next version still makes."""
    if not (numbers := _numbers(new_text)):
        return ()
    rows = database.rows(db, "SELECT ifnull(cites, '') FROM memories WHERE id = ?", memory_id)
    cites = (cite for (stored,) in rows for cite in stored.splitlines())
    return tuple(cite for cite in cites if cite.partition(" ")[0] in numbers)


def renumbered(db: Connection, stored: tuple[str, ...]) -> tuple[tuple[int, int | None], ...]:
    """Each cited number that is not its memory's id here, with that id, if the memory has come."""
    query = "SELECT id FROM changes WHERE uid = ? AND op = 'add'"
    found = (
        (int(number), next((row[0] for row in database.rows(db, query, uid)), None))
        for number, _, uid in (cite.partition(" ") for cite in stored)
        if number.isdecimal()
    )
    return tuple((number, here) for number, here in found if number != here)


def _numbers(text: str) -> list[str]:
    cited = (
        match[1]
        for match in _CITED.finditer(text)
        if not _OF_SOMETHING_ELSE.search(text, max(match.start() - 20, 0), match.start())
    )
    return list(dict.fromkeys(cited))
