"""The interface to a Redis deployment, and its implementation for one server."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Coroutine, Sequence
from typing import Any
from weakref import WeakSet

from redis.asyncio import Connection, ConnectionPool, Redis
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import ResponseError

PROBE_KEY_PREFIX = "hyst:probe:"
# Replicas acknowledge, and Sentinels ping, once a second.
MAX_LAG_SECONDS = 2
_MAX_CONNECTIONS = 8
_MAX_PIPELINE_LENGTH = 64
# The pool checks that a connection is still open, which one that was used this recently can skip.
_RECENT_SECONDS = 0.5

type Command = tuple[Any, ...]
type ServerInfo = dict[str, Any]


class RedisClient(ABC):
    """Each method makes one attempt. The caller retries, and sets the overall deadline."""

    # At least one key on each shard.
    probe_keys: Sequence[str] = (f"{PROBE_KEY_PREFIX}0",)
    # Changes whenever another server may have taken over the address.
    generation = 0

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    @abstractmethod
    async def execute_command(self, command: Command) -> Any: ...

    @abstractmethod
    async def read_server_info(self) -> list[ServerInfo]:
        """Return the INFO of each reachable primary, or raise an error if there is none."""

    @abstractmethod
    def scan_keys(self, pattern: str) -> AsyncIterator[bytes]: ...

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def start_task[T](self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start a task that may outlive its caller. `close` cancels it."""
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._discard_task)
        return task

    def _discard_task(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            # Marks the exception as retrieved, since the caller may have timed out.
            task.exception()


class ServerClient(RedisClient):
    """Sends concurrent commands as one pipeline, so that a burst needs few connections."""

    def __init__(self, redis: Redis, timeout: float) -> None:
        super().__init__()
        self._redis = redis
        self._known_connections: WeakSet[Connection] = WeakSet()
        self._connect_timeout = timeout
        # Short enough that a lost reply leaves time for a retry.
        self._reply_timeout = timeout / 3
        self._queue: list[tuple[Command, asyncio.Future[Any]]] = []
        self._sender_count = 0
        self._is_sender_starting = False
        self._is_under_load = False
        # The last connection used, which has not been returned to its pool, and when.
        self._recent: tuple[ConnectionPool, Connection, float] | None = None

    async def execute_command(self, command: Command) -> Any:
        if self._recent and not (self._sender_count or self._is_under_load):
            return await self._send_command(command)
        future = asyncio.get_running_loop().create_future()
        self._queue.append((command, future))
        if not self._is_sender_starting and self._sender_count < _MAX_CONNECTIONS:
            self._is_sender_starting = True
            self._sender_count += 1
            self.start_task(self._send_queued_commands())
        return await future

    async def read_server_info(self) -> list[ServerInfo]:
        return [await read_info(self._redis, self._reply_timeout)]

    async def scan_keys(self, pattern: str) -> AsyncIterator[bytes]:
        async for key in self._redis.scan_iter(pattern, count=1000):
            yield key

    async def close(self) -> None:
        await super().close()
        await self._redis.aclose()

    def _count_connect(self, connection: Connection) -> None:
        self.generation += 1

    async def _send_command(self, command: Command) -> Any:
        """Send from the caller's task, which saves two iterations of the event loop."""
        self._sender_count += 1
        try:
            [reply] = await self._send_pipeline([command])
        finally:
            self._sender_count -= 1
        if isinstance(reply, Exception):
            raise reply
        return reply

    async def _send_queued_commands(self) -> None:
        self._is_sender_starting = False
        try:
            while queue := [entry for entry in self._queue if not entry[1].done()]:
                batch, self._queue = queue[:_MAX_PIPELINE_LENGTH], queue[_MAX_PIPELINE_LENGTH:]
                self._is_under_load = len(batch) > 1 or self._sender_count > 1
                try:
                    replies = await self._send_pipeline([command for command, _ in batch])
                except Exception as error:
                    replies = [error] * len(batch)
                for (_, future), reply in zip(batch, replies, strict=True):
                    if future.done():
                        continue
                    if isinstance(reply, Exception):
                        future.set_exception(reply)
                    else:
                        future.set_result(reply)
        finally:
            self._sender_count -= 1

    async def _send_pipeline(self, commands: list[Command]) -> list[Any]:
        """Return a reply or a `ResponseError` for each command."""
        pool = self._redis.connection_pool
        connection = await self._acquire_connection(pool)
        replies = []
        try:
            async with asyncio.timeout(self._reply_timeout):
                await connection.send_packed_command(connection.pack_commands(commands))
                for _ in commands:
                    try:
                        replies.append(await connection.read_response())
                    except ResponseError as error:
                        replies.append(error)
        except BaseException:
            # Unread replies would otherwise be taken for those of the next pipeline.
            await connection.disconnect(nowait=True)
            await pool.release(connection)
            raise
        if self._recent:
            await pool.release(connection)
        else:
            self._recent = pool, connection, time.monotonic()
        return replies

    async def _acquire_connection(self, pool: ConnectionPool) -> Connection:
        if self._recent:
            (owner, recent, used_at), self._recent = self._recent, None
            if owner is pool and time.monotonic() - used_at < _RECENT_SECONDS:
                return recent
            await owner.release(recent)
        async with asyncio.timeout(self._connect_timeout):
            connection: Connection = await pool.get_connection()  # type: ignore[no-untyped-call]
        if connection not in self._known_connections:
            self._known_connections.add(connection)
            connection.register_connect_callback(self._count_connect)  # type: ignore[no-untyped-call]
            self._count_connect(connection)
        return connection


def count_replicas(info: ServerInfo) -> int:
    """Return the number of a primary's replicas that are synchronized and responding."""
    replicas = (info[f"slave{index}"] for index in range(info["connected_slaves"]))
    return sum(each["state"] == "online" and each["lag"] <= MAX_LAG_SECONDS for each in replicas)


async def read_info(redis: Redis, reply_timeout: float) -> ServerInfo:
    """Return the server's INFO. `reply_timeout` does not include the time to connect."""
    async with redis.client() as client, asyncio.timeout(reply_timeout):
        info: ServerInfo = await client.info()
    if info.get("loading"):
        raise RedisConnectionError("Redis is loading its data.")
    return info
