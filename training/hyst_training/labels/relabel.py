"""Relabelling of a noisy corpus by a model that was tuned on clean labels."""

from collections.abc import Mapping

from hyst_models.backends.hyst.tokenizer import Window
from hyst_models.backends.hyst.tracker import HystTracker
from hyst_models.corpus.dialogue import Dialogue
from hyst_models.decoding.options import (
    CLEARED,
    KEPT,
    Option,
    get_cached_key,
    penalize_duplicates,
    reweight_options,
    select_best,
)
from hyst_models.dialogue.belief import Belief, SlotValue
from hyst_models.inference.stages import Stages
from hyst_models.matching.hints import NO_HINTS
from hyst_models.schema import get_domain
from hyst_models.text.words import split_words
from hyst_training.labels.label_diff import (
    State,
    diff_labels,
    get_user_text,
    replace_states,
)
from hyst_training.labels.slot_groups import is_name_slot

# The factors by which a label multiplies the teacher's probability: if it is on this turn and is in
# the user's text or a name from another domain, if it is on this turn, and if it is on a nearby
# turn. A label that is not among the teacher's candidates gets _MIN_PROBABILITY.
_MENTIONED_WEIGHT, _SAME_TURN_WEIGHT, _NEARBY_WEIGHT = 1000.0, 100.0, 3.0
_MIN_PROBABILITY = 0.002
_NEARBY_TURN_COUNT = 3


def relabel_dialogue(
    dialogue: Dialogue, teacher: HystTracker, label_only_values: Mapping[str, list[str]]
) -> Stages[Dialogue]:
    """Return `dialogue` with new states. Only a label sets a slot to its `label_only_values`."""
    labels = list(diff_labels(dialogue))
    memory, slots = b"", dict[str, SlotValue]()
    states: list[State] = []
    for index, turn in enumerate(dialogue.turns):
        user = Window(split_words(get_user_text(turn)), 0)
        system = Window(split_words(turn.get_system_text()), 0)
        belief = Belief(index, slots)
        proposal = yield from teacher.propose(memory, belief, turn, system, user, NO_HINTS)
        # The options of the intent have the empty name.
        proposal.slots.pop("", None)
        memory = proposal.memory.pack()
        for slot in {**proposal.slots, **labels[index]}:
            options = proposal.slots.setdefault(slot, {KEPT: Option(None, by_ovst=1.0)})
            get_key = teacher.schema.slot_types[slot].get_equality_key
            weights = {
                get_key(value): _MIN_PROBABILITY for value in label_only_values.get(slot, ())
            } | {
                get_key(value): _NEARBY_WEIGHT
                for changes in labels[
                    max(index - _NEARBY_TURN_COUNT, 0) : index + _NEARBY_TURN_COUNT + 1
                ]
                for value in changes.get(slot, ())
            }
            for value in labels[index].get(slot, ()):
                is_current = slot in slots and slots[slot].value == value
                key = KEPT if is_current else get_key(value)
                options.setdefault(key, Option(value, by_ovst=_MIN_PROBABILITY))
                is_mentioned = (key if is_current else get_cached_key(value)) in "".join(
                    user.words.keys
                ) or (
                    is_name_slot(teacher.schema.by_name[slot])
                    and any(
                        current.value == value and get_domain(other) != get_domain(slot)
                        for other, current in slots.items()
                    )
                )
                weights[key] = _MENTIONED_WEIGHT if is_mentioned else _SAME_TURN_WEIGHT
            reweight_options(options, weights)
        penalize_duplicates(proposal.slots, Belief(index, slots), teacher.settings.distinct)
        for slot, options in proposal.slots.items():
            if (key := select_best(options)) == CLEARED:
                slots.pop(slot, None)
            elif key != KEPT:
                slots[slot] = SlotValue(options[key].value or "", 1, "edit", index + 1)
        states.append({slot: [current.value] for slot, current in slots.items()})
    return replace_states(dialogue, states)
