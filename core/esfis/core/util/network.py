"""Tries a request to another server again, and tells this computer's addresses from others."""

import ipaddress
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import tenacity

from esfis.core.errors import TemporaryError

RETRIES = 3
FIRST_WAIT_S = 1.0
LONGEST_WAIT_S = 10.0

_Result = TypeVar("_Result")


async def retried(
    attempt: Callable[[], Awaitable[_Result]],
    retries: int = RETRIES,
    on_retry: Callable[[Any, float], None] | None = None,
) -> _Result:
    """`on_retry` is told the fault and the wait. Cancelling the task ends it, with no retry."""

    async def once() -> _Result:
        return await attempt()

    retrying = tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception_type(TemporaryError),
        stop=tenacity.stop_after_attempt(1 + retries),
        wait=_wait_s,
        before_sleep=lambda state: on_retry and on_retry(_fault(state), state.upcoming_sleep),
        reraise=True,
    )
    return await retrying(once)


def is_passing(status: int) -> bool:
    """Whether a request that got this HTTP status is worth sending again."""
    return status in (408, 409, 429) or status >= 500


def retry_after_s(header: str) -> float | None:
    """The seconds to wait according to a Retry-After header, which holds seconds or a date."""
    with suppress(ValueError, OverflowError):
        if header.replace(".", "", 1).isdecimal():
            return float(header)
        return parsedate_to_datetime(header).timestamp() - time.time()
    return None


def _fault(state: tenacity.RetryCallState) -> TemporaryError:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, TemporaryError)
    return fault


def _wait_s(state: tenacity.RetryCallState) -> float:
    asked = _fault(state).retry_after_s
    backoff = FIRST_WAIT_S * 2.0 ** (state.attempt_number - 1) * random.uniform(0.5, 1)
    return min(backoff if asked is None else max(asked, 0), LONGEST_WAIT_S)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
