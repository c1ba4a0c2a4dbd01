"""A worker's limits on what slow or silent clients can hold: connections, time and memory."""

import asyncio
import heapq
import math
import sys
from typing import Protocol

MAX_CONNECTIONS = 10_000
# For requests that are partly received, and responses that are partly sent.
MAX_BUFFERED_BYTES = 64 * 2**20
# File descriptors for the store, the models, and connections that are being accepted or closed.
_RESERVED_DESCRIPTORS = 256
_SWEEP_INTERVAL_SECONDS = 1


class Connection(Protocol):
    # The loop time by which the client must act, or infinity while the service is working.
    client_deadline: float
    # When the connection opened or, if later, last had a request in progress.
    last_active_time: float
    # Whether the connection is between two requests.
    is_idle: bool

    def expire(self) -> None:
        """Close the connection, because `client_deadline` has passed."""

    def evict(self) -> None:
        """Close the connection, because the worker needs its descriptor or memory."""


def raise_descriptor_limit() -> int:
    """Raise the soft limit on open files as needed, and return how many connections fit."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    limit = MAX_CONNECTIONS + _RESERVED_DESCRIPTORS
    if hard != resource.RLIM_INFINITY:
        limit = min(limit, hard)
    if soft != resource.RLIM_INFINITY and soft < limit:
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
    return max(limit - _RESERVED_DESCRIPTORS, limit // 2)


class ConnectionLimiter:
    """At a limit, closes the connections that have kept the worker waiting, not the new one."""

    def __init__(self, max_connections: int) -> None:
        self._max_connections = max_connections
        self._connections: set[Connection] = set()
        # Ordered from the connection whose buffer has been unchanged for longest.
        self._buffer_sizes: dict[Connection, int] = {}
        self._buffered_bytes = 0
        self._is_sweeping = False

    def add_connection(self, connection: Connection) -> None:
        if len(self._connections) >= self._max_connections:
            self._evict_oldest()
        self._connections.add(connection)
        if not self._is_sweeping:
            self._is_sweeping = True
            self._close_expired()

    def remove_connection(self, connection: Connection) -> None:
        self._connections.discard(connection)
        self.set_buffer_size(connection, 0)

    def set_buffer_size(self, connection: Connection, byte_count: int) -> None:
        self._buffered_bytes += byte_count - self._buffer_sizes.pop(connection, 0)
        if byte_count:
            self._buffer_sizes[connection] = byte_count
            while self._buffered_bytes > MAX_BUFFERED_BYTES and len(self._buffer_sizes) > 1:
                self._evict_connection(next(iter(self._buffer_sizes)))

    def _evict_oldest(self) -> None:
        waiting = [each for each in self._connections if each.client_deadline < math.inf]
        idle = [each for each in waiting if each.is_idle]
        stalled = [each for each in waiting if not each.is_idle]
        # From the larger group, so that a flood of either kind does not displace the other.
        group = max(stalled, idle, key=len)
        # Several at once, so that a flood does not cost a scan for each connection.
        count = self._max_connections // 32 + 1
        for connection in heapq.nsmallest(count, group, key=lambda each: each.last_active_time):
            self._evict_connection(connection)

    def _evict_connection(self, connection: Connection) -> None:
        connection.evict()
        self.remove_connection(connection)

    def _close_expired(self) -> None:
        loop = asyncio.get_running_loop()
        loop.call_later(_SWEEP_INTERVAL_SECONDS, self._close_expired)
        now = loop.time()
        for connection in [each for each in self._connections if each.client_deadline < now]:
            connection.expire()
