"""Errors as HTTP gives them: problem details (RFC 9457)."""

from collections.abc import Mapping
from http import HTTPStatus

from starlette.responses import Response

from esfis.core import Conflict, EsfisError, InvalidInput, MemoryNotFound
from esfis.core.errors import Forbidden, StillRunning
from esfis.core.types import lines

MEDIA_TYPE = "application/problem+json"

# Any other error of the core means that the store cannot be used now.
_STATUSES = {
    Forbidden: 403,
    MemoryNotFound: 404,
    Conflict: 409,
    StillRunning: 409,
    InvalidInput: 422,
}


class Refusal(EsfisError):
    """A request that the gateway itself turns down."""

    def __init__(self, status: int, detail: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(detail)
        self.status, self.headers = status, dict(headers or {})


def answer(body: object, status: int = 200) -> Response:
    return Response(
        lines.json_text(body), status, {"Cache-Control": "no-store"}, "application/json"
    )


def problem(error: EsfisError) -> Response:
    if isinstance(error, Refusal):
        status, headers = error.status, error.headers
    else:
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 503)
        headers = {"Retry-After": "1"} if status == 503 or isinstance(error, StillRunning) else {}
    body = {"title": HTTPStatus(status).phrase, "status": status, "detail": str(error)}
    if isinstance(error, Conflict):
        body["current_id"] = error.current_id
    return Response(lines.json_text({"type": "about:blank"} | body), status, headers, MEDIA_TYPE)
