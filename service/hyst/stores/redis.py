"""Sessions in Redis.

A session is one hash. It therefore expires, is evicted and moves between shards atomically.
"""

import asyncio
import hashlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from itertools import chain
from urllib.parse import quote, unquote

from redis import exceptions

from hyst.errors import StoreUnavailableError, VolatileStoreError
from hyst.metrics import STORE_RETRIES
from hyst.stores.base import MODELS_KEY_MARKER, REVISION_FIELD, Commit, Store
from hyst.stores.redis_client import ServerInfo
from hyst.stores.redis_errors import PERMANENT_ERRORS, REDIS_ERRORS, describe_failure
from hyst.stores.redis_url import create_client

SESSION_KEY_PREFIX = "hyst:session:"
MODELS_KEY_PREFIX = "hyst:models:"
_CONFLICT, _APPLIED, _DELETED = 0, 1, 2

# Each revision leaves an `applied:` field, which identifies a retried commit even after later
# commits. Redis rejects a script for lack of memory only at its first write, so a commit is never
# partly applied.
_COMMIT_SCRIPT = f"""
local key, expected, revision, ttl, deleted = KEYS[1], ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local function is_applied(id) return redis.call('HEXISTS', key, 'applied:' .. id) == 1 end
-- Without the key, an earlier attempt to create it may have been applied and then deleted.
if ARGV[5] == '1' and expected == '' and revision ~= ''
    and redis.call('HEXISTS', key, '{REVISION_FIELD}') == 0 then return {_DELETED} end
if (redis.call('HGET', key, '{REVISION_FIELD}') or '') ~= expected then
    if is_applied(revision) then return {_APPLIED} end
    if expected == '' or is_applied(expected) then return {_CONFLICT} end
    return {_DELETED}
end
if revision == '' then
    redis.call('UNLINK', key)
else
    redis.call('HSET', key, '{REVISION_FIELD}', revision, 'applied:' .. revision, '')
end
for i = 6, 5 + deleted do redis.call('HDEL', key, ARGV[i]) end
for i = 6 + deleted, #ARGV, 2 do redis.call('HSET', key, ARGV[i], ARGV[i + 1]) end
if ttl == '0' then redis.call('PERSIST', key) else redis.call('PEXPIRE', key, ttl) end
return {_APPLIED}
"""
_COMMIT_SHA = hashlib.sha1(_COMMIT_SCRIPT.encode(), usedforsecurity=False).hexdigest()
# Fails whenever a commit would, and leaves nothing.
_PROBE_SCRIPT = "redis.call('HSET', KEYS[1], '', '') return redis.call('UNLINK', KEYS[1])"


