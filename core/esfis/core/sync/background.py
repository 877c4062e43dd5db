"""Exchanges without being asked. The folder may hang, so only daemon threads ever touch it.

Each step is safe to kill, so a process exits without waiting for them.
"""

import logging
import threading
import time
from contextlib import suppress

from esfis.core.context import Context
from esfis.core.errors import EsfisError, StoreBusy, StoreClosed
from esfis.core.messages import Message
from esfis.core.storage import log
from esfis.core.types.results import Synced

LOOK_EVERY_S = 2
# With no sign of change an exchange is still made this often, to try again what was stuck.
RETRY_EVERY_S = 60
BRIEFLY_S = 2

logger = logging.getLogger(__name__)


class BackgroundSync:
    """While sync is off, this only looks whether it has been set up, and loads none of it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._thread: threading.Thread | None = None
        self._signs: object = None  # how things stood before the last exchange
        self._retry_at = 0.0
        self._reported: set[str] = set()
        self._sent = self._local_signs()

    def start(self) -> None:
        """Exchange until the store is closed, whenever sync is set up."""
        if self._thread is None:
            self._thread = threading.Thread(target=self._watch, name="esfis-sync", daemon=True)
            self._thread.start()

    def send_briefly(self) -> str | None:
        """Send what has been written since the last exchange. Returns why, if that failed."""
        if not self._context.home.sync.exists() or self._sent == self._local_signs():
            return None
        outcome: list[str | None] = []
        sender = threading.Thread(target=lambda: outcome.append(self._send()), daemon=True)
        sender.start()
        sender.join(BRIEFLY_S)
        return (
            outcome[0]
            if outcome
            else Message("Sync has not finished sending. It goes on next time.")
        )

    def _send(self) -> str | None:
        from esfis.core.sync.exchange import exchange

        try:
            synced = exchange(self._context, receives=False, patience_s=BRIEFLY_S)
        except EsfisError as error:
            return str(error)
        return synced.problems[0] if synced.failed else None

    def _watch(self) -> None:
        while not self._context.closed.is_set():
            try:
                if self._context.home.sync.exists():
                    self._look()
            except StoreClosed:
                return
            except StoreBusy:  # another process is at it, and may have begun before this change
                self._signs = None
            except (EsfisError, OSError) as error:
                self._report({str(error)})
            except Exception:  # a bug must not end sync for as long as the process lives
                logger.exception("Failed to synchronise")
            self._context.closed.wait(LOOK_EVERY_S)

    def _look(self) -> None:
        from esfis.core.sync import folder, membership
        from esfis.core.sync.exchange import exchange

        local, listing = self._local_signs(), None
        if member := membership.load(self._context.home):
            with suppress(OSError):
                listing = folder.listing(member.folder)
            if (local, listing) != self._signs or time.monotonic() >= self._retry_at:
                self._signs, self._retry_at = (local, listing), time.monotonic() + RETRY_EVERY_S
                self._report(set(exchange(self._context, patience_s=0).problems))
                self._sent = local

    def _local_signs(self) -> object:
        home = self._context.home
        with suppress(OSError):
            return [*map(log.stamp, (home.log, home.projects, home.seals, home.kept, home.sync))]
        return None

    def _report(self, problems: set[str]) -> None:
        for problem in problems - self._reported:
            logger.warning("%s", problem)
        self._reported = problems


def state(context: Context) -> Synced | None:
    """How sync stood after the last exchange, or None if it is off. It never blocks."""
    if not context.home.sync.exists():
        return None
    from esfis.core.sync import status

    return status.saved(context)
