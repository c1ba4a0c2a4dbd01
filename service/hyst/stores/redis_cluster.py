"""The client for a Redis Cluster. A write counts only once its shard's replicas confirm it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from redis.asyncio.cluster import ClusterNode, RedisCluster

from hyst.stores.redis_client import (
    PROBE_KEY_PREFIX,
    Command,
    RedisClient,
    ServerInfo,
    count_replicas,
)
from hyst.stores.redis_errors import REDIS_ERRORS, ReplicationError

# redis-py's pool fails at its limit instead of queueing.
_MAX_CONCURRENT_CALLS = 64
# A sixteenth of the Cluster's hash slots.
_SLOTS_PER_PROBE_KEY = 1024
_REPLICA_COUNT_TTL_SECONDS = 1


class ClusterClient(RedisClient):
    def __init__(self, cluster: RedisCluster, timeout: float) -> None:
        super().__init__()
        self._cluster = cluster
        self._wait_milliseconds = round(timeout / 6 * 1000)
        # By primary: the number of its replicas, and the time when that expires.
        self._replica_counts: dict[str, tuple[int, float]] = {}
        self._semaphore = asyncio.Semaphore(_MAX_CONCURRENT_CALLS)
        keys = (f"{PROBE_KEY_PREFIX}{number}" for number in range(256))
        key_by_range = {cluster.keyslot(key) // _SLOTS_PER_PROBE_KEY: key for key in keys}
        self.probe_keys = list(key_by_range.values())

    async def execute_command(self, command: Command) -> Any:
        await self._semaphore.acquire()
        task = self.start_task(self._run_command(command))
        task.add_done_callback(lambda _: self._semaphore.release())
        # Discovery through unreachable nodes may outlast one request, and must still finish.
        return await asyncio.shield(task)

    async def read_server_info(self) -> list[ServerInfo]:
        await asyncio.shield(self.start_task(self._cluster.initialize()))
        results = await asyncio.gather(
            *(node.execute_command("INFO") for node in self._cluster.get_primaries()),
            return_exceptions=True,
        )
        if infos := [result for result in results if isinstance(result, dict)]:
            return infos
        raise next(result for result in results if isinstance(result, BaseException))

    async def scan_keys(self, pattern: str) -> AsyncIterator[bytes]:
        async for key in self._cluster.scan_iter(pattern, count=1000):
            yield key

    async def close(self) -> None:
        await super().close()
        await self._cluster.aclose()

    async def _run_command(self, command: Command) -> Any:
        if command[0] not in ("EVAL", "EVALSHA") or command[3] in self.probe_keys:
            return await self._cluster.execute_command(*command)
        await self._cluster.initialize()
        node = self._cluster.get_node_from_key(command[3])
        if node is None or not (replica_count := await self._get_replica_count(node)):
            return await self._cluster.execute_command(*command)
        # WAIT covers the writes of its own connection, so both must be in one pipeline.
        pipeline = self._cluster.pipeline()
        pipeline.execute_command(*command)
        pipeline.execute_command("WAIT", replica_count, self._wait_milliseconds, target_nodes=node)
        reply, confirmed_count = await pipeline.execute(raise_on_error=False)
        if isinstance(reply, Exception):
            raise reply
        if isinstance(confirmed_count, Exception) or confirmed_count < replica_count:
            self._replica_counts[node.name] = replica_count, 0
            raise ReplicationError
        return reply

    async def _get_replica_count(self, node: ClusterNode) -> int:
        count, expiry_time = self._replica_counts.get(node.name, (0, 0))
        if time.monotonic() > expiry_time:
            # If the node is down, the write itself fails and starts the rediscovery.
            with suppress(*REDIS_ERRORS):
                count = count_replicas(await node.execute_command("INFO", "replication"))
            self._replica_counts[node.name] = count, time.monotonic() + _REPLICA_COUNT_TTL_SECONDS
        return count
