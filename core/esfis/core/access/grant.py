"""A caller who comes through the gateway, and what their key allows."""

import hmac
import json
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from esfis.core.errors import Forbidden
from esfis.core.types.caller import Caller


class Attempt(NamedTuple):
    """A write that may be sent again. Both digests need the key, which the home does not keep."""

    id: str
    payload: str


@dataclass(frozen=True, kw_only=True)
class Grant(Caller):
    """`client` is the key's name. `folder` is always None: its holder works on another machine."""

    secret: str = field(repr=False)
    is_read_only: bool = False
    confined_to: str | None = None  # the key of the only project that it may know of
    project: str | None = None  # the name or the remote of the project that it works in
    places: tuple[tuple[str, str], ...] = ()  # see `names.of_work`
    attempt: Attempt | None = None

    def attempting(self, idempotency_key: str, payload: object) -> Self:
        """A copy whose write is made only once, however often it is asked for."""
        digests = (
            hmac.new(self.secret.encode(), json.dumps(part, sort_keys=True).encode(), "sha256")
            for part in (idempotency_key, [payload])
        )
        return replace(self, attempt=Attempt(*(one.hexdigest() for one in digests)))

    def in_conversation(self, session: str | None) -> Self:
        """One key cannot name another's conversation, and so learn what that was given."""
        return replace(self, session=session and f"{self.client}\n{session}")


def check_may_write(caller: Caller) -> None:
    if isinstance(caller, Grant) and caller.is_read_only:
        raise Forbidden("This key is read-only. Nothing was changed.")
