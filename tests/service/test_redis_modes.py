"""Cluster, Sentinel, TLS and passwords, against real servers."""

import asyncio
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from redis.crc import key_slot

from calls import SessionCaller, assert_error, assert_ok
from hyst.errors import SettingsError
from hyst.stores import open_store
from hyst.stores.base import Commit
from hyst_testing.servers import (
    HYST,
    TIMEOUT_SECONDS,
    RedisServer,
    create_environment,
    find_free_port,
    start_failover,
    wait_for_replication,
    wait_until,
)

PASSWORD = "p@ss/w:rd#1"
CREDENTIALS = f":{quote(PASSWORD, safe='')}@"
AUTH_CONFIG = (
    f'requirepass "{PASSWORD}"',
    f'masterauth "{PASSWORD}"',
    "repl-diskless-sync-delay 0",
)


def run_dialogue(session):
    assert_ok(
        session.post_turn("I need a hotel in the north.", hints={"hotel-name": ["Ivy"]}, key="k")
    )
    assert_ok(session.patch_state({"hotel-stars": "4"}))
    assert_ok(session.post_turn("Thanks."))
    assert_ok(session.undo())
    assert assert_ok(session.post_turn(""))["state"]["hotel-stars"] == "4"
    assert len(session.get_history()) == 3


def join_addresses(servers):
    return ",".join(f"127.0.0.1:{server.port}" for server in servers)


def read_concurrently(url, count):
    """Start `count` reads at once on a store that has not connected yet."""

    async def read():
        store = open_store(url, TIMEOUT_SECONDS)
        try:
            return await asyncio.gather(*(store.read_fields("", ["a"]) for _ in range(count)))
        finally:
            await store.close()

    return asyncio.run(read())


def test_ssl_false_is_plain_tcp(redis_server):
    assert read_concurrently(f"{redis_server.url}?ssl=false", 1) == [[None]]
    with pytest.raises(SettingsError, match="ssl=false"):
        open_store("rediss://127.0.0.1?ssl=false", 1)


def test_a_user_with_few_permissions_is_enough_and_a_wrong_password_is_named(
    running, start_server, tmp_path
):
    permissions = (
        "~hyst:* +hmget +hget +hexists +hset +hdel +unlink +pexpire +persist +eval +evalsha +info"
    )
    redis = running(
        RedisServer(
            tmp_path, *AUTH_CONFIG, f"user hyst on >word {permissions} +select", password=PASSWORD
        )
    )
    session = SessionCaller(
        "a", start_server("--store", f"redis://hyst:word@{join_addresses([redis])}/3")
    )
    run_dialogue(session)
    assert list(redis.client.info("keyspace")) == ["db3"]
    assert session.delete().status_code == 204
    wrong = start_server("--store", f"redis://hyst:other@{join_addresses([redis])}")
    assert "password" in assert_error(wrong.http.get("/readyz"), 503)


def test_a_unix_socket_works(running, start_server, tmp_path):
    # pytest's own directories can be too long for a socket's path.
    path = f"{running(tempfile.TemporaryDirectory())}/redis.sock"
    redis = running(RedisServer(tmp_path, f"unixsocket {path}"))
    run_dialogue(SessionCaller("a", start_server("--store", f"unix://{path}?db=1")))
    assert list(redis.client.info("keyspace")) == ["db1"]


