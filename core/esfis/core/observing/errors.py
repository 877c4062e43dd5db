"""What can go wrong with a provider."""

from esfis.core.errors import EsfisError


class ProviderError(EsfisError):
    """The sentence is kept apart from its values, so that the window can translate it."""

    def __init__(self, template: str, **values: object) -> None:
        super().__init__(template.format(**values))
        self.template, self.values = template, values


class PassingFault(ProviderError):
    """The same request may work in a moment."""

    retry_after_s: float | None = None


class BadReply(ProviderError):
    """The model failed on one part of the conversation. It may manage the others."""
