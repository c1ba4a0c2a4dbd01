"""From a store URL to a client, for one server, a Cluster or Sentinels."""

from functools import partial
from typing import Any
from urllib.parse import SplitResult, urlsplit

from redis.asyncio import Redis
from redis.asyncio.cluster import ClusterNode, RedisCluster
from redis.asyncio.connection import parse_url, to_bool
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from hyst.errors import SettingsError
from hyst.stores.redis_client import RedisClient, ServerClient
from hyst.stores.redis_cluster import ClusterClient
from hyst.stores.redis_sentinel import SentinelClient

SCHEMES = (
    "redis",
    "rediss",
    "redis+cluster",
    "rediss+cluster",
    "redis+sentinel",
    "rediss+sentinel",
    "unix",
)


def create_client(url: str, timeout: float) -> tuple[RedisClient, str]:
    """Return a client that has not connected yet, and `url` without its credentials."""
    try:
        parts = urlsplit(url)
        # A bare / ? or # in a password would make part of it look like the host, to be logged.
        if "@" in parts.fragment + parts.query or ("@" in parts.path and parts.scheme != "unix"):
            raise ValueError
        hosts = parts.netloc.rpartition("@")[2]
        return _build_client(parts, hosts, timeout), f"{parts.scheme}://{hosts}{parts.path}"
    except TypeError, ValueError:
        # The cause is left out, since it may quote the password.
        raise SettingsError(
            "The store URL cannot be read. Write redis://[[USER]:PASSWORD@]HOST[:PORT][/DB], "
            "redis+cluster://HOST:PORT,... or redis+sentinel://HOST:PORT,.../NAME[/DB], with only "
            "redis-py's options after a `?`, and percent-encode any / ? # @ in the password."
        ) from None


def _build_client(parts: SplitResult, hosts: str, timeout: float) -> RedisClient:
    scheme, _, mode = parts.scheme.partition("+")
    path = parts.path.strip("/")
    # redis-py reads the user, password and options. It cannot parse a list of hosts.
    url_options: dict[str, Any] = dict(
        parse_url(f"redis://{parts.netloc.removesuffix(hosts)}host?{parts.query}")
    )
    del url_options["host"]
    # redis-py leaves `ssl` as a string, and "false" would be true.
    uses_tls = bool(to_bool(url_options.pop("ssl", scheme == "rediss")))
    if scheme == "rediss" and not uses_tls:
        raise SettingsError("The store URL has both rediss:// and ssl=false. Remove one of them.")
    options: dict[str, Any] = {
        # The other clients time each call more cheaply than redis-py does. A Cluster client needs
        # its own timeouts, to find another node when one stops responding.
        "socket_timeout": timeout / 3 if mode == "cluster" else None,
        "socket_connect_timeout": timeout / 2 if mode == "cluster" else timeout,
        # The store retries by itself, since only it knows what is safe to send again.
        "retry": Retry(NoBackoff(), 0),
        "protocol": 2,
        "ssl": uses_tls,
        **url_options,
    }
    if scheme == "unix":
        return ServerClient(Redis(unix_socket_path=parts.path, **options), timeout)
    nodes = [_parse_node(host, 26379 if mode == "sentinel" else 6379) for host in hosts.split(",")]
    if mode == "cluster":
        if path not in ("", "0"):
            raise ValueError
        cluster = RedisCluster(
            startup_nodes=[ClusterNode(*node) for node in nodes],
            # One lost shard should not fail the sessions on the others, and the names in the URL
            # are needed to rediscover a cluster whose nodes all got new addresses.
            **{"require_full_coverage": False, "dynamic_startup_nodes": False, **options},
        )
        return ClusterClient(cluster, timeout)
    if mode == "sentinel":
        name, _, db = path.partition("/")
        if not name:
            raise ValueError
        credentials = {
            key: options.pop(f"sentinel_{key}", None) for key in ("username", "password")
        }
        sentinel_options = {**options, **credentials, "db": 0, "decode_responses": True}
        sentinels = [_create_redis(node, sentinel_options) for node in nodes]
        create_primary = partial(_create_redis, options={"db": int(db or 0), **options})
        return SentinelClient(sentinels, name, create_primary, timeout)
    [node] = nodes
    return ServerClient(_create_redis(node, {"db": int(path or 0), **options}), timeout)


def _create_redis(address: tuple[str, int], options: dict[str, Any]) -> Redis:
    return Redis(host=address[0], port=address[1], **options)


def _parse_node(host: str, default_port: int) -> tuple[str, int]:
    address = urlsplit(f"//{host}")
    return address.hostname or "localhost", address.port or default_port
