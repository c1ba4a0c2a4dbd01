"""What is stored, for how long, and what is left afterwards."""

import asyncio
import sqlite3
import time
from contextlib import closing

import pytest

from calls import SessionCaller, assert_error, assert_ok
from hyst.conditions import Conditions
from hyst.errors import SessionFullError, SessionNotFoundError
from hyst.registry.models import ModelRegistry
from hyst.registry.resolver import ModelResolver
from hyst.sessions import transactions
from hyst.sessions.keys import SessionKey
from hyst.sessions.service import SessionService
from hyst.stores import open_store
from hyst_models.dialogue.turn import Turn
from hyst_testing.servers import TIMEOUT_SECONDS, wait_until

HINTS = {"hotel-name": ["Hotel Quokka"]}


def populate_session(session):
    assert_ok(session.post_turn("A room at hotel quokka, please.", hints=HINTS, key="k"))
    assert_ok(session.patch_state({"hotel-area": "east"}))
    assert_ok(session.post_turn("Thanks."))


def find_redis_keys(redis_server, session):
    return redis_server.client.keys(f"*{session.id}*")


def read_sqlite_files(directory):
    return b"".join(file.read_bytes() for file in directory.glob("sessions.db*"))


def read_stored_values(directory, session):
    """Return a sample of each of the session's records, whose text is compressed."""
    with closing(sqlite3.connect(directory / "sessions.db")) as connection:
        rows = connection.execute("SELECT value FROM fields WHERE session = ?", [session.id])
        return [value[10:40] for (value,) in rows]


def test_a_session_survives_kill_9(start_server, store_url, session_id):
    service = start_server("--store", store_url)
    session = SessionCaller(session_id, service)
    populate_session(session)
    before, history = assert_ok(session.get()), session.get_history()
    service.kill()
    service.start()
    assert (assert_ok(session.get()), session.get_history()) == (before, history)
    assert assert_ok(session.post_turn(""))["state"] == before["state"]


def test_delete_leaves_nothing_in_redis(redis_server, redis_replicas, session_id):
    session = SessionCaller(session_id, *redis_replicas)
    populate_session(session)
    session.delete(key="d")
    [key] = find_redis_keys(redis_server, session)
    assert redis_server.client.hkeys(key) == [b"deletions"]
    populate_session(session)
    session.delete()
    assert find_redis_keys(redis_server, session) == []


def test_delete_leaves_nothing_in_the_sqlite_files(start_server, session_id):
    service = start_server()
    session = SessionCaller(session_id, service)
    populate_session(session)
    samples = [session_id.encode(), *read_stored_values(service.directory, session)]
    assert len(samples) == 10
    assert all(sample in read_sqlite_files(service.directory) for sample in samples)
    session.delete()
    assert not any(sample in read_sqlite_files(service.directory) for sample in samples)


def test_expiry_ends_the_whole_session(start_server, store_url, redis_server, session_id):
    short_ttl = start_server("--store", store_url, "--session-ttl", 0.5)
    no_ttl = start_server("--store", store_url, "--session-ttl", 0)
    session, kept = (
        SessionCaller(session_id, no_ttl),
        SessionCaller(f"kept-{session_id[::-1]}", no_ttl),
    )
    populate_session(session)
    assert_ok(kept.post_turn(""))
    revision = assert_ok(SessionCaller(session_id, short_ttl).post_turn(""))["revision"]
    wait_until(lambda: session.get().status_code == 404, "the session to expire")
    assert find_redis_keys(redis_server, session) == []
    directory = short_ttl.directory.parent
    wait_until(lambda: session_id.encode() not in read_sqlite_files(directory), "the deletion")
    assert_error(session.post_turn("", match=revision), 412)
    assert assert_ok(session.post_turn("Hello.", key="k"))["turn"] == 1
    assert assert_ok(kept.get())["turn"] == 1


def test_each_write_and_no_read_renews_the_expiry(redis_server, redis_replicas, session_id):
    session = SessionCaller(session_id, *redis_replicas)
    session.post_turn("")
    [key] = find_redis_keys(redis_server, session)
    for write in (lambda: session.post_turn(""), lambda: session.patch_state({}), session.undo):
        redis_server.client.expire(key, 1000)
        session.get()
        session.post_turn("", params={"dry_run": "true"})
        assert redis_server.client.ttl(key) <= 1000
        assert_ok(write())
        assert 86_000 < redis_server.client.ttl(key) <= 86_400


def test_hints_sent_again_do_not_grow_the_store(redis_server, redis_replicas, session_id):
    session = SessionCaller(session_id, *redis_replicas)
    names = [f"Hotel number {number}" for number in range(10_000)]
    sizes = []
    for number in range(6):
        # The second list changes on every turn, and must not take the first along.
        assert_ok(
            session.post_turn(
                "", hints={"hotel-name": names, "restaurant-name": [f"Cafe {number}"]}
            )
        )
        [key] = find_redis_keys(redis_server, session)
        sizes.append(sum(map(len, redis_server.client.hvals(key))))
    assert sizes[-1] - sizes[0] < 3_000 < sizes[0]


def test_a_full_snapshot_is_small(redis_server, redis_replicas, session_id, tracker):
    session = SessionCaller(session_id, *redis_replicas)
    for area in ("north", "south", "east", "west") * 8:
        session.post_turn(f"A cheap 4 star hotel in the {area} for 2 people, 3 nights from monday.")
    unset = [
        slot for slot in tracker.schema.by_name if slot not in assert_ok(session.get())["state"]
    ]
    assert_ok(session.patch_state(dict.fromkeys(unset, "dontcare")))
    [key] = find_redis_keys(redis_server, session)
    assert redis_server.client.hstrlen(key, "snapshot") <= 16_000


def run_in_process(store_url, ttl, scenario):
    async def run():
        store = open_store(store_url, TIMEOUT_SECONDS)
        try:
            await scenario(
                SessionService(
                    transactions.TransactionRunner(store, ttl, max_waiting=8),
                    ModelResolver(ModelRegistry([]), store, 8),
                )
            )
        finally:
            await store.close()

    asyncio.run(run())


def test_sqlite_s_expiry_slides(tmp_path, monkeypatch):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)

    async def scenario(sessions):
        nonlocal now
        for number in range(1, 4):
            answer = await sessions.track_turn(SessionKey("a"), Turn(user=""), Conditions())
            assert b'"turn":%d' % number in answer.body
            now += 90
        await sessions.get_belief(SessionKey("a"))
        now += 20
        with pytest.raises(SessionNotFoundError, match="expired"):
            await sessions.get_belief(SessionKey("a"))

    run_in_process(str(tmp_path / "sessions.db"), 100, scenario)


def test_a_full_session_refuses_writes_and_can_be_deleted(store_url, session_id, monkeypatch):
    monkeypatch.setattr(transactions, "MAX_WRITES", 2)
    conditions = Conditions()

    async def scenario(sessions):
        await sessions.track_turn(SessionKey(session_id), Turn(user=""), conditions)
        full = await sessions.edit_state(SessionKey(session_id), {"hotel-area": "east"}, conditions)
        with pytest.raises(SessionFullError, match="at most 2 "):
            await sessions.track_turn(SessionKey(session_id), Turn(user=""), conditions)
        assert await sessions.get_belief(SessionKey(session_id)) == full
        await sessions.delete_session(SessionKey(session_id), conditions)

    run_in_process(store_url, 100, scenario)
