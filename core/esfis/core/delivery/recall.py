"""Answers a question: the standing instructions, then the facts that bear on it, if any."""

from collections.abc import Sequence

from esfis.core.context import Context
from esfis.core.delivery import activity, instructions
from esfis.core.memories import lookup
from esfis.core.search import answers
from esfis.core.search.explanations import explanation
from esfis.core.search.snapshot import Search
from esfis.core.storage.records import View
from esfis.core.types.caller import Caller
from esfis.core.types.memory import Memory
from esfis.core.types.results import Recall

MAX_LIMIT = 200
OTHER_PROJECTS_INSTRUCTIONS = 5


def recall(
    context: Context,
    caller: Caller,
    question: str,
    *,
    hints: Sequence[str],
    limit: int,
    project: str | None,
    view: View,
    explain: bool,
) -> Recall:
    with lookup.searching(context, caller, question, project, view, hints) as search:
        found = answers.answer(search, search.facts, min(limit, MAX_LIMIT))
        # Whatever facts were asked for, the instructions to follow are those in force.
        standing = search.instructions(View(view.as_of))
        queue = instructions.Queue(
            standing, search.here, instructions.RECALL_BUDGET, search.by_relevance
        )
        returned = {match.memory.id for match in found.matches}
        here = activity.project_label(search.records.projects, search.here)
        result = Recall(
            queue.deliver(_asked_for(search, queue.optional)),
            found.matches,
            search.notice(context.model.unavailable_reason),
            tuple(explanation(search.records, one, returned) for one in found.rankings if explain),
            found.selection,
        )
    activity.record(context, caller, here, "recall", result)
    return result


def _asked_for(search: Search, others: Sequence[Memory]) -> list[Memory]:
    """Those of other projects' instructions that the question asks for.

    An instruction will be obeyed. So it must be a strong match and, inside a project, the question
    must name the project that it is for.
    """
    wanted = search.mask_of(others)
    if search.here:
        wanted &= search.of_project(search.named)
    return search.find(wanted, OTHER_PROJECTS_INSTRUCTIONS).sure() if wanted.any() else []
