"""Repairs of noisy labels that need no model: misspellings, and labels on the wrong turn."""

from collections import Counter
from datetime import UTC, datetime

from rapidfuzz import fuzz, process

from hyst_models.corpus.dialogue import Dialogue, LabelledTurn
from hyst_models.decoding.options import get_cached_key
from hyst_models.dialogue.belief import DONTCARE
from hyst_models.matching.keys import join_items, split_items
from hyst_models.matching.lexicon import has_builtin_values
from hyst_models.schema import Schema
from hyst_models.slot_types.base import ParseContext
from hyst_models.text.words import split_words
from hyst_training.labels.alignment import LabelAligner
from hyst_training.labels.label_diff import (
    State,
    diff_labels,
    get_states,
    get_user_text,
    replace_states,
)
from hyst_training.labels.schema import Counts, count_values, is_valid_value, replace_fields
from hyst_training.labels.slot_groups import is_name_slot

_MIN_SIMILARITY = 88
_TRUSTED_WEIGHT = 20
_MAX_RARE_COUNT = 3


def merge_spellings(
    dialogues: list[Dialogue], trusted: list[Dialogue], given: Schema | None = None
) -> tuple[list[Dialogue], list[Dialogue]]:
    """Give each value one spelling: that of `given`, of `trusted`, or by far the most frequent."""
    counts = sum(count_values(dialogues).values(), Counter[str]())
    trusted_counts = sum(count_values(trusted).values(), Counter[str]())
    for value, count in trusted_counts.items():
        counts[value] += _TRUSTED_WEIGHT * count
    spellings_by_key = {
        get_cached_key(synonym): value
        for slot in (given.slots if given else ())
        if is_name_slot(slot)
        for value, synonyms in slot.synonyms.items()
        for synonym in synonyms
        if synonym not in trusted_counts
    }
    # Two people can have similar names.
    personal_slots = [s.name for s in (given.slots if given else ()) if s.type_class.is_personal]
    merged: dict[str, str] = {}
    for value, count in counts.most_common():
        key = get_cached_key(value.lower().removeprefix("the "))
        if any(map(str.isdigit, key)):
            continue
        if key not in spellings_by_key and value not in trusted_counts:
            nearest = process.extractOne(
                key, spellings_by_key.keys(), scorer=fuzz.ratio, score_cutoff=_MIN_SIMILARITY
            )
            longer = (
                [other for other in spellings_by_key if other.startswith(key)]
                if count <= _MAX_RARE_COUNT
                else []
            )
            similar_key = nearest[0] if nearest else longer[0] if len(longer) == 1 else None
            if similar_key and counts[spellings_by_key[similar_key]] >= 4 * count:
                key = similar_key
        merged[value] = spellings_by_key.setdefault(key, value)

    def replace_spellings(state: State | None) -> State:
        return {
            slot: [join_items([merged.get(x, x) for x in split_items(value)]) for value in label]
            for slot, label in (state or {}).items()
        } | {slot: state[slot] for slot in personal_slots if state and slot in state}

    respelled = [
        replace_states(d, map(replace_spellings, get_states(d))) for d in dialogues + trusted
    ]
    return respelled[: len(dialogues)], respelled[len(dialogues) :]


def remove_misplaced_values(schema: Schema, dialogues: list[Dialogue]) -> Schema:
    """Remove each name that its slot never has, or has once while it is frequent in others."""
    counts = count_values(dialogues)
    totals = sum(counts.values(), Counter[str]())
    slots = []
    for slot in schema.slots:
        slot_counts = counts[slot.name]
        kept = [
            v
            for v in slot.values
            if slot_counts[v] > 1 or (slot_counts[v] == 1 and totals[v] < 2 * _MAX_RARE_COUNT)
        ]
        slots.append(slot.model_copy(update={"values": kept}) if is_name_slot(slot) else slot)
    return replace_fields(schema, slots=slots)


def retime_labels(dialogue: Dialogue, aligner: LabelAligner, counts: Counts) -> Dialogue:
    """Move each label to the turn that mentions it, and drop those that the text lacks."""
    user = [aligner.find_keys(get_user_text(turn), turn.now) for turn in dialogue.turns]
    system = [aligner.find_keys(turn.get_system_text(), turn.now) for turn in dialogue.turns]
    labels = list(diff_labels(dialogue))
    moved: list[State] = [{} for _ in labels]
    latest: dict[str, tuple[int, str]] = {}  # each slot's last change: its turn and its key
    for index, changes in enumerate(labels):
        # A cleared slot is ignored, since in noisy labels it is nearly always an error.
        for slot, label in ((slot, label) for slot, label in changes.items() if label):
            key, slot_type = get_cached_key(label[0]), aligner.schema.slot_types[slot]
            previous_index, previous_key = latest.get(slot, (-1, None))
            if key == previous_key or not _is_valid(aligner.schema, slot, label[0]):
                continue
            is_copied = any(other == key for turn, other in latest.values() if turn < index)
            turn: int | None = index
            previous_label = moved[previous_index].get(slot, []) if previous_key else []
            if key not in user[index] and _needs_mention(
                aligner.schema, slot, label[0], previous_label, dialogue.turns[index]
            ):
                earlier = [
                    t for t in range(max(previous_index + 1, index - 3), index) if key in user[t]
                ]
                later = [t for t in range(index + 1, len(labels)) if key in user[t]]
                is_mentioned = any(key in user[t] or key in system[t] for t in range(index + 1))
                is_rare = counts[slot][label[0]] <= _MAX_RARE_COUNT
                if earlier and not is_copied:
                    turn = earlier[-1]
                elif not is_mentioned and not is_copied and later:
                    turn = later[0]
                elif (
                    not is_mentioned
                    and not is_copied
                    and (not slot_type.can_be_implied or previous_key or is_rare)
                ):
                    turn = None
            if turn is not None:
                moved[turn][slot] = label
                latest[slot] = turn, key
    states = []
    state: State = {}
    for changes in moved:
        states.append(state := state | changes)
    return replace_states(dialogue, states)


def _needs_mention(
    schema: Schema, name: str, value: str, previous_label: list[str], turn: LabelledTurn
) -> bool:
    """Return whether the label `value` is suspect if the text does not contain it."""
    slot, slot_type = schema.by_name[name], schema.slot_types[name]
    is_one_value = value != DONTCARE and not slot.multiple and len(split_items(value)) == 1
    if not is_one_value or has_builtin_values(slot) or slot_type.is_personal:
        return False
    words, context = split_words(get_user_text(turn)), ParseContext(turn.now or datetime.now(UTC))
    return not any(
        match.value == value
        for previous in previous_label
        for match in slot_type.parse_revisions(words, previous, context)
    )


def _is_valid(schema: Schema, name: str, value: str) -> bool:
    slot = schema.by_name[name]
    if slot.type_class.is_closed and value != DONTCARE:
        return all(item in slot.values for item in split_items(value))
    return is_valid_value(schema.slot_types[name], value)
