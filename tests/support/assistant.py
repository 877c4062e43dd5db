from esfis.core import Caller, Store


class Assistant(Store):
    """A store whose every call comes from the assistant in `client`."""

    client = "cursor"

    def _or_default(self, caller):
        return caller or Caller.from_environment("mcp", self.client)
