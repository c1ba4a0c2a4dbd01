"""Sessions that earlier releases stored must open whole.

The stored_format_*.json files and the tables below are frozen. A new format adds its own.
"""

import base64
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from calls import SessionCaller, assert_error, assert_ok

LAYOUT_1 = """
CREATE TABLE sessions (id TEXT PRIMARY KEY, expires REAL) WITHOUT ROWID;
CREATE INDEX sessions_by_expiry ON sessions (expires);
CREATE TABLE fields (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    name TEXT NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (session, name)
);
PRAGMA user_version = 1;
"""


@pytest.fixture(params=[1, 2], ids="format_{}".format)
def stored(request):
    path = Path(__file__).parent / f"stored_format_{request.param}.json"
    content = json.loads(path.read_text())
    return content | {"fields": {k: base64.b64decode(v) for k, v in content["fields"].items()}}


@pytest.fixture
def redis_session(stored, redis_server, redis_replicas):
    redis_server.client.hset(stored["redis_key"], mapping=stored["fields"])
    yield SessionCaller(stored["id"], *redis_replicas)
    redis_server.client.delete(stored["redis_key"])


@pytest.fixture
def sqlite_session(stored, start_server, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection, connection:
        connection.executescript(LAYOUT_1)
        connection.execute("INSERT INTO sessions VALUES (?, NULL)", [stored["id"]])
        rows = [(stored["id"], *field) for field in stored["fields"].items()]
        connection.executemany("INSERT INTO fields VALUES (?, ?, ?)", rows)
    return SessionCaller(stored["id"], start_server("--store", tmp_path / "old.db"))


def assert_extends(actual, expected):
    """Assert equality, except for keys that later releases have added to objects."""
    if isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_extends(*pair)
    elif isinstance(expected, dict):
        for key, value in expected.items():
            if key in ("state", "changed"):
                assert actual[key] == value
            assert_extends(actual[key], value)
    else:
        assert actual == expected


@pytest.mark.parametrize("session_fixture", ["redis_session", "sqlite_session"])
def test_a_stored_session_opens_whole(request, stored, session_fixture):
    session = request.getfixturevalue(session_fixture)
    assert session.delete(key="erased").headers["idempotent-replayed"] == "true"
    assert_extends(assert_ok(session.get()), stored["belief"])
    assert_extends(session.get_history(), stored["history"])
    hints = {"restaurant-name": ["Casa ZANZIBAR"]}
    for key in ("first", '"first"'):
        replay = session.post_turn(
            "An italian restaurant, please.", system="Hello.", hints=hints, key=key
        )
        assert_extends(assert_ok(replay), stored["first_answer"])
    later = assert_ok(session.post_turn("I am looking for a restaurant called casa zanzibar."))
    assert later["state"] == stored["belief"]["state"] | {"restaurant-name": "Casa ZANZIBAR"}
    assert_extends(assert_ok(session.undo())["slots"], stored["belief"]["slots"])
    assert assert_ok(session.post_turn("please", continues=True))["turn"] == 2
    assert assert_ok(session.undo())["state"] == stored["history"][1]["state"]


@pytest.mark.parametrize("cause", ["format 9", "damaged"])
def test_an_unreadable_session_is_unchanged_until_deleted(
    stored, redis_server, redis_session, cause
):
    snapshot = stored["fields"]["snapshot"]
    snapshot = snapshot[:40] if cause == "damaged" else b"\x09" + snapshot[1:]
    redis_server.client.hset(stored["redis_key"], "snapshot", snapshot)
    assert cause in assert_error(redis_session.post_turn(""), 409)
    assert redis_server.client.hget(stored["redis_key"], "snapshot") == snapshot
    assert redis_session.delete().status_code == 204
    assert assert_ok(redis_session.post_turn(""))["turn"] == 1
