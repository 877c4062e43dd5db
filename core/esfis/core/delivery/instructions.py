"""Chooses the standing instructions to deliver, within a budget of characters."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from esfis.core.projects.resolver import Project, Projects
from esfis.core.types import lines
from esfis.core.types.memory import Memory
from esfis.core.types.results import Instructions

RECALL_BUDGET = 4000


class Queue:
    """The instructions in the order of delivery: the pinned, the global, the current project's.

    Outside any project, the user also gets every project's, if they all fit.
    `instructions` come newest first, and `by_relevance` may put a group in a better order.
    """

    def __init__(
        self,
        instructions: Sequence[Memory],
        here: Project | None,
        budget: int,
        by_relevance: Callable[[Sequence[Memory]], Sequence[Memory]] = lambda group: group,
        *,
        is_for_user: bool = False,
    ) -> None:
        everywhere = [memory for memory in instructions if memory.project_id is None]
        keys = here.keys | here.enclosing_keys if here else ()
        own = [memory for memory in instructions if memory.project_id in keys]
        due = {memory.id for memory in (*everywhere, *own)}
        # Projects that turn out to be one may each have had the same instruction.
        distinct = _once([*everywhere, *own])
        everywhere = [memory for memory in distinct if memory.project_id is None]
        own = [memory for memory in distinct if memory.project_id]
        # Other projects' instructions are delivered only if they match the question.
        others = [memory for memory in instructions if memory.id not in due]
        self.optional = _once(others, lambda memory: (memory.project, memory.text))
        self._wants_all = is_for_user and here is None
        if self._wants_all and size([*everywhere, *self.optional]) <= budget:
            self.due = [*everywhere, *sorted(self.optional, key=lambda m: m.project or "")]
            self.optional = []
        else:
            first = by_relevance(everywhere) if size(everywhere) > budget else everywhere
            self.due = [*first, *by_relevance(own)]
        self.due.sort(key=lambda memory: not memory.pinned_at)
        self._budget = budget

    def deliver(self, matching: Sequence[Memory] = ()) -> Instructions:
        """As many as fit the budget. `matching` are the optional ones that match the question."""
        delivered, room = [], self._budget
        for memory in (*self.due, *matching):
            if (needed := size([memory])) <= room:
                delivered.append(memory)
                room -= needed
        wanted = len(self.due) + len(self.optional if self._wants_all else matching)
        return Instructions(tuple(delivered), wanted - len(delivered))


def _once(
    memories: Sequence[Memory], key: Callable[[Memory], object] = lambda memory: memory.text
) -> list[Memory]:
    first: dict[object, Memory] = {}
    for memory in memories:
        if memory.pinned_at and key(memory) in first and not first[key(memory)].pinned_at:
            first[key(memory)] = memory
        first.setdefault(key(memory), memory)
    return list(first.values())


def size(memories: Collection[Memory]) -> int:
    # Clients count UTF-16 units, so an emoji counts as two characters.
    texts = (lines.line(memory, kind=False) + "\n" for memory in memories)
    return sum(len(text.encode("utf-16-le")) // 2 for text in texts)


def left_out(standing: Sequence[Memory], projects: Projects, budget: int) -> frozenset[int]:
    """The ids of those that miss the start of a conversation, in some place where they apply."""
    by_key, standing = defaultdict(list), [memory for memory in standing if not memory.pending]
    for memory in standing:
        by_key[memory.project_id].append(memory)
    everywhere = by_key.pop(None, [])
    fitting = Queue(everywhere, None, budget).deliver().delivered
    missing = _lacking(everywhere, fitting)
    for here in map(projects.as_current, set(filter(None, map(projects.of, by_key)))):
        keys = here.keys | here.enclosing_keys
        own = [memory for memory in standing if memory.project_id in keys]
        # Only a project's pins go before the global ones, and so change which of those fit.
        due = [*(everywhere if any(memory.pinned_at for memory in own) else fitting), *own]
        missing |= _lacking(due, Queue(due, here, budget).deliver().delivered)
    return frozenset(missing)


def _lacking(due: Sequence[Memory], delivered: Sequence[Memory]) -> set[int]:
    said = {memory.text for memory in delivered}
    return {memory.id for memory in due if memory.text not in said}
