"""The record of what each assistant was given. It holds ids, and never a text or a question."""

import json
import sqlite3
from collections.abc import Sequence

from sqlalchemy import ColumnElement

from esfis.core.context import NOBODY, Context
from esfis.core.delivery.delivered import Conversations
from esfis.core.projects import names
from esfis.core.projects.resolver import Project, Projects
from esfis.core.storage.auxiliary import AuxiliaryDatabase
from esfis.core.storage.records import Records, among
from esfis.core.text.words import fold
from esfis.core.types.caller import Caller
from esfis.core.types.memory import Match, Memory
from esfis.core.types.results import Delivery, HookReply, Recall, Route, Use
from esfis.core.util import times
from esfis.core.util.home import Home

KEPT_S = 90 * 86_400
# A recall waits no longer than this for another process, and then goes unrecorded.
PATIENCE_S = 0.02

_SCHEMA = """
CREATE TABLE IF NOT EXISTS deliveries (at INTEGER, client TEXT, project TEXT, via TEXT, ids TEXT);
CREATE INDEX IF NOT EXISTS deliveries_by_time ON deliveries (at);
CREATE TABLE IF NOT EXISTS uses (id INTEGER PRIMARY KEY, given INTEGER, found INTEGER, at INTEGER);
CREATE TABLE IF NOT EXISTS clients (client TEXT PRIMARY KEY, at INTEGER) WITHOUT ROWID;
"""
_COUNT = """INSERT INTO uses VALUES (?1, 1, ?2, ?3)
    ON CONFLICT (id) DO UPDATE SET given = given + 1, found = found + ?2, at = ?3"""


class Activity:
    def __init__(self, home: Home) -> None:
        self._file = AuxiliaryDatabase(home.activity, _SCHEMA, PATIENCE_S)
        self.close = self._file.close

    def record(
        self,
        client: str | None,
        project: str | None,
        via: Route,
        offered: Sequence[int],
        found: Sequence[int],
    ) -> None:
        """`found` are the memories that a question found, and `offered` those given unasked."""
        now = times.now()

        def write(db: sqlite3.Connection) -> None:
            db.execute("REPLACE INTO clients VALUES (?, ?)", (client or "", now))
            db.execute("DELETE FROM deliveries WHERE at < ?", (now - KEPT_S,))
            if ids := [*offered, *found]:
                row = now, client, project, via, json.dumps(ids)
                db.execute("INSERT INTO deliveries VALUES (?, ?, ?, ?, ?)", row)
                db.executemany(_COUNT, ((one, one in found, now) for one in ids))

        self._file.use(write)

    def since(self, start: int, limit: int = -1) -> list[Delivery]:
        query = "SELECT * FROM deliveries WHERE at >= ? ORDER BY at DESC, rowid DESC LIMIT ?"
        return [
            Delivery(times.local(at), client, project, via, tuple(json.loads(ids)))
            for at, client, project, via, ids in self._file.read(
                query, max(start, times.now() - KEPT_S), limit
            )
        ]

    def use_of(self, ids: Sequence[int]) -> Use:
        query = "SELECT given, at FROM uses WHERE id IN (SELECT value FROM json_each(?))"
        rows = self._file.read(query, json.dumps(ids))
        last = max((at for _, at in rows), default=None)
        return Use(sum(given for given, _ in rows), None if last is None else times.local(last))

    def used_since(self, start: int) -> list[int]:
        return [row[0] for row in self._file.read("SELECT id FROM uses WHERE at >= ?", start)]

    def most_found(self) -> list[int]:
        """Only what questions found counts, or a briefing would keep choosing its own memories."""
        query = "SELECT id FROM uses WHERE found ORDER BY found DESC, at DESC"
        return [row[0] for row in self._file.read(query)]

    def most_given(self) -> list[int]:
        return [row[0] for row in self._file.read("SELECT id FROM uses ORDER BY given DESC, id")]

    def last_by_client(self) -> dict[str, int]:
        return dict(self._file.read("SELECT * FROM clients"))


def project_label(projects: Projects, project: Project | None) -> str | None:
    return projects.label(project.key) if project else None


def record(
    context: Context,
    caller: Caller,
    project: str | None,
    via: Route,
    given: Recall | HookReply,
) -> None:
    """Record a delivery, if the caller is an assistant. It never fails."""
    if not caller.is_assistant:
        return
    items: list[Memory | Match] = [*given.instructions.delivered, *given.memories]
    offered = [item.id for item in items if isinstance(item, Memory)]
    found = [item.memory.id for item in items if isinstance(item, Match)]
    if caller.session and via == "recall":
        context.opened(Conversations).change(
            caller.session, lambda one: [*map(one.claim, offered + found)]
        )
    config = context.config
    # If the setting cannot be read, the user may have turned it off.
    if config.record_activity and not config.problem("record_activity"):
        context.opened(Activity).record(caller.client, project, via, offered, found)


def deliveries(context: Context, start: int = 0, limit: int = -1) -> list[Delivery]:
    return context.opened(Activity).since(start, limit)


def in_project(
    context: Context, caller: Caller, found: list[Delivery], project: str
) -> list[Delivery]:
    """A delivery has the name that its project had then. "everywhere" means those made in none."""
    with context.reading(caller) as records:
        projects = records.projects
        if fold(project) in names.EVERYWHERE:
            return [one for one in found if not one.project]
        members = projects.members(projects.existing(project))
        called = set[str]().union(*map(names.answering, members))
    return [one for one in found if names.loose(one.project or "") in called]


def last_use_by_client(context: Context) -> dict[str, int]:
    """When each assistant last used esfis, by the name that it gives."""
    return context.opened(Activity).last_by_client()


def use(context: Context, memory_id: int, caller: Caller = NOBODY) -> Use:
    """A correction carries on the use of the versions before it."""
    with context.reading(caller) as records:
        versions = records.several(records.earlier_ids(memory_id))  # those that the caller may see
    return context.opened(Activity).use_of([memory.id for memory in versions])


def unused(context: Context, records: Records, since: int = 0) -> ColumnElement[bool]:
    return ~among(records.with_later_ids(context.opened(Activity).used_since(since)))


def most_used(context: Context, records: Records) -> list[int]:
    return records.with_later_ids(context.opened(Activity).most_given())
