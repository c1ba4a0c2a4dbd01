"""The fields of a JSON Schema object, flattened and each converted to a slot."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from hyst_models.dialogue.belief import DONTCARE
from hyst_models.dialogue.labels import normalize_value
from hyst_models.dialogue.turn import MAX_VALUE
from hyst_models.schema import MAX_SLOTS, Slot, split_identifier
from hyst_models.schema_import import type_inference
from hyst_models.schema_import.references import (
    CHOICES,
    EXTENSION,
    Node,
    NodeReducer,
    Path,
    UnmappedError,
)
from hyst_models.slot_types.text import get_text_key
from hyst_models.validation import FieldError, convert_validation_error

# The limit of PUT /models/{name}.
MAX_DESCRIPTION_LENGTH = 2_000

# Keywords that are converted, or that do not describe a value. Any other gets a note.
_HANDLED_KEYWORDS = frozenset(
    f"{CHOICES} {EXTENSION} type title description properties required items nullable examples "
    "example additionalProperties uniqueItems deprecated writeOnly propertyOrdering $schema $id "
    "$comment $defs definitions components locale timezone".split()
)
_NUMERIC_FORMATS = ("int32", "int64", "float", "double")
_DATE_TIME_SUFFIX = re.compile(r"(?i:(?:^|[_ -])(?:date_?time|date|time|at))$|(?:Date)?Time$|At$")


@dataclass
class ImportedField:
    path: Path
    # The slot as in a schema file. Its name is provisional until the tools are merged.
    slot: dict[str, Any]
    is_required: bool
    # Whether the source declares a number, whatever the slot's type.
    is_numeric: bool
    # A category's original values, by the equality key of the slot's values.
    choices: dict[str, object]


class FieldCollector:
    """`notes` gets a sentence for each thing that is not converted."""

    def __init__(self, notes: list[str], ignored_keywords: Collection[str]) -> None:
        self._notes = notes
        self._handled_keywords = _HANDLED_KEYWORDS.union(ignored_keywords)
        self._reducer = NodeReducer()
        self._field_count = 0
        self._root: Node = {}
        self._owner: Path = ()

    def collect_fields(self, root: Node, owner: Path) -> tuple[Node, list[ImportedField]]:
        """Return `root` reduced, and its fields. `owner` prefixes the names in messages."""
        self._root, self._owner = root, owner
        try:
            node, references = self._reducer.reduce_node(root, root, owner, ("#",))
        except UnmappedError as error:
            self.add_note((), f"its fields are not tracked, because {error}")
            return {}, []
        return node, [*self._collect_properties(node, (), references, True)]

    def add_note(self, path: Path, problem: str) -> None:
        # `repr` keeps control characters in a name from reaching a terminal.
        name = repr(".".join((*self._owner, *path))[:200])[1:-1]
        self._notes.append(f"{name or 'the root'}: {problem}.")

    def shorten_description(self, path: Path, description: str) -> str:
        description = " ".join(description.split())
        if len(description) > MAX_DESCRIPTION_LENGTH:
            self.add_note(path, f"its description is cut to {MAX_DESCRIPTION_LENGTH:,} characters")
        return description[:MAX_DESCRIPTION_LENGTH]

    def _collect_properties(
        self, parent: Node, path: Path, references: Path, is_required: bool
    ) -> Iterator[ImportedField]:
        properties, listed = parent.get("properties", {}), parent.get("required")
        required = set(listed) if isinstance(listed, list) else set()
        self._note_keywords(path, parent, ())
        if parent.get("additionalProperties") not in (None, False, True, {}):
            self.add_note(path, "its `additionalProperties` are not tracked")
        for name in sorted(required - properties.keys()):
            self.add_note((*path, name), "it is required, but is not among the `properties`")
        for name, raw in properties.items():
            child_path = (*path, name)
            try:
                node, followed = self._reduce_node(raw, child_path, references)
                # OpenAI's strict mode lists every field as required, and makes some nullable.
                is_needed = (name in required or node.get("required") is True) and is_required
                is_needed = is_needed and not node.get("nullable")
                if node.get("readOnly") is True:
                    raise UnmappedError("it is read-only")
                if path and parent.get("description"):
                    # The parent's description distinguishes two uses of one nested object.
                    own = node.get("description") or split_identifier(name)
                    node["description"] = f"{parent['description'].rstrip('. ')}: {own}"
                if node.get("properties"):
                    yield from self._collect_properties(node, child_path, followed, is_needed)
                else:
                    yield from self._convert_leaf(node, child_path, followed, is_needed, properties)
            except UnmappedError as error:
                self.add_note(child_path, f"it is not tracked, because {error}")

    def _reduce_node(self, raw: object, path: Path, references: Path) -> tuple[Node, Path]:
        return self._reducer.reduce_node(self._root, raw, (*self._owner, *path), references)

    def _convert_leaf(
        self, node: Node, path: Path, references: Path, is_required: bool, siblings: Collection[str]
    ) -> list[ImportedField]:
        slot: dict[str, Any] = {"name": "_".join(part.strip() for part in path)}
        if "array" in node.get("type", ()) or "items" in node:
            node = self._reduce_items(node, path, references)
            slot["multiple"] = True
        if "object" in node.get("type", ()):
            raise UnmappedError("it is an object with no `properties`")
        options = node.get(EXTENSION, {})
        choices = self._convert_choices(node[CHOICES], path, slot) if CHOICES in node else {}
        if "type" not in slot | options:
            slot["type"] = type_inference.infer_type(node, path, siblings)
        slot |= options
        converted = self._add_options(node, path, slot)
        slots = _split_date_time(slot) if slot["type"] == type_inference.DATE_TIME else [slot]
        self._note_keywords(path, node, converted)
        self._field_count += len(slots)
        if self._field_count > MAX_SLOTS:
            raise FieldError((), f"it has over {MAX_SLOTS:,} fields. Remove some.")
        for each in slots:
            self._check_slot(each, path)
        is_numeric = "string" not in node.get("type", {"string"})
        return [ImportedField(path, each, is_required, is_numeric, choices) for each in slots]

    def _reduce_items(self, node: Node, path: Path, references: Path) -> Node:
        """Return the node of a list's items, with the list's own description and keywords."""
        if "prefixItems" in node or isinstance(node.get("items"), list):
            raise UnmappedError("it is a tuple")
        item, _ = self._reduce_node(node.get("items"), path, references)
        if item.keys() & {"properties", "items"} or item.get("type", set()) & {"array", "object"}:
            raise UnmappedError("it is a list of objects or of lists")
        outer = {key: value for key, value in node.items() if key != "type"}
        return item | outer | {EXTENSION: item.get(EXTENSION, {}) | node.get(EXTENSION, {})}

    def _convert_choices(
        self, pairs: list[tuple[object, str]], path: Path, slot: dict[str, Any]
    ) -> dict[str, object]:
        if len(pairs) < 2 and "multiple" not in slot:
            raise UnmappedError("its value is fixed")
        if all(isinstance(value, bool) for value, _ in pairs):
            slot["type"] = "boolean"
            return {}
        choices: dict[str, object] = {}
        slot |= {"type": "category", "values": [], "synonyms": {}}
        for value, title in pairs:
            text = _convert_value(value)
            if not text or "|" in text or text == DONTCARE or get_text_key(text) in choices:
                self.add_note(path, f"its value {repr(value)[:100]} cannot be a category's value")
                continue
            choices[get_text_key(text)] = value
            slot["values"].append(text)
            spoken = split_identifier(text) if re.search("_|[a-z][A-Z]", text) else ""
            synonyms = {each.casefold(): each for each in (spoken, _convert_value(title)) if each}
            synonyms.pop(text.casefold(), None)
            if synonyms:
                slot["synonyms"][text] = [*synonyms.values()]
        if not choices:
            raise UnmappedError("none of its values can be a category's value")
        return choices

    def _add_options(self, node: Node, path: Path, slot: dict[str, Any]) -> list[str]:
        """Add the description, examples, mask and `prefer`. Return the keywords that they used."""
        title = node.get("title", "")
        if get_text_key(title) == get_text_key(path[-1]) or re.search("[a-z][A-Z]", title):
            title = ""  # Generated from the name of the field or of its class.
        if description := self.shorten_description(path, node.get("description") or title):
            slot.setdefault("description", description)
        examples = node.get("examples", node.get("example"))
        if texts := [*filter(None, map(_convert_value, _flatten_lists(examples)))]:
            slot.setdefault("examples", texts)
        if slot["type"] == "date" and type_inference.is_birth_date(path):
            slot.setdefault("prefer", "past")
        format_name = type_inference.get_format(node)
        is_known = format_name in type_inference.TYPES_BY_FORMAT or format_name in _NUMERIC_FORMATS
        converted = ["format"] * is_known
        if mask := type_inference.convert_pattern(node.get("pattern", "")):
            if slot["type"] == "identifier":
                slot.setdefault("mask", mask)
            converted += ["pattern"] * (slot["type"] in ("identifier", "date", "time"))
        return converted

    def _note_keywords(self, path: Path, node: Node, converted: Collection[str]) -> None:
        if keywords := [k for k in node if k not in self._handled_keywords and k not in converted]:
            names = ", ".join(f"`{repr(keyword[:100])[1:-1]}`" for keyword in keywords[:20])
            self.add_note(path, f"{names} {'are' if keywords[1:] else 'is'} not applied")

    def _check_slot(self, slot: dict[str, Any], path: Path) -> None:
        try:
            Slot.model_validate(slot)
        except ValidationError as error:
            cause = convert_validation_error(error, Slot.model_fields)
            raise FieldError((*self._owner, *path), f"its slot is not valid: {cause}") from None


def _convert_value(value: object) -> str:
    """Return `value` as a slot's value, or "" if it cannot be one."""
    try:
        return "" if isinstance(value, str) and len(value) > MAX_VALUE else normalize_value(value)
    except ValueError:
        return ""


def _flatten_lists(value: object) -> list[object]:
    items = value if isinstance(value, list) else [value]
    return [each for item in items for each in (item[:10] if isinstance(item, list) else [item])]


def _split_date_time(slot: dict[str, Any]) -> list[dict[str, Any]]:
    if slot.get("multiple"):
        raise UnmappedError("it is a list of dates with times")
    stem = _DATE_TIME_SUFFIX.sub("", str(slot["name"]))
    slots = []
    for part, prefix in (("date", "The day of"), ("time", "The time of day of")):
        each = {"name": f"{stem}_{part}" if stem else part, "type": part}
        if "description" in slot:
            each["description"] = f"{prefix}: {slot['description']}"[:MAX_DESCRIPTION_LENGTH]
        slots.append(
            each | {key: slot[key] for key in ["prefer"] if key in slot and part == "date"}
        )
    return slots
