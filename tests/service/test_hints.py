"""What a session's hints cost in the store and in a worker's cache."""

import asyncio

import pytest

from calls import SessionCaller, assert_ok
from hyst.conditions import Conditions
from hyst.encoding import decode_record
from hyst.registry.models import ModelRegistry
from hyst.registry.resolver import ModelResolver
from hyst.sessions import hints
from hyst.sessions.keys import SessionKey
from hyst.sessions.service import SessionService
from hyst.sessions.transactions import TransactionRunner
from hyst.stores import open_store
from hyst_models.dialogue.turn import Turn
from hyst_testing.servers import TIMEOUT_SECONDS


@pytest.fixture
def session(redis_replicas, session_id):
    return SessionCaller(session_id, *redis_replicas)


def read_stored_lists(redis_server, session):
    fields = redis_server.client.hgetall(f"hyst:session:{session.id}")
    records = [decode_record(v, object) for k, v in fields.items() if k.startswith(b"hints:")]
    return sorted(record for record in records if isinstance(record, list))


def test_a_reordered_list_is_the_same_list(redis_server, session):
    for names in (["Ivy", "Elm", "Oak"], ["Oak", "Ivy", "Elm"], ["Elm", "Ivy", "Oak"]):
        session.post_turn("", hints={"hotel-name": names})
    counts = [entry.get("hint_counts") for entry in session.get_history()]
    assert counts == [{"hotel-name": 3}, None, None]
    assert read_stored_lists(redis_server, session) == [["Ivy", "Elm", "Oak"]]


def test_undo_restores_the_last_ten_replaced_lists(redis_server, session):
    def is_hinted(name):
        text = f"I am looking for a restaurant called {name.lower()}."
        answer = assert_ok(session.post_turn(text, params={"dry_run": "true"}))
        return answer["state"].get("restaurant-name") == name

    names = [f"CASA {letter}ANZIBAR" for letter in "BCDFGHJKLMNPQ"]
    for name in names:
        session.post_turn("", hints={"restaurant-name": [name], "hotel-name": ["Ivy"]})
    assert read_stored_lists(redis_server, session) == [[name] for name in [*names[2:], "Ivy"]]
    for index in reversed(range(len(names) - 1)):
        assert_ok(session.undo())
        # Twice, for each replica's cache.
        assert is_hinted(names[index]) == is_hinted(names[index]) == (index >= 2)
    session.post_turn("", hints={"restaurant-name": [names[0]], "hotel-name": ["Ivy"]})
    assert session.get_history()[-1]["hint_counts"] == {"restaurant-name": 1}


@pytest.mark.parametrize(("session_count", "hint_count"), [(9, 10_000), (2, 50_000)])
def test_indexes_are_built_once(tmp_path, monkeypatch, session_count, hint_count):
    indexed_sizes = []

    def build_index(values):
        indexed_sizes.append(len(values["hotel-name"]))
        return hints.NO_HINTS

    monkeypatch.setattr(hints, "Hints", build_index)

    async def run_sessions():
        store = open_store(str(tmp_path / "sessions.db"), TIMEOUT_SECONDS)
        models = ModelResolver(ModelRegistry([]), store, 8)
        service = SessionService(TransactionRunner(store, 0, 8), models)

        async def post_turn(name, values=None):
            turn = Turn(user="", hints=values and {"hotel-name": values})
            await service.track_turn(SessionKey(name), turn, Conditions())

        for name in map(str, range(session_count)):
            await post_turn(name, [f"Hotel {name} number {n}" for n in range(hint_count)])
        # One session sends more than the cache holds, a list at a time.
        for number in range(11):
            await post_turn("changing", [f"Inn {number} number {n}" for n in range(49_999)])
        for name in map(str, range(session_count)):
            await post_turn(name)
        await store.close()

    asyncio.run(run_sessions())
    assert indexed_sizes == [hint_count] * session_count + [49_999] * 11
