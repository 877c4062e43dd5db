"""Talks to a provider over HTTP, and retries after temporary faults."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2

from esfis.core.observe.apis import APIS, EFFORT, MALFORMED, Json
from esfis.core.observe.keys import Keys
from esfis.core.observe.provider import BadReply, PassingFault, Provider, ProviderError, Rejected
from esfis.core.types import lines
from esfis.core.util import network

MAX_REPLY_BYTES = 2**22

# Called with the fault, and the seconds until the next try.
OnRetry = Callable[[ProviderError, float], None]

_WRONG_SHAPE = (LookupError, TypeError, AttributeError)


@asynccontextmanager
async def connected(provider: Provider, keys: Keys) -> AsyncIterator["Client"]:
    if provider.problem:  # the default that replaced a bad setting may be a hosted service
        raise ProviderError(
            "Observe sends nothing until this is mended. {cause}", cause=provider.problem
        )
    key = (await keys.find(provider)).secret
    if provider.needs_key and not key:
        raise ProviderError(
            "There is no API key for {host}. Save one in Settings, or set {variable}.",
            host=provider.host,
            variable=provider.key_variable,
        )
    try:
        http = await asyncio.to_thread(  # creating it reads the system's certificates from disk
            httpx2.AsyncClient,
            base_url=provider.endpoint,
            headers=APIS[provider.preset.api].headers(key),
            timeout=None,  # httpx times each read; `_request` times the whole request
            follow_redirects=False,  # a redirect could take the key and the text elsewhere
            trust_env=not provider.is_local,  # a proxy would take local text off the machine
        )
    # A bad proxy setting also raises one of these errors.
    except (httpx2.InvalidURL, ValueError, ImportError, OSError) as error:
        raise ProviderError(_UNREACHABLE, host=provider.host, cause=error) from error
    async with http:
        yield Client(provider, http, key)


_UNREACHABLE = "Could not reach {host} ({cause}). Check the endpoint, and that its server is up."


class Client:
    def __init__(self, provider: Provider, http: httpx2.AsyncClient, key: str | None) -> None:
        self.provider, self._http, self._key = provider, http, key
        self._api = APIS[provider.preset.api]
        self._takes_effort = True

    async def models(self) -> list[str]:
        reply = await self._request("models")
        with suppress(*_WRONG_SHAPE):
            return [lines.one_line(model["id"]) for model in reply["data"]]
        return []

    def require_model(self) -> None:
        if not self.provider.model:
            raise ProviderError("No model is chosen. Choose one in Settings (observe_model).")

    async def ask(self, system: str, text: str, schema: Json, on_retry: OnRetry | None) -> str:
        """Ask the model, and return its answer. It retries only if `on_retry` is given."""
        self.require_model()
        body = self._api.body(self.provider, system, text, schema)
        retries = network.RETRIES if on_retry else 0
        reply = await network.retried(lambda: self._post(body), retries, on_retry)
        try:
            return self._api.text(reply)
        except _WRONG_SHAPE as error:
            raise BadReply(MALFORMED) from error

    async def _post(self, body: Json) -> Any:
        """Send a question. If the server rejects its reasoning effort, send it without one."""
        if EFFORT in body and self._takes_effort:
            try:
                return await self._request(self._api.path, body)
            except Rejected as error:  # an older Ollama does not know the value "none"
                if not re.search("think|reasoning", str(error.message.values["cause"])):
                    raise
                self._takes_effort = False
        return await self._request(self._api.path, {k: v for k, v in body.items() if k != EFFORT})

    async def _request(self, path: str, body: Json | None = None) -> Any:
        """Send one request. Returns the reply's JSON, or None if it is not JSON."""
        provider, data = self.provider, bytearray()
        try:
            async with (
                asyncio.timeout(provider.timeout_s),
                self._http.stream("POST" if body else "GET", path, json=body) as response,
            ):
                async for block in response.aiter_bytes():
                    data += block
                    if len(data) > MAX_REPLY_BYTES:
                        raise BadReply(MALFORMED)
        except TimeoutError as error:
            raise PassingFault(
                "{host} did not answer within {seconds} s. A slow model needs a longer timeout.",
                host=provider.host,
                seconds=f"{provider.timeout_s:g}",
            ) from error
        except httpx2.RequestError as error:
            cause = self._fit_to_show(str(error) or type(error).__name__)
            raise PassingFault(_UNREACHABLE, host=provider.host, cause=cause) from error
        reply = None
        with suppress(ValueError, RecursionError):
            reply = json.loads(data)
        if not response.is_success:
            raise self._error(response, reply)
        return reply

    def _error(self, response: httpx2.Response, reply: Any) -> ProviderError:
        status, host = response.status_code, self.provider.host
        said = reply.get("error", reply) if isinstance(reply, dict) else None
        message = said.get("message") if isinstance(said, dict) else said
        cause = self._fit_to_show(f"{status} {message or response.reason_phrase}")
        if status in (401, 403):
            template = "{host} did not accept the API key ({cause}). Check it in Settings."
        elif status == 404:
            template = "{host} does not know this model or address ({cause}). Check Settings."
        elif any(code in str(said) for code in ("enforced_spend_limit", "insufficient_quota")):
            template = "The account at {host} has reached its spending limit ({cause})."
        elif _is_passing(response):
            fault = PassingFault(
                "{host} is busy or failing ({cause}). Try again later.", host=host, cause=cause
            )
            fault.retry_after_s = network.retry_after_s(response.headers.get("retry-after", ""))
            return fault
        else:
            return Rejected("{host} rejected the request ({cause}).", host=host, cause=cause)
        return ProviderError(template, host=host, cause=cause)

    def _fit_to_show(self, text: str) -> str:
        """Shorten a server's message, and hide the key, since some servers quote a rejected key."""
        text = text.replace(self._key, "…") if self._key else text
        return lines.shortened(lines.one_line(text[:2000]), 300).rstrip(".")


def _is_passing(response: httpx2.Response) -> bool:
    """Whether to try again, by the rule of Anthropic's own SDK."""
    if (advice := response.headers.get("x-should-retry")) in ("true", "false"):
        return bool(advice == "true")
    return network.is_passing(response.status_code)
