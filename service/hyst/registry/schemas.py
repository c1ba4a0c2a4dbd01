"""The schemas that callers store with PUT /models/{name}.

All of a tenant's are under one store key, which never expires: an `index` of their sizes, and for
each name a `schema:` field and a `digest:` field.
"""

import json
import secrets
from collections import Counter
from collections.abc import Callable
from itertools import batched
from typing import NamedTuple

from pydantic_core import from_json

from hyst.encoding import compute_digest, decode_record, encode_record
from hyst.errors import ModelConflictError
from hyst.stores.base import MODELS_KEY_MARKER, REVISION_FIELD, Commit, Store
from hyst_models.errors import SchemaError
from hyst_models.schema import Schema
from hyst_models.schema_file import dump_schema, import_schema
from hyst_models.schema_import.options import NO_OPTIONS, ImportOptions
from hyst_models.schema_import.yaml_loader import YamlError, is_yaml, load_yaml
from hyst_models.validation import FieldError

MAX_SCHEMA_BYTES = 2**20
MAX_SLOTS = 500
MAX_INTENTS = 200
# Values, synonyms, examples and requestable names together.
MAX_VALUES = 20_000
MAX_DESCRIPTION_LENGTH = 2_000
MAX_TENANT_SCHEMAS = 10_000
MAX_TENANT_BYTES = 64 * 2**20

_INDEX_FIELD = "index"
_READ_BATCH_SIZE = 50


class StoredSchema(NamedTuple):
    # The digest of `content`, which is JSON.
    digest: str
    content: bytes

    @classmethod
    def from_schema(cls, schema: Schema) -> StoredSchema:
        """Serialize `schema`, or raise `SchemaError` if it exceeds a limit."""
        _check_limits(schema)
        content = dump_schema(schema)
        return cls(compute_digest(content), content)

    def parse(self) -> Schema:
        return decode_schema(self.content)[0]


def decode_schema(
    content: bytes, media_type: str = "", options: ImportOptions = NO_OPTIONS
) -> tuple[Schema, list[str]]:
    """Return the schema in a PUT's body and the notes on its import, or raise `SchemaError`."""
    try:
        text = content.decode("utf-8-sig")
        if is_yaml(text, media_type):
            return import_schema(load_yaml(text), options)
        # Unlike `json`, this rejects lone surrogates and NaN, but not duplicate keys.
        from_json(text, allow_inf_nan=False)
        return import_schema(json.loads(text, object_pairs_hook=_reject_duplicate_keys), options)
    except YamlError as error:
        raise SchemaError(
            f"The schema is not valid: {error} With curl, send a YAML file with --data-binary, "
            "since -d removes line breaks."
        ) from None
    except FieldError as error:
        raise SchemaError(f"The schema is not valid: {error}") from None
    except ValueError as error:
        raise SchemaError(
            f"The schema is not valid JSON ({error}). Send a JSON object in UTF-8."
        ) from None


def _reject_duplicate_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(content := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise FieldError([key], "it is given twice in one object. Keep one.")
    return content


def _check_limits(schema: Schema) -> None:
    descriptions = [schema.description, *(slot.description for slot in schema.slots)]
    descriptions += [intent.description for intent in schema.intents]
    value_lists = [schema.requestable, *(intent.examples for intent in schema.intents)]
    for slot in schema.slots:
        value_lists += [slot.values, slot.examples, *slot.synonyms.values()]
    for noun, count, limit in (
        ("slots", len(schema.slots), MAX_SLOTS),
        ("intents", len(schema.intents), MAX_INTENTS),
        ("values, synonyms and examples", sum(map(len, value_lists)), MAX_VALUES),
        ("characters in a description", max(map(len, descriptions)), MAX_DESCRIPTION_LENGTH),
    ):
        if count > limit:
            raise SchemaError(f"The schema has {count:,} {noun}. Use at most {limit:,}.")


class SchemaRepository:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def read_digest(self, tenant: str, name: str) -> str | None:
        [digest] = await self._read_fields(tenant, f"digest:{name}")
        return digest.decode() if digest else None

    async def read_schema(self, tenant: str, name: str) -> StoredSchema | None:
        [stored] = await self._read_fields(tenant, f"schema:{name}")
        return _decode_stored_schema(stored)

    async def read_all_schemas(self, tenant: str) -> dict[str, StoredSchema]:
        [index] = await self._read_fields(tenant, _INDEX_FIELD)
        schemas: dict[str, StoredSchema | None] = {}
        for names in batched(sorted(_decode_index(index)), _READ_BATCH_SIZE, strict=False):
            values = await self._read_fields(tenant, *(f"schema:{name}" for name in names))
            schemas.update(zip(names, map(_decode_stored_schema, values), strict=True))
        return {name: schema for name, schema in schemas.items() if schema}

    async def write_schema(
        self,
        tenant: str,
        name: str,
        schema: StoredSchema | None,
        check_current: Callable[[StoredSchema | None], None],
    ) -> bool:
        """Store `schema`, or delete the name if it is None. Return whether the name existed.

        `check_current` gets the schema that is being replaced, and may raise to prevent the write.
        """
        while True:
            revision, stored_index, stored = await self._read_fields(
                tenant, REVISION_FIELD, _INDEX_FIELD, f"schema:{name}"
            )
            current = _decode_stored_schema(stored)
            check_current(current)
            if schema == current:
                return current is not None
            fields, deleted_fields = _plan_write(_decode_index(stored_index), name, schema)
            expected_revision = (revision or b"").decode()
            commit = Commit(expected_revision, secrets.token_hex(12), 0, fields, deleted_fields)
            if await self._store.apply_commit(MODELS_KEY_MARKER + tenant, commit):
                return current is not None

    async def _read_fields(self, tenant: str, *names: str) -> list[bytes | None]:
        return await self._store.read_fields(MODELS_KEY_MARKER + tenant, names)


def _plan_write(
    sizes: dict[str, int], name: str, schema: StoredSchema | None
) -> tuple[dict[str, bytes], list[str]]:
    schema_field, digest_field = f"schema:{name}", f"digest:{name}"
    if schema is None:
        del sizes[name]
        return {_INDEX_FIELD: encode_record(sizes)}, [schema_field, digest_field]
    sizes[name] = len(schema.content)
    if len(sizes) > MAX_TENANT_SCHEMAS or sum(sizes.values()) > MAX_TENANT_BYTES:
        raise ModelConflictError(
            f"A tenant can store {MAX_TENANT_SCHEMAS:,} models, with {MAX_TENANT_BYTES // 2**20} "
            "MiB of schemas in all. DELETE one that is no longer used."
        )
    return {
        _INDEX_FIELD: encode_record(sizes),
        schema_field: encode_record(schema.content),
        digest_field: schema.digest.encode(),
    }, []


def _decode_index(stored: bytes | None) -> dict[str, int]:
    return decode_record(stored, dict[str, int]) if stored else {}


def _decode_stored_schema(stored: bytes | None) -> StoredSchema | None:
    if not stored:
        return None
    content = decode_record(stored, bytes)
    return StoredSchema(compute_digest(content), content)
