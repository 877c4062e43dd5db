"""Sends a conversation to a model one part at a time, and collects the proposals."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from esfis.core.observe import conversation, extraction
from esfis.core.observe.apis import Json
from esfis.core.observe.client import OnRetry, connected
from esfis.core.observe.extraction import Proposal
from esfis.core.observe.keys import Keys
from esfis.core.observe.provider import BadReply, Provider, ProviderError
from esfis.core.text import duplicates
from esfis.core.transcripts.inputs import pasted
from esfis.core.types import inputs

# Give up after this many parts fail in a row: the model is unsuitable, and each try may cost money.
FAILURES_IN_A_ROW = 3

_TRIAL = "User: I live in Girona, and I am allergic to walnuts."


class Observation:
    """The reading of one text. After a fault or a cancellation, `run` resumes it.

    The proposals that were already found are kept.
    """

    def __init__(self, text: str, provider: Provider) -> None:
        """Redact secrets and split the text, which can take a second. Nothing is sent yet."""
        screen = inputs.InputValidator()
        text = screen.text(pasted(text), "conversation", inputs.MAX_CONVERSATION_BYTES)
        self.provider = provider
        self.redacted = screen.redacted
        conversations = conversation.conversations(text)
        # A part never spans two conversations, or the model would read one into the other.
        parts = [p for one in conversations for p in conversation.parts(one, provider.part_bytes)]
        self._unread = dict(enumerate(parts))
        self.conversations, self.parts = len(conversations), len(parts)
        self.size = sum(len(part.encode()) for part in parts)
        self.proposals: list[Proposal] = []
        self._seen: defaultdict[int, list[Proposal]] = defaultdict(list)

    @property
    def parts_read(self) -> int:
        return self.parts - len(self._unread)

    async def run(self, keys: Keys, on_part: Callable[[], None], on_retry: OnRetry) -> None:
        """Send the unread parts. Raises ProviderError if any part is still unread at the end.

        `on_part` is called just before the first request, and after each part that is read.
        """
        fault, failures = None, 0
        async with connected(self.provider, keys) as client:
            client.require_model()
            on_part()
            for number, part in list(self._unread.items()):
                try:
                    answer = await client.ask(*_request(part), on_retry)
                    found = await asyncio.to_thread(extraction.proposals, answer, part)
                except BadReply as error:
                    fault, failures = error, failures + 1
                    if failures == FAILURES_IN_A_ROW:
                        break
                    continue
                failures = 0
                self.proposals += filter(self._is_new, found)
                del self._unread[number]
                on_part()
        if fault:
            raise fault

    def _is_new(self, proposal: Proposal) -> bool:
        """Whether a proposal is new. A repeat also counts if it is the first with a valid quote."""
        alike = self._seen[duplicates.signature(proposal.text)]
        is_new = not any(
            duplicates.says_the_same(seen.text, proposal.text)
            and seen.is_quoted >= proposal.is_quoted
            for seen in alike
        )
        alike.append(proposal)
        return is_new


async def try_out(
    provider: Provider,
    keys: Keys,
    on_models: Callable[[list[str]], None],
    on_start: Callable[[], None] = lambda: None,
) -> str:
    """Test a provider by sending it an invented sentence. Returns the name of the model used.

    If no model is chosen, it uses the first chat model that the server lists and does not forward.
    """
    async with connected(provider, keys) as client:
        on_start()
        with suppress(*([ProviderError] if provider.model else [])):  # not every server has a list
            on_models(models := await client.models())
            chatting = (
                name
                for name in models
                if "embed" not in name and not replace(provider, model=name).is_forwarded
            )
            client.provider = replace(provider, model=provider.model or next(chatting, ""))
        extraction.proposals(await client.ask(*_request(_TRIAL), None), _TRIAL)
        return client.provider.model


def _request(part: str) -> tuple[str, str, Json]:
    return extraction.system_prompt(), extraction.question(part), extraction.SCHEMA
