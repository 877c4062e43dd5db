"""Claude Code's hooks, in its settings file."""

import re
from collections.abc import Iterator
from typing import Any

from esfis.app.assistants.documents import Document, Keys

EVENTS = ("SessionStart", "UserPromptSubmit")


def add(settings: Document, command: str) -> None:
    for event in EVENTS:
        if found := list(_ours(settings, event)):
            settings.put((*found[0], "command"), command)
        else:
            hook = {"type": "command", "command": command, "args": ["--hook"], "timeout": 10}
            place = len(settings.get(("hooks", event)) or [])
            settings.put(("hooks", event, place), {"hooks": [hook]})


def remove(settings: Document) -> None:
    for event in reversed(EVENTS):
        for keys in reversed(list(_ours(settings, event))):
            is_alone = len(settings.get(keys[:-1])) == 1
            settings.remove(keys[:-2] if is_alone else keys)


def commands(settings: Document) -> set[str]:
    return {settings.get(keys)["command"] for event in EVENTS for keys in _ours(settings, event)}


def _ours(settings: Document, event: str) -> Iterator[Keys]:
    for place, group in enumerate(_listed(settings.get(("hooks", event)))):
        for inner, hook in enumerate(_listed(group.get("hooks"))):
            is_esfis = re.search(r"(^|[/\\])esfis(\.exe)?$", str(hook.get("command")))
            if is_esfis and hook.get("args") == ["--hook"]:
                yield "hooks", event, place, "hooks", inner


def _listed(value: object) -> list[dict[str, Any]]:
    items = value if isinstance(value, list) else []
    return [item if isinstance(item, dict) else {} for item in items]
