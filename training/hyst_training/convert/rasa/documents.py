"""The parts of Rasa's YAML files that the converter reads."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from hyst_models.errors import CorpusError
from hyst_models.schema_import.yaml_loader import YamlError, load_yaml
from hyst_training.convert.source import File

type Scalar = str | bool | int | float

# "[text](entity)", "[text](entity:value)", '[text]{"entity": ...}' or '[text][{...}, {...}]'.
_ANNOTATION = re.compile(
    r"\[([^\[\]]+)\](?:\(([^():]+)(?::([^()]+))?\)|(\{[^{}]*\}|\[\{[^\[\]]*\]))"
)


class SlotMapping(Struct):
    type: str = ""
    entity: str = ""
    role: str | None = None
    group: str | None = None
    intent: str | list[str] | None = None
    not_intent: str | list[str] | None = None
    value: Any = None
    conditions: list[Any] | None = None

    def accepts_intent(self, intent: str) -> bool:
        included, excluded = (
            [names] if isinstance(names, str) else names or []
            for names in (self.intent, self.not_intent)
        )
        return intent not in excluded and (not included or intent in included)


class RasaSlot(Struct):
    type: str = "any"
    values: list[Scalar] | None = None
    mappings: list[SlotMapping] | None = None
    initial_value: Any = None


class NluBlock(Struct):
    """It has one of `intent`, `synonym`, `lookup` and `regex`."""

    intent: Scalar | None = None
    synonym: Scalar | None = None
    lookup: str | None = None
    regex: str | None = None
    examples: str | list[str | dict[str, Any]] | None = None

    def list_examples(self) -> list[str]:
        if isinstance(self.examples, str):
            lines = (line.strip().removeprefix("-") for line in self.examples.splitlines())
        else:
            lines = (
                x if isinstance(x, str) else str(x.get("text", "")) for x in self.examples or ()
            )
        return [*filter(None, map(str.strip, lines))]


class Story(Struct):
    steps: list[dict[str, Any]] | None = None
    condition: list[dict[str, Any]] | None = None


class Document(Struct):
    """One file, or a whole project. Rasa allows any section in several files."""

    intents: list[Scalar | dict[str, Any]] = []
    entities: list[str | dict[str, Any]] = []
    slots: dict[str, RasaSlot] = {}
    forms: dict[str, dict[str, Any] | None] = {}
    responses: dict[str, list[dict[str, Any]]] = {}
    actions: list[str | dict[str, Any]] = []
    nlu: list[NluBlock] = []
    rules: list[Story] = []
    stories: list[Story] = []
    flows: dict[str, Any] = {}


class Entity(Struct):
    entity: str
    value: Scalar | None = None
    role: str | None = None
    group: str | None = None
    text: str = ""


class Example(NamedTuple):
    intent: str
    text: str
    entities: list[Entity]


def read_project(files: list[File]) -> Document:
    project = Document()
    for file in files:
        try:
            content = load_yaml(file.read_text()) or {}
            if isinstance(content, dict):
                content = {key: value for key, value in content.items() if value}
            document = msgspec.convert(content, Document)
        except YamlError as error:
            raise CorpusError(f"{file.display_name}, {error}") from error
        except msgspec.ValidationError as error:
            raise CorpusError(
                f"{file.display_name} is not in the format of Rasa 2 or 3: {error}. "
                "Check it with `rasa data validate`."
            ) from error
        for name in Document.__struct_fields__:
            merged, section = getattr(project, name), getattr(document, name)
            (merged.update if isinstance(merged, dict) else merged.extend)(section)
    return project


def convert_mappings(content: object) -> list[SlotMapping]:
    """Return the slot mappings in a form of Rasa 2."""
    try:
        return msgspec.convert(content or [], list[SlotMapping])
    except msgspec.ValidationError as error:
        raise CorpusError(f"A form's slot mapping is invalid: {error}. Correct it.") from error


def list_names(items: list[Any]) -> list[str]:
    """Return the names in a section whose items are a name, or a name with its options."""
    return [str(name) for item in items for name in (item if isinstance(item, dict) else [item])]


def iterate_examples(project: Document) -> Iterator[Example]:
    for block in (block for block in project.nlu if block.intent is not None):
        # A retrieval intent, such as "faq/hours", is one intent.
        intent = str(block.intent).partition("/")[0]
        for line in block.list_examples():
            entities = [
                each for match in _ANNOTATION.finditer(line) for each in _parse_entities(match)
            ]
            yield Example(intent, _ANNOTATION.sub(r"\1", line), entities)


def _parse_entities(match: re.Match[str]) -> list[Entity]:
    text, name, value, attributes = match.groups()
    try:
        content = json.loads(attributes) if attributes else {"entity": name, "value": value}
        entities = msgspec.convert(
            content if isinstance(content, list) else [content], list[Entity]
        )
    except ValueError as error:
        raise CorpusError(
            f"The entity annotation {match[0][:100]!r} is invalid ({error}). Correct it."
        ) from error
    return [msgspec.structs.replace(entity, text=text) for entity in entities]
