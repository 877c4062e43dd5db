"""Takes memories out of recall, and keeps them in history."""

from collections.abc import Sequence

from esfis.core.context import Context
from esfis.core.memories import approval
from esfis.core.types.caller import Caller
from esfis.core.types.memory import Memory


def forget(
    context: Context, caller: Caller, ids: Sequence[int], reason: str | None
) -> list[Memory]:
    with context.writing(caller) as (records, writer):
        for memory in map(records.get, ids):
            if memory.active:
                approval.check_may_end(records, memory)
                writer.forget(memory, reason)
            elif memory.superseded_by:
                raise records.conflict(memory)
        context.receipts.keep(caller, writer, forgotten := records.several(ids))
        return forgotten
