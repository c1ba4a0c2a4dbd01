"""From a model's name to its tracker, among the configured models and a tenant's stored ones."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import NamedTuple

from cachetools import LRUCache

from hyst.conditions import Conditions
from hyst.errors import ModelConflictError, ModelNotFoundError
from hyst.locks import WriteLocks
from hyst.metrics import ModelMetrics, get_model_metrics
from hyst.registry.models import ModelRegistry
from hyst.registry.schemas import SchemaRepository, StoredSchema
from hyst.stores.base import Store
from hyst_models.artifacts.artifact import Artifact, bind_schema
from hyst_models.backends.loader import load_tracker
from hyst_models.errors import HystError
from hyst_models.inference.tracker import Tracker

# About 1,600 schemas of 12 slots.
MAX_CACHE_BYTES = 250_000_000


class ResolvedModel(NamedTuple):
    tracker: Tracker
    metrics: ModelMetrics


class _BoundSchema(NamedTuple):
    digest: str
    tracker: Tracker
    estimated_bytes: int


class ModelResolver:
    """A configured model hides a stored one with the same name."""

    def __init__(self, registry: ModelRegistry, store: Store, max_waiting: int) -> None:
        self.registry = registry
        self._schemas = SchemaRepository(store)
        # By tenant and name.
        self._cache = LRUCache[tuple[str, str], _BoundSchema](
            MAX_CACHE_BYTES, getsizeof=lambda bound: bound.estimated_bytes
        )
        self._pending_bindings: dict[tuple[str, str], asyncio.Future[_BoundSchema]] = {}
        # Two threads, so that one large schema does not delay all the others.
        self._executor = ThreadPoolExecutor(2, "binding")
        self._write_locks = WriteLocks(max_waiting)

    async def has_model(self, tenant: str, name: str) -> bool:
        return name in self.registry or await self._schemas.read_digest(tenant, name) is not None

    async def resolve_model(self, tenant: str, name: str) -> ResolvedModel:
        if name in self.registry:
            return ResolvedModel(await self.registry.get_tracker(name), get_model_metrics(name))
        bound = await self._bind(tenant, name, await self._read_schema(tenant, name))
        self._cache[tenant, name] = bound
        return ResolvedModel(bound.tracker, get_model_metrics(name, tenant))

    async def run_with_model[T](
        self, tenant: str, name: str, operation: Callable[[ResolvedModel], Awaitable[T]]
    ) -> T:
        """Run `operation`, which must have no side effect, with the model's current version.

        With a cached tracker, `operation` runs while the store confirms that it is current, so
        that the request waits for no extra round trip. If it is stale, `operation` runs again.
        """
        if name not in self.registry and (bound := self._cache.get((tenant, name))):
            digest = asyncio.create_task(self._schemas.read_digest(tenant, name))
            try:
                model = ResolvedModel(bound.tracker, get_model_metrics(name, tenant))
                result = await operation(model)
            except HystError:
                if await digest == bound.digest:
                    raise
            else:
                if await digest == bound.digest:
                    return result
            finally:
                digest.cancel()
        return await operation(await self.resolve_model(tenant, name))

    async def get_artifact(self, tenant: str, name: str) -> Artifact:
        if name in self.registry:
            return self.registry.artifacts[name]
        return await asyncio.to_thread(_open_artifact, name, await self._read_schema(tenant, name))

    async def list_artifacts(self, tenant: str) -> Iterator[Artifact]:
        """Return the configured models, then the stored ones, which iteration parses."""
        schemas = await self._schemas.read_all_schemas(tenant)
        stored = (_open_artifact(*item) for item in schemas.items() if item[0] not in self.registry)
        return chain(self.registry.artifacts.values(), stored)

    async def put_schema(
        self, tenant: str, name: str, schema: StoredSchema, conditions: Conditions
    ) -> tuple[Artifact, bool]:
        """Store a model. Return it, and whether it replaced one."""
        self._check_not_configured(name)
        # Binding first means that a schema which cannot be tracked is never stored.
        bound = await self._bind(tenant, name, schema)
        existed = await self._write_schema(tenant, name, schema, conditions)
        self._cache[tenant, name] = bound
        return await asyncio.to_thread(_open_artifact, name, schema), existed

    async def delete_schema(self, tenant: str, name: str, conditions: Conditions) -> None:
        self._check_not_configured(name)
        await self._write_schema(tenant, name, None, conditions)
        self._cache.pop((tenant, name), None)

    async def _write_schema(
        self, tenant: str, name: str, schema: StoredSchema | None, conditions: Conditions
    ) -> bool:
        def check_current(current: StoredSchema | None) -> None:
            if conditions.if_match is not None or conditions.if_none_match is not None:
                version = _open_artifact(name, current).metadata.version if current else ""
                conditions.check_write("model", version)

        # All of a tenant's schemas share one revision, so concurrent writes would conflict.
        async with self._write_locks.acquire(tenant):
            return await self._schemas.write_schema(tenant, name, schema, check_current)

    def _check_not_configured(self, name: str) -> None:
        if name in self.registry:
            raise ModelConflictError(
                f"The model {name!r} is part of the service's configuration, and cannot be "
                "replaced or deleted. Use another name."
            )

    async def _read_schema(self, tenant: str, name: str) -> StoredSchema:
        if schema := await self._schemas.read_schema(tenant, name):
            return schema
        self._cache.pop((tenant, name), None)
        raise ModelNotFoundError(
            f"Unknown model {name[:100]!r}. Store it with PUT /models/{{name}}, or use one of: "
            f"{', '.join(self.registry.artifacts)}."
        )

    async def _bind(self, tenant: str, name: str, schema: StoredSchema) -> _BoundSchema:
        """Bind on a thread, once for all the requests that are waiting for this version."""
        if (bound := self._cache.get((tenant, name))) and bound.digest == schema.digest:
            return bound
        key = name, schema.digest
        if key not in self._pending_bindings:
            future = asyncio.wrap_future(self._executor.submit(_bind_tracker, name, schema))
            future.add_done_callback(partial(self._pending_bindings.pop, key))
            self._pending_bindings[key] = future
        return await asyncio.shield(self._pending_bindings[key])


def _open_artifact(name: str, schema: StoredSchema) -> Artifact:
    return bind_schema(name, schema.parse())


def _bind_tracker(name: str, schema: StoredSchema) -> _BoundSchema:
    tracker = load_tracker(_open_artifact(name, schema))
    # Each slot, intent and value is a line or more of `content`, and gets an embedding.
    estimated_bytes = 30_000 + 1_000 * schema.content.count(b"\n") + 4 * len(schema.content)
    return _BoundSchema(schema.digest, tracker, min(estimated_bytes, MAX_CACHE_BYTES))
