"""Exactly-once writes, by optimistic concurrency.

A write reads the session, computes the next snapshot, and commits it only if the revision is
unchanged. If another process wrote first, it restarts from the read.
"""

import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from hyst.conditions import Conditions
from hyst.encoding import decode_record, encode_record
from hyst.errors import IdempotencyKeyReusedError, SessionFullError
from hyst.locks import WriteLocks
from hyst.metrics import STORE_SECONDS
from hyst.sessions.history import EncodedResponse, encode_answer, read_response_body
from hyst.sessions.keys import SessionKey
from hyst.sessions.records import (
    DELETIONS_FIELD,
    SNAPSHOT_FIELD,
    IdempotencyRecord,
    Snapshot,
    format_idempotency_field,
)
from hyst.sessions.view import RevisionConflictError, SessionView, retry_on_conflict
from hyst.stores.base import Commit, Store
from hyst.tracing import start_span

MAX_WRITES = 50_000
# A DELETE with an Idempotency-Key leaves only the key's digest in the store.
MAX_DELETION_KEYS = 32
DELETION_TTL_SECONDS = 24 * 60 * 60

_COMMIT_SECONDS = STORE_SECONDS.labels("commit")


@dataclass(frozen=True)
class SessionUpdate:
    snapshot: Snapshot
    updated_fields: dict[str, bytes] = field(default_factory=dict)
    deleted_fields: Sequence[str] = ()
    # The history entry from which the response can be rebuilt, so that it need not be stored.
    entry_index: int | None = None
    on_commit: Callable[[], None] = lambda: None


type Planner = Callable[[SessionView], Awaitable[SessionUpdate]]


class TransactionRunner:
    def __init__(self, store: Store, ttl: float, max_waiting: int) -> None:
        self.store = store
        self._ttl = ttl
        self._locks = WriteLocks(max_waiting)

    async def apply_write(
        self, key: SessionKey, conditions: Conditions, plan_update: Planner
    ) -> EncodedResponse:
        async def attempt() -> EncodedResponse:
            view = await self._open_view(key, conditions, SNAPSHOT_FIELD)
            if record := _check_conditions(view, conditions):
                body = await read_response_body(view, record)
                return EncodedResponse(record.revision, body, is_replayed=True)
            update = await plan_update(view)
            if update.snapshot.write_count > MAX_WRITES:
                raise SessionFullError(
                    f"A session takes at most {MAX_WRITES:,} turns, edits and undos in all. "
                    "Start another, and copy the state to it with a PATCH."
                )
            # Random, so that none recurs after an undo, a delete, an expiry or a failover.
            revision = secrets.token_hex(12)
            response = encode_answer(key, revision, update.snapshot)
            fields = {SNAPSHOT_FIELD: encode_record(update.snapshot), **update.updated_fields}
            if conditions.key_digests:
                body = response.body if update.entry_index is None else b""
                fields[format_idempotency_field(conditions.key_digests[0])] = encode_record(
                    IdempotencyRecord(conditions.request_digest, revision, body, update.entry_index)
                )
            await self._commit(
                key, Commit(view.revision, revision, self._ttl, fields, update.deleted_fields)
            )
            update.on_commit()
            return response

        async with self._locks.acquire(key):
            return await retry_on_conflict(attempt)

    async def preview_write(
        self, key: SessionKey, conditions: Conditions, plan_update: Planner
    ) -> EncodedResponse:
        """Return the response that a write would get, with the session's unchanged revision."""

        async def attempt() -> EncodedResponse:
            view = await SessionView.open(self.store, key, [SNAPSHOT_FIELD])
            conditions.check_write("session", view.revision)
            return encode_answer(key, view.revision, (await plan_update(view)).snapshot)

        return await retry_on_conflict(attempt)

    async def delete_session(self, key: SessionKey, conditions: Conditions) -> EncodedResponse:
        # The snapshot is not read, so that an unreadable session can be deleted.
        async def attempt() -> EncodedResponse:
            view = await self._open_view(key, conditions)
            if _is_deletion_key(view, conditions):
                return EncodedResponse("", b"", is_replayed=True)
            _check_conditions(view, conditions)
            fields = {}
            if conditions.key_digests:
                digests = [*_get_deletion_keys(view), conditions.key_digests[0]]
                fields[DELETIONS_FIELD] = encode_record(digests[-MAX_DELETION_KEYS:])
            ttl = min(self._ttl or DELETION_TTL_SECONDS, DELETION_TTL_SECONDS)
            await self._commit(key, Commit(view.revision, "", ttl, fields))
            return EncodedResponse("", b"")

        async with self._locks.acquire(key):
            return await retry_on_conflict(attempt)

    async def _open_view(self, key: SessionKey, conditions: Conditions, *names: str) -> SessionView:
        if conditions.key_digests:
            names += (DELETIONS_FIELD, *map(format_idempotency_field, conditions.key_digests))
        return await SessionView.open(self.store, key, names)

    async def _commit(self, key: SessionKey, commit: Commit) -> None:
        start_time = time.perf_counter()
        with start_span("store.commit"):
            is_applied = await self.store.apply_commit(key.store_key, commit)
        _COMMIT_SECONDS.observe(time.perf_counter() - start_time)
        if not is_applied:
            raise RevisionConflictError


def _check_conditions(view: SessionView, conditions: Conditions) -> IdempotencyRecord | None:
    """Return the record of an earlier request with this key, or else check the preconditions.

    The key comes first, because the earlier request's success has made its If-Match stale.
    """
    for digest in conditions.key_digests:
        if stored := view.fields[format_idempotency_field(digest)]:
            record = decode_record(stored, IdempotencyRecord)
            if record.request_digest != conditions.request_digest:
                raise IdempotencyKeyReusedError
            return record
    if _is_deletion_key(view, conditions):
        raise IdempotencyKeyReusedError
    conditions.check_write("session", view.revision)
    return None


def _get_deletion_keys(view: SessionView) -> list[str]:
    stored = view.fields.get(DELETIONS_FIELD)
    return decode_record(stored, list[str]) if stored else []


def _is_deletion_key(view: SessionView, conditions: Conditions) -> bool:
    return any(digest in conditions.key_digests for digest in _get_deletion_keys(view))
