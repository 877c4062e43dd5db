"""Finds the memories that two devices corrected apart, which leaves several versions in force."""

import json
from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection

from esfis.core.storage import database
from esfis.core.util import times

_HAS_A_LINK_ARRIVED = "SELECT 1 FROM changes WHERE other IS NOT NULL AND device IS NOT NULL LIMIT 1"
_IN_FORCE = """
    WITH RECURSIVE walk (start, id) AS (
        SELECT value, value FROM json_each(?)
        UNION
        SELECT start, CASE walk.id WHEN link.id THEN link.other ELSE link.id END
        FROM walk JOIN changes AS link
        ON (link.id = walk.id OR link.other = walk.id) AND link.other IS NOT NULL)
    SELECT start, id FROM walk JOIN memories USING (id)
    WHERE active AND ifnull(expires_at > ?, 1) ORDER BY id"""
# An add points back at what it restores; a supersede points at what follows.
_FOLLOWED_TWICE = """
    SELECT CASE op WHEN 'add' THEN other ELSE id END AS old FROM changes WHERE other IS NOT NULL
    GROUP BY old HAVING count(*) > 1"""


def around(db: Connection, ids: Collection[int]) -> dict[int, tuple[int, ...]]:
    """For each of these memories that has several versions in force, their ids."""
    if not (ids and database.rows(db, _HAS_A_LINK_ARRIVED)):
        return {}
    found = defaultdict(list)
    for start, memory_id in database.rows(db, _IN_FORCE, json.dumps(list(ids)), times.now()):
        found[start].append(memory_id)
    return {start: tuple(versions) for start, versions in found.items() if len(versions) > 1}


def every(db: Connection) -> list[tuple[int, ...]]:
    if not database.rows(db, _HAS_A_LINK_ARRIVED):
        return []
    forks = [old for (old,) in database.rows(db, _FOLLOWED_TWICE)]
    return sorted(set(around(db, forks).values()))
