"""Scenarios in which the assistant mentions values: offers, confirmations and information."""

from hyst_training.generation import traits
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.prompts import acknowledge, echo_slot
from hyst_training.generation.scenarios.distractors import draw_request
from hyst_training.generation.slot_state import SlotState, Value
from hyst_training.generation.statements import (
    compose_statements,
    draw_expression,
    state_unset_slots,
    state_value,
)
from hyst_training.generation.surface import join_list, join_sentences


def _is_offerable(slot: SlotState) -> bool:
    return slot.is_scalar and slot.is_preference


def _draw_offers(context: GenerationContext, slot: SlotState, count: int, act: str) -> list[Value]:
    values = context.values.draw_distinct(slot, count, is_user=False)
    for value in values:
        context.add_system_act(act, slot, value)
    return values


def _is_self_evident(context: GenerationContext, slot: SlotState) -> bool:
    """Return True if a bare value identifies `slot`, so that the assistant need not name it."""
    if slot.type in traits.LISTED:
        return True
    rivals = [other for other in context.slots if other.type == slot.type]
    return len(rivals) == 1 and slot.type in traits.SELF_EVIDENT


def _word_values(context: GenerationContext, pool: str, slot: SlotState, **fields: str) -> str:
    required = "" if _is_self_evident(context, slot) else "noun"
    return context.phrase(pool, required, noun=context.draw_noun(slot), **fields)


def _discuss_offer(context: GenerationContext) -> None:
    """Put a question and its answer between an offer and the user's decision."""
    text, requested = draw_request(context)
    context.reply(text or context.phrase("hold"), requested=requested)
    acknowledge(context, 0)
    context.say(context.maybe_phrase(0.5, "renew_offer"))


def _accept(context: GenerationContext, text: str) -> None:
    extra = state_unset_slots(context, int(context.chance(0.15)))
    request, requested = draw_request(context) if context.chance(0.12) else ("", [])
    text = join_sentences(text, compose_statements(context, extra), request)
    context.reply(text, "affirm", requested=requested)


def offer_value(context: GenerationContext) -> bool:
    """One offer, or a counter-offer to the user's last value."""
    recent = [slot for slot in context.last_changed if _is_offerable(slot) and slot.has_value]
    slot = recent[0] if recent and context.chance(0.4) else context.choose_unset_slot(_is_offerable)
    if not slot:
        return False
    [offer] = _draw_offers(context, slot, 1, "offer")
    new = context.values.mark(slot, offer)
    if slot.has_value:
        old = context.values.echo(slot, slot.items[0])
        context.say(context.phrase("counter_offer", old=old, new=new))
    else:
        acknowledge(context, 0.3)
        context.say(_word_values(context, "offer", slot, new=new))
    draw = context.random.random()
    if draw < 0.1:
        _discuss_offer(context)
        context.set_items(slot, [offer])
        _accept(context, context.phrase("accept_late"))
    elif draw < 0.4:
        context.set_items(slot, [offer])
        _accept(context, context.phrase("accept" if context.chance(0.65) else "yes"))
    elif draw < 0.48:
        offer = context.values.restyle(slot, offer)
        context.set_items(slot, [offer])
        _accept(context, context.phrase("accept_named", new=context.values.mark(slot, offer)))
    elif draw < 0.68:
        old = context.values.quote(slot, offer)
        value = context.values.draw(slot, offer)
        context.set_items(slot, [value])
        text = context.phrase("no_but", old=old, new=context.values.mark(slot, value))
        context.reply(text, "negate")
    elif draw < 0.78:
        context.reply(context.phrase("reject", old=context.values.quote(slot, offer)), "negate")
    elif draw < 0.86:
        rejection = context.phrase("reject", old=context.values.quote(slot, offer))
        text = join_sentences(rejection, context.phrase("alternative"))
        context.reply(text, "negate", "request_alternative")
    elif draw < 0.94:
        context.reply(context.phrase("alternative"), "request_alternative")
    else:
        context.reply(context.phrase("ponder", old=context.values.quote(slot, offer)))
    return True


def offer_two_slots(context: GenerationContext) -> bool:
    """A joint offer, such as a day and a time, which is accepted whole or in part."""
    first = context.choose_unset_slot(_is_offerable)
    second = first and context.choose_unset_slot(
        lambda slot: _is_offerable(slot) and slot.type != first.type
    )
    if not (first and second):
        return False
    acknowledge(context, 0.3)
    offers = {slot: _draw_offers(context, slot, 1, "offer")[0] for slot in (first, second)}
    new, other = (_label_value(context, s, context.values.mark(s, v)) for s, v in offers.items())
    context.say(context.phrase("offer_pair", new=new, other=other))
    draw = context.random.random()
    if draw < 0.25:
        text = join_sentences(context.phrase("reject"), context.phrase("alternative"))
        context.reply(text, "negate", "request_alternative")
        return True
    for slot, offer in offers.items():
        context.set_items(slot, [offer])
    if draw < 0.75:
        _accept(context, context.phrase("accept" if context.chance(0.65) else "yes"))
    else:
        kept = context.values.quote(first, offers[first])
        fields = {"new": draw_expression(context, second), "noun": context.draw_noun(second)}
        context.reply(context.phrase("accept_in_part", old=kept, **fields), "affirm")
    return True


