"""The service's domain errors. `hyst.api.problems` maps them to HTTP statuses."""

from hyst_models.errors import HystError, InputError


class SettingsError(HystError):
    """A setting prevents the service from starting."""


class AuthenticationError(HystError):
    """The API key is missing or unknown."""


class ForbiddenError(HystError):
    """The request's host, origin or tenant is not allowed to use the endpoint."""


class ClientDisconnectedError(HystError):
    """The client disconnected, so the rest of its request's work is dropped."""

    def __init__(self) -> None:
        super().__init__("The connection closed before the response, and nothing was applied.")


class ShutdownError(HystError):
    """The drain timed out. A write in progress may or may not have been applied."""

    def __init__(self) -> None:
        super().__init__(
            "The service shut down before this request finished. Retry it, and send writes "
            "with an Idempotency-Key so that none is applied twice."
        )


class BodyTooLargeError(HystError):
    """The request body exceeds the size limit."""


class SessionNotFoundError(HystError):
    """The session was never created, or was deleted, or has expired."""


class ModelNotFoundError(HystError):
    """No offered model has the requested name."""


class ModelConflictError(HystError):
    """The session cannot use the model, or the model cannot be stored or deleted."""


class NothingToUndoError(HystError):
    """The session has no turn."""


class SessionFullError(HystError):
    """The session has reached its maximum number of writes."""


class UnreadableRecordError(HystError):
    """A stored record is corrupt, or has a newer format."""


class PreconditionFailedError(HystError):
    """If-Match or If-None-Match excludes the current revision."""


class IdempotencyKeyReusedError(InputError):
    """The Idempotency-Key was first sent with a different request."""

    def __init__(self) -> None:
        super().__init__(
            "This Idempotency-Key was already used for another request to this session. "
            "Use a new key for each new request."
        )


class TooManyWritesError(HystError):
    """Too many writes to one session are concurrent."""


class StoreUnavailableError(HystError):
    """The store failed or timed out. A write in progress may or may not have been applied."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"The session store is unavailable: {reason}. Retry shortly, and send writes "
            "with an Idempotency-Key so that none is applied twice."
        )
        self.reason = reason


class VolatileStoreError(StoreUnavailableError):
    """The store is configured so that it would lose acknowledged writes."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason}, or pass --allow-volatile-store to accept the loss")


class OverloadedError(HystError):
    """A queue or a memory limit of the worker is full."""

    def __init__(self) -> None:
        super().__init__("The service is at capacity, and applied nothing. Retry shortly.")
