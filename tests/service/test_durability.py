"""Stores that would lose or refuse writes."""

import asyncio
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from calls import SessionCaller, assert_error, assert_ok
from hyst.errors import StoreUnavailableError
from hyst.stores import open_store
from hyst.stores.base import Commit
from hyst_testing.servers import (
    HYST,
    TIMEOUT_SECONDS,
    RedisServer,
    create_environment,
    find_free_port,
    wait_until,
)


def run_with_store(url, scenario, timeout=TIMEOUT_SECONDS, allow_volatile=False):
    async def run():
        store = open_store(url, timeout, allow_volatile)
        try:
            return await scenario(store)
        finally:
            await store.close()

    return asyncio.run(run())


def create_session(store):
    return store.apply_commit("a", Commit("", "first", 0))


def test_a_stock_redis_is_refused_at_startup_unless_allowed(running, start_server, tmp_path):
    redis = running(RedisServer(tmp_path, "appendonly no"))
    result = subprocess.run(
        [*HYST, "serve", "--store", redis.url, "--port", "0"],
        env=create_environment(),
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert result.returncode == 1
    assert "appendonly yes" in " ".join(result.stderr.split())
    assert "--allow-volatile-store" in result.stderr
    service = start_server("--store", redis.url, "--allow-volatile-store")
    assert assert_ok(SessionCaller("a", service).post_turn(""))["turn"] == 1


@pytest.mark.parametrize(
    ("config", "remedy"),
    [
        (["appendonly no"], "appendonly yes"),
        (["maxmemory 100mb", "maxmemory-policy volatile-lru"], "noeviction"),
        (["user default on nopass ~* +@all -info"], r"\+info"),
    ],
)
def test_a_volatile_redis_gets_no_write(running, tmp_path, config, remedy):
    redis = running(RedisServer(tmp_path, *config))
    for scenario in (create_session, lambda store: store.check_writable()):
        with pytest.raises(StoreUnavailableError, match=remedy):
            run_with_store(redis.url, scenario)
    assert redis.client.dbsize() == 0
    assert run_with_store(redis.url, create_session, allow_volatile=True) is True


def test_a_redis_that_restarts_as_volatile_is_refused(running, tmp_path):
    redis = running(RedisServer(tmp_path))

    async def scenario(store):
        await store.check_durability()
        redis.kill()
        with (redis.directory / "redis.conf").open("a") as config:
            config.write("appendonly no\n")
        redis.start()
        # The event loop must see the old connection close.
        await asyncio.sleep(0.05)
        await store.read_fields("a", ["revision"])
        await create_session(store)

    with pytest.raises(StoreUnavailableError, match="appendonly yes"):
        run_with_store(redis.url, scenario)


def test_readiness_fails_while_redis_refuses_writes(running, start_server, tmp_path):
    redis = running(RedisServer(tmp_path))
    service = start_server("--store", redis.url, "--store-timeout", 0.5)
    for command, reset_command, cause in [
        ("CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0", "out of memory"),
        (f"REPLICAOF 127.0.0.1 {find_free_port()}", "REPLICAOF NO ONE", "read-only"),
        ("CONFIG SET min-replicas-to-write 1", "CONFIG SET min-replicas-to-write 0", "replicas"),
    ]:
        redis.client.execute_command(*command.split())
        wait_until(lambda c=cause: c in assert_error(service.http.get("/readyz"), 503), cause)
        redis.client.execute_command(*reset_command.split())
        wait_until(lambda: service.http.get("/readyz").is_success, "readiness")
    assert redis.client.dbsize() == 0


def test_sqlite_gives_503_when_its_disk_is_full_or_its_directory_is_removed(start_server, tmp_path):
    service = start_server("--store", tmp_path / "data" / "sessions.db")
    session = SessionCaller("a", service)
    assert_ok(session.post_turn(""))
    limits = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
    assert_error(session.post_turn(""), 503)
    assert_error(service.http.get("/readyz"), 503)
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, limits)
    assert_ok(service.http.get("/readyz"))
    assert assert_ok(session.post_turn(""))["turn"] == 2

    shutil.copytree(tmp_path / "data", tmp_path / "copy")
    shutil.rmtree(tmp_path / "data")
    assert "removed or replaced" in assert_error(session.post_turn(""), 503)
    (tmp_path / "copy").rename(tmp_path / "data")
    assert "removed or replaced" in assert_error(service.http.get("/readyz"), 503)


def test_sqlite_writes_and_checkpoints_wait_for_the_lock_file(tmp_path):
    async def scenario(store):
        with closing(sqlite3.connect(tmp_path / "sessions.db-lock")) as other_process:
            other_process.execute("BEGIN IMMEDIATE")
            for write in (create_session(store), store.delete_expired()):
                with pytest.raises(StoreUnavailableError):
                    await write
        return await store.read_fields("a", ["revision"])

    assert run_with_store(str(tmp_path / "sessions.db"), scenario, timeout=0.5) == [None]
