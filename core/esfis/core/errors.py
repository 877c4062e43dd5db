"""What can go wrong. Every message names the cause and, where there is one, the next step."""

from esfis.core.messages import Message


class EsfisError(Exception):
    """Any failure that a front end should show as it is. Its arguments are those of `Message`."""

    def __init__(self, message: str, /, **values: object) -> None:
        self.message = message if isinstance(message, Message) else Message(message, **values)
        super().__init__(self.message)


class InvalidInput(EsfisError):
    """An argument or a setting is wrong, or past a limit."""


class MemoryNotFound(EsfisError):
    """No memory has this id."""

    def __init__(self, memory_id: int) -> None:
        super().__init__("Memory #{id} not found.", id=memory_id)
        self.id = memory_id


class Conflict(EsfisError):
    """The memory has already ended. `current_id` is the version in force, if there is one."""

    def __init__(self, message: str, current_id: int | None) -> None:
        super().__init__(message)
        self.current_id = current_id


class StoreError(EsfisError):
    """The database or the log cannot be read or written."""


class StoreBusy(StoreError):
    """Another process kept the store locked for too long. Trying again is safe."""


class StoreClosed(StoreError):
    """The store was used after `close`, as background work may do while a program exits."""


class StoreDamaged(StoreError):
    """The database is corrupt. `Store.rebuild` makes it again from the log."""


class StoreTooNew(StoreError):
    """A newer release of esfis wrote this store."""


class ModelUnavailable(EsfisError):
    """The model could not be downloaded or loaded. Everything goes on working by words."""


class TemporaryError(EsfisError):
    """A temporary fault of another server: the same request may work in a moment."""

    retry_after_s: float | None = None


class Forbidden(EsfisError):
    """A gateway's key does not allow this, or only the user may do it."""


class StillRunning(EsfisError):
    """An earlier request with the same idempotency key has not finished."""


class KeyReused(InvalidInput):
    """An idempotency key came again with another request."""
