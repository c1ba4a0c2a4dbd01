"""A complete schema: what the user's file gives, and the rest inferred from the labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Any

from hyst_models.corpus.dialogue import Dialogue, get_spellings
from hyst_models.dialogue.belief import DONTCARE
from hyst_models.errors import CorpusError
from hyst_models.schema import Intent, Schema, Slot
from hyst_models.slot_types.base import SlotType
from hyst_models.slot_types.boolean import BooleanType
from hyst_models.slot_types.category import CategoryType
from hyst_models.slot_types.count import CountType
from hyst_models.slot_types.text import TextType
from hyst_models.slot_types.time import TimeType
from hyst_training.labels.label_diff import diff_labels

type Counts = dict[str, Counter[str]]

# A slot is closed if it has at most this many values, and each is used this often on average.
_MAX_CLOSED_VALUES, _MIN_CLOSED_USES = 5, 8
# A longer run of digits is a code rather than a count.
_MAX_COUNT_DIGITS = 4
# Two slots are distinct if they are set together this often for each time that they agree.
_MIN_DISTINCT_RATIO = 20


def count_values(dialogues: Iterable[Dialogue]) -> Counts:
    """Count how often each slot is given each value."""
    counts: Counts = defaultdict(Counter)
    split_items = SlotType().split_items
    for dialogue in dialogues:
        for labels in diff_labels(dialogue):
            for slot, label in labels.items():
                counts[slot].update(
                    item for value in label for item in split_items(value) if item != DONTCARE
                )
    return counts


def find_distinct_slots(schema: Schema, dialogues: list[Dialogue]) -> list[tuple[str, str]]:
    """Return the pairs of one domain's text slots that take the same values, but not at once."""
    final_states = [
        next((turn.state for turn in reversed(dialogue.turns) if turn.state), {})
        for dialogue in dialogues
    ]
    slots = [slot for slot in schema.slots if schema.slot_types[slot.name].accepts_spans]
    pairs = []
    for first, second in combinations(slots, 2):
        if (
            schema.get_domain(first.name) == schema.get_domain(second.name)
            and len({*first.values} & {*second.values}) > 2
        ):
            labels = [
                (get_spellings(state[first.name]), get_spellings(state[second.name]))
                for state in final_states
                if {first.name, second.name} <= state.keys()
            ]
            equal_count = sum(left == right != [DONTCARE] for left, right in labels)
            if len(labels) >= _MIN_DISTINCT_RATIO * (1 + equal_count):
                pairs.append((first.name, second.name))
    return pairs


def replace_fields(schema: Schema, **fields: Any) -> Schema:
    """Return a validated copy. `model_copy` would carry over the cached properties."""
    return Schema.model_validate(dict(schema.model_dump(exclude_unset=True), **fields))


def complete_schema(given: Schema | None, dialogues: list[Dialogue]) -> Schema:
    """Add every labelled value, intent and request. `remove_private_values` must follow."""
    counts = count_values(dialogues)
    if not counts and (dialogues or not given):
        raise CorpusError("No training turn has a `state` with a value in it. Label some first.")
    schema = given or Schema(slots=[Slot(name=name) for name in sorted(counts)])
    slots = []
    for slot in schema.slots:
        value_counts, item_type = counts[slot.name], schema.slot_types[slot.name].item_type
        values = [value for value, _ in value_counts.most_common() if value]
        if slot.values and item_type.is_closed:
            # The listed values take precedence over an unlisted label that is rare.
            values = [value for value in values if value in slot.values or value_counts[value] > 4]
        if slot.type and not item_type.values:
            values = [value for value in values if is_valid_value(item_type, value)]
        values = list(dict.fromkeys(values + slot.values))
        type_name = slot.type or (
            _infer_type(values, value_counts.total()).name if value_counts else None
        )
        slots.append(slot.model_copy(update={"type": type_name, "values": values}))
    turns = [turn for dialogue in dialogues for turn in dialogue.turns]
    requested = {name for turn in turns for name in turn.requested or ()}
    fields: dict[str, Any] = {
        "slots": slots,
        "requestable": schema.requestable or sorted(requested),
    }
    if not schema.intents and (intents := {turn.intent for turn in turns if turn.intent}):
        fields |= {"intents": [Intent(name=name) for name in sorted(intents)], "version": 2}
        # Under version 2, a slot keeps its domain only if `domains` lists it.
        domains = filter(None, map(schema.get_domain, schema.by_name))
        fields["domains"] = {domain: [domain] for domain in domains} | schema.domains
    return replace_fields(schema, **fields)


def is_valid_value(slot_type: SlotType, value: str) -> bool:
    """Return whether each item of `value` is already in the type's normal form."""
    try:
        items = slot_type.split_items(value)
        return all(item in (DONTCARE, slot_type.item_type.normalize_value(item)) for item in items)
    except ValueError:
        return False


def _infer_type(values: list[str], use_count: int) -> type[SlotType]:
    def are_all(slot_type: SlotType) -> bool:
        return all(is_valid_value(slot_type, value.lower()) for value in values)

    if {value.lower() for value in values} <= {*BooleanType().get_closed_values()}:
        return BooleanType
    if are_all(TimeType()):
        return TimeType
    if are_all(CountType()) and all(
        len(value) <= _MAX_COUNT_DIGITS and (value == "0" or value[0] != "0") for value in values
    ):
        return CountType
    distinct = len({value.casefold() for value in values})
    is_closed = distinct <= _MAX_CLOSED_VALUES and use_count >= _MIN_CLOSED_USES * distinct
    return CategoryType if is_closed else TextType