class RedisStore(Store):
    def __init__(self, url: str, timeout: float, allow_volatile: bool) -> None:
        self._timeout = timeout
        self._client, self.description = create_client(url, timeout)
        self._allow_volatile = allow_volatile
        self._verified_generation: int | None = None
        self._verified_run_ids: set[str] = set()
        self._durability_task: asyncio.Task[None] | None = None

    async def read_fields(self, key: str, names: Sequence[str]) -> list[bytes | None]:
        command = ("HMGET", _get_redis_key(key), *names)
        return list(await self._retry_call(lambda _: self._client.execute_command(command)))

    async def apply_commit(self, key: str, commit: Commit) -> bool:
        async def attempt(is_resend: bool) -> bool:
            arguments = (
                *(1, _get_redis_key(key), commit.expected_revision, commit.revision),
                *(math.ceil(commit.ttl * 1000), len(commit.deleted_fields), int(is_resend)),
                *commit.deleted_fields,
                *chain.from_iterable(commit.updated_fields.items()),
            )
            try:
                outcome = await self._client.execute_command(("EVALSHA", _COMMIT_SHA, *arguments))
            except exceptions.NoScriptError:
                outcome = await self._client.execute_command(("EVAL", _COMMIT_SCRIPT, *arguments))
            if outcome == _DELETED and is_resend:
                # The first attempt may have been applied. Restarting the transaction could then
                # delete a newer session, or write a turn of the deleted one into it.
                if commit.is_deletion:
                    return True
                raise StoreUnavailableError("Redis's reply was lost, and the session is absent")
            return bool(outcome == _APPLIED)

        if not commit.is_deletion:
            await self.check_durability()
        return await self._retry_call(attempt)

    async def check_durability(self) -> None:
        if self._allow_volatile or self._verified_generation == self._client.generation:
            return
        if self._durability_task is None or self._durability_task.done():
            self._durability_task = self._client.start_task(self._verify_durability())
        await asyncio.shield(self._durability_task)

    async def check_writable(self) -> None:
        await self.check_durability()
        probes = [self._client.start_task(self._probe_key(key)) for key in self._client.probe_keys]
        # One writable shard is enough: every replica of the service would lose the others too.
        async for probe in asyncio.as_completed(probes):
            if probe.exception() is None:
                return
        await probes[0]

    async def scan_session_keys(self) -> AsyncIterator[str]:
        try:
            async for redis_key in self._client.scan_keys(f"{SESSION_KEY_PREFIX}*"):
                yield unquote(redis_key.decode().removeprefix(SESSION_KEY_PREFIX))
        except REDIS_ERRORS as error:
            raise StoreUnavailableError(describe_failure(error)) from error

    async def delete_expired(self) -> None:
        """Redis expires keys itself."""

    async def close(self) -> None:
        await self._client.close()

    async def _probe_key(self, key: str) -> None:
        command = ("EVAL", _PROBE_SCRIPT, 1, key)
        await self._retry_call(lambda _: self._client.execute_command(command))

    async def _verify_durability(self) -> None:
        async def attempt(_: bool) -> None:
            try:
                infos = await self._client.read_server_info()
            except exceptions.ResponseError as error:
                raise VolatileStoreError(
                    "Redis refused INFO, so its durability is unknown. Give its user +info"
                ) from error
            # A server is verified once, so that losing its replica does not stop the service.
            for info in infos:
                if info.get("run_id") not in self._verified_run_ids:
                    _check_server_info(info)
            self._verified_run_ids = {info.get("run_id", "") for info in infos}
            self._verified_generation = self._client.generation

        await self._retry_call(attempt)

    async def _retry_call[T](self, attempt: Callable[[bool], Awaitable[T]]) -> T:
        """Retry `attempt` until the timeout. It is told whether Redis may have run it already."""
        reason = f"Redis did not answer in {self._timeout:g} s"
        is_resend = False
        try:
            async with asyncio.timeout(self._timeout):
                failure_count = 0
                while True:
                    try:
                        return await attempt(is_resend)
                    except REDIS_ERRORS as error:
                        reason = describe_failure(error)
                        if type(error) in PERMANENT_ERRORS:
                            raise StoreUnavailableError(reason) from error
                        is_resend |= not isinstance(error, exceptions.ResponseError)
                    await asyncio.sleep(min(0.02 * failure_count, 0.2))
                    failure_count += 1
                    STORE_RETRIES.inc()
        except TimeoutError:
            raise StoreUnavailableError(reason) from None


def _check_server_info(info: ServerInfo) -> None:
    # A newly promoted replica has none of its own until the old primary returns.
    is_replicated = info.get("connected_slaves") or info.get("second_repl_offset", -1) >= 0
    if not (info.get("aof_enabled") or is_replicated):
        raise VolatileStoreError(
            "Redis has neither an append-only file nor a replica, so a crash would lose "
            "acknowledged turns. Set `appendonly yes` in its configuration"
        )
    if info.get("maxmemory") and info.get("maxmemory_policy", "noeviction") != "noeviction":
        raise VolatileStoreError(
            "Redis would evict sessions when it is full. Set `maxmemory-policy noeviction` in "
            "its configuration"
        )


def _get_redis_key(key: str) -> str:
    if key.startswith(MODELS_KEY_MARKER):
        return MODELS_KEY_PREFIX + key.removeprefix(MODELS_KEY_MARKER)
    # Escaping keeps braces in an id from choosing the Cluster shard.
    return SESSION_KEY_PREFIX + quote(key, safe="+@:")
