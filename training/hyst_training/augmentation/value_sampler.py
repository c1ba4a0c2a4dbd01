"""Replacement values for a corpus's slots."""

from collections import Counter
from datetime import UTC, datetime
from random import Random

from hyst_models.corpus.dialogue import Dialogue
from hyst_models.decoding.options import get_cached_key
from hyst_models.dialogue.belief import DONTCARE
from hyst_models.schema import Schema
from hyst_models.slot_types.base import ParseContext, SampleOptions
from hyst_models.text.words import split_words
from hyst_training.augmentation.annotated_dialogue import Segment
from hyst_training.augmentation.names import NameGenerator
from hyst_training.labels.label_diff import diff_labels

# A sample is generated at one time and parsed at another, which rejects "in an hour".
_GENERATION_TIME = datetime(2024, 2, 6, 9, 7, tzinfo=UTC)
_PARSE_CONTEXT = ParseContext(datetime(2025, 8, 15, 16, 41, tzinfo=UTC))
_MAX_ATTEMPTS = 20
_SIMILAR_NAME_RATE, _SYNONYM_RATE, _TITLE_CASE_RATE = 0.15, 0.1, 0.55


def collect_values(schema: Schema, dialogues: list[Dialogue]) -> dict[str, list[str]]:
    """Return each slot's labelled values, with repeats, or else those that `schema` lists."""
    labelled: dict[str, list[str]] = {name: [] for name in schema.by_name}
    for dialogue in dialogues:
        for changes in diff_labels(dialogue):
            for name, label in changes.items():
                if label and label[0] != DONTCARE:
                    labelled[name] += schema.slot_types[name].split_items(label[0])
    return {
        slot.name: values
        for slot in schema.slots
        if (values := [*filter({*slot.values}.__contains__, labelled[slot.name])] or slot.values)
    }


class ValueSampler:
    def __init__(
        self, schema: Schema, values_by_slot: dict[str, list[str]], random: Random
    ) -> None:
        """`values_by_slot` is the result of `collect_values`."""
        self._schema, self._values_by_slot, self._random = schema, values_by_slot, random
        self._names = NameGenerator(random)
        self._distinct = {name: sorted(set(values)) for name, values in values_by_slot.items()}
        self._known_keys = {
            get_cached_key(value) for values in self._distinct.values() for value in values
        }
        # Words such as "hotel" and "street", which make a new name resemble the known ones.
        self._common_words: dict[str, set[str]] = {}
        self._numeric_slots: set[str] = set()
        for name, values in self._distinct.items():
            counts = Counter(word for value in values for word in {*value.lower().split()})
            counts.update(value.lower().split()[-1] for value in values if " " in value)
            self._common_words[name] = {word for word, count in counts.items() if count > 2}
            if sum(any(map(str.isdigit, value)) for value in values) > len(values) / 2:
                self._numeric_slots.add(name)

    def sample_parsed_value(
        self, slot: str, value_range: tuple[float, float] | None = None
    ) -> Segment | None:
        """Return an expression from the slot's type that has its value in any context."""
        item_type = self._schema.slot_types[slot].item_type
        options = SampleOptions(_GENERATION_TIME, value_range=value_range)
        for _ in range(_MAX_ATTEMPTS):
            if (sample := item_type.generate_sample(self._random, options)) is None:
                break
            words = split_words(sample.text)
            conventional_reading = (0, len(words.keys), sample.value, 0)
            if conventional_reading in item_type.parse_text(words, _PARSE_CONTEXT):
                return Segment(sample.text, sample.value, slot)
        return None

    def sample_known_name(self, slot: str) -> str:
        """Return a labelled value, drawn either uniformly or by frequency."""
        population = self._random.choice([self._distinct[slot], self._values_by_slot[slot]])
        return self._random.choice(population)

    def generate_name(self, slot: str, template: str = "") -> str:
        """Return a new value that is modelled on `template`, by default a labelled value."""
        template = template or self._random.choice(self._distinct[slot])
        if slot in self._numeric_slots:
            return self._names.replace_numbers(template)
        if self._random.random() < _SIMILAR_NAME_RATE:
            name = self._names.generate_similar_name(template)
        else:
            name = self._names.generate_name(template, self._common_words[slot])
        is_known = get_cached_key(name) in self._known_keys
        return f"{self._names.generate_word()} {name}" if is_known else name

    def render_name(self, slot: str, value: str) -> Segment:
        """Return a mention of `value`: a synonym, or the value in lower case or title case."""
        random, text = self._random, value
        synonyms = self._schema.by_name[slot].synonyms.get(value)
        if synonyms and random.random() < _SYNONYM_RATE:
            text = random.choice(synonyms)
        elif slot not in self._numeric_slots:
            titled = " ".join(word[:1].upper() + word[1:] for word in value.split())
            text = titled if random.random() < _TITLE_CASE_RATE else value.lower()
        return Segment(text, value, slot, is_name=True)
