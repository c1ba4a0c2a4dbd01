"""Fixtures for every test folder. The servers themselves are in servers.py."""

import uuid
from contextlib import ExitStack

import pytest

from hyst_testing.servers import RedisServer, Service


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A shared, keyless `hyst serve` on SQLite, with the bundled models. Leave it running."""
    with Service(tmp_path_factory.getbasetemp()) as service:
        yield service


@pytest.fixture(scope="session")
def server_url(server):
    return server.url


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    """A shared redis-server, with `url` and `client`. Leave it running."""
    with RedisServer(tmp_path_factory.getbasetemp()) as server:
        yield server


@pytest.fixture
def running():
    """`running(server)` starts a server, and ends it with the test."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def start_server(running, tmp_path):
    """`start_server("--workers", 2, env={...})` gives this test a `hyst serve` of its own."""
    return lambda *options, env=None: running(Service(tmp_path, *options, env=env))


@pytest.fixture
def session_id():
    """An id that no other test uses."""
    return uuid.uuid4().hex
