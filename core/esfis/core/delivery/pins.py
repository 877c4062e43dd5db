"""Pins an instruction, so that it has a place at the start of every conversation."""

from esfis.core.context import Context
from esfis.core.delivery import handshake, instructions
from esfis.core.errors import InvalidInput
from esfis.core.memories import changes
from esfis.core.storage.records import Records, View
from esfis.core.types.caller import Caller
from esfis.core.types.memory import Memory


def set_pin(context: Context, caller: Caller, memory_id: int, is_wanted: bool) -> Memory:
    with context.writing(caller) as (records, writer):
        if not (old := records.get(memory_id)).active:
            raise records.conflict(old)
        if bool(old.pinned_at) == is_wanted:
            return old
        if old.kind != "instruction":
            raise InvalidInput(
                "Memory #{id} is a fact. Only an instruction can be pinned.", id=old.id
            )
        # Corrections and sync can overfill one project, which must not stop pins in the others.
        before = _pins_left_out(records) if is_wanted else frozenset()
        change = changes.with_pin(old, writer.now if is_wanted else None)
        new = records.get(changes.write(records, writer, change))
        if is_wanted and _pins_left_out(records) - before:
            raise InvalidInput(
                "The start of a conversation has room for {limit:,} characters of "
                "instructions, and #{id} would not fit. Shorten it, or unpin another.",
                limit=handshake.BUDGET,
                id=old.id,
            )
        return new


def _pins_left_out(records: Records) -> frozenset[int]:
    pinned = [one for one in records.instructions(View()) if one.pinned_at]
    return instructions.left_out(pinned, records.projects, handshake.BUDGET)
