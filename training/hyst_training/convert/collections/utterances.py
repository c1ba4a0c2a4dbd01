"""SNIPS, HWU64 and Restaurants-8k: single utterances with labelled spans."""

import csv
import io
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from hyst_models.errors import CorpusError
from hyst_models.schema import split_identifier
from hyst_training.convert.collections.builder import CollectionBuilder
from hyst_training.convert.conversion import Fields
from hyst_training.convert.source import File, Source, decode_json

_DESCRIPTIONS = tomllib.loads(Path(__file__).with_name("descriptions.toml").read_text("utf-8"))
_HWU64_SPAN = re.compile(r"\[\s*(\w+)\s*:\s*([^\[\]]*?)\s*\]")
_HWU64_COLUMNS = ("scenario", "intent", "answer_annotation")


class _Chunk(Struct):
    text: str
    entity: str = ""


class _SnipsUtterance(Struct):
    data: list[_Chunk]


class _Span(Struct, rename="camel"):
    end_index: int
    start_index: int = 0


class _SpanLabel(Struct, rename="camel"):
    slot: str
    value_span: _Span


class _Context(Struct, rename="camel"):
    requested_slots: list[str] = []


class _UserInput(Struct):
    text: str = ""


class _RestaurantUtterance(Struct, rename="camel"):
    user_input: _UserInput
    labels: list[_SpanLabel] = []
    context: _Context | None = None


class _Utterances:
    """Collects utterances, and infers each schema from the labels of its utterances."""

    def __init__(self, builder: CollectionBuilder) -> None:
        self._builder = builder
        self._slots: defaultdict[str, set[str]] = defaultdict(set)
        self._turns: defaultdict[str, list[Fields]] = defaultdict(list)

    def add_utterance(self, schema_id: str, spans: Iterable[tuple[str, str]], **turn: str) -> None:
        """A slot with several spans takes the first."""
        state: dict[str, str] = {}
        for slot, text in spans:
            state.setdefault(slot, text.strip())
        self._slots[schema_id].update(state)
        self._turns[schema_id].append({"system": "", **turn, "state": state})

    def add_to_collection(self) -> None:
        builder = self._builder
        descriptions = _DESCRIPTIONS[builder.name]
        for schema_id, turns in self._turns.items():
            if not self._slots[schema_id]:
                builder.omitted["utterances of a schema with no slot"] += len(turns)
                continue
            slots = [
                {"name": name, "description": descriptions.get(name, split_identifier(name))}
                for name in sorted(self._slots[schema_id])
            ]
            names = sorted({turn["intent"] for turn in turns if "intent" in turn})
            intents = [{"name": name} for name in names if len(names) > 1]
            builder.add_schema(schema_id, {"version": 2, "slots": slots, "intents": intents})
            for index, turn in enumerate(turns):
                builder.add_dialogue(schema_id, f"{schema_id}/{index}", [turn])


def convert_snips(source: Source, files: list[File], builder: CollectionBuilder) -> None:
    utterances = _Utterances(builder)
    for file in files:
        # The release encodes an emoji as two UTF-16 surrogates, which is not valid UTF-8.
        content = file.read().decode(errors="ignore").encode()
        by_intent = decode_json(content, dict[str, list[_SnipsUtterance]], file.display_name)
        for intent, examples in by_intent.items():
            for chunks in (example.data for example in examples):
                spans = [(chunk.entity, chunk.text) for chunk in chunks if chunk.entity]
                text = " ".join("".join(chunk.text for chunk in chunks).split())
                utterances.add_utterance(intent, spans, user=text, intent=intent)
    utterances.add_to_collection()


def convert_hwu64(source: Source, files: list[File], builder: CollectionBuilder) -> None:
    """The training and test sets of the first fold together hold every utterance once."""
    utterances = _Utterances(builder)
    for file in files:
        reader = csv.DictReader(io.StringIO(file.read_text(), newline=""), delimiter=";")
        for row in reader:
            scenario, action, annotated = (row.get(name) or "" for name in _HWU64_COLUMNS)
            if not (scenario and action):
                raise CorpusError(
                    f"{file.display_name}, line {reader.line_num}: it needs the columns "
                    f"{', '.join(_HWU64_COLUMNS)}. Download it again."
                )
            text, spans = _HWU64_SPAN.sub(r"\2", annotated), _HWU64_SPAN.findall(annotated)
            utterances.add_utterance(scenario, spans, user=text, intent=f"{scenario}_{action}")
    utterances.add_to_collection()


def convert_restaurants8k(source: Source, files: list[File], builder: CollectionBuilder) -> None:
    """The release names the requested slots, whose questions become the system's text."""
    utterances, questions = _Utterances(builder), _DESCRIPTIONS["restaurants8k_questions"]
    for file in files:
        for example in file.read_json(list[_RestaurantUtterance]):
            text = example.user_input.text
            spans = [
                (label.slot, text[label.value_span.start_index : label.value_span.end_index])
                for label in example.labels
            ]
            requested = dict.fromkeys(example.context.requested_slots if example.context else ())
            system = " ".join(questions[slot] for slot in requested if slot in questions)
            utterances.add_utterance("restaurant", spans, system=system, user=text)
    utterances.add_to_collection()
