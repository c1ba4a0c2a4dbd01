"""Consistent reads of one session."""

import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import batched

from hyst.encoding import decode_record
from hyst.errors import SessionNotFoundError, TooManyWritesError
from hyst.metrics import CONFLICTS, STORE_SECONDS
from hyst.sessions.keys import SessionKey
from hyst.sessions.records import SNAPSHOT_FIELD, EntryRecord, Snapshot, format_entry_field
from hyst.stores.base import REVISION_FIELD, Store
from hyst.tracing import start_span

CONFLICT_TIMEOUT_SECONDS = 20
_MAX_FIELDS_PER_READ = 200
_READ_SECONDS = STORE_SECONDS.labels("read")


class RevisionConflictError(Exception):
    """The session was written after it was read."""


class SessionView:
    """A session at one `revision`, which is empty if the session does not exist."""

    def __init__(self, store: Store, key: SessionKey, fields: Mapping[str, bytes | None]) -> None:
        self._store = store
        self.key = key
        self.fields = fields
        self.revision = (fields[REVISION_FIELD] or b"").decode()

    @classmethod
    async def open(cls, store: Store, key: SessionKey, names: Sequence[str]) -> SessionView:
        names = [REVISION_FIELD, *names]
        start_time = time.perf_counter()
        with start_span("store.read"):
            values = await store.read_fields(key.store_key, names)
        _READ_SECONDS.observe(time.perf_counter() - start_time)
        return cls(store, key, dict(zip(names, values, strict=True)))

    @cached_property
    def snapshot(self) -> Snapshot:
        if not self.revision:
            raise SessionNotFoundError(
                "There is no session with this id: it was never started, or has been deleted or "
                "has expired. Post a turn to start one."
            )
        return decode_record(self.fields[SNAPSHOT_FIELD], Snapshot)

    async def read_fields(self, names: Iterable[str]) -> list[bytes | None]:
        """Read more fields of the same revision, or raise `RevisionConflictError`."""
        values = []
        for batch in batched(names, _MAX_FIELDS_PER_READ, strict=False):
            later = await SessionView.open(self._store, self.key, batch)
            if later.revision != self.revision:
                raise RevisionConflictError
            values += [later.fields[name] for name in batch]
        return values

    async def read_entries(self, indexes: Iterable[int]) -> list[EntryRecord]:
        values = await self.read_fields(map(format_entry_field, indexes))
        return [decode_record(value, EntryRecord) for value in values]


async def retry_on_conflict[T](attempt: Callable[[], Awaitable[T]]) -> T:
    """Retry `attempt` on RevisionConflictError for up to CONFLICT_TIMEOUT_SECONDS."""
    deadline = time.monotonic() + CONFLICT_TIMEOUT_SECONDS
    while True:
        try:
            return await attempt()
        except RevisionConflictError:
            CONFLICTS.inc()
            if time.monotonic() > deadline:
                raise TooManyWritesError(
                    f"This request conflicted with other writes for {CONFLICT_TIMEOUT_SECONDS} s, "
                    "and was not applied. Send fewer concurrent writes."
                ) from None
