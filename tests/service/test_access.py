"""Safe defaults: who has access, and what reaches the logs."""

import json
import stat

import pytest

from calls import SessionCaller, assert_error, assert_ok
from hyst import server as hyst_server
from hyst.errors import SettingsError
from hyst.settings import Settings
from hyst_testing.servers import RedisServer


def test_an_address_beyond_loopback_needs_keys_or_the_opt_out():
    # The choice of address alone, so that the test opens no port to the network.
    resolve_address = hyst_server._resolve_address
    assert (
        resolve_address(Settings())[1]
        == resolve_address(Settings(host="localhost"))[1]
        == "127.0.0.1"
    )
    with pytest.raises(SettingsError, match=r"HYST_API_KEYS.*--allow-no-auth"):
        resolve_address(Settings(host="0.0.0.0"))
    assert resolve_address(Settings(host="0.0.0.0", api_keys=("k",)))[1] == "0.0.0.0"
    assert resolve_address(Settings(host="0.0.0.0", allow_no_auth=True))[1] == "0.0.0.0"


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "127.0.0.1.rebound.example:8000", "Sec-Fetch-Site": "same-origin"},
        {"Host": "localhost.rebound.example."},
    ],
    ids=str,
)
def test_another_site_cannot_drive_a_keyless_service(server, session_id, headers):
    path = f"/sessions/{session_id}"
    response = server.http.post(f"{path}/turns", json={"user": ""}, headers=headers)
    assert_error(response, 403)
    assert "access-control-allow-origin" not in response.headers
    assert_error(server.http.get(path, headers=headers), 403)
    assert_error(server.http.get(path), 404)


@pytest.mark.parametrize(
    "host", ["localhost:8000", "[::1]:8000", "hyst:8000", "hyst.bots.svc.cluster.local"]
)
def test_its_own_pages_and_private_names_are_allowed(server, host):
    assert_ok(server.http.get("/models", headers={"Host": host, "Origin": f"http://{host}"}))


def test_a_public_name_can_be_allowed(start_server):
    service = start_server("--allowed-hosts", "Tracker.example.org, other.example")
    assert_ok(service.http.get("/models", headers={"Host": "tracker.example.org:443"}))
    assert_error(service.http.get("/models", headers={"Host": "example.org"}), 403)


def test_pages_need_no_network_and_cannot_be_framed(server):
    docs = server.http.get("/docs")
    assert "https://" not in docs.text
    assert docs.headers["x-frame-options"] == "DENY"
    assert server.http.get("/static-offline-docs/swagger-ui-bundle.js").is_success


def test_keys_guard_the_api_and_nothing_secret_is_logged(running, start_server, tmp_path):
    redis = running(RedisServer(tmp_path, "requirepass secret-word", password="secret-word"))
    service = start_server(
        env={
            "HYST_API_KEYS": "secret-one, secret-two",
            "HYST_STORE": f"redis://:secret-word@127.0.0.1:{redis.port}",
        }
    )
    for path in ("/", "/docs", "/openapi.json", "/healthz", "/readyz"):
        assert service.http.get(path).status_code == 200
    for path in ("/sessions/a", "/%73essions/a", "/models", "/metrics"):
        for value in ("Bearer", "Bearer secret-three", "Basic secret-one"):
            assert_error(service.http.get(path, headers={"Authorization": value}), 401)
    session = SessionCaller("secret-id", service)
    assert session.post_turn("secret text").headers["www-authenticate"] == "Bearer"
    for key in ("secret-one", "secret-two"):
        service.http.headers["Authorization"] = f"Bearer {key}"
        assert_ok(session.post_turn("secret text", key=f"key-{key}"))
    assert_error(session.patch_state({"secret-slot": "secret"}), 422)
    redis.client.config_set("maxmemory", 1)
    assert "out of memory" in assert_error(session.post_turn("secret text"), 503)
    assert "secret" not in service.http.get("/metrics").text
    service.stop()
    assert "secret" not in service.log
    lines = [json.loads(line) for line in service.log.splitlines()]
    assert {line.get("status") for line in lines} >= {200, 401, 422, 503}


def test_a_request_id_is_kept_or_generated(server):
    response = server.http.get("/sessions/none", headers={"X-Request-ID": "trace-1"})
    assert response.headers["x-request-id"] == response.json()["request_id"] == "trace-1"
    generated_id = server.http.get("/models", headers={"X-Request-ID": '"odd id"'}).headers[
        "x-request-id"
    ]
    assert generated_id.isalnum()
    server.http.get("/healthz")
    assert "trace-1" in server.log
    assert generated_id in server.log


def test_the_database_is_private_to_its_owner(server):
    for file in server.directory.glob("sessions.db*"):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert server.database.exists()
