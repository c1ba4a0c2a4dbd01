"""Reduction of a JSON Schema node to one without `$ref`, `allOf`, `anyOf` or `oneOf`."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from hyst_models.validation import FieldError

# The keyword that holds a slot's own fields, such as {"type": "identifier", "mask": "AA99"}.
EXTENSION = "x-hyst"
# The keyword of a reduced node that holds an enumeration as (value, title) pairs.
CHOICES = "x-hyst-choices"
MAX_DEPTH = 32
# Subschemas, keywords and enumerated values, with references expanded.
MAX_EXPANDED_SIZE = 500_000

type Node = dict[str, Any]
type Path = tuple[str, ...]

_KEYWORD_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("$ref", "title", "description", "format", "pattern"), (str,)),
    **dict.fromkeys(("allOf", "anyOf", "oneOf", "enum"), (list,)),
    **dict.fromkeys(("properties", EXTENSION), (dict,)),
    "type": (str, list),
    # Draft 3 marks a property itself as required, and so do many handwritten tools.
    "required": (list, bool),
}
_TYPE_NOUNS: dict[type, str] = {str: "text", list: "a list", dict: "an object"}
_TYPE_ALIASES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}


class UnmappedError(Exception):
    """A field that no slot can hold. The message completes "It is not tracked, because ..."."""


class NodeReducer:
    """One instance counts the expanded size of a whole import."""

    def __init__(self) -> None:
        self._size = 0

    def reduce_node(
        self, root: Node, node: object, path: Path, references: Path
    ) -> tuple[Node, Path]:
        """Return the reduced node, and `references` with those that it followed added."""
        followed = [*references]
        return self._reduce(root, node, path, references, followed, 0), tuple({*followed})

    def _reduce(
        self, root: Node, raw: object, path: Path, active: Path, followed: list[str], depth: int
    ) -> Node:
        if max(depth, len(path)) > MAX_DEPTH:
            raise FieldError(path[:5], f"it is nested over {MAX_DEPTH} levels deep. Flatten it.")
        node = _normalize_node(raw, path)
        self._add_size(node)

        def reduce_child(child: object, *added: str) -> Node:
            reduced = self._reduce(root, child, path, (*active, *added), followed, depth + 1)
            self._add_size(reduced)
            return reduced

        parts = []
        if (reference := node.pop("$ref", None)) is not None:
            if reference in active:
                raise UnmappedError("it is recursive")
            followed.append(reference)
            parts.append(reduce_child(_resolve_pointer(root, reference, path), reference))
        parts += map(reduce_child, node.pop("allOf", ()))
        for keyword in ("anyOf", "oneOf"):
            if branches := [*map(reduce_child, node.pop(keyword, ()))]:
                # Branches with no type only constrain the node, as in "give a or b".
                if any(each.keys() & {"type", CHOICES, "properties"} for each in branches):
                    parts.append(_merge_branches(branches))
                else:
                    parts.append({f"{keyword} constraints": True})
        return _merge_nodes([*parts, node])

    def _add_size(self, node: Node) -> None:
        self._size += 1 + len(node)
        for keyword, value in node.items():
            if keyword not in ("$defs", "definitions"):
                self._size += _measure_size(value, keyword == EXTENSION)
        if self._size > MAX_EXPANDED_SIZE:
            raise FieldError(
                (),
                f"with each $ref expanded, it has over {MAX_EXPANDED_SIZE:,} keywords and "
                "values. Remove some.",
            )


def _measure_size(value: object, is_recursive: bool) -> int:
    if isinstance(value, str):
        return len(value) // 100
    if not isinstance(value, list | dict):
        return 0
    items = value.values() if isinstance(value, dict) else value
    return len(value) + (sum(_measure_size(item, True) for item in items) if is_recursive else 0)


def _normalize_node(raw: object, path: Path) -> Node:
    """Return a checked copy of `raw`, with its enumeration in CHOICES and null in `nullable`."""
    if isinstance(raw, bool) or raw is None:
        return {}
    if not isinstance(raw, dict):
        raise FieldError(path, 'write it as an object, such as {"type": "string"}.')
    node = {key: value for key, value in raw.items() if value is not None and key != CHOICES}
    for keyword, types in _KEYWORD_TYPES.items():
        if keyword in node and not isinstance(node[keyword], types):
            raise FieldError(path, f"write its `{keyword}` as {_TYPE_NOUNS[types[0]]}.")
    if "const" in raw:
        node.pop("const", None)
        node["enum"] = [raw["const"]]
    if values := node.pop("enum", None):
        title = node.get("title", "") if "const" in raw else ""
        node[CHOICES] = [(value, title) for value in values if value is not None]
        node |= {"nullable": True} if None in values else {}
    if "type" in raw:
        names = raw["type"] if isinstance(raw["type"], list) else [raw["type"]]
        # YAML reads an unquoted `type: null` as None.
        names = ["null" if name is None else str(name).strip().lower() for name in names]
        node["type"] = {_TYPE_ALIASES.get(name, name) for name in names} - {"null"}
        node |= {"nullable": True} if "null" in names else {}
    if isinstance(node.get("required"), list):
        node["required"] = [str(name) for name in node["required"]]
    return node


def _resolve_pointer(root: Node, reference: str, path: Path) -> object:
    if reference != "#" and not reference.startswith("#/"):
        raise UnmappedError(f"its $ref {reference[:100]!r} is not a pointer into this document")
    target: Any = root
    for token in unquote(reference).split("/")[1:]:
        token = token.replace("~1", "/").replace("~0", "~")
        try:
            target = target[int(token) if isinstance(target, list) else token]
        except LookupError, TypeError, ValueError:
            raise FieldError(path, f"its $ref {reference[:100]!r} does not exist.") from None
    return target


def _merge_nodes(nodes: Iterable[Node]) -> Node:
    """Combine nodes that all apply. A later node's keyword replaces an earlier one's."""
    merged: Node = {}
    for node in nodes:
        for keyword, value in node.items():
            if keyword == "properties":
                properties = merged.setdefault(keyword, {})
                for name, child in value.items():
                    is_new = name not in properties
                    properties[name] = child if is_new else {"allOf": [properties[name], child]}
            elif keyword == EXTENSION:
                merged.setdefault(keyword, {}).update(value)
            elif keyword == "required" and isinstance(value, list):
                if not isinstance(merged.get(keyword), list):
                    merged[keyword] = []
                merged[keyword] += value
            else:
                merged[keyword] = value
    return merged


def _merge_branches(branches: list[Node]) -> Node:
    """Combine the alternatives of `anyOf` or `oneOf`."""
    nullable = {"nullable": True} if any(each.get("nullable") for each in branches) else {}
    branches = [each for each in branches if each.get("type") != set() and each.get(CHOICES) != []]
    if len(branches) < 2:
        return (branches[0] if branches else {"type": set()}) | nullable
    if all(CHOICES in each for each in branches):
        return {CHOICES: [choice for each in branches for choice in each[CHOICES]]} | nullable
    types = {name for each in branches for name in each.get("type", ())}
    if "object" in types or any("properties" in each for each in branches):
        raise UnmappedError("it is a choice between objects")
    if arrays := [each for each in branches if "array" in each.get("type", ())]:
        if len(arrays) > 1:
            raise UnmappedError("it is a choice between lists")
        return arrays[0] | nullable
    merged = _merge_nodes(branches) | {"type": types} | nullable
    if choices := [choice for each in branches for choice in each.get(CHOICES, ())]:
        # Beside an open type, the listed values are only examples.
        del merged[CHOICES]
        merged["examples"] = [value for value, _ in choices]
    if types == {"number", "string"} and "format" not in merged:
        # This is how pydantic describes a Decimal.
        merged["type"] = {"number"}
        merged.pop("pattern", None)
    return merged
