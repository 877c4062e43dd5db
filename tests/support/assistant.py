from dataclasses import replace

from esfis.core import Caller, Saved, Store


class Assistant(Store):
    """A store whose every call comes from the assistant in `client`."""

    client = "cursor"

    def remember(self, *arguments, **options):
        """The user approves whatever it saves."""
        return self._approved(super().remember(*arguments, **options))

    def correct(self, *arguments, **options):
        return self._approved(super().correct(*arguments, **options))

    def _approved(self, saved):
        is_pending = isinstance(saved, Saved) and saved.memory.pending
        return replace(saved, memory=self.approve(saved.memory.id)[0]) if is_pending else saved

    def _or_default(self, caller):
        return caller or Caller.from_environment("mcp", self.client)
