"""Schemas as models: PUT and DELETE /models/{name}, and tenants."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from calls import SessionCaller, assert_error, assert_ok, sum_metric
from hyst.registry import schemas
from hyst_models.artifacts.artifact import DEFAULT_MODEL


@pytest.fixture
def put_model(replicas, session_id):
    """`put_model(schema)` stores a model, named as the session is, on the first replica."""
    path = f"/models/{session_id}"
    yield lambda schema, **headers: replicas[0].http.put(path, json=schema, headers=headers)
    assert replicas[0].http.delete(path).status_code == 204


def test_every_replica_offers_a_stored_model(replicas, put_model, garage_schema, session):
    created = put_model(garage_schema)
    assert created.status_code == 201
    model = assert_ok(replicas[1].http.get(f"/models/{session.id}"))
    assert model == created.json() == assert_ok(put_model(garage_schema))
    assert (model["stored"], model["default"]) == (True, False)
    assert [slot["multiple"] for slot in model["slots"]] == [False, True, False]
    assert model["intents"][0]["required"] == ["jobs", "drop_off_date"]
    del model["values"]
    assert model in assert_ok(replicas[1].http.get("/models"))["models"]
    for turn_count in (1, 2):
        answer = assert_ok(session.post_turn("", model=session.id))
        assert (answer["turn"], answer["model"]["version"]) == (turn_count, model["version"])


def test_a_session_continues_under_each_new_version(replicas, put_model, garage_schema, session_id):
    first_version = put_model(garage_schema).json()["version"]
    session = SessionCaller(session_id, replicas[1])
    assert_ok(session.post_turn("Hello.", model=session_id, hints={"jobs": ["Wheel alignment"]}))
    assert_ok(session.patch_state({"jobs": "tyres|brakes"}))
    assert_error(session.patch_state({"colour": "red"}), 422)

    garage_schema["slots"].append({"name": "colour"})
    second_version = assert_ok(put_model(garage_schema))["version"]
    assert second_version != first_version
    # The replica's cached tracker rejects this slot, so it must notice that it is stale.
    assert_ok(session.patch_state({"colour": "red"}))
    assert assert_ok(session.post_turn(""))["model"]["version"] == second_version

    third_version = assert_ok(put_model({"slots": [{"name": "colour"}]}))["version"]
    answer = assert_ok(session.post_turn("Wheel alignment."))
    assert (answer["model"]["version"], answer["state"]["jobs"]) == (third_version, "tyres|brakes")
    assert "jobs" not in assert_ok(session.patch_state({"jobs": None}))["state"]
    versions = [entry["model"]["version"] for entry in session.get_history() if "model" in entry]
    assert versions == [first_version, second_version, third_version]


def test_a_deleted_model_leaves_its_sessions_readable(replicas, put_model, garage_schema, session):
    put_model(garage_schema)
    session.post_turn("", model=session.id)
    before = assert_ok(session.post_turn(""))
    assert replicas[0].http.delete(f"/models/{session.id}").status_code == 204
    for replica in replicas:
        assert_error(replica.http.get(f"/models/{session.id}"), 404)
        assert "does not offer" in assert_error(session.post_turn(""), 409)
        assert_error(SessionCaller("new", replica).post_turn("", model=session.id), 422)
    assert assert_ok(session.get()) == before


def test_a_put_honours_its_preconditions(replicas, put_model, garage_schema, session_id):
    assert_error(put_model(garage_schema, **{"If-Match": "*"}), 412)
    tag = put_model(garage_schema, **{"If-None-Match": "*"}).headers["etag"]
    assert_error(put_model(garage_schema, **{"If-None-Match": "*"}), 412)
    cached = replicas[1].http.get(f"/models/{session_id}", headers={"If-None-Match": tag})
    assert cached.status_code == 304
    assert_ok(put_model({"slots": [{"name": "a"}]}, **{"If-Match": tag}))
    assert_error(put_model({"slots": [{"name": "b"}]}, **{"If-Match": tag}), 412)


def test_concurrent_puts_on_two_replicas_are_all_kept(replicas, session_id):
    names = [f"{session_id}-{index}" for index in range(8)]

    def put_model(index):
        return replicas[index % 2].http.put(
            f"/models/{names[index]}", json={"slots": [{"name": "a"}]}
        )

    with ThreadPoolExecutor(8) as pool:
        assert [each.status_code for each in pool.map(put_model, range(8))] == [201] * 8
    models = assert_ok(replicas[0].http.get("/models"))["models"]
    assert [model["name"] for model in models if session_id in model["name"]] == names
    for name in names:
        replicas[1].http.delete(f"/models/{name}")


INVALID_SCHEMAS = {
    "empty": (b"", 422, "not valid JSON"),
    "Latin-1": (b'{"slots": [{"name": "caf\xe9"}]}', 422, "UTF-8"),
    "deep nesting": (b"[" * 200_000, 422, "not valid JSON"),
    "a lone surrogate": (
        rb'{"slots": [{"name": "a", "description": "\ud800"}]}',
        422,
        "not valid JSON",
    ),
    "a duplicate key": (b'{"slots": [], "slots": [{"name": "a"}]}', 422, "twice"),
    "a misspelt field": ({"slots": [{"name": "a", "descripton": ""}]}, 422, "'description'"),
    "too many slots": ({"slots": [{"name": f"s{n}"} for n in range(501)]}, 422, "501 slots"),
    "too many values": (
        {"slots": [{"name": "a", "values": [f"v{n}" for n in range(schemas.MAX_VALUES + 1)]}]},
        422,
        "20,001 values",
    ),
    "a long description": ({"slots": [{"name": "a", "description": "a" * 2001}]}, 422, "2,001"),
    "too large": (b" " * (schemas.MAX_SCHEMA_BYTES + 1), 413, "1 MiB"),
}


@pytest.mark.parametrize("case", INVALID_SCHEMAS)
def test_an_invalid_schema_is_not_stored(server, session_id, case):
    body, status, cause = INVALID_SCHEMAS[case]
    content = body if isinstance(body, bytes) else json.dumps(body)
    assert cause in assert_error(server.http.put(f"/models/{session_id}", content=content), status)
    assert_error(server.http.get(f"/models/{session_id}"), 404)


def test_a_configured_model_cannot_be_replaced_or_deleted(server, garage_schema):
    path = f"/models/{DEFAULT_MODEL}"
    assert "configuration" in assert_error(server.http.put(path, json=garage_schema), 409)
    assert "configuration" in assert_error(server.http.delete(path), 409)


def test_stored_models_never_expire_in_redis(redis_server, redis_replicas, garage_schema):
    redis_replicas[0].http.put("/models/lasting", json=garage_schema)
    assert redis_server.client.ttl("hyst:models:") == -1
    redis_replicas[0].http.delete("/models/lasting")


def test_items_and_the_time_zone_come_from_the_schema(put_model, garage_schema, session):
    put_model(garage_schema)
    session.post_turn("", model=session.id)
    edited = assert_ok(session.patch_state({"jobs": "tyres|brakes", "courtesy_car": "yes"}))
    assert edited["slots"]["jobs"]["items"] == ["tyres", "brakes"]
    assert "items" not in edited["slots"]["courtesy_car"]
    session.post_turn("", now="2027-03-01T23:30:00-08:00")
    assert assert_ok(session.undo())["slots"] == edited["slots"]
    session.post_turn("", now="2027-03-01T23:30:00-08:00")
    stamped, _, explicit = session.get_history()
    now = datetime.fromisoformat(stamped["now"])
    assert now.utcoffset() == timedelta(hours=9)
    assert abs(datetime.fromisoformat(stamped["time"]) - now) < timedelta(minutes=2)
    assert explicit["now"] == "2027-03-01T23:30:00-08:00"


def test_tenants_are_isolated_and_their_models_survive_a_restart(start_server, garage_schema):
    service = start_server(
        env={"HYST_API_KEYS": "shared", "HYST_TENANT_KEYS": "acme:one, acme:t:wo, zenith:three"}
    )
    keys = ("one", "t:wo", "three", "shared")
    acme, acme_again, zenith, shared = (SessionCaller("a", service, api_key=key) for key in keys)

    def send_request(method, path, key, **options):
        headers = {"Authorization": f"Bearer {key}"}
        return service.http.request(method, path, headers=headers, **options)

    assert send_request("PUT", "/models/garage", "one", json=garage_schema).status_code == 201
    first = assert_ok(acme.post_turn("", model="garage", key="k"))
    for key, other in (("three", zenith), ("shared", shared)):
        assert_error(other.get(), 404)
        assert_error(other.post_turn("", model="garage"), 422)
        assert other.delete().status_code == 204
        assert send_request("DELETE", "/models/garage", key).status_code == 204
        assert "garage" not in send_request("GET", "/models", key).text
        assert assert_ok(other.post_turn("Hello.", key="k"))["turn"] == 1
    assert_error(send_request("GET", "/metrics", "one"), 403)
    service.http.headers["Authorization"] = "Bearer shared"
    assert sum_metric(service, "hyst_turns_total", model="acme/garage") == 1

    service.kill()
    service.start()
    assert assert_ok(acme_again.get()) == first
    assert assert_ok(acme_again.post_turn(""))["model"] == first["model"]
