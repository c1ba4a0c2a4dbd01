"""The schema file: JSON or YAML, written by a person or by `hyst-train convert`."""

import json
import logging
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hyst_models.dialogue.labels import normalize_value
from hyst_models.errors import SchemaError
from hyst_models.schema import Intent, Schema, Slot
from hyst_models.schema_import.conversion import convert_document
from hyst_models.schema_import.options import NO_OPTIONS, ImportOptions
from hyst_models.schema_import.yaml_loader import YamlError, is_yaml, load_yaml
from hyst_models.validation import FieldError, convert_validation_error
from hyst_models.value_normalizer import ValueNormalizer

FORMAT = 2
MAX_BYTES = 64_000_000
_SHAPE = (
    'A schema is one JSON object: {"slots": [{"name": "..."}]}. The same in YAML, a JSON Schema '
    "and a list of tool definitions are also read."
)


def read_schema(path: Path, options: ImportOptions = NO_OPTIONS) -> Schema:
    """Read a schema, or raise `SchemaError` with the file and the line or field at fault."""
    schema, notes = import_schema_file(path, options)
    log_notes(path.name, tuple(notes))
    return schema


def import_schema_file(path: Path, options: ImportOptions) -> tuple[Schema, list[str]]:
    """Return the schema in a file of any format, and notes on what it does not hold."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise FieldError((), f"it has over {MAX_BYTES:,} bytes. Send long lists as hints.")
        if not (text := content.decode("utf-8-sig")).strip():
            raise FieldError((), f"it is empty. {_SHAPE}")
        if is_yaml(text, path.suffix):
            document = load_yaml(text)
        else:
            document = json.loads(text, object_pairs_hook=_reject_duplicate_keys)
        return import_schema(document, options)
    except OSError as error:
        raise SchemaError(
            f"{path} cannot be read ({error.strerror}). Give the path of a JSON or YAML file."
        ) from error
    except UnicodeError as error:
        raise SchemaError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except json.JSONDecodeError as error:
        raise SchemaError(
            f"{path}, line {error.lineno}: it is not valid JSON ({error.msg}, column "
            f"{error.colno}). {_SHAPE}"
        ) from error
    except YamlError as error:
        raise SchemaError(f"{path}, {error}") from error
    except (RecursionError, ValueError) as error:
        raise SchemaError(f"{path} is not a schema. {_SHAPE}") from error
    except FieldError as error:
        raise SchemaError(f"{path}: {error}") from error


def import_schema(document: object, options: ImportOptions) -> tuple[Schema, list[str]]:
    """Return the schema in a document of any format, and notes on what it does not hold."""
    conversion = convert_document(document, options)
    return parse_schema(conversion.content), conversion.notes


# Cached so that a schema that is read repeatedly is reported once.
@lru_cache(maxsize=16)
def log_notes(source_name: str, notes: tuple[str, ...]) -> None:
    for note in notes:
        logging.getLogger("hyst").warning("%s: %s", source_name, note)


def dump_schema(schema: Schema) -> bytes:
    content = {"version": schema.version, **schema.model_dump(exclude_defaults=True)}
    return (json.dumps(content, indent=1, ensure_ascii=False) + "\n").encode()


def parse_schema(content: object) -> Schema:
    """Return the schema in decoded JSON, or raise `FieldError`."""
    if not isinstance(content, dict):
        raise FieldError(
            (), f"it is not a schema. {_SHAPE} `hyst-train convert` reads public corpora's schemas."
        )
    version = content.get("version")
    if isinstance(version, str) and re.fullmatch("[0-9]{1,9}", version.strip()):
        version = int(version)
    if isinstance(version, int) and version > FORMAT:
        raise FieldError(
            ["version"],
            f"it is {version}, and this hyst reads schema versions up to {FORMAT}. Upgrade hyst.",
        )
    try:
        fields = _normalize_json(content) | ({} if version is None else {"version": version})
        schema = Schema.model_validate(fields)
    except ValidationError as error:
        known_fields = [*Schema.model_fields, *Slot.model_fields, *Intent.model_fields]
        raise convert_validation_error(error, known_fields) from error
    names: dict[str, str] = {}
    for index, slot in enumerate(schema.slots):
        if (earlier := names.setdefault(slot.name.casefold(), slot.name)) != slot.name:
            raise FieldError(
                ["slots", index, "name"],
                f"{slot.name!r} and {earlier!r} differ only by letter case. Keep one.",
            )
        _normalize_slot_values(schema, index)
    # A new object, since `schema` has cached the types with the values as they were written.
    return Schema.model_construct(
        schema.model_fields_set, **{name: getattr(schema, name) for name in Schema.model_fields}
    )


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build an object. `json` would silently keep only the last value of a duplicate key."""
    content = {}
    for key, value in pairs:
        if (key := key.strip()) in content:
            raise FieldError((), f"the key {key[:100]!r} is given twice in one object. Keep one.")
        content[key] = value
    return content


def _normalize_json(content: Any, field: str = "") -> Any:
    """Return `content` without stray spaces and nulls, and with numbers and booleans as text."""
    if isinstance(content, dict):
        return {
            key: _normalize_json(value, key) for key, value in content.items() if value is not None
        }
    if isinstance(content, list):
        return [item for item in map(_normalize_json, content) if item != ""]
    if not isinstance(content, str):
        return content if field == "multiple" else normalize_value(content)
    if field in ("type", "prefer"):
        return content.strip().lower() or None
    return content.strip() or (None if field in ("mask", "locale", "timezone") else "")


def _normalize_slot_values(schema: Schema, index: int) -> None:
    """Bring a slot's `values`, and the keys of its `synonyms`, to the form that labels have."""
    slot = schema.slots[index]
    item_type = schema.slot_types[slot.name].item_type

    def normalize_item(value: str, field: str) -> str:
        try:
            if item_type.is_closed or item_type.accepts_spans:
                return normalize_value(value)
            return ValueNormalizer(item_type, {}).normalize_edit(value)
        except ValueError as error:
            raise FieldError(["slots", index, field], f"{error}.") from error

    known: dict[str, str] = {}
    for value in slot.values:
        value = normalize_item(value, "values")
        known.setdefault(value.casefold(), value)
    slot.values = list(known.values())
    synonyms: dict[str, list[str]] = {}
    for value, others in slot.synonyms.items():
        value = normalize_item(value, "synonyms")
        synonyms.setdefault(known.get(value.casefold(), value), []).extend(others)
    slot.synonyms = synonyms
