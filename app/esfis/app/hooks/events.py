"""Answers a hook's event, in the form that its client reads, for `--hook` and for the server."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from esfis.app.hooks import folders
from esfis.core import Caller, Store
from esfis.core.delivery import briefing, handshake, rules
from esfis.core.types import lines
from esfis.core.types.results import HookReply

STARTS = ("SessionStart", "sessionStart")
PROMPTS = ("UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt")
COMPACTIONS = ("PostCompact", "PreCompress", "preCompact")
# These clients pass the handshake's text to the model, and start the server in the project.
READ_THE_HANDSHAKE = ("claude-code", "codex", "gemini")
# "sdk" is a prompt given to `claude -p`. The other sources are timers and notifications.
USERS = (None, "user", "sdk")


class Event:
    def __init__(self, sent: Mapping[str, Any], client: str | None) -> None:
        self._sent = sent
        self.name = self.field("hook_event_name", "hookEventName") or ""
        self.session = self.field("session_id", "sessionId", "conversation_id", "transcript_path")
        self.is_cursors = self.name[:1].islower()  # whichever hook's entry it came through
        self.client = "cursor" if self.is_cursors else client

    def field(self, *keys: str) -> str | None:
        """The first of these that has a text. A client leaves ${key} where it has no value."""
        values = (self._sent.get(key) for key in keys)
        texts = (value for value in values if isinstance(value, str) and value)
        return next((text for text in texts if not re.fullmatch(r"\$\{\w+}", text)), None)

    @property
    def folder(self) -> Path | None:
        roots = self._sent.get("workspace_roots")
        root = roots[0] if isinstance(roots, list) and roots else None
        # Cursor starts its hooks in its own folder.
        return folders.of(root if isinstance(root, str) else self.field("cwd"))

    def caller(self, root: Path | None = None) -> Caller:
        """The assistant, if it runs on this machine."""
        caller = Caller.from_environment("mcp", self.client, self.folder or root)
        return replace(caller, session=self.session)


def answer(store: Store, event: Event, caller: Caller) -> str:
    """The text for the client to read. It is empty when there is nothing to say."""
    if not (context := _context(store, event, caller)):
        return ""
    if event.is_cursors:
        going_on = {"continue": True} if event.name in PROMPTS else {}
        return json.dumps({"additional_context": context, **going_on})
    output = {"hookEventName": event.name, "additionalContext": context}
    # Copilot CLI runs VS Code's hooks, and reads only the outer key. Codex refuses any other key.
    outer = {"additionalContext": context} if event.client == "vscode" else {}
    return json.dumps({"hookSpecificOutput": output, **outer})


def _context(store: Store, event: Event, caller: Caller) -> str:
    source = event.field("source")
    if event.name in COMPACTIONS or (event.name in STARTS and source in ("compact", "clear")):
        briefing.start_again(store.context, caller)
    if event.name in STARTS:
        # VS Code may run Claude Code's hook. Only it says that a session is "new".
        has_handshake = (event.client or "").startswith(READ_THE_HANDSHAKE) and source != "new"
        reply = briefing.start(store.context, caller, handshake.BUDGET * has_handshake)
        return handshake.session_start(reply, with_rules=not has_handshake) if reply else ""
    if event.name in PROMPTS and source in USERS:
        from esfis.core.delivery import prompt_hook  # loads NumPy

        return _at_prompt(prompt_hook.answer(store.context, caller, event.field("prompt") or ""))
    return ""


def _at_prompt(reply: HookReply) -> str:
    heading = "New standing instructions of the user, from esfis:"
    said = handshake.instructions(reply.instructions, heading)
    if reply.memories:
        said += [
            "Memories from esfis that may bear on this prompt:",
            *map(lines.line, reply.memories),
        ]
    return "\n".join([*said, *([rules.REMINDER] if reply.is_reminder_due else [])])
