"""LLM tool definitions: finding them in a document, and merging their parameters into slots."""

from collections import Counter
from typing import Any, NamedTuple

from hyst_models.schema_import.fields import ImportedField
from hyst_models.schema_import.references import Node
from hyst_models.validation import FieldError

# OpenAI and Gemini, Anthropic, MCP, and OpenAI's `response_format`.
_PARAMETER_KEYS = ("parameters", "input_schema", "inputSchema", "schema")
_LIST_KEYS = ("tools", "functions", "functionDeclarations", "function_declarations")
# Parameters with these names refer to a different thing in each tool, unless described alike.
_GENERIC_NAMES = ("id", "name", "number", "code", "title", "type", "value")


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Node


def find_tools(content: object, notes: list[str]) -> list[Tool] | None:
    """Return the tools in `content`, or None if it is not a list of tool definitions."""
    if isinstance(content, dict) and isinstance(content.get("result"), dict):
        content = content["result"]  # The whole response to MCP's tools/list.
    entries = [_unwrap_entry(each) for item in _get_entries(content) for each in _get_entries(item)]
    if not any(isinstance(each, dict) and each.keys() & _PARAMETER_KEYS for each in entries):
        return None
    tools: dict[str, Tool] = {}
    for index, entry in enumerate(entries):
        if not isinstance(entry, dict):
            raise FieldError(["tools", index], "write it as an object, in braces.")
        key = next((key for key in _PARAMETER_KEYS if entry.get(key) is not None), None)
        if key is None and entry.get("type") not in (None, "function", "custom"):
            notes.append(f"The built-in tool {str(entry['type'])[:100]!r} is not an intent.")
            continue
        name, parameters = entry.get("name"), entry[key] if key else {}
        description = entry.get("description") or entry.get("title") or ""
        if not (isinstance(name, str) and name.strip() and isinstance(description, str)):
            raise FieldError(["tools", index], "give it a `name` and a `description`, as text.")
        if not isinstance(parameters, dict):
            raise FieldError([name], f"write its `{key}` as a JSON Schema object.")
        tool = Tool(name.strip(), description, parameters)
        if tools.setdefault(tool.name.casefold(), tool) is not tool:
            raise FieldError([name], "the tool is listed twice. Keep one.")
    return [*tools.values()]


def _get_entries(content: object) -> list[Any]:
    if isinstance(content, dict):
        content = next((content[key] for key in _LIST_KEYS if key in content), content)
    return content if isinstance(content, list) else [content]


def _unwrap_entry(entry: object) -> object:
    if isinstance(entry, dict):
        return entry.get("function") or entry.get("json_schema") or entry
    return entry


def merge_fields(
    fields_by_intent: dict[str, list[ImportedField]], notes: list[str]
) -> list[dict[str, Any]]:
    """Return the slots, after pointing each field's `slot` at one of them.

    Fields of different intents share a slot if they have the same name, type and options. Fields
    that share only the name get their intent's name as a prefix.
    """
    groups: dict[tuple[str, str, int], list[tuple[str, ImportedField]]] = {}
    for intent, fields in fields_by_intent.items():
        counts: Counter[tuple[str, str]] = Counter()
        for field in fields:
            key = (field.slot["name"].casefold(), _compute_signature(field.slot))
            counts[key] += 1
            groups.setdefault((*key, counts[key]), []).append((intent, field))
    variant_counts = Counter(name for name, _, _ in groups)
    used_names = {name for name, count in variant_counts.items() if count == 1}
    suffixes: Counter[str] = Counter()
    slots = []
    for (key_name, _, _), group in groups.items():
        intent, first = group[0]
        slot = _merge_slots([field.slot for _, field in group], notes)
        if variant_counts[key_name] > 1:
            stem = name = f"{intent}_{slot['name']}" if len(fields_by_intent) > 1 else slot["name"]
            while name.casefold() in used_names:
                suffixes[key_name] += 1
                name = f"{stem}_{suffixes[key_name] + 1}"
            used_names.add(name.casefold())
            if name != slot["name"]:
                notes.append(
                    f"{'.'.join((intent, *first.path))[:200]!r} is the slot {name!r}, because a "
                    "different field has the same name."
                )
            slot["name"] = name
        for _, field in group:
            field.slot = slot
        slots.append(slot)
    return slots


def _compute_signature(slot: dict[str, Any]) -> str:
    is_generic = slot["name"].casefold() in _GENERIC_NAMES
    return repr(
        (
            [slot.get(option) for option in ("type", "multiple", "mask", "prefer")],
            sorted(slot.get("values", ())),
            is_generic and slot.get("description", "").casefold().rstrip("."),
        )
    )


def _merge_slots(slots: list[dict[str, Any]], notes: list[str]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for slot in slots:
        merged |= {key: value for key, value in slot.items() if value and key not in merged}
    if examples := [example for slot in slots for example in slot.get("examples", ())]:
        merged["examples"] = [*dict.fromkeys(examples)]
    if len({slot["description"] for slot in slots if slot.get("description")}) > 1:
        notes.append(
            f"{len(slots)} tools share the slot {merged['name']!r}, which has the first one's "
            "description."
        )
    return merged