def test_tls_checks_the_certificate(running, start_server, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=hyst"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        [*request.split(), *names, "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    port = find_free_port()
    files = (f"tls-cert-file {certificate}", f"tls-key-file {key}", "tls-auth-clients no")
    redis = running(
        RedisServer(tmp_path, f"tls-port {port}", *files, *AUTH_CONFIG, password=PASSWORD)
    )
    url = f"rediss://{CREDENTIALS}127.0.0.1:{port}"
    run_dialogue(SessionCaller("a", start_server("--store", f"{url}?ssl_ca_certs={certificate}")))
    connection_count = redis.client.info()["total_connections_received"]
    assert read_concurrently(f"{url}?ssl_ca_certs={certificate}", 64) == [[None]] * 64
    assert redis.client.info()["total_connections_received"] == connection_count + 1
    untrusting = start_server("--store", url, "--store-timeout", 1)

    def get_error_detail():
        return assert_error(untrusting.http.get("/readyz"), 503)

    wait_until(
        lambda: "SSLCertVerificationError" in get_error_detail(), "the certificate to be refused"
    )


@pytest.fixture
def cluster(running, tmp_path):
    """Two shards, and a replica of the first."""
    buses = [find_free_port() for _ in range(3)]
    config = (*AUTH_CONFIG, "cluster-enabled yes", "cluster-require-full-coverage no")
    nodes = [
        running(RedisServer(tmp_path, *config, f"cluster-port {bus}", password=PASSWORD))
        for bus in buses
    ]
    for epoch, (node, slots) in enumerate(zip(nodes, [(0, 8191), (8192, 16383)], strict=False), 1):
        node.client.execute_command("CLUSTER SET-CONFIG-EPOCH", epoch)
        node.client.execute_command("CLUSTER ADDSLOTSRANGE", *slots)
    for index, node in enumerate(nodes):
        for other, bus in list(zip(nodes, buses, strict=True))[:index]:
            node.client.execute_command("CLUSTER MEET", "127.0.0.1", other.port, bus)
    wait_until(
        lambda: all(n.client.cluster("info")["cluster_state"] == "ok" for n in nodes), "the cluster"
    )
    nodes[2].client.cluster("replicate", nodes[0].client.cluster("myid"))
    return nodes


def test_a_cluster_write_waits_for_the_replica_until_that_has_failed(cluster):
    first, _, replica = cluster
    wait_until(lambda: first.client.info().get("slave0", {}).get("state") == "online", "replica")
    [key, *_] = [k for k in "abcdefgh" if key_slot(f"hyst:session:{k}".encode()) < 8192]

    async def write_twice():
        store = open_store(f"redis+cluster://{CREDENTIALS}{join_addresses(cluster)}", 6)
        try:
            assert await store.apply_commit(key, Commit("", "first", 0)) is True
            assert replica.client.dbsize() == 1
            replica.kill()
            assert await store.apply_commit(key, Commit("first", "second", 0)) is True
        finally:
            await store.close()

    asyncio.run(write_twice())


def test_a_cluster_spreads_sessions_and_survives_a_failover(cluster, start_server, tmp_path):
    first, second, replica = cluster
    url = f"redis+cluster://{CREDENTIALS}{join_addresses(cluster)}"
    wait_for_replication(first, replica)
    wait_until(lambda: first.client.info()["slave0"]["state"] == "online", "the replica")
    service = start_server("--store", url, "--store-timeout", 6)
    sessions = [SessionCaller(f"{{one}}}}{name}", service) for name in "abcdefgh"]
    for session in sessions:
        run_dialogue(session)
    assert (first.client.dbsize(), second.client.dbsize()) == (4, 4)

    export = [*HYST, "export", "--store", url, "--out", tmp_path / "all.jsonl"]
    assert "Dialogues: 8" in subprocess.check_output(export, env=create_environment(), text=True)
    plain = start_server("--store", f"redis://{CREDENTIALS}{join_addresses([first])}")
    assert any("redis+cluster://" in SessionCaller(s.id, plain).get().text for s in sessions)

    assert first.client.info("commandstats")["cmdstat_wait"]["calls"] >= 4 * 4
    first.kill()
    assert assert_ok(service.http.get("/readyz")) == {"status": "ok"}
    replica.client.execute_command("CLUSTER FAILOVER", "TAKEOVER")
    for session in sessions:
        wait_until(lambda s=session: s.post_turn("", key="after").is_success, "the failover")
        assert assert_ok(session.get())["turn"] == 3
        session.delete()
    assert replica.client.dbsize() == second.client.dbsize() == 0


@pytest.fixture
def sentinel_servers(running, tmp_path):
    """A primary, its replica and a Sentinel, none with an append-only file, and their URL."""
    redis_config = (*AUTH_CONFIG, "appendonly no")
    primary = running(RedisServer(tmp_path, *redis_config, password=PASSWORD))
    replica_config = f"replicaof 127.0.0.1 {primary.port}"
    replica = running(RedisServer(tmp_path, *redis_config, replica_config, password=PASSWORD))
    wait_for_replication(primary, replica)
    config = (
        f"sentinel monitor main 127.0.0.1 {primary.port} 1",
        f'sentinel auth-pass main "{PASSWORD}"',
        "sentinel down-after-milliseconds main 2000",
        "sentinel failover-timeout main 10000",
        "requirepass watchword",
    )
    sentinel = running(RedisServer(tmp_path, *config, sentinel=True, password="watchword"))
    # The first two Sentinels in the URL never respond, and the third refuses connections.
    silent = [running(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]
    ports = [*(each.getsockname()[1] for each in silent), find_free_port(), sentinel.port]
    addresses = ",".join(f"127.0.0.1:{port}" for port in ports)
    url = f"redis+sentinel://{CREDENTIALS}{addresses}/main/2?sentinel_password=watchword"
    return primary, replica, sentinel, url


def test_sentinel_leads_to_the_new_primary_after_a_crash(sentinel_servers, start_server):
    primary, replica, sentinel, url = sentinel_servers
    service = start_server("--store", url, "--store-timeout", 6)
    session = SessionCaller("a", service)
    run_dialogue(session)
    wait_until(lambda: sentinel.client.sentinel_slaves("main"), "Sentinel to find the replica")
    primary.kill()
    wait_until(lambda: session.post_turn("", key="after").is_success, "the failover")
    assert assert_ok(session.get())["turn"] == 3
    assert list(replica.client.info("keyspace")) == ["db2"]
    assert "watchword" not in service.log


def test_a_planned_failover_loses_no_acknowledged_turn(sentinel_servers, start_server):
    _, replica, sentinel, url = sentinel_servers
    session = SessionCaller("a", start_server("--store", url, "--store-timeout", 6))
    texts = []

    def post_next_turn():
        assert_ok(session.post_turn(f"Message {len(texts)}."))
        texts.append(f"Message {len(texts)}.")

    def post_until_switched():
        while sentinel.client.sentinel_master("main")["port"] != replica.port:
            post_next_turn()

    post_next_turn()
    with ThreadPoolExecutor(1) as pool:
        caller = pool.submit(post_until_switched)
        start_failover(sentinel, "main")
        caller.result()
    post_next_turn()
    on_new_primary = start_server("--store", f"redis://{CREDENTIALS}{join_addresses([replica])}/2")
    assert [turn["user"] for turn in SessionCaller("a", on_new_primary).get_history()] == texts


def test_sentinel_serves_on_after_losing_a_replica(sentinel_servers, start_server):
    _, replica, _, url = sentinel_servers
    session = SessionCaller("a", start_server("--store", url, "--store-timeout", 6))
    assert_ok(session.post_turn(""))
    replica.kill()
    assert assert_ok(session.post_turn(""))["turn"] == 2
