"""The work that a long-running front end does in the background, so that nobody waits for it."""

import logging
import threading
import time

from esfis.core import EsfisError, InvalidInput, Store
from esfis.core.errors import StoreClosed
from esfis.core.types import lines

CHECK_EVERY_S = 10
RETRY_AFTER_S = 300

logger = logging.getLogger(__name__)


class Upkeep:
    """Refreshes imports and prepares the model. It runs only when nudged, so idling uses no CPU."""

    def __init__(self, *, may_log_texts: bool = True) -> None:
        self._may_log_texts = may_log_texts
        self._not_before = 0.0
        self._has_refreshed = False

    def nudge(self, store: Store) -> None:
        if time.monotonic() >= self._not_before:
            self._not_before = float("inf")
            threading.Thread(target=self._work, args=[store], daemon=True).start()

    def _work(self, store: Store) -> None:
        pause = RETRY_AFTER_S
        try:
            self._refresh_once(store)
            # Load the model only if there is work for it, because many servers are never called.
            if not store.is_prepared():
                store.prepare()
            pause = CHECK_EVERY_S
        except StoreClosed:
            pass
        except EsfisError as error:
            logger.warning("%s", error)
        finally:
            self._not_before = time.monotonic() + pause

    def _refresh_once(self, store: Store) -> None:
        if not self._has_refreshed:
            self._has_refreshed = True
            try:
                imported = store.refresh_imports()
                for one in imported.instructions if imported else ():
                    said = lines.one_line(one.text) if self._may_log_texts else "see esfis --list"
                    what = "a pending instruction" if one.pending else "an instruction"
                    logger.warning("%s gave %s: %s", one.path, what, said)
            except InvalidInput as error:  # a failed refresh must not stop the model's preparation
                logger.warning("%s", error)
