"""Asks the user, through their assistant's own dialog, to approve a pending instruction.

The instruction is saved first, so nothing is lost if no answer comes. Any answer but a yes leaves
it waiting, since a client with nobody at it declines by itself.
"""

import queue
import secrets
import time
from collections.abc import Callable
from contextlib import suppress

from esfis.app.mcp.dispatcher import META, Json, as_object
from esfis.core import Memory, Saved
from esfis.core.types import lines

PATIENCE_S = 50  # some clients give up on a tool after a minute
LOOK_EVERY_S = 0.1
METHOD = "elicitation/create"
# Some clients accept a form that has no field without showing it.
_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Approve", "default": True}},
    "required": ["approve"],
}


def is_offered(capabilities: object) -> bool:
    """An empty capability means forms, which were at first the only mode."""
    modes = as_object(capabilities).get("elicitation")
    return isinstance(modes, dict) and (not modes or "form" in modes)


def is_offered_with(params: Json) -> bool:
    """In the stateless revision, each request says what its client can do."""
    return is_offered(as_object(params.get("_meta")).get(META + "clientCapabilities"))


def question(memory: Memory, replaced: Memory | None) -> Json:
    place = f"in {lines.one_line(memory.project)}" if memory.project else "everywhere"
    said = [f"Should all your assistants follow this {place}?", lines.printable(memory.text)]
    said += [f"It replaces: {lines.printable(replaced.text)}"] if replaced else []
    return {"message": "\n\n".join(said), "requestedSchema": _FORM}


def _is_yes(answer: object) -> bool:
    content = as_object(as_object(answer).get("content"))
    return as_object(answer).get("action") == "accept" and content.get("approve", True) is True


class Elicitation:
    def __init__(self, send: Callable[[object], None]) -> None:
        self.offered = False  # in the handshake
        self._send = send
        self._asked: str | None = None
        self._answers: queue.SimpleQueue[Json] = queue.SimpleQueue()
        self._put_off: dict[str, Saved] = {}

    def ask(self, params: Json, is_cancelled: Callable[[], bool]) -> bool:
        """Send the question, and wait. This is how the revisions with a handshake ask."""
        self._asked = request_id = f"approval-{secrets.token_hex(8)}"
        self._send({"jsonrpc": "2.0", "id": request_id, "method": METHOD, "params": params})
        deadline = time.monotonic() + PATIENCE_S
        while self.offered and time.monotonic() < deadline and not is_cancelled():
            with suppress(queue.Empty):
                if (answer := self._answers.get(timeout=LOOK_EVERY_S))["id"] == request_id:
                    return _is_yes(answer.get("result"))
        closing = {"method": "notifications/cancelled", "params": {"requestId": request_id}}
        self._send({"jsonrpc": "2.0", **closing})
        return False

    def take_response(self, message: Json) -> None:
        if self._asked and message.get("id") == self._asked:
            self._answers.put(message)

    def put_off(self, saved: Saved, params: Json) -> Json:
        """A result that has the client ask, and then call again. The stateless revision asks so."""
        self._put_off[state := secrets.token_hex(16)] = saved
        request = {"approval": {"method": METHOD, "params": {"mode": "form", **params}}}
        return {"resultType": "input_required", "inputRequests": request, "requestState": state}

    def resumed(self, params: Json) -> tuple[Saved, bool] | None:
        """What the first call saved, and whether the user approves, if this is the second call."""
        saved = self._put_off.pop(str(params.get("requestState")), None)
        answer = as_object(params.get("inputResponses")).get("approval")
        return (saved, _is_yes(answer)) if saved else None
