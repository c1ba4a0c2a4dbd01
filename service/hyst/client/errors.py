"""The client's errors, grouped by how a caller handles them."""

from hyst_models.errors import HystError, InputError


class ClientError(HystError):
    """A call that failed. `detail` is the service's own explanation, if it gave one."""

    def __init__(
        self, detail: str, status: int | None = None, request_id: str | None = None
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.status = status
        self.request_id = request_id


class InvalidRequest(ClientError, InputError):
    """The request is not valid, for example because a slot is unknown."""


class AccessDenied(ClientError):
    """The API key is missing or wrong, or the service does not accept this host name."""


class NotFound(ClientError):
    """There is no such session or model."""


class SessionExpired(NotFound):
    """A session that existed has since expired or been deleted."""


class Conflict(ClientError):
    """The session cannot take this call, such as an undo when it has no turn."""


class SessionChanged(Conflict):
    """The session has been written since this handle last read or wrote it."""


class Unavailable(ClientError):
    """Every attempt failed, and a write may or may not have been applied.

    Repeating it with this `idempotency_key` applies it exactly once.
    """

    idempotency_key: str | None = None


ERROR_BY_STATUS: dict[int, type[ClientError]] = {
    **dict.fromkeys((400, 413, 414, 422, 431), InvalidRequest),
    **dict.fromkeys((401, 403), AccessDenied),
    404: NotFound,
    409: Conflict,
    412: SessionChanged,
    **dict.fromkeys((408, 429, 502, 503, 504), Unavailable),
}
