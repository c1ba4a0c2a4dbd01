"""Continuation of a labelled dialogue by the simulator."""

from hyst_models.corpus.dialogue import Dialogue, LabelledTurn, get_spellings
from hyst_models.dialogue.belief import DONTCARE
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.slot_state import DONTCARE_VALUE, SlotState, Value


def restore_dialogue(context: GenerationContext, dialogue: Dialogue) -> None:
    """Put `context` in the state that follows the last turn of `dialogue`."""
    business, slots = context.business, context.binding.slots
    domain = next(iter(business.domains), "")
    for turn in dialogue.turns:
        if turn.state is not None:
            for name, slot in slots.items():
                spellings = get_spellings(turn.state.get(name, []))
                context.set_items(slot, _split_label(slot, spellings[0]) if spellings else ())
        context.replay_turn(turn)
        domain = next((slot.spec.domain for slot in context.last_changed), "") or domain
        if turn.has_intent_label:
            context.set_intent(business.intents.get(turn.intent or ""))
    if domain and not context.intent:
        context.set_intent(business.intents.get(f"domain:{domain}"))
    if domain:
        context.set_domain(domain)


def match_labelling(context: GenerationContext, original: Dialogue) -> list[LabelledTurn]:
    """Return the context's turns, with the new ones labelled consistently with `original`.

    An unchanged slot keeps all of its spellings, and an unknown intent stays unlabelled.
    """
    last = original.turns[-1]
    labels = last.state or {}
    is_intent_known = last.has_intent_label or not context.binding.schema.intents
    turns = list(original.turns)
    for turn in context.turns[len(turns) :]:
        fields = dict(turn)
        fields["state"] = {
            name: labels[name] if value in get_spellings(labels.get(name, [])) else value
            for name, value in fields["state"].items()
        }
        if not is_intent_known and turn.intent is None:
            del fields["intent"]
        turns.append(LabelledTurn(**fields))
    return turns


def _split_label(slot: SlotState, label: str) -> list[Value]:
    if label == DONTCARE:
        return [DONTCARE_VALUE]
    items = slot.item_type.split_items(label)
    return [Value(item if slot.is_span else "", item) for item in items]
