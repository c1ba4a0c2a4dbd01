"""A collection under construction. `hyst_training.data.collection` reads the result."""

import gzip
import json
from collections import Counter
from collections.abc import Callable

from pydantic import ValidationError

from hyst_models.console.output import format_count
from hyst_models.corpus.parser import DialogueParser
from hyst_models.errors import CorpusError
from hyst_models.validation import FieldError, convert_validation_error
from hyst_training.convert.conversion import Fields
from hyst_training.data.collection import SchemaRecord


class CollectionBuilder:
    def __init__(self, name: str, on_dialogue: Callable[[], object]) -> None:
        self.name, self._on_dialogue = name, on_dialogue
        # The number of items that were not converted, by their description.
        self.omitted = Counter[str]()
        self.dialogue_counts = Counter[str]()
        self._turn_count = 0
        self._records: dict[str, SchemaRecord] = {}
        self._dialogue_lines: list[str] = []

    def add_schema(self, schema_id: str, definition: Fields, **fields: object) -> None:
        try:
            record = SchemaRecord.model_validate(
                {"id": schema_id, "definition": definition} | fields
            )
        except ValidationError as error:
            raise CorpusError(f"Schema {schema_id!r}: {convert_validation_error(error)}") from error
        self._records[schema_id] = record

    def add_dialogue(self, schema_id: str, dialogue_id: str, turns: list[Fields]) -> None:
        try:
            dialogue = DialogueParser().parse({"id": dialogue_id, "turns": turns})
        except FieldError as error:
            raise CorpusError(f"Dialogue {dialogue_id!r}: {error}") from error
        content = {"schema": schema_id, **dialogue.model_dump(mode="json", exclude_unset=True)}
        self._dialogue_lines.append(json.dumps(content))
        self.dialogue_counts[schema_id] += 1
        self._turn_count += len(turns)
        self._on_dialogue()

    def dump(self) -> bytes:
        """Return the gzipped file. It omits a schema that has no dialogue."""
        lines = [
            self._records[schema_id].model_dump_json(exclude_unset=True)
            for schema_id in self.dialogue_counts
        ]
        content = "".join(f"{line}\n" for line in lines + self._dialogue_lines)
        return gzip.compress(content.encode(), compresslevel=6, mtime=0)

    def format_counts(self) -> str:
        counts = len(self.dialogue_counts), self.dialogue_counts.total(), self._turn_count
        return ", ".join(map(format_count, counts, ("schema", "dialogue", "turn"), strict=True))
