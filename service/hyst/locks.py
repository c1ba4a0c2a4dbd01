"""A FIFO lock for each store key, so that one process's writes to it never conflict."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from hyst.errors import StoreUnavailableError, TooManyWritesError


@dataclass
class _LockState:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    # The holder and the waiters.
    write_count: int = 0
    last_store_error: StoreUnavailableError | None = None


class WriteLocks:
    def __init__(self, max_write_count: int) -> None:
        self._max_write_count = max_write_count
        self._states: dict[Hashable, _LockState] = {}

    @asynccontextmanager
    async def acquire(self, key: Hashable) -> AsyncIterator[None]:
        state = self._states.setdefault(key, _LockState())
        if state.write_count >= self._max_write_count:
            raise TooManyWritesError(
                f"{self._max_write_count} writes to this resource are already waiting, and this "
                "one was not applied. Wait for their responses."
            )
        state.write_count += 1
        earlier_error = state.last_store_error
        try:
            async with state.lock:
                # Otherwise the waiters would each reach the store's timeout, one after another.
                if state.last_store_error and state.last_store_error is not earlier_error:
                    raise StoreUnavailableError(state.last_store_error.reason)
                try:
                    yield
                except StoreUnavailableError as error:
                    state.last_store_error = error
                    raise
        finally:
            state.write_count -= 1
            if not state.write_count:
                del self._states[key]
