"""A YAML loader that yields only JSON's types, in time and memory linear in the text.

YAML 1.1 reads `no` as false, `9:30` as 570 and `010` as 8. Here a scalar is text unless it is
`true`, `false`, `null`, `~` or an integer in its usual spelling.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

MAX_DEPTH = 64
# The characters that aliases can add to a document, however short it is.
MAX_ALIAS_CHARACTERS = 1_000_000

_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
_INTEGER_PATTERN = re.compile("0|-?[1-9][0-9]{0,17}")
_TAGS = (None, "!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map")))


class YamlError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


class _Node(NamedTuple):
    value: Any
    # The length in characters and the levels of nesting, with aliases expanded.
    size: int
    height: int


def is_yaml(text: str, declared_type: str) -> bool:
    """`declared_type` is a file's suffix or a media type. Without one, JSON starts with { or [."""
    if re.search("ya?ml", declared_type, re.IGNORECASE):
        return True
    return declared_type.lower() != ".json" and text.lstrip()[:1] not in "{["


def load_yaml(text: str) -> Any:
    """Return the one document in `text`, or None if it has none. Raise `YamlError`."""
    try:
        return _Loader(yaml.parse(text, yaml.CSafeLoader)).load_document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise YamlError(
            line,
            f"it is not valid YAML ({error.problem}). Indent with spaces, and quote text that "
            "contains a colon or starts with punctuation.",
        ) from error
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise YamlError(line, "it contains a control character. Remove it.") from error


class _Loader:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, _Node] = {}
        self._alias_size = 0

    def load_document(self) -> Any:
        document = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                value = self._load_node(event, 0).value
                if document is not None and value is not None:
                    raise _create_error(event, "a second document starts here. Keep one.")
                document = document if value is None else value
        return document

    def _load_node(self, event: Any, depth: int) -> _Node:
        if isinstance(event, yaml.AliasEvent):
            return self._resolve_alias(event, depth)
        if event.tag not in _TAGS:
            raise _create_error(event, f"the tag {event.tag[:100]!r} is not supported. Remove it.")
        _check_depth(event, depth)
        if isinstance(event, yaml.ScalarEvent):
            node = _Node(_convert_scalar(event), len(event.value) + 1, 0)
        else:
            children = []
            while not isinstance(child := next(self._events), yaml.CollectionEndEvent):
                children.append((child, self._load_node(child, depth + 1)))
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            node = _Node(
                _build_mapping(children) if is_mapping else [each.value for _, each in children],
                1 + sum(each.size for _, each in children),
                1 + max((each.height for _, each in children), default=0),
            )
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _resolve_alias(self, event: Any, depth: int) -> _Node:
        if (node := self._anchors.get(event.anchor)) is None:
            raise _create_error(
                event, f"the alias *{event.anchor[:100]} has no complete anchor before it."
            )
        _check_depth(event, depth + node.height)
        self._alias_size += node.size
        if self._alias_size > MAX_ALIAS_CHARACTERS:
            raise _create_error(
                event, f"aliases expand to over {MAX_ALIAS_CHARACTERS:,} characters. Use fewer."
            )
        return node


def _convert_scalar(event: Any) -> object:
    text: str = event.value
    if event.style or event.tag:
        return text
    if _INTEGER_PATTERN.fullmatch(text):
        return int(text)
    return _CONSTANTS.get(text.lower(), text)


def _build_mapping(children: list[tuple[Any, _Node]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    inherited: dict[str, Any] = {}
    for (event, key_node), (_, node) in zip(children[::2], children[1::2], strict=True):
        key = event.value.strip() if isinstance(event, yaml.ScalarEvent) else key_node.value
        if not isinstance(key, str):
            raise _create_error(event, "a key must be text. Quote a value that starts with {.")
        if key in mapping:
            raise _create_error(event, f"the key {key[:100]!r} is given twice. Keep one.")
        if key != "<<" or getattr(event, "style", None):
            mapping[key] = node.value
            continue
        for source in node.value if isinstance(node.value, list) else [node.value]:
            if not isinstance(source, dict):
                raise _create_error(event, "the merge key << takes a mapping or a list of them.")
            for name, value in source.items():
                inherited.setdefault(name, value)
    return inherited | mapping


def _check_depth(event: Any, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise _create_error(event, f"it is nested over {MAX_DEPTH} levels deep. Flatten it.")


def _create_error(event: Any, problem: str) -> YamlError:
    return YamlError(event.start_mark.line + 1, problem)
