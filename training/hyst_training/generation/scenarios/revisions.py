"""Scenarios that change slots which are already set."""

from hyst_training.generation import traits
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.prompts import acknowledge, echo_slot, prompt_freely
from hyst_training.generation.slot_state import SlotState
from hyst_training.generation.statements import (
    compose_statements,
    draw_distractor,
    draw_expression,
    state_dontcare,
    state_unset_slots,
    state_value,
)
from hyst_training.generation.surface import join_sentences


def is_set_scalar(slot: SlotState) -> bool:
    return slot.is_scalar and slot.has_value


def _choose_set_slot(context: GenerationContext) -> SlotState | None:
    recent = list(filter(is_set_scalar, context.last_changed))
    if recent and context.chance(0.4):
        return context.random.choice(recent)
    return context.choose_slot(is_set_scalar)


def is_implicit_topic(context: GenerationContext, slot: SlotState) -> bool:
    """Return True if a bare value of the slot's type can only be meant for `slot`."""
    if context.last_changed == [slot] or slot.type in traits.LISTED:
        return True
    kinds = traits.TAKES_UNIT if slot.type in traits.TAKES_UNIT else (slot.type,)
    return [s for s in context.slots if s.type in kinds and s.items] == [slot]


def change_value(context: GenerationContext) -> bool:
    if not (slot := _choose_set_slot(context)):
        return False
    prompt_freely(context, slot)
    old = context.values.quote(slot, slot.items[0])
    draw = context.random.random()
    if draw < 0.3:
        text = compose_statements(context, [state_value(context, slot)])
        text = join_sentences(context.phrase("change_lead"), text)
    else:
        fields = {"new": draw_expression(context, slot), "noun": context.draw_noun(slot)}
        pool = "change_choice" if slot.is_preference and context.chance(0.5) else "change"
        if not is_implicit_topic(context, slot):
            text = context.phrase(pool, "old noun", old=old, **fields)
        elif context.chance(0.5):
            text = context.phrase(pool, new=fields["new"])
        else:
            text = context.phrase(pool, old=old, **fields)
    draw = context.random.random()
    if draw < 0.1:
        text = join_sentences(text, compose_statements(context, state_unset_slots(context, 1)))
    elif draw < 0.25 and (
        other := context.choose_slot(lambda s: s is not slot and is_set_scalar(s))
    ):
        fields = {
            "old": context.values.quote(other, other.items[0]),
            "noun": context.draw_noun(other),
        }
        if draw < 0.17:
            text = join_sentences(text, context.phrase("keep", **fields))
        else:
            new = draw_expression(context, other)
            text = join_sentences(text, context.phrase("change", "old noun", new=new, **fields))
    context.reply(text)
    if context.chance(0.2):
        revert_change(context)
    return True


def clear_slot(context: GenerationContext) -> bool:
    """The user withdraws a value, or replaces it with `dontcare`."""
    if not (
        slot := context.choose_slot(lambda slot: slot.has_value and slot.type not in traits.POLAR)
    ):
        return False
    prompt_freely(context, slot)
    fields = {"noun": context.draw_noun(slot)}
    if slot.is_scalar and slot.type not in traits.TAKES_UNIT:
        fields["old"] = context.values.quote(slot, slot.items[0])
    lead = context.maybe_phrase(0.35, "change_lead")
    if slot.is_preference and context.chance(0.25):
        text = state_dontcare(context, slot)
    else:
        context.set_items(slot, ())
        text = context.phrase("retract" if context.chance(0.7) else "retract_implied", **fields)
    context.reply(join_sentences(lead, text))
    return True


def keep_value(context: GenerationContext) -> bool:
    """Wording that resembles a change, but makes none."""
    if not (slot := _choose_set_slot(context)):
        return False
    prompt_freely(context, slot)
    fields = {"old": context.values.quote(slot, slot.items[0]), "noun": context.draw_noun(slot)}
    context.reply(context.phrase("keep", other=draw_distractor(context, slot), **fields))
    return True


