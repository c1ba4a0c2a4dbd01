"""The wording of a business, and the loader of the library that `library/README.md` describes."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from hyst_models.schema import split_identifier
from hyst_training.generation import traits

LIBRARY_DIRECTORY = Path(__file__).with_name("library")

_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "the and for that this with whether which what when where who how are was has have their "
        "they you your its from will should would can could want wants need needs like any not",
    )
)
_ACTION = re.compile(
    r"(?:Add|Apply|Arrange|Ask|Book|Buy|Cancel|Change|Chase|Check|Claim|Close|Extend|File|Find|Get"
    r"|Hire|Join|Look|Make|Move|Open|Order|Pay|Place|Register|Renew|Rent|Report|Request|Reschedule"
    r"|Reserve|Return|Schedule|Search|Sell|Send|Set|Sign|Start|Track|Transfer|Update) "
    r"(?!.*\b(?:their|customer|caller|user)\b)[^.:;]{3,40}"
)


def get_content_words(*texts: str) -> frozenset[str]:
    """Return the crude stems of the words in `texts`, without stop words."""
    words = split_identifier(" ".join(texts)).split()
    return frozenset(
        word.removesuffix("s")[:6] for word in words if len(word) > 2 and word not in _STOP_WORDS
    )


@dataclass(frozen=True, eq=False)
class SlotSpec:
    """A slot's type, options and wording."""

    key: str
    type: str
    descriptions: Sequence[str]
    nouns: Sequence[str]
    questions: Sequence[str]
    phrases: Sequence[str] = ()
    inverse_questions: Sequence[str] = ()
    # Sample values of a text slot, or the closed values of a category or a boolean.
    values: Sequence[str] = ()
    # By value: sentences or fragments that mean it without naming it.
    implications: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # By value: expressions that can replace it in a phrase.
    synonyms: Mapping[str, Sequence[str]] = field(default_factory=dict)
    multiple: bool = False
    range: tuple[float, float] | None = None
    units: Sequence[str] = ()
    prefer: Literal["future", "past"] = "future"
    mask: str | None = None
    domain: str = ""

    @cached_property
    def name_words(self) -> frozenset[str]:
        return get_content_words(self.key, *self.nouns)

    @cached_property
    def topic_words(self) -> frozenset[str]:
        return self.name_words | get_content_words(*self.descriptions)

    @cached_property
    def specific_questions(self) -> list[str]:
        """The questions that identify the slot outside its own business."""
        return self._filter_specific(self.questions)

    @cached_property
    def specific_phrases(self) -> list[str]:
        """The phrases that identify the slot outside its own business."""
        return self._filter_specific(self.phrases)

    def _filter_specific(self, texts: Sequence[str]) -> list[str]:
        topic = self.topic_words - {"date", "day", "time", "name", "number", "value"}
        return [text for text in texts if topic & get_content_words(text)]


@dataclass(frozen=True, eq=False)
class IntentSpec:
    """A task, with the keys of its slots and the utterances that take it up."""

    key: str
    descriptions: Sequence[str]
    utterances: Sequence[str]
    required: Sequence[str] = ()
    optional: Sequence[str] = ()
    domain: str = ""

    @cached_property
    def actions(self) -> list[str]:
        """The descriptions that can follow "I'd like to"."""
        return [text[0].lower() + text[1:] for text in self.descriptions if _ACTION.fullmatch(text)]


@dataclass(frozen=True, eq=False)
class Business:
    key: str
    descriptions: Sequence[str]
    slots: Mapping[str, SlotSpec]
    intents: Mapping[str, IntentSpec]
    locale: str = "en-GB"
    greetings: Sequence[str] = ()
    requestable: Mapping[str, Sequence[str]] = field(default_factory=dict)
    dialogues: Sequence[str] = ()
    # By domain: what users call the thing that they ask for.
    domains: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @cached_property
    def topic_words(self) -> frozenset[str]:
        texts = [*self.descriptions]
        for intent in self.intents.values():
            texts += [intent.key, *intent.descriptions, *intent.utterances]
        return get_content_words(*texts).union(*(s.name_words for s in self.slots.values()))


def read_business(path: Path) -> Business:
    """Read one library file. An unknown or missing key raises `TypeError` or `KeyError`."""
    table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    slots = {key: _build_slot(key, fields) for key, fields in table.pop("slots").items()}
    intents = {key: IntentSpec(key, **fields) for key, fields in table.pop("intents").items()}
    return Business(path.stem, slots=slots, intents=intents, **table)


@cache
def load_library() -> tuple[Business, ...]:
    return tuple(map(read_business, sorted(LIBRARY_DIRECTORY.glob("*.toml"))))


def _build_slot(key: str, fields: dict[str, Any]) -> SlotSpec:
    if fields["type"] in traits.POLAR:
        fields["values"] = {"yes": fields.pop("yes"), "no": fields.pop("no")}
    if isinstance(fields.get("values"), dict):
        fields["implications"] = fields["values"]
        fields["values"] = list(fields["values"])
    if "range" in fields:
        fields["range"] = tuple(fields["range"])
    return SlotSpec(key, **fields)
