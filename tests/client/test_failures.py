import socket

import httpx
import pytest

import hyst
from hyst_testing.servers import find_free_port


@pytest.fixture(autouse=True)
def delays(monkeypatch):
    delays = []

    async def sleep(transport, seconds):
        delays.append(seconds)

    monkeypatch.setattr("hyst.client.transport.Transport._sleep", sleep)
    return delays


def respond_with(status, text="", **headers):
    return lambda request: httpx.Response(status, text=text, headers=headers)


@pytest.mark.parametrize("exclusive", [False, True])
def test_a_write_whose_reply_is_lost_is_applied_once(
    connect, server_url, session_id, relay, exclusive
):
    session = connect(server_url, via=relay).session(session_id, exclusive=exclusive)
    for write, turn in [(session.turn, 1), (session.turn, 2), (lambda _: session.undo(), 1)]:
        relay.script = [relay.lose_reply, respond_with(502), relay.lose_reply]
        assert write("").turn == turn
    assert len(session.history()) == 1
    relay.script = [relay.lose_reply]
    session.delete()
    with pytest.raises(hyst.NotFound):
        session.get()


def test_a_write_that_was_given_up_can_be_repeated(connect, server_url, session_id, relay):
    session = connect(server_url, via=relay, retries=1).session(session_id)
    relay.script = [relay.lose_reply] * 2
    with pytest.raises(hyst.Unavailable) as caught:
        session.turn("")
    assert len(relay.requests) == 2
    assert session.turn("", idempotency_key=caught.value.idempotency_key).turn == 1


def test_retry_after_is_obeyed_up_to_the_timeout(connect, server_url, relay, delays):
    client = connect(server_url, via=relay)
    relay.script = [respond_with(429, **{"Retry-After": "3"}), respond_with(503)]
    assert client.models()[0].name == "multiwoz-hyst"
    assert 3 < delays[0] < 4
    assert 0.25 <= delays[1] <= 0.5
    relay.script = [respond_with(503, **{"Retry-After": "3600"})]
    with pytest.raises(hyst.Unavailable):
        client.models()
    assert len(delays) == 2


def test_a_client_error_is_not_retried(connect, server_url, relay):
    with pytest.raises(hyst.InvalidRequest):
        connect(server_url, via=relay).session("a").turn()
    assert len(relay.requests) == 1


def test_a_service_that_is_down_or_silent(connect):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for port in (find_free_port(), silent.getsockname()[1]):
            client = connect(f"http://me:secret@127.0.0.1:{port}", timeout=0.05, retries=1)
            assert not client.ready()
            with pytest.raises(hyst.Unavailable, match=f"No answer from http://127.0.0.1:{port} "):
                client.models()


@pytest.mark.parametrize("status", [200, 301, 404, 500])
def test_an_answer_from_something_else(connect, server_url, status):
    session = connect(server_url, via=respond_with(status, "<html>")).session("a", revision="1")
    with pytest.raises(hyst.ClientError, match="not as a hyst service") as caught:
        session.get()
    assert type(caught.value) is hyst.ClientError


def test_a_local_service_is_not_called_through_a_proxy(server_url, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{find_free_port()}")
    with hyst.Client(server_url + "/") as client:
        assert client.ready()


@pytest.mark.parametrize(
    "invalid_call",
    [
        lambda url: hyst.Client("localhost:8000"),
        lambda url: hyst.Client("http://me:secret@localhost:port"),
        lambda url: hyst.Client(url, timeout=None),
        lambda url: hyst.Client(url, timeout=float("inf")),
        lambda url: hyst.Client(url, api_key="secret\nsecret"),
        lambda url: hyst.Client(url).session(""),
        lambda url: hyst.Client(url).session(None),
        lambda url: hyst.Client(url).session("a" * 70_000).get(),
        lambda url: hyst.Client(url).session("a").turn(b"bytes"),
    ],
)
def test_an_invalid_call_is_explained_without_its_secrets(server_url, invalid_call):
    with pytest.raises(hyst.InvalidRequest) as caught:
        invalid_call(server_url)
    assert "secret" not in str(caught.value)