def revert_change(context: GenerationContext) -> bool:
    """Restore one slot's previous value, or clear it if it had none."""
    recent = context.last_changed
    # After a turn that took up an intent, "scratch that" could mean the whole request.
    intents = [turn.intent for turn in context.turns[-2:]]
    is_single_change = len(recent) == 1 and intents[:-1] == intents[-1:]
    if is_single_change and context.chance(0.7 if recent[0].history[-1] else 0.45):
        slot = recent[0]
        acknowledge(context, 0.9)
        is_restored = bool(slot.history[-1]) and slot.is_scalar and context.chance(0.4)
        text = context.phrase("revert_to_previous" if is_restored else "revert")
    elif named := context.choose_slot(lambda s: is_set_scalar(s) and s.history and s.history[-1]):
        slot = named
        prompt_freely(context, slot)
        is_first = sum(map(bool, slot.history)) == 1 and context.chance(0.5)
        pool = "revert_to_first" if is_first else "revert_named"
        text = context.phrase(pool, noun=context.draw_noun(slot))
    else:
        return False
    context.set_items(slot, slot.history[-1])
    context.reply(text)
    return True


def _are_compatible(slot: SlotState, other: SlotState) -> bool:
    """Return True if the value of `other` is a plausible value for `slot`."""
    if slot is other or slot.type != other.type or slot.is_span != other.is_span:
        return False
    if not (slot.is_scalar and is_set_scalar(other) and slot.name and other.name):
        return False
    if slot.type in traits.LISTED:
        return other.items[0].label in slot.spec.values
    if slot.type in traits.FREE_TEXT:
        shared_nouns = slot.spec.name_words & other.spec.name_words - {"name", "type"}
        return bool(shared_nouns or set(slot.spec.values) & set(other.spec.values))
    if slot.spec.range and other.spec.range:
        (low, high), (other_low, other_high) = slot.spec.range, other.spec.range
        if high < other_low or other_high < low:
            return False
    return slot.item_type == other.item_type


def swap_values(context: GenerationContext) -> bool:
    pairs = [
        (slot, other)
        for slot in filter(is_set_scalar, context.slots)
        for other in context.slots
        if _are_compatible(slot, other)
        and _are_compatible(other, slot)
        and slot.items != other.items
    ]
    if not pairs:
        return False
    slot, other = context.random.choice(pairs)
    nouns = {"noun": context.draw_noun(slot), "other": context.draw_noun(other)}
    if context.chance(0.5):
        first, second = (echo_slot(context, each, "confirm") for each in (slot, other))
        context.say(context.phrase("confirm_pair", new=first, old=second, **nouns))
        text = context.phrase("swap")
    elif {slot, other} == set(context.last_changed):
        acknowledge(context)
        text = context.phrase("swap")
    else:
        prompt_freely(context, slot)
        text = context.phrase("swap_named", **nouns)
    items = slot.items
    context.set_items(slot, other.items)
    context.set_items(other, items)
    context.reply(text)
    return True


def copy_value(context: GenerationContext) -> bool:
    sources = list(filter(is_set_scalar, context.binding.slots.values()))
    pairs = [
        (slot, source)
        for slot in context.slots
        if not slot.items
        for source in sources
        if _are_compatible(slot, source)
        and (
            slot.spec.domain == source.spec.domain or slot.spec.name_words & source.spec.name_words
        )
    ]
    if not pairs:
        return False
    slot, source = context.random.choice(pairs)
    fields = {"noun": context.draw_noun(slot)}
    if source.spec.domain not in ("", slot.spec.domain):
        pool = "copy_across_domains"
        fields["thing"] = context.random.choice(context.business.domains[source.spec.domain])
    else:
        pool = "copy"
        fields["other"] = context.draw_noun(source)
    if context.chance(0.65):
        acknowledge(context)
        context.say(context.random.choice(slot.spec.questions))
        context.add_system_act("request", slot)
        text = context.phrase(pool, **fields)
    else:
        prompt_freely(context, slot)
        text = context.phrase(pool, "noun", **fields)
    context.set_items(slot, source.items)
    context.reply(text)
    return True
