"""Pins an instruction, so that it has a place at the start of every conversation."""

from collections.abc import Sequence

from esfis.core.context import Context
from esfis.core.delivery import handshake, instructions
from esfis.core.errors import InvalidInput
from esfis.core.storage.records import Records, View
from esfis.core.storage.transactions import Writer
from esfis.core.types.caller import Caller
from esfis.core.types.memory import Memory


def set_pins(context: Context, caller: Caller, ids: Sequence[int], is_wanted: bool) -> list[Memory]:
    """Either all change, or none does."""
    with context.writing(caller) as (records, writer):
        for memory_id in ids:
            _set_pin(records, writer, records.get(memory_id), is_wanted)
        return records.several(ids)


def _set_pin(records: Records, writer: Writer, memory: Memory, is_wanted: bool) -> None:
    if not memory.active:
        raise records.conflict(memory)
    if bool(memory.pinned_at) == is_wanted:
        return
    if memory.kind != "instruction":
        raise InvalidInput(
            "Memory #{id} is a fact. Only an instruction can be pinned.", id=memory.id
        )
    # Corrections and sync can overfill one project, which must not stop pins in the others.
    before = _pins_left_out(records) if is_wanted else frozenset()
    writer.label(memory, "pinned_at", writer.now if is_wanted else None)
    if is_wanted and _pins_left_out(records) - before:
        raise InvalidInput(
            "The start of a conversation has room for {limit:,} characters of "
            "instructions, and #{id} would not fit. Shorten it, or unpin another.",
            limit=handshake.BUDGET,
            id=memory.id,
        )


def _pins_left_out(records: Records) -> frozenset[int]:
    pinned = [one for one in records.instructions(View()) if one.pinned_at]
    return instructions.left_out(pinned, records.projects, handshake.BUDGET)
