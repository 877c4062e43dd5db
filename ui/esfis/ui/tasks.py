"""Runs the coroutines that Qt slots start."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakSet

from PySide6.QtCore import QObject

from esfis.core.types.results import Progress

DRAW_EVERY_S = 0.1

Work = Coroutine[Any, Any, object]


class Tasks:
    """A group of tasks that are cancelled with their owner, so none touches a deleted widget."""

    def __init__(
        self,
        owner: QObject,
        on_failure: Callable[[BaseException], None],
        parent: "Tasks | None" = None,
    ) -> None:
        self._on_failure = on_failure
        self._running: dict[object, asyncio.Task[object]] = {}
        self._children: WeakSet[Tasks] = WeakSet()
        self._has_ended = False
        if parent:
            parent._children.add(self)
            self._has_ended = parent._has_ended
        owner.destroyed.connect(lambda: self._end())

    def start(self, work: Work, *, replacing: str | None = None) -> None:
        """Start a task. It cancels any task named `replacing`, so a stale result never shows."""
        if self._has_ended:
            work.close()
            return
        self.cancel(replacing)
        task = asyncio.ensure_future(work)
        name = replacing or task
        self._running[name] = task
        task.add_done_callback(lambda _: self._finish(name, task))

    def cancel(self, name: object) -> None:
        if task := self._running.get(name):
            task.cancel()

    def is_running(self, name: str) -> bool:
        return name in self._running

    async def settle(self) -> None:
        """Cancel these tasks and their children's, wait for them, and let no more start."""
        await asyncio.gather(*self._end(), return_exceptions=True)

    def _end(self) -> list[asyncio.Task[object]]:
        self._has_ended = True
        for name in self._running:
            self.cancel(name)
        return [*self._running.values(), *(t for child in self._children for t in child._end())]

    def _finish(self, name: object, task: asyncio.Task[object]) -> None:
        if self._running.get(name) is task:
            del self._running[name]
        if not task.cancelled() and (error := task.exception()):
            self._on_failure(error)


@contextmanager
def relayed(show: Progress) -> Iterator[Progress]:
    """Yield a progress callback for any thread. It calls `show` at most once per DRAW_EVERY_S."""
    latest: deque[tuple[str, int, int]] = deque(maxlen=1)

    async def draw() -> None:
        while True:
            await asyncio.sleep(DRAW_EVERY_S)
            if latest:
                show(*latest.pop())

    drawing = asyncio.ensure_future(draw())
    try:
        yield lambda step, done, total: latest.append((step, done, total))
    finally:
        drawing.cancel()
