"""Adds and removes the rule that lets Claude Code call esfis's tools without asking."""

from esfis.app.assistants.documents import Document

_RULES = ("permissions", "allow")
_RULE = "mcp__esfis"


def has(settings: Document) -> bool:
    rules = settings.get(_RULES)
    return isinstance(rules, list) and _RULE in rules


def add(settings: Document) -> None:
    if not has(settings):
        rules = settings.get(_RULES)
        settings.put((*_RULES, len(rules) if isinstance(rules, list) else 0), _RULE)
        settings.replaced[_RULE] = None


def remove(settings: Document) -> None:
    """Undo `add`. A rule that the user wrote stays."""
    if _RULE in settings.replaced:
        del settings.replaced[_RULE]
        if has(settings):
            settings.remove((*_RULES, settings.get(_RULES).index(_RULE)))
