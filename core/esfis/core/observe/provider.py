"""The provider that conversations are sent to, as chosen in the settings."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from esfis.core.errors import EsfisError, TemporaryError
from esfis.core.settings import PRESETS, Config, Preset
from esfis.core.util import network

OTHER_KEY_VARIABLE = "ESFIS_API_KEY"
_SETTINGS = ("observe_provider", "observe_endpoint", "observe_model", "observe_timeout_s")


@dataclass(frozen=True)
class Provider:
    preset: Preset
    endpoint: str
    model: str
    timeout_s: float
    problem: str = ""  # what is wrong with its settings; while there is one, nothing is sent

    @classmethod
    def of(cls, config: Config) -> "Provider":
        preset = PRESETS[config.observe_provider]
        return cls(
            preset,
            config.observe_endpoint.rstrip("/") or preset.endpoint,
            config.observe_model or preset.model,
            config.observe_timeout_s,
            config.problem(*_SETTINGS),
        )

    def is_server(self, name: str) -> bool:
        """Whether this is the preset with that name, or another that is set to its endpoint."""
        return self.preset == PRESETS[name] or self.endpoint == PRESETS[name].endpoint

    @property
    def host(self) -> str:
        return urlsplit(self.endpoint).netloc

    @property
    def is_local(self) -> bool:
        """Whether the server is on this computer. It may still pass the text on to another."""
        return network.is_loopback(urlsplit(self.endpoint).hostname or "")

    @property
    def is_forwarded(self) -> bool:
        """Whether the model has a name that Ollama forwards to its cloud service.

        There are two spellings: `glm-4.6:cloud` and `gpt-oss:120b-cloud`.
        """
        return bool(re.search(r":([^:/]*-)?cloud$", self.model.strip().lower()))

    @property
    def is_encrypted(self) -> bool:
        return urlsplit(self.endpoint).scheme == "https"

    @property
    def needs_key(self) -> bool:
        return self.key_variable != OTHER_KEY_VARIABLE

    @property
    def key_variable(self) -> str:
        """The environment variable for the key. A vendor's is used only for its own endpoint."""
        vendors = {preset.endpoint: preset.key_variable for preset in PRESETS.values()}
        return vendors.get(self.endpoint) or OTHER_KEY_VARIABLE

    @property
    def part_bytes(self) -> int:
        """The size of one part of a conversation.

        At the smaller size, a part, the prompt and the reply fit Ollama's default context of 4,096
        tokens.
        """
        return 24_000 if self._is_large else 5000

    @property
    def reply_tokens(self) -> int:
        return 8192 if self._is_large else 1500

    @property
    def _is_large(self) -> bool:
        return bool(self.preset.key_variable) or (self.is_encrypted and self.preset.takes_key)


class ProviderError(EsfisError):
    """A provider's failure."""


class PassingFault(ProviderError, TemporaryError):
    """The provider is busy or out of reach."""


class Rejected(ProviderError):
    """The server found something wrong in the request."""


class BadReply(ProviderError):
    """The model failed on one part of the conversation. It may manage the others."""
