"""Compares Observe's proposals with the store, and saves them."""

from dataclasses import replace

from esfis.core.context import Context
from esfis.core.memories import changes, correct, review, save
from esfis.core.observe.extraction import Proposal
from esfis.core.types.caller import Caller
from esfis.core.types.draft import Draft
from esfis.core.types.memory import Memory
from esfis.core.types.results import Preview, Saved


def preview(context: Context, caller: Caller, text: str, project: str | None) -> Preview:
    """What saving a text would say. Nothing is written."""
    draft = Draft.checked(text, project=project)
    with context.reading(caller) as records:
        result = changes.adding(records, changes.placed(draft, caller, records)).result
    if isinstance(result, Memory):
        return Preview(result, ())
    return Preview(None, review.similar_to_text(context, caller, draft.content.text))


def accept(
    context: Context,
    caller: Caller,
    proposal: Proposal,
    project: str | None,
    replaces: Memory | None = None,
) -> Saved:
    """Save a proposal. If it replaces a memory, it takes that one's project."""
    caller, place = replace(caller, source="observe"), None if replaces else project
    cues = proposal.cues or None
    draft = Draft.checked(proposal.text, kind=proposal.kind, project=place, cues=cues)
    if replaces:
        return correct.correct(context, caller, draft, replaces.id)
    return save.remember(context, caller, draft, None)
