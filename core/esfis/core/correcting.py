"""Works out which memory a correction is about, and what its whole new text is."""

from dataclasses import replace

from esfis.core import inputs, remembering
from esfis.core.context import Context
from esfis.core.draft import Draft
from esfis.core.errors import InvalidInput
from esfis.core.memory import Memory, Saved, Undecided
from esfis.core.search import recall
from esfis.core.storage.records import View

CANDIDATES = 5
# A match is unambiguous when the next one scores less than this share of it.
RIVAL_SHARE = 0.4


def correct(context: Context, draft: Draft, target: int | str, old_text: str) -> Saved | Undecided:
    """`target` is an id or a query. With `old_text`, the draft's text replaces that passage."""
    if isinstance(target, str):
        with recall.searching(context, target, None, View()) as search:
            matches, _ = search.find(search.visible, CANDIDATES)
        scores = [match.score for match in matches]
        is_strong = scores and scores[0] >= context.config.correct_threshold
        if not is_strong or any(score >= scores[0] * RIVAL_SHARE for score in scores[1:]):
            return Undecided(tuple(matches))
        target = matches[0].memory.id

    with context.reading() as records:
        old = records.get(target)
        # A repeated edit finds its own result, and must not be made twice.
        for earlier in records.several([old.supersedes or 0]):
            if old_text and earlier.text.replace(old_text, draft.text, 1).strip() == old.text:
                old = earlier if old.active else old
    return remembering.correct(context, _edited(old, old_text, draft) if old_text else draft, old)


def _edited(old: Memory, passage: str, draft: Draft) -> Draft:
    if (count := old.text.count(passage)) != 1:
        fix = "Include more of the words around it" if count else "Copy the passage exactly"
        raise InvalidInput(f"old_text appears {count} times in memory #{old.id}. {fix}.")
    screen = inputs.Screen()  # the passage and its surroundings may only together make a secret
    text = screen.text(old.text.replace(passage, draft.text))
    summary = draft.summary or screen.label(
        (old.summary or "").replace(passage, draft.text), "summary"
    )
    return replace(draft, text=text, summary=summary, redacted=draft.redacted + screen.redacted)
