"""Detection of a decoded document's format, and its conversion to a schema file's content."""

from collections.abc import Collection
from typing import Any, NamedTuple

from hyst_models.schema import split_identifier
from hyst_models.schema_import.fields import FieldCollector, ImportedField
from hyst_models.schema_import.options import ImportOptions
from hyst_models.schema_import.tools import Tool, find_tools, merge_fields
from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_models.validation import FieldError

# The intent of a JSON Schema with no `title`.
DEFAULT_INTENT = "fill_form"
MAX_NOTES = 1_000

_JSON_SCHEMA_KEYS = {"properties", "$ref", "$schema", "allOf", "anyOf", "oneOf"}
_RASA_DOMAIN_KEYS = {"responses", "forms", "entities", "session_config"}
_OPTION_EXAMPLES = {"locale": "en-GB", "timezone": "Europe/London"}


class Conversion(NamedTuple):
    # For `parse_schema`, which also rejects a document of no known format.
    content: Any
    # A sentence for each thing that is not converted.
    notes: list[str]
    fields_by_intent: dict[str, list[ImportedField]]


def convert_document(content: object, options: ImportOptions) -> Conversion:
    """Convert decoded JSON or YAML, or raise `FieldError`."""
    keys = content.keys() if isinstance(content, dict) else set()
    if keys & _RASA_DOMAIN_KEYS and not isinstance(_get_value(content, "slots"), list):
        raise FieldError((), "it is a Rasa domain. Give its project to `hyst-train convert`.")
    if isinstance(content, dict) and "slots" in keys:
        return Conversion(_add_required_settings(content, options), [], {})
    options = ImportOptions(
        *(_get_value(content, name) or value for name, value in options._asdict().items())
    )
    notes: list[str] = []
    if isinstance(content, dict) and keys & _JSON_SCHEMA_KEYS:
        return convert_tools([Tool("", "", content)], options, notes)
    if (tools := find_tools(content, notes)) is not None:
        return convert_tools(tools, options, notes)
    return Conversion(content, [], {})


def convert_tools(
    tools: list[Tool],
    options: ImportOptions,
    notes: list[str],
    ignored_keywords: Collection[str] = (),
) -> Conversion:
    """Make an intent of each tool. A tool with no name takes its parameters' `title`."""
    collector = FieldCollector(notes, ignored_keywords)
    fields_by_intent, descriptions = {}, {}
    for tool in tools:
        root, fields = collector.collect_fields(tool.parameters, (tool.name,) if tool.name else ())
        name = tool.name or convert_title(root.get("title", ""))
        description = tool.description or root.get("description", "")
        fields_by_intent[name] = fields
        descriptions[name] = collector.shorten_description((), description)
    if not (slots := merge_fields(fields_by_intent, notes)):
        raise FieldError((), " ".join(["it has no field that a slot can hold.", *notes[:3]]))
    for slot in slots:
        for setting in _get_required_settings(slot):
            if not getattr(options, setting):
                example = _OPTION_EXAMPLES[setting]
                raise FieldError(
                    (),
                    f"the {slot['type']} slot {slot['name']!r} needs a `{setting}`. Pass "
                    f"--{setting} {example} to a command, ?{setting}={example} to PUT, or "
                    f'{setting}="{example}" in Python.',
                )
    intents = [
        {
            "name": name,
            "description": descriptions[name],
            "required": [field.slot["name"] for field in fields if field.is_required],
        }
        for name, fields in fields_by_intent.items()
    ]
    content = {"version": 2, **options._asdict(), "slots": slots, "intents": intents}
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"{len(notes) - MAX_NOTES:,} more notes are omitted."]
    return Conversion(content, notes, fields_by_intent)


def convert_title(title: str) -> str:
    """Return an intent's name: `book_table` for `BookTable` or "Book table"."""
    return split_identifier(title).replace(" ", "_") or DEFAULT_INTENT


def _add_required_settings(content: dict[str, Any], options: ImportOptions) -> dict[str, Any]:
    """Add only the settings that a slot needs, since any setting implies schema version 2."""
    slots = content["slots"] if isinstance(content["slots"], list) else []
    settings = {setting for slot in slots for setting in _get_required_settings(slot)}
    return content | {name: content.get(name) or getattr(options, name) for name in settings}


def _get_required_settings(slot: object) -> tuple[str, ...]:
    type_class = SLOT_TYPES.get(str(_get_value(slot, "type")).strip().lower())
    return type_class.required_settings if type_class else ()


def _get_value(content: object, key: str) -> Any:
    return content.get(key) if isinstance(content, dict) else None
