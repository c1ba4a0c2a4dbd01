"""The blocking client: the asynchronous one's methods, on a connection that blocks.

Those coroutines then never suspend, so they run to completion with no event loop. That also makes
this client safe to call where a loop is already running, as in a notebook.
"""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, Self

import httpx

from hyst.client.asynchronous import AsyncSession, ServiceMethods
from hyst.client.transport import DEFAULT_RETRIES, DEFAULT_TIMEOUT_SECONDS, DEFAULT_URL, Transport


def _make_blocking[**P, T](
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Any, P], T]:
    @wraps(method)
    def run_to_completion(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            method(self._delegate, *args, **kwargs).send(None)
        except StopIteration as stop:
            result: T = stop.value
            return result
        raise TypeError("Client needs an httpx.Client. For an httpx.AsyncClient, use AsyncClient.")

    return run_to_completion


class Session:
    """A handle on one session."""

    def __init__(self, delegate: AsyncSession) -> None:
        self._delegate = delegate
        self.id = delegate.id

    @property
    def revision(self) -> str | None:
        """The revision of the last answer, or None before any."""
        return self._delegate.revision

    turn = _make_blocking(AsyncSession.turn)
    edit = _make_blocking(AsyncSession.edit)
    undo = _make_blocking(AsyncSession.undo)
    get = _make_blocking(AsyncSession.get)
    history_page = _make_blocking(AsyncSession.history_page)
    history = _make_blocking(AsyncSession.history)
    delete = _make_blocking(AsyncSession.delete)


class Client:
    """Connections to a hyst service. Make one, and share it between threads.

    `timeout` is the seconds that one attempt may take, and `retries` the attempts after the first.
    `http` is an httpx client of your own, for a private certificate authority or a proxy.
    """

    def __init__(
        self,
        url: str = DEFAULT_URL,
        *,
        api_key: str | None = None,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        retries: int = DEFAULT_RETRIES,
        http: httpx.Client | None = None,
    ) -> None:
        self._transport = Transport(url, api_key, timeout, retries, http or httpx.Client)
        self._delegate = ServiceMethods(self._transport)

    def session(
        self,
        id: str,
        *,
        model: str | None = None,
        revision: str | None = None,
        exclusive: bool = False,
    ) -> Session:
        """Return a handle on a session, without a request.

        Once it has had an answer, or is given an earlier one's `revision`, it raises
        `SessionExpired` rather than create the session again. If `exclusive`, it also raises
        `SessionChanged` rather than write after another writer.
        """
        return Session(AsyncSession(self._transport, id, model, revision, exclusive))

    models = _make_blocking(ServiceMethods.models)
    model = _make_blocking(ServiceMethods.model)
    put_model = _make_blocking(ServiceMethods.put_model)
    delete_model = _make_blocking(ServiceMethods.delete_model)
    healthy = _make_blocking(ServiceMethods.healthy)
    ready = _make_blocking(ServiceMethods.ready)
    metrics = _make_blocking(ServiceMethods.metrics)
    close = _make_blocking(ServiceMethods.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
