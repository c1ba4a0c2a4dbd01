"""Silent, slow, pipelining and disconnecting clients."""

import json
import re
import socket
from contextlib import suppress

import pytest

from calls import SessionCaller, assert_error, assert_ok, sum_metric
from hyst.api import connections, protocol
from hyst.api.middleware import MAX_BODY_BYTES
from hyst_testing.clients import create_request, open_connection, read_response
from hyst_testing.servers import Service, wait_until

TURN_REQUEST = create_request("POST", "/sessions/raw/turns", {"user": "hello"})


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    limited = Service(tmp_path_factory.getbasetemp(), "--max-requests", 4)
    limited.descriptor_limit = 256
    with limited:
        yield limited


@pytest.fixture(scope="module", autouse=True)
def stalled_connections(server):
    """Opened first, so that their timeout passes while the other tests run."""
    with (
        open_connection(server.port) as silent,
        open_connection(server.port, TURN_REQUEST[:30]) as partial,
    ):
        yield silent, partial


def read_until_closed(connection):
    data = bytearray()
    with suppress(ConnectionResetError):
        while chunk := connection.recv(2**20):
            data += chunk
    return data


@pytest.mark.parametrize("data", [b"", TURN_REQUEST[:30], TURN_REQUEST[:-5]], ids=len)
def test_stalled_connections_keep_nobody_out(service, running, session_id, data):
    stalled = [running(open_connection(service.port, data)) for _ in range(300)]
    request = create_request("POST", f"/sessions/{session_id}/turns", {"user": ""})
    status, answer = read_response(running(open_connection(service.port, request)))
    assert (status, answer["turn"]) == (200, 1)
    assert read_until_closed(stalled[0])[:12] in (b"", b"HTTP/1.1 503")


def test_idle_connections_do_not_displace_new_ones(service, running):
    request = create_request("GET", "/healthz")
    for _ in range(150):
        assert read_response(running(open_connection(service.port, request)))[0] == 200
    new_connections = [running(open_connection(service.port)) for _ in range(20)]
    assert_ok(service.http.get("/healthz"))
    for connection in new_connections:
        connection.sendall(request)
        assert read_response(connection)[0] == 200


def test_partial_bodies_share_a_memory_limit(service, running):
    head = b"POST /sessions/a/turns HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    data = head % MAX_BODY_BYTES + b" " * (MAX_BODY_BYTES - 12)
    count = connections.MAX_BUFFERED_BYTES // MAX_BODY_BYTES + 3
    uploads = [running(open_connection(service.port, data)) for _ in range(count)]
    assert read_response(uploads[0])[0] == 503
    uploads[-1].sendall(b'{"user": ""}')
    assert read_response(uploads[-1])[0] == 200


def test_unread_responses_hold_no_request_slot_and_share_a_memory_limit(service, running):
    session = SessionCaller("long", service)
    # Control characters take six bytes each in JSON, and cost the tracker little.
    for _ in range(150):
        assert_ok(session.post_turn("\x1f" * 4000, system="\x1f" * 4000))
    request = create_request("GET", "/sessions/long/turns?limit=200")
    page_size = len(service.http.get("/sessions/long/turns?limit=200").content)
    readers = []
    for _ in range(3 * connections.MAX_BUFFERED_BYTES // page_size):
        readers.append(running(open_connection(service.port, request * 2)))
        assert readers[-1].recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
    assert assert_ok(session.get())["turn"] == 150
    assert len(read_until_closed(readers[0])) < page_size
    readers[-1].sendall(create_request("GET", "/healthz", None, "Connection: close"))
    assert read_until_closed(readers[-1]).count(b"HTTP/1.1 200") == 3


def test_a_long_pipeline_is_answered_up_to_a_limit(service):
    with open_connection(service.port, create_request("GET", "/healthz") * 500) as connection:
        statuses = re.findall(rb"HTTP/1.1 (\d+)", read_until_closed(connection))
    assert statuses == [b"200"] * (protocol.MAX_PIPELINED_REQUESTS + 1)


@pytest.mark.parametrize("offer", ["upgrade: h2c", "UPGRADE:H2C ", "Upgrade: websocket, h2c"])
@pytest.mark.parametrize("chunk_size", [7, 1000])
def test_an_upgrade_offer_is_ignored(service, session_id, offer, chunk_size):
    path = f"/sessions/{session_id}/turns"
    request = create_request("POST", path, {"user": "hello"}, "connection: upgrade", offer)
    with open_connection(service.port) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for turn in (1, 2):
            for start in range(0, len(request), chunk_size):
                connection.sendall(request[start : start + chunk_size])
            status, answer = read_response(connection)
            assert (status, answer["turn"]) == (200, turn)


def test_a_disconnected_client_s_turn_is_dropped(service, session_id):
    def count_dropped():
        return sum_metric(service, "hyst_requests_total", method="POST", status="400")

    body = {"asr": [{"text": f"a hotel for {n} " * 250, "score": 0.1} for n in range(10)]}
    request = create_request("POST", f"/sessions/{session_id}/turns", body)
    dropped_count = count_dropped()
    open_connection(service.port, request).close()
    wait_until(lambda: count_dropped() > dropped_count, "the turn to be dropped")
    assert_error(SessionCaller(session_id, service).get(), 404)


def test_an_unread_log_blocks_nothing_and_loses_no_queued_line(running, tmp_path):
    service = Service(tmp_path)
    service.is_log_unread = True
    running(service)
    # About twice what a pipe holds.
    request_ids = [f"{number:0128}" for number in range(400)]
    for request_id in request_ids:
        assert_error(service.http.get("/sessions/a", headers={"X-Request-ID": request_id}), 404)
    service.process.terminate()
    lines = list(map(json.loads, service.process.stderr))
    assert [line["request_id"] for line in lines if "request_id" in line] == request_ids


def test_the_wildcard_ipv6_address_takes_ipv4_and_keep_alive_is_a_setting(start_server):
    service = start_server("--host", "::", "--keep-alive", 1, env={"HYST_API_KEYS": "secret"})
    with open_connection(service.port, create_request("GET", "/healthz")) as connection:
        assert read_response(connection) == (200, {"status": "ok"})
        assert read_until_closed(connection) == b""


def test_incomplete_headers_time_out(stalled_connections):
    silent, partial = stalled_connections
    assert read_until_closed(silent) == b""
    assert read_response(partial)[0] == 408
