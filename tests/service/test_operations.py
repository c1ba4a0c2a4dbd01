"""Starting, stopping, workers, overload and outages."""

import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from calls import SessionCaller, assert_error, assert_ok, sum_metric
from hyst_testing.clients import create_request, open_connection, read_response
from hyst_testing.servers import HYST, TIMEOUT_SECONDS, RedisServer, create_environment, wait_until


def refuses_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "nope"], "multiwoz-hyst"),
        (["--model", "multiwoz-hyst", "--model", "multiwoz-hyst"], "both named"),
        (["--store", "postgres://me:secret@127.0.0.1/db"], "redis://"),
        (["--store", "redis://:secret/word@127.0.0.1"], "percent-encode"),
        (["--store", "notes.db"], "not a database"),
        (["--workers", "2", "--model", "{future}"], "Upgrade hyst"),
        (["--port", "{taken}"], "another --port"),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_an_invalid_setting_gets_an_error_message(server, model_copy, tmp_path, options, cause):
    values = {"taken": server.port, "future": model_copy(backend="future")}
    (tmp_path / "notes.db").write_text("These are not sessions. " * 10)
    result = subprocess.run(
        [*HYST, "serve", *(option.format(**values) for option in options)],
        env=create_environment(HYST_STORE="sessions.db", HYST_PORT="0"),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert result.returncode == 1
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
    assert "secret" not in result.stderr


def test_help_imports_nothing_heavy():
    code = "import sys, hyst.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"fastapi", "numpy", "onnxruntime", "redis", "uvicorn"}.intersection(modules)


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT])
def test_shutdown_finishes_the_turn_in_flight(start_server, signal_number):
    service = start_server()
    body = b'{"user": "hello"}'
    head = "POST /sessions/a/turns HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
    with socket.create_connection(("127.0.0.1", service.port)) as connection:
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode())
        reader = connection.makefile("rb")
        assert b"100" in reader.readline()
        service.process.send_signal(signal_number)
        wait_until(lambda: refuses_connections(service.port), "the port to close")
        connection.sendall(body)
        assert json.loads(reader.read().rpartition(b"\r\n\r\n")[2])["turn"] == 1
    assert service.process.wait(TIMEOUT_SECONDS) in (0, 130)
    assert {json.loads(line)["level"] for line in service.log.splitlines()} == {"info"}


def test_a_request_that_outlasts_the_drain_gets_a_503_problem(start_server):
    service = start_server("--drain-timeout", 1)
    request = create_request("POST", "/sessions/a/turns", {"user": ""}, "Expect: 100-continue")
    with open_connection(service.port, request[:-1]) as connection:
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        assert service.stop() == 0
        status, problem = read_response(connection)
    assert status == problem["status"] == 503
    assert "shut down" in problem["detail"]


def test_workers_share_their_metrics_and_exit_with_their_parent(start_server):
    service = start_server("--workers", 2)
    service.http.headers["Connection"] = "close"
    session = SessionCaller("a", service)

    def find_pids():
        return {json.loads(line).get("pid") for line in service.log.splitlines()} - {None}

    turns = 0
    with ThreadPoolExecutor(8) as pool:
        while len(find_pids() - {service.process.pid}) < 2:
            turns += len(list(pool.map(lambda _: assert_ok(session.post_turn("")), range(8))))
    assert assert_ok(session.get())["turn"] == turns
    for _ in range(6):
        assert sum_metric(service, "hyst_turns_total") == turns
    wait_until(
        lambda: sum_metric(service, "hyst_requests_total", method="POST") == turns, "the count"
    )
    service.kill()
    wait_until(lambda: refuses_connections(service.port), "the workers to exit")


def test_overload_is_rejected_immediately_and_applies_nothing(running, start_server, tmp_path):
    redis = running(RedisServer(tmp_path))
    service = start_server("--store", redis.url, "--max-requests", 4)
    busy = SessionCaller("busy", service)
    # While Redis is frozen no admitted turn can end, so any response is an immediate rejection.
    redis.process.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor(8) as pool:
        same_session = [pool.submit(busy.post_turn, "") for _ in range(3)]
        too_many = next(as_completed(same_session)).result()
        other_sessions = [pool.submit(SessionCaller(name, service).post_turn, "") for name in "abc"]
        too_busy = next(as_completed(other_sessions)).result()
        assert_ok(service.http.get("/healthz"))
        redis.process.send_signal(signal.SIGCONT)
    assert_error(too_many, 429)
    assert "capacity" in assert_error(too_busy, 503)
    assert too_many.headers["retry-after"] == too_busy.headers["retry-after"] == "1"
    statuses = sorted(call.result().status_code for call in same_session + other_sessions)
    assert statuses == [200, 200, 200, 200, 429, 503]
    assert len(busy.get_history()) == 2


@pytest.mark.parametrize("outage", ["killed", "frozen"])
def test_an_outage_gets_503_and_recovers_automatically(running, start_server, tmp_path, outage):
    redis = running(RedisServer(tmp_path, "appendonly yes", "appendfsync always"))
    service = start_server("--store", redis.url, "--store-timeout", 0.5)
    session = SessionCaller("a", service)
    wait_until(lambda: session.post_turn("", key="first").is_success, "the first turn")
    redis.kill() if outage == "killed" else redis.process.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor(20) as pool:
        for response in pool.map(lambda _: session.post_turn("lost"), range(20)):
            assert "store is unavailable" in assert_error(response, 503)
            assert response.headers["retry-after"] == "1"
    assert_error(service.http.get("/readyz"), 503)
    assert_ok(service.http.get("/healthz"))
    redis.start() if outage == "killed" else redis.process.send_signal(signal.SIGCONT)
    wait_until(lambda: service.http.get("/readyz").is_success, "the service to recover")
    wait_until(lambda: session.post_turn("", key="second").is_success, "the second turn")
    assert wait_until(lambda: session.get().json().get("turn"), "the session") == 2
