"""One client on stdio, and the store that serves it."""

import threading
from abc import abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from esfis.app.hooks import events
from esfis.app.mcp import replies
from esfis.app.mcp.dispatcher import Dispatcher, Json, as_object
from esfis.app.mcp.tool import Tool
from esfis.app.mcp.upkeep import Upkeep
from esfis.core import Caller, Store
from esfis.core.sync.background import BackgroundSync

# A tool call waits this long for the client's answer. After a timeout, later calls do not wait.
PATIENCE_S = 2


class Roots:
    def __init__(self, send: Callable[[object], None]) -> None:
        self.offered = False
        self.folder: Path | None = None
        self._send = send
        self._asked = 0
        self._settled = threading.Event()
        self._settled.set()

    def ask(self) -> None:
        if self.offered:
            self._asked += 1
            self._settled.clear()
            self._send({"jsonrpc": "2.0", "id": f"roots-{self._asked}", "method": "roots/list"})

    def take_response(self, message: dict[str, Any]) -> None:
        if message.get("id") == f"roots-{self._asked}":
            self.folder = _first_folder(message.get("result"))
            self._settled.set()

    def wait(self) -> None:
        self._settled.wait(PATIENCE_S)
        self._settled.set()

    def stop_waiting(self) -> None:
        self.offered = False
        self._settled.set()


def _first_folder(result: Any) -> Path | None:
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    try:
        address = urlsplit(result["roots"][0]["uri"])
        path = url2pathname(address.path)
    except (LookupError, TypeError, ValueError, AttributeError, OSError):
        return None
    return Path(path) if address.scheme == "file" and path and "\0" not in path else None


DOCTOR = "esfis-doctor"  # the name under which esfis checks itself
HOOK_DEADLINE_S = 8  # a client shows an error after 10


class Session(Dispatcher):
    """What is remembered about a client between its messages."""

    def __init__(self, send: Callable[[object], None]) -> None:
        super().__init__()
        self.roots = Roots(send)
        self.is_cancelled: Callable[[], bool] = lambda: False  # of the request being answered
        self._conversation: str | None = None  # the one that the latest hook came from

    def after_reply(self) -> None:
        pass

    @abstractmethod
    def close(self) -> None: ...

    def _initialize(self, params: Json) -> Json:
        self.roots.offered = "roots" in as_object(params.get("capabilities"))
        return super()._initialize(params)

    def _caller(self) -> Caller:
        if self._client == DOCTOR:  # its handshake is no use by an assistant
            return Caller("doctor")
        caller = Caller.from_environment("mcp", self._client, self.roots.folder)
        return replace(caller, session=self._conversation)


class LocalSession(Session):
    def __init__(self, send: Callable[[object], None]) -> None:
        super().__init__(send)
        self._store: Store | None = None
        self._sync: BackgroundSync | None = None
        self._upkeep = Upkeep()
        self._hooks = ThreadPoolExecutor(1)  # so that a slow one can be given up on

    def after_reply(self) -> None:
        if self._store:
            self._upkeep.nudge(self._store)
        if self._sync and self._client != DOCTOR:
            self._sync.start()

    def close(self) -> None:
        if self._sync:
            self._sync.send_briefly()
        if self._store:
            self._store.close()

    def _handshake(self) -> str:
        return replies.at_handshake(self._open(), self._caller())

    def _call(self, tool: Tool, arguments: Json) -> str:
        self.roots.wait()
        return tool.call(self._open(), self._caller(), arguments)

    def _hook(self, arguments: Json) -> str:
        event = events.Event(arguments, self._client)
        self._conversation = event.session
        caller = event.caller(self.roots.folder)
        answer = self._hooks.submit(events.answer, self._open(), event, caller)
        return answer.result(HOOK_DEADLINE_S)

    def _open(self) -> Store:
        """The store. If it failed to open, it is tried again, since the user may have mended it."""
        if self._store is None:
            self._store = Store(source="mcp")
            self._sync = BackgroundSync(self._store.context)
        return self._store
