"""Sets a memory's labels, and hands them on from one version to the next."""

from collections.abc import Iterable, Mapping

from esfis.core.storage import labels
from esfis.core.storage.records import Records
from esfis.core.storage.transactions import Writer
from esfis.core.types.memory import LASTING_LABELS, Content, Memory


def value_of(memory: Memory, name: str) -> object:
    return getattr(Content.of(memory), name) or None


def set_all(writer: Writer, memory: Memory, values: Mapping[str, object]) -> None:
    for name, value in values.items():
        if (value or None) != value_of(memory, name):
            writer.label(memory, name, value)


def outrank(records: Records, writer: Writer, memory_id: int, earlier: Iterable[int]) -> None:
    """Put a new version's labels above the changes that its earlier versions have had so far.

    Then `pass_on` moves only those that another computer made meanwhile.
    """
    for old in earlier:
        for name, theirs in labels.in_force(writer.db, old).items():
            ours = labels.in_force(writer.db, memory_id).get(name)
            if name in LASTING_LABELS and (ours is None or ours < theirs):
                memory = records.get(memory_id)
                if value_of(memory, name) == theirs.value:
                    writer.record(theirs.entry(memory.id, memory.uid, memory.text))
                else:
                    writer.label(memory, name, value_of(memory, name), after=theirs.rev)


def pass_on(records: Records, writer: Writer, memory_id: int) -> None:
    """Give an ended memory's labels to the versions in force that came of it, where they win.

    The changes are copied as they are, so computers that both do this make the same change.
    """
    changed = labels.in_force(writer.db, memory_id)
    for memory in records.several(sorted(records.later_ids(memory_id))):
        ours = labels.in_force(writer.db, memory.id)
        for name, theirs in changed.items() if memory.active else ():
            is_greater = name in LASTING_LABELS and (name not in ours or ours[name] < theirs)
            if is_greater and (name != "pinned_at" or memory.kind == "instruction"):
                writer.record(theirs.entry(memory.id, memory.uid, memory.text))