def offer_choice(context: GenerationContext) -> bool:
    slot = context.choose_unset_slot(
        lambda slot: _is_offerable(slot) and (len(slot.spec.values) or 3) >= 3
    )
    if not slot:
        return False
    acknowledge(context, 0.3)
    offers = _draw_offers(context, slot, context.random.choice((2, 2, 3)), "offer")
    names = join_list([context.values.mark(slot, offer) for offer in offers], "or")
    context.say(_word_values(context, "offer_many", slot, names=names))
    draw = context.random.random()
    if draw < 0.12:
        text = join_sentences(context.phrase("reject_all"), context.phrase("alternative"))
        context.reply(text, "negate", "request_alternative")
        return True
    if draw < 0.22:
        _discuss_offer(context)
    index = context.random.randrange(len(offers))
    chosen = offers[index]
    draw = context.random.random()
    if draw < 0.4 or len(offers) == 1:
        chosen = context.values.restyle(slot, chosen)
        text = context.phrase("pick_name", name=context.values.mark(slot, chosen))
    elif draw < 0.47 and len(offers) == 2:
        text = context.phrase("pick_other", old=context.values.quote(slot, offers[1 - index]))
    elif draw < 0.65 and slot.type in traits.POINT_IN_TIME and not slot.is_span:
        is_earlier = context.chance(0.5)
        chosen = (min if is_earlier else max)(offers, key=lambda offer: offer.label)
        text = context.phrase("pick_earliest" if is_earlier else "pick_latest")
    elif draw > 0.8 and index:
        text = context.phrase("pick_last" if index == len(offers) - 1 else "pick_middle")
    else:
        text = context.phrase(("pick_first", "pick_second", "pick_third")[index])
    context.set_items(slot, [chosen])
    _accept(context, text)
    return True


def confirm_values(context: GenerationContext) -> bool:
    """The assistant reads values back, and the user affirms them or corrects one."""
    slots = [slot for slot in context.slots if slot.has_value and slot.type not in traits.POLAR]
    if not slots:
        return False
    slots = context.random.sample(slots, min(len(slots), context.random.choice((1, 1, 2, 3))))
    slot = slots[0]
    acknowledge(context, 0)
    if len(slots) == 1:
        new = echo_slot(context, slot, "confirm")
        context.say(context.phrase("confirm", new=new, noun=context.draw_noun(slot)))
    else:
        parts = [_label_value(context, s, echo_slot(context, s, "confirm")) for s in slots]
        context.random.shuffle(parts)
        context.say(context.phrase("confirm_many", names=join_list(parts)))
    draw = context.random.random()
    if draw < 0.55 or not slot.is_scalar:
        _accept(context, context.phrase("confirmed" if context.chance(0.6) else "yes"))
        return True
    if draw < 0.6:
        context.reply(context.phrase("disconfirmed"), "negate")
        context.say(context.phrase("ask_correction"))
    old = context.values.quote(slot, slot.items[0])
    is_clear = draw >= 0.6 and (len(slots) == 1 or _is_self_evident(context, slot))
    if is_clear and context.chance(0.8):
        text = context.phrase("correction", old=old, new=draw_expression(context, slot))
        context.reply(text, "negate")
    elif draw < 0.6:
        fields = {"noun": context.draw_noun(slot), "new": draw_expression(context, slot)}
        context.reply(context.phrase("change", "old noun", old=old, **fields))
    else:
        text = compose_statements(context, [state_value(context, slot)])
        context.reply(join_sentences(context.phrase("correction_lead"), text), "negate")
    return True


def confirm_record(context: GenerationContext) -> bool:
    """The assistant proposes a detail from its records, which only a yes puts in the state."""
    slot = context.choose_unset_slot(lambda slot: slot.is_scalar and not slot.is_preference)
    if not slot:
        return False
    acknowledge(context, 0.3)
    [value] = _draw_offers(context, slot, 1, "confirm")
    fields = {"new": context.values.mark(slot, value), "noun": context.draw_noun(slot)}
    context.say(context.phrase("confirm_record", **fields))
    draw = context.random.random()
    if draw < 0.55:
        context.set_items(slot, [value])
        _accept(context, context.phrase("confirmed" if context.chance(0.6) else "yes"))
    elif draw < 0.85:
        context.reply(context.phrase("correction", new=draw_expression(context, slot)), "negate")
    else:
        context.reply(context.phrase("disconfirmed"), "negate")
    return True


def inform_of_value(context: GenerationContext) -> bool:
    """The assistant mentions a value without offering it. Nothing is set by it."""
    if not (slot := context.choose_slot(lambda slot: slot.is_scalar)):
        return False
    acknowledge(context, 0.3)
    [value] = _draw_offers(context, slot, 1, "inform")
    pool = f"inform_{slot.type}" if slot.type in traits.ANNOUNCED else "inform"
    fields = {"new": context.values.mark(slot, value), "noun": context.draw_noun(slot)}
    context.say(context.phrase(pool, **fields))
    extra = state_unset_slots(context, int(context.chance(0.4)), slot)
    context.reply(join_sentences(context.phrase("backchannel"), compose_statements(context, extra)))
    return True


def _label_value(context: GenerationContext, slot: SlotState, expression: str) -> str:
    if _is_self_evident(context, slot) and context.chance(0.7):
        return expression
    return context.phrase("labelled_value", noun=context.draw_noun(slot), new=expression)
