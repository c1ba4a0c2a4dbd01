"""A collection: a corpus that holds many schemas. docs/convert.md has the format."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from hyst_models.corpus.dialogue import Dialogue
from hyst_models.corpus.io import read_lines
from hyst_models.errors import CorpusError
from hyst_models.schema import Schema
from hyst_models.validation import convert_validation_error


class SchemaRecord(BaseModel):
    """A line that defines a schema, before the dialogues that use it."""

    model_config = ConfigDict(extra="forbid")

    id: str
    definition: Schema
    # For a slot or an intent: other (name, description) pairs with the same meaning.
    paraphrases: dict[str, list[tuple[str, str]]] = {}


class _Member(NamedTuple):
    record: SchemaRecord
    # Parsed when drawn, since a parsed corpus takes twenty times the memory.
    lines: list[tuple[int, str]]


class Collection:
    def __init__(self, path: Path) -> None:
        self._path = path
        members: dict[str, _Member] = {}
        for number, line in read_lines(path):
            content = self._decode(number, line)
            if "definition" in content:
                record = self._validate(SchemaRecord, number, content)
                members[record.id] = _Member(record, [])
            elif (member := members.get(str(content.get("schema")))) is None:
                raise CorpusError(
                    f"{path}, line {number}: field schema: no earlier line defines "
                    f"{content.get('schema')!r}. `hyst-train convert` writes collections."
                )
            else:
                member.lines.append((number, line))
        self._members = [member for member in members.values() if member.lines]
        if not self._members:
            raise CorpusError(f"{path} has no dialogues.")

    def draw_schema(self, random: Random) -> SchemaRecord:
        return random.choice(self._members).record

    def draw(self, random: Random) -> tuple[SchemaRecord, Dialogue]:
        """Draw a schema uniformly, and then one of its dialogues."""
        record, lines = random.choice(self._members)
        return record, self._parse_dialogue(*random.choice(lines))

    def __iter__(self) -> Iterator[tuple[SchemaRecord, list[Dialogue]]]:
        for record, lines in self._members:
            yield record, [self._parse_dialogue(number, line) for number, line in lines]

    def _parse_dialogue(self, number: int, line: str) -> Dialogue:
        content = self._decode(number, line)
        del content["schema"]
        return self._validate(Dialogue, number, content)

    def _decode(self, number: int, line: str) -> dict[str, Any]:
        try:
            content = dict(json.loads(line))
        except (TypeError, ValueError) as error:
            raise CorpusError(f"{self._path}, line {number}: it is not a JSON object.") from error
        content.pop("format", None)
        return content

    def _validate[T: BaseModel](self, model: type[T], number: int, content: dict[str, Any]) -> T:
        try:
            return model.model_validate(content)
        except ValidationError as error:
            problem = convert_validation_error(error, model.model_fields)
            raise CorpusError(f"{self._path}, line {number}: {problem}") from error
