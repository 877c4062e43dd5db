"""Stores API keys. Each is saved under its endpoint, and is never used for another."""

import asyncio
import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeVar

from esfis.core.observe.provider import Provider, ProviderError

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "esfis"
# A locked keyring waits for its password for ever. This timeout leaves enough time to type one.
KEYRING_DEADLINE_S = 45.0

_Result = TypeVar("_Result")


class _NoKeyring(Exception):
    pass


@dataclass(frozen=True)
class Key:
    secret: str | None = field(repr=False)
    place: Literal["keyring", "memory", "environment"] | None
    has_keyring: bool


class Keys:
    def __init__(self) -> None:
        self._held: dict[str, str] = {}

    async def find(self, provider: Provider) -> Key:
        if not provider.preset.takes_key:
            return Key(None, None, True)
        if held := self._held.get(provider.endpoint):
            return Key(held, "memory", False)
        try:
            saved = await _in_keyring(lambda ring: ring.get_password(SERVICE, provider.endpoint))
            has_keyring = True
        except _NoKeyring:
            saved, has_keyring = None, False
        if saved:
            return Key(_checked(saved), "keyring", True)
        if inherited := os.environ.get(provider.key_variable, "").strip():
            return Key(_checked(inherited), "environment", has_keyring)
        return Key(None, None, has_keyring)

    async def save(self, provider: Provider, secret: str) -> None:
        """Save a key in the system's keyring or, if none is usable, in memory until exit."""
        secret = _checked(secret.strip())

        def store(ring: "KeyringBackend") -> None:
            ring.set_password(SERVICE, provider.endpoint, secret)
            if ring.get_password(SERVICE, provider.endpoint) != secret:
                raise _NoKeyring

        self._held.pop(provider.endpoint, None)
        try:
            await _in_keyring(store)
        except _NoKeyring:
            self._held[provider.endpoint] = secret

    async def remove(self, provider: Provider) -> None:
        if self._held.pop(provider.endpoint, None):
            return
        try:
            await _in_keyring(lambda ring: ring.delete_password(SERVICE, provider.endpoint))
        except _NoKeyring as error:
            raise ProviderError("The keyring did not remove the key. Is it locked?") from error


def _checked(secret: str) -> str:
    # Reject a bad key here, because the HTTP library's error about a bad header would quote it.
    if not re.fullmatch(r"[!-~]+", secret):
        raise ProviderError("An API key has only ASCII letters, digits and signs, with no spaces.")
    return secret


async def _in_keyring(action: Callable[["KeyringBackend"], _Result]) -> _Result:
    """Run `action` on the keyring in a daemon thread, so an unanswered prompt cannot block exit."""
    outcome: Future[_Result] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            import keyring.core

            # Without the limit, keyring chains every backend behind one of high priority, and
            # that includes the file backends of keyrings.alt.
            keyring.core.init_backend(limit=keyring.core.recommended)
            ring = keyring.get_keyring()
            if not keyring.core.recommended(ring):  # it fails, discards keys or writes a file
                raise _NoKeyring
            outcome.set_result(action(ring))
        except Exception as error:  # backends let D-Bus's and the system's own errors through
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return await asyncio.wait_for(asyncio.wrap_future(outcome), KEYRING_DEADLINE_S)
    except Exception as error:
        raise _NoKeyring from error
