"""Random operations, against a model that is too simple to be wrong."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from esfis.core import Conflict, MemoryNotFound, Store
from esfis.core.util import times
from tests.durability.fuzzing import effort
from tests.durability.tools import assert_the_log_agrees

HOUR = 3600
FOREVER = 2**40
places = st.integers(0, 1000)


@dataclass
class Row:
    text: str
    added: int
    family: int  # the first id of its lineage
    expires: int = FOREVER
    ended: int = FOREVER
    superseded_by: int | None = None
    restores: int | None = None
    is_deleted: bool = False


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.now, self.rows = 1_800_000_000, {}
        self.moments = [self.now - 1]
        self._folder = TemporaryDirectory()
        self._patches = [
            patch.dict(os.environ, ESFIS_HOME=self._folder.name),
            patch.object(times, "now", lambda: self.now),
        ]
        for one in self._patches:
            one.start()
        self.store, self.onlooker = Store(), Store()

    def teardown(self):
        self.store.close()
        self.onlooker.close()
        try:
            assert_the_log_agrees()
        finally:
            for one in self._patches:
                one.stop()
            self._folder.cleanup()

    def pick(self, place):
        number = place % len(self.rows) + 1
        return number, self.rows[number]

    def new_text(self):
        return f"Zebra {len(self.rows) + 1} viu a Mataró"

    def add(self, saved, family=None, **fields):
        number = len(self.rows) + 1
        assert (saved.status, saved.memory.id) == ("saved", number)
        self.rows[number] = Row(saved.memory.text, self.now, family or number, **fields)
        return number

    def current(self, family):
        alive = (n for n, row in self.rows.items() if row.ended == FOREVER and not row.is_deleted)
        return next((number for number in alive if self.rows[number].family == family), None)

    @rule(hours=st.none() | st.integers(1, 3), project=st.sampled_from([None, "shop", "Casa"]))
    def remember(self, hours, project):
        saved = self.store.remember(
            self.new_text(), expires_at=hours and f"{hours}h", project=project
        )
        self.add(saved, expires=self.now + hours * HOUR if hours else FOREVER)

    @precondition(lambda self: self.rows)
    @rule(place=places)
    def repeat(self, place):
        number, row = self.pick(place)
        if self.current(row.family) == number and row.expires > self.now:
            project = self.store.get(number).project
            saved = self.store.remember(row.text.upper(), project=project)
            assert (saved.status, saved.memory.id) == ("known", number)

    @precondition(lambda self: self.rows)
    @rule(place=places)
    def correct(self, place):
        number, row = self.pick(place)
        if row.is_deleted or row.ended < FOREVER:
            with pytest.raises(MemoryNotFound if row.is_deleted else Conflict):
                self.store.correct(self.new_text(), id=number)
        else:
            saved = self.store.correct(self.new_text(), id=number, reason="wrong")
            row.ended = self.now
            row.superseded_by = self.add(saved, row.family, expires=row.expires)

    @precondition(lambda self: self.rows)
    @rule(place=places)
    def forget(self, place):
        number, row = self.pick(place)
        if row.is_deleted or row.superseded_by:
            with pytest.raises(MemoryNotFound if row.is_deleted else Conflict):
                self.store.forget(number)
        else:
            self.store.forget(number, reason="enough")
            row.ended = min(row.ended, self.now)

    @precondition(lambda self: self.rows)
    @rule(place=places)
    def restore(self, place):
        number, row = self.pick(place)
        if row.is_deleted:
            return
        current = self.current(row.family)
        saved, holder = self.store.restore(number), self.rows.get(current)
        if holder and holder.expires > self.now and number in (current, holder.restores):
            assert saved.memory.id == current
            return
        expires = row.expires if row.expires > self.now else FOREVER
        restored = self.add(saved, row.family, expires=expires, restores=number)
        if holder:
            holder.ended, holder.superseded_by = self.now, restored

    @precondition(lambda self: self.rows)
    @rule(place=places, scrub=st.booleans())
    def delete(self, place, scrub):
        number, row = self.pick(place)
        deleted = self.store.delete(number, scrub=scrub).ids
        assert max(deleted) == number
        assert min(deleted) == (row.family if scrub else number)
        for one in deleted:
            assert self.rows[one].family == row.family
            self.rows[one].is_deleted = True

    @rule(seconds=st.sampled_from([1, HOUR - 1, HOUR, 30 * HOUR]))
    def wait(self, seconds):
        self.moments.append(self.now)
        self.now += seconds

    @rule()
    def rebuild(self):
        before = self.store.memories(include_inactive=True)
        rebuilt = self.store.rebuild()
        assert (rebuilt.memories, rebuilt.lost, rebuilt.damaged_lines) == (before.total, (), ())
        assert self.store.memories(include_inactive=True) == before

    @invariant()
    def every_view_agrees(self):
        rows = {number: row for number, row in self.rows.items() if not row.is_deleted}
        assert {
            m.id: (m.text, m.active, m.superseded_by)
            for m in self.onlooker.memories(include_inactive=True).memories
        } == {n: (row.text, row.ended == FOREVER, row.superseded_by) for n, row in rows.items()}

        for moment in (None, *self.moments[-4:]):
            at = moment or self.now
            expected = {
                number
                for number, row in rows.items()
                if row.added <= at < row.ended and row.expires >= at + (moment is None)
            }
            as_of = moment and datetime.fromtimestamp(moment, UTC)
            assert {m.id for m in self.onlooker.memories(as_of=as_of).memories} == expected
            recalled = self.onlooker.recall("zebra viu Mataró", as_of=as_of, limit=200).memories
            assert {match.memory.id for match in recalled} == expected


def test_the_store_its_past_and_its_log_agree_with_the_model(no_model):
    run_state_machine_as_test(Machine, settings=effort(25))
