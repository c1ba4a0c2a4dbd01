"""The client for a primary that Sentinels monitor.

In a failover, the old primary accepts writes for seconds after a replica was promoted. Each
pipeline therefore ends with WAIT, and its replies count only if every replica confirms them.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import suppress
from typing import Any, NamedTuple

from redis.asyncio import Redis
from redis.asyncio.sentinel import MasterNotFoundError

from hyst.stores.redis_client import (
    MAX_LAG_SECONDS,
    Command,
    ServerClient,
    ServerInfo,
    count_replicas,
    read_info,
)
from hyst.stores.redis_errors import REDIS_ERRORS, ReplicationError

_POLL_INTERVAL_SECONDS = 1
# After the first Sentinel has responded, the others get this long.
_SENTINEL_GRACE_SECONDS = 0.1

type Address = tuple[str, int]


class _SentinelReport(NamedTuple):
    config_epoch: int
    address: Address
    # True from the start of a failover until `address` is the promoted replica's.
    is_promoting: bool
    is_primary_reachable: bool
    # Includes the replicas that are down.
    replica_count: int


def _is_failing_over(reports: Collection[_SentinelReport], address: Address | None) -> bool:
    return max(reports).address != address or any(report.is_promoting for report in reports)


class SentinelClient(ServerClient):
    def __init__(
        self,
        sentinels: list[Redis],
        primary_name: str,
        create_redis: Callable[[Address], Redis],
        timeout: float,
    ) -> None:
        # This first client never connects. `_refresh_topology` replaces it.
        super().__init__(create_redis(("", 0)), timeout)
        self._sentinels = sentinels
        self._responsive_sentinels = sentinels
        self._primary_name = primary_name
        self._create_redis = create_redis
        self._address: Address | None = None
        self._config_epoch = -1
        # The replicas that must confirm a pipeline, or None until the primary has been asked.
        self._replica_count: int | None = None
        self._known_replica_count = 0
        self._refresh_task: asyncio.Task[None] | None = None

    async def read_server_info(self) -> list[ServerInfo]:
        await self._start_refresh()
        return await super().read_server_info()

    async def scan_keys(self, pattern: str) -> AsyncIterator[bytes]:
        await self._start_refresh()
        async for key in super().scan_keys(pattern):
            yield key

    async def close(self) -> None:
        await super().close()
        for sentinel in self._sentinels:
            await sentinel.aclose()

    async def _send_pipeline(self, commands: list[Command]) -> list[Any]:
        while (replica_count := self._replica_count) is None:
            await self._start_refresh()
        address = self._address
        wait_command = ("WAIT", replica_count, round(self._reply_timeout * 500))
        try:
            *replies, confirmed_count = await super()._send_pipeline([*commands, wait_command])
            if isinstance(confirmed_count, Exception):
                raise confirmed_count
            if confirmed_count < replica_count:
                raise ReplicationError
            # A replica that was down could have returned and been promoted since the last poll.
            if replica_count < self._known_replica_count:
                reports = await self._query_sentinels(self._responsive_sentinels)
                if reports and _is_failing_over(reports.values(), address):
                    raise ReplicationError
        except REDIS_ERRORS:
            with suppress(*REDIS_ERRORS):
                await self._start_refresh()
            raise
        return replies

    def _start_refresh(self) -> asyncio.Future[None]:
        """Start a refresh, or join the one in progress. A caller's timeout does not cancel it."""
        if self._refresh_task is None:
            self.start_task(self._poll_topology())
        if self._refresh_task is None or self._refresh_task.done():
            self._refresh_task = self.start_task(self._refresh_topology())
        return asyncio.shield(self._refresh_task)

    async def _poll_topology(self) -> None:
        while True:
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)
            with suppress(*REDIS_ERRORS):
                await self._start_refresh()

    async def _refresh_topology(self) -> None:
        # Counted before the Sentinels are asked: if they then report no failover, a replica
        # that is missing from the count has failed, and has not been promoted.
        replica_count = None
        if self._replica_count is not None:
            with suppress(*REDIS_ERRORS):
                async with asyncio.timeout(self._reply_timeout):
                    replica_count = await self._count_replicas()
        reports = await self._query_all_sentinels()
        latest = max(reports)
        self._known_replica_count = max(report.replica_count for report in reports)
        # A Sentinel with an older epoch has missed a failover, unless the old primary is gone.
        if latest.config_epoch < self._config_epoch and replica_count is not None:
            return
        self._config_epoch = latest.config_epoch
        if latest.address != self._address:
            self.start_task(self._redis.aclose())
            self._address, self._replica_count = latest.address, None
            self._redis = self._create_redis(latest.address)
        if self._replica_count is None:
            async with asyncio.timeout(self._connect_timeout):
                replica_count = await self._count_replicas()
            # A count that was taken during a failover may lack the promoted replica.
            if not self._is_primary_stable(await self._query_all_sentinels()):
                raise MasterNotFoundError
            self._replica_count = replica_count
        elif replica_count is not None and (
            replica_count > self._replica_count or self._is_primary_stable(reports)
        ):
            self._replica_count = replica_count

    def _is_primary_stable(self, reports: list[_SentinelReport]) -> bool:
        reachable_count = sum(report.is_primary_reachable for report in reports)
        return 2 * reachable_count >= len(reports) and not _is_failing_over(reports, self._address)

    async def _count_replicas(self) -> int:
        return count_replicas(await read_info(self._redis, self._reply_timeout))

    async def _query_all_sentinels(self) -> list[_SentinelReport]:
        reports = await self._query_sentinels(self._sentinels)
        self._responsive_sentinels = list(reports)
        if not reports:
            raise MasterNotFoundError
        return list(reports.values())

    async def _query_sentinels(self, sentinels: list[Redis]) -> dict[Redis, _SentinelReport]:
        """Query them concurrently, so that an unreachable Sentinel costs no timeout."""
        tasks = {self.start_task(self._query_sentinel(each)): each for each in sentinels}
        pending = set(tasks)
        while pending:
            done, pending = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
            if not all(task.exception() for task in done):
                break
        if pending:
            await asyncio.wait(pending, timeout=_SENTINEL_GRACE_SECONDS)
        return {
            sentinel: task.result()
            for task, sentinel in tasks.items()
            if task.done() and not task.exception()
        }

    async def _query_sentinel(self, sentinel: Redis) -> _SentinelReport:
        async with asyncio.timeout(self._connect_timeout):
            state = await sentinel.execute_command("SENTINEL MASTER", self._primary_name)  # type: ignore[no-untyped-call]
            # Unlike `state`, this names the new primary as soon as it has been promoted.
            host, port = await sentinel.execute_command(  # type: ignore[no-untyped-call]
                "SENTINEL GET-MASTER-ADDR-BY-NAME", self._primary_name
            )
        is_failing_over = "failover_in_progress" in state["flags"]
        return _SentinelReport(
            state["config-epoch"],
            (host, port),
            is_promoting=is_failing_over and (host, port) == (state["ip"], state["port"]),
            is_primary_reachable=state["last-ok-ping-reply"] <= MAX_LAG_SECONDS * 1000,
            replica_count=state["num-slaves"],
        )
