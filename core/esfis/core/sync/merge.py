"""Puts right what two devices did apart, once their changes have met.

Each step is an ordinary change, which travels like any other. Two devices may take the same step,
and they decide it alike.
"""

import uuid
from dataclasses import replace

from sqlalchemy import text

from esfis.core.context import NOBODY, Context
from esfis.core.memories import changes, delete, duplicates, labels
from esfis.core.memories.changes import Change
from esfis.core.projects.catalog import are_namesakes
from esfis.core.storage import database, log, replay, scrubbed_texts
from esfis.core.storage.records import Records
from esfis.core.storage.transactions import Writer
from esfis.core.types.causes import Cause
from esfis.core.types.memory import Content, Memory
from esfis.core.types.results import Deleted

_OLDER = "CASE link.op WHEN 'add' THEN link.other ELSE link.id END"
_NEWER = "CASE link.op WHEN 'add' THEN link.id ELSE link.other END"
_BEFORE_A_SCRUB = f"""
    SELECT {_OLDER} FROM changes AS scrub JOIN changes AS link
    ON (link.id = scrub.id OR link.other = scrub.id) AND link.other > 0 AND {_NEWER} = scrub.id
    WHERE scrub.op = 'scrub' AND max(scrub.seq, link.seq) > :seq"""
_ENDED_WITH_LABELS = """
    SELECT DISTINCT id FROM changes JOIN memories USING (id)
    WHERE op = 'label' AND NOT active AND id IN (
        SELECT id FROM changes WHERE seq > :seq UNION SELECT other FROM changes WHERE seq > :seq)
    ORDER BY id"""
_MERGED_INTO_AN_ENDED_ONE = """
    SELECT link.id, link.other FROM changes AS link JOIN memories ON memories.id = link.other
    WHERE link.seq > :seq AND link.op = 'supersede' AND link.device IS NOT NULL
    AND NOT active AND supersedes IS NOT link.id"""
# What one device keeps apart, such as imported look-alikes, stays apart on all.
_ALIKE = """
    SELECT new.id, old.id FROM changes JOIN memories AS new ON new.id = changes.id
    JOIN memories AS old ON old.signature = new.signature AND old.id < new.id
    WHERE seq > :seq AND op = 'add' AND new.active AND old.active
    AND (new.device IS NOT old.device OR new.project != old.project)
    ORDER BY 1, 2"""
# This computer's memories whose text another saved too, unknown to it, and has since replaced.
# For an imported one, its file's next change decides.
_REPLACED_ELSEWHERE = """
    SELECT DISTINCT mine.id, theirs.id FROM changes AS ending
    JOIN memories AS theirs ON theirs.id = ending.id
    JOIN memories AS mine ON mine.signature = theirs.signature AND mine.id < theirs.id
    WHERE ending.seq > :seq AND ending.op = 'supersede' AND theirs.device IS NOT NULL
    AND mine.device IS NULL AND mine.path IS NULL AND mine.active ORDER BY 1, 2"""
_ARRIVED_TEXTS = """
    SELECT id, signature FROM changes JOIN memories USING (id)
    WHERE seq > :seq AND op = 'add' AND memories.device IS NOT NULL"""
_REMOVED = "SELECT op, id FROM changes WHERE seq > :seq AND op IN ('delete', 'erase', 'scrub')"
_ARRIVED = "SELECT 1 FROM changes WHERE seq > :seq AND device IS NOT NULL LIMIT 1"


def settle(context: Context, seq: int, *, have_projects_changed: bool) -> Deleted | None:
    """Settle the changes after `seq`. Returns what deletes have left. It can be repeated."""
    since = {"seq": seq}
    with context.transactions.reading() as db:
        if not (have_projects_changed or db.scalar(text(_ARRIVED), since)):
            return None
    with context.writing(NOBODY) as (records, writer):
        db = writer.db
        earlier = map(records.earlier_ids, set(db.scalars(text(_BEFORE_A_SCRUB), since)))
        for memory_id in sorted(set[int]().union(*earlier).difference(replay.scrubbed(db))):
            writer.delete(memory_id, "scrub")
        for memory_id in db.scalars(text(_ENDED_WITH_LABELS), since).all():
            labels.pass_on(records, writer, memory_id)
        for old, new in db.execute(text(_MERGED_INTO_AN_ENDED_ONE), since).all():
            _open_ring(records, writer, old, new)
        # Two projects that have become one may have said the same for a long time.
        for pair in db.execute(text(_ALIKE), {"seq": 0} if have_projects_changed else since).all():
            _leave_one(records, writer, *records.several(pair))
        for pair in db.execute(text(_REPLACED_ELSEWHERE), since).all():
            _mark_conflict(records, writer, *records.several(pair))
        removed = db.execute(text(_REMOVED), since).all()
        hashes = scrubbed_texts.recent(context.home)
        arrived = db.execute(text(_ARRIVED_TEXTS), since).all() if hashes else ()
    copies = {one for one, signature in arrived if signature & scrubbed_texts.MASK in hashes}
    erased, scrubbed = ({row.id for row in removed if row.op == op} for op in log.ERASING)
    left = _erase(context, erased - scrubbed, scrubbed) if removed else Deleted((), (), ())
    return replace(left, copies=tuple(sorted({*left.copies, *copies})))


def _open_ring(records: Records, writer: Writer, old: int, new: int) -> None:
    """Each device has replaced one memory with the other, so neither is in force. Restore them."""
    if new not in records.earlier_ids(old):
        return
    lineage = records.lineage(old)
    is_whole = len(lineage) == len(records.linked_ids(old))
    if is_whole and all(one.superseded_by for one in lineage):
        pair = records.several([old, new])
        are_one = duplicates.are_copies(records, *pair) and duplicates.has_the_same_details(*pair)
        for memory in [max(pair, key=duplicates.weight)] if are_one else pair:
            uid = str(uuid.uuid5(uuid.NAMESPACE_OID, f"ring {memory.uid}"))
            if not records.id_of(uid):
                content = replace(Content.of(memory), restores=memory.id)
                changes.write(records, writer, Change(content, uid=uid))


def _leave_one(records: Records, writer: Writer, one: Memory, other: Memory) -> None:
    if (pair := duplicates.redundant(records, one, other)) is None:
        return
    kept, ended = pair
    places = [records.projects.catalog[key] for one in pair if (key := one.project_id)]
    if len(places) == 2 and are_namesakes(*places):
        return
    # Two corrections that differ in a detail are a conflict, which is for the user to settle.
    if ended.id not in kept.conflicts or duplicates.has_the_same_details(kept, ended):
        changes.write(records, writer, Change(kept, (ended,), Cause.SAVED_TWICE))


def _mark_conflict(records: Records, writer: Writer, mine: Memory, theirs: Memory) -> None:
    """Make this copy a rival of the other computer's correction, for the user to choose."""
    if mine.pending or not duplicates.are_copies(records, mine, theirs):
        return
    if mine.id not in records.linked_ids(theirs.id) and records.current_version(theirs.id):
        writer.supersede(theirs, mine, Cause.SAVED_TWICE)


def _erase(context: Context, erased: set[int], scrubbed: set[int]) -> Deleted:
    """Copies are reported only for a scrub, since a delete leaves earlier versions on purpose."""
    with context.transactions.exclusive() as db:
        database.wipe_free_space(db)
    deleted, left = (
        delete.erase(context, ids, {}) if ids else Deleted((), (), ()) for ids in (erased, scrubbed)
    )
    return replace(left, unclean=tuple(dict.fromkeys(deleted.unclean + left.unclean)))
