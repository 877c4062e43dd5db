"""The ASGI application: its routes, and the way from the event loop to the store."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from typing import NamedTuple

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from esfis.app.gateway import openapi, rest, streamable
from esfis.app.gateway.auth import Authenticator, Call
from esfis.app.gateway.problems import Refusal, answer, problem
from esfis.app.mcp.upkeep import Upkeep
from esfis.core import EsfisError, Store

Handler = Callable[[Call], Response]


# A wrong guess only puts a request in the other queue.
_WRITING_TOOL = re.compile(rb'"name"\s*:\s*"(?:remember|correct|forget)"')


class Workers(NamedTuple):
    """Reads have threads of their own, since writes may all be waiting for another process."""

    readers: Executor
    writers: Executor

    def of(self, request: Request, body: bytes) -> Executor:
        is_rest_write = request.method == "POST" and request.url.path.startswith("/v1/memories")
        return self.writers if is_rest_write or _WRITING_TOOL.search(body) else self.readers


def application(store: Store, host: str, workers: Workers) -> Starlette:
    authenticator, upkeep = Authenticator(store, host), Upkeep(may_log_texts=False)

    def public(path: str, body: object) -> Route:
        async def endpoint(request: Request) -> Response:
            authenticator.check_names(request)
            return answer(body)

        return Route(path, endpoint)

    def keyed(path: str, source: str, handlers: dict[str, Handler]) -> Route:
        async def endpoint(request: Request) -> Response:
            authenticator.check_names(request)
            with suppress(ClientDisconnect):
                grant, body = await authenticator.admit(request, source)
                handler = handlers.get(request.method) or handlers["GET"]  # for HEAD
                call = Call(store, grant, request, body)
                response = await asyncio.wrap_future(
                    workers.of(request, body).submit(handler, call)
                )
                upkeep.nudge(store)
                return response
            return Response(status_code=400)

        return Route(path, endpoint, methods=list(handlers))

    by_path: dict[str, dict[str, Handler]] = {}
    for route in rest.ROUTES:
        by_path.setdefault(route.path, {})[route.method] = route.serve
    routes = [
        public("/healthz", {"status": "ok"}),
        public("/openapi.json", openapi.document()),
        # Some proxies add a slash.
        *(keyed(path, "mcp", {"POST": streamable.serve}) for path in ("/mcp", "/mcp/")),
        *(keyed(path, "api", handlers) for path, handlers in by_path.items()),
    ]
    upkeep.nudge(store)
    handlers = dict.fromkeys((EsfisError, HTTPException, Exception), _as_problem)
    served = Starlette(routes=routes, exception_handlers=handlers)
    served.router.redirect_slashes = False  # it would repeat a Host that has not been checked
    return served


async def _as_problem(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        said = "There is no such route, or it takes another method. See /openapi.json"
        return problem(Refusal(error.status_code, said, error.headers))
    return problem(error if isinstance(error, EsfisError) else Refusal(500, "esfis failed."))
