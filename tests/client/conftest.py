import asyncio
import inspect

import httpx
import pytest

import hyst


class BlockingProxy:
    """An asynchronous client or session, with each call run to completion."""

    def __init__(self, target, runner):
        self._target, self._runner = target, runner

    def __getattr__(self, name):
        attribute = getattr(self._target, name)
        if name == "session":
            return lambda *args, **kwargs: BlockingProxy(attribute(*args, **kwargs), self._runner)
        if inspect.iscoroutinefunction(attribute):
            return lambda *args, **kwargs: self._runner.run(attribute(*args, **kwargs))
        return attribute


@pytest.fixture(params=["blocking", "async"])
def connect(request):
    """`connect(url)` makes a client of either kind. `via` stands between it and the service."""
    is_blocking = request.param == "blocking"
    clients = []

    def connect(url, via=None, **options):
        if via:
            client_type = httpx.Client if is_blocking else httpx.AsyncClient
            options["http"] = client_type(transport=httpx.MockTransport(via))
        if is_blocking:
            clients.append(hyst.Client(url, **options))
        else:
            clients.append(BlockingProxy(hyst.AsyncClient(url, **options), runner))
        return clients[-1]

    with asyncio.Runner() as runner:
        yield connect
        for client in clients:
            client.close()


@pytest.fixture
def client(connect, server_url):
    return connect(server_url)


@pytest.fixture
def session(client, session_id):
    return client.session(session_id)


class Relay:
    """Passes requests to the real service, but first gives each to the next step of `script`."""

    def __init__(self, http):
        self._http = http
        self.script = []
        self.requests = []

    def __call__(self, request):
        self.requests.append(request)
        return (self.script.pop(0) if self.script else self.forward)(request)

    def forward(self, request):
        response = self._http.send(request)
        return httpx.Response(
            response.status_code, headers=response.headers, content=response.content
        )

    def lose_reply(self, request):
        self.forward(request)
        raise httpx.ReadError("Connection reset")


@pytest.fixture
def relay(server):
    return Relay(server.http)
