"""The ASGI application: its routes, and the way from the event loop to the store."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress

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


def application(store: Store, host: str, workers: Executor) -> Starlette:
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
                response = await asyncio.wrap_future(workers.submit(handler, call))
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
        keyed("/mcp", "mcp", {"POST": streamable.serve}),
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
