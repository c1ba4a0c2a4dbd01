"""Plans: generated dialogues whose labels are final and whose text is a draft."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from random import Random
from typing import NamedTuple, override

from hyst_models.corpus.dialogue import Dialogue, LabelledTurn, get_spellings
from hyst_models.dialogue.belief import DONTCARE
from hyst_models.schema import Schema, Slot
from hyst_models.text.words import get_key
from hyst_training.generation import traits
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.generator import SchemaGenerator
from hyst_training.generation.slot_state import SlotState, Value
from hyst_training.generation.values import ValueSampler

type ValuePools = Mapping[str, Sequence[str]]

# The types whose plausible values depend on the business. The rest keep their own samples.
_POOLED_TYPES = traits.FREE_TEXT | (traits.SHIFTABLE - {"date"})
# A slot with this many `values` and `examples` needs none from the language model.
_SUFFICIENT_VALUE_COUNT = 30
_PERSONAS = (
    "terse: fragments and bare values",
    "polite, in full sentences",
    "chatty: gives reasons and background",
    "in a hurry, and a little impatient",
    "hesitant: thinks aloud",
    "informal, with regional idioms",
    "indirect: describes the situation and lets the assistant infer",
    "businesslike",
)
_CHANNELS = {
    "written": "a phone call, transcribed with punctuation",
    "spoken": "raw speech recognition: the user's text has no capitals or punctuation",
    "chat": "text chat: the user types casually, with abbreviations",
}


class Plan(NamedTuple):
    dialogue: Dialogue
    persona: str
    channel: str


def needs_value_pool(slot: Slot) -> bool:
    known_count = len({*slot.values, *slot.examples})
    return slot.type_class.name in _POOLED_TYPES and known_count < _SUFFICIENT_VALUE_COUNT


def get_state(turn: LabelledTurn) -> dict[str, str]:
    return {name: get_spellings(label)[0] for name, label in (turn.state or {}).items()}


def get_changes(previous: Mapping[str, str], state: Mapping[str, str]) -> dict[str, str | None]:
    """Return the slots that differ in `state`, with None for one that is cleared."""
    names = {**previous, **state}
    return {name: state.get(name) for name in names if state.get(name) != previous.get(name)}


class _PoolSampler(ValueSampler):
    """Draws a pooled slot's values unchanged, where `ValueSampler` would vary their words."""

    def __init__(self, context: GenerationContext, pools: ValuePools) -> None:
        super().__init__(context.random, context.now, context.style)
        self._pools = pools

    @override
    def _draw_any(self, slot: SlotState, is_user: bool) -> Value:
        if not (pool := self._pools.get(slot.spec.key)):
            return super()._draw_any(slot, is_user)
        label = self._random.choice(pool)
        return Value(self._format_label(slot, label), label)


class Planner(SchemaGenerator):
    """`suggested_values` holds the language model's values, in normal form, by slot name."""

    def __init__(self, schema: Schema, suggested_values: ValuePools) -> None:
        self._pools = {
            slot.name: [*suggested_values.get(slot.name, ()), *_list_known_text(schema, slot)]
            for slot in schema.slots
        }
        self._channel = ""
        super().__init__(schema, suggested_values)

    def draw_plan(self, seed: int, index: int) -> Plan:
        random = Random(f"{seed}:{index}")
        dialogue = Dialogue(id=f"generated-{seed}-{index}", turns=self.generate(random).turns)
        return Plan(dialogue, random.choice(_PERSONAS), self._channel)

    @override
    def _create_context(self, random: Random, now: datetime | None = None) -> GenerationContext:
        context = super()._create_context(random, now)
        context.values = _PoolSampler(context, self._pools)
        self._channel = _CHANNELS[context.style]
        return context


def _list_known_text(schema: Schema, slot: Slot) -> list[str]:
    if slot.type_class.name not in traits.FREE_TEXT:
        return []
    return normalize_items(schema, slot, [*slot.values, *slot.examples])


def normalize_items(schema: Schema, slot: Slot, values: Sequence[object]) -> list[str]:
    """Return the distinct valid items in `values`, in normal form."""
    slot_type = schema.slot_types[slot.name]
    items: dict[str, str] = {}
    for value in values:
        try:
            label = schema.normalize_label(slot.name, value)
        except ValueError:
            continue
        for spelling in get_spellings(label):
            for item in slot_type.split_items(spelling):
                if get_key(item) and item.isprintable() and item != DONTCARE:
                    items.setdefault(slot_type.item_type.get_equality_key(item), item)
    return list(items.values())
