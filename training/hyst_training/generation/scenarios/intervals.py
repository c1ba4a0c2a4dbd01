"""Scenarios in which one phrase gives two slots: the start and the end of an interval."""

import re
from datetime import timedelta
from itertools import pairwise

from hyst_models.schema import split_identifier
from hyst_models.slot_types.temporal.sampling.phrases import spell_number
from hyst_training.generation import traits
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.prompts import ask, prompt_freely
from hyst_training.generation.slot_state import SlotState, Value
from hyst_training.generation.statements import compose_statements, state_unset_slots
from hyst_training.generation.surface import mark_value

_END_NAME = re.compile(
    r"\b(?:until|ends?|out|checkout|leave|return|back|depart\w*|last day|resume|finish)\b",
    re.IGNORECASE,
)
_MAX_LEAD_DAYS, _MAX_LENGTH_DAYS = 150, 10


def _is_interval(start: SlotState, end: SlotState) -> bool:
    is_free = all(
        slot.is_scalar and slot.is_preference and not (slot.items or slot.is_span)
        for slot in (start, end)
    )
    return is_free and [
        bool(_END_NAME.search(split_identifier(slot.spec.key))) for slot in (start, end)
    ] == [False, True]


def state_interval(context: GenerationContext) -> bool:
    slots = {slot.spec.key: slot for slot in context.slots}
    pairs = []
    for type_name in sorted(traits.POINT_IN_TIME):
        keys = [key for key, spec in context.business.slots.items() if spec.type == type_name]
        pairs += [
            (slots[start], slots[end])
            for start, end in pairwise(keys)
            if start in slots and end in slots and _is_interval(slots[start], slots[end])
        ]
    if not pairs:
        return False
    start, end = context.random.choice(pairs)
    if context.chance(0.5):
        ask(context, start)
    else:
        prompt_freely(context, start)
    text = _state_days(context, start, end) if start.type in traits.CALENDAR else ""
    if not text:
        values = sorted(context.values.draw_distinct(start, 2), key=lambda value: value.label)
        context.set_items(start, values[:1])
        context.set_items(end, values[-1:])
        first, last = (context.values.mark(start, values[index]) for index in (0, -1))
        text = context.phrase("interval", first=first, last=last)
    extra = state_unset_slots(context, int(context.chance(0.4)))
    context.reply(compose_statements(context, [text, *extra]))
    return True


def _state_days(context: GenerationContext, start: SlotState, end: SlotState) -> str:
    """Give two days of one month, which is named once. Return "" if the drawn ones differ in it."""
    first = context.now.date() + timedelta(context.random.randint(1, _MAX_LEAD_DAYS))
    last = first + timedelta(context.random.randint(1, _MAX_LENGTH_DAYS))
    if first.month != last.month or context.chance(0.3):
        return ""
    context.set_items(start, [Value("", first.isoformat())])
    context.set_items(end, [Value("", last.isoformat())])
    has_suffix = context.chance(0.6)
    first_day, last_day = (
        spell_number(day, "ordinal_num") if has_suffix else str(day)
        for day in (first.day, last.day)
    )
    text = context.phrase(
        "interval_ordinals" if has_suffix else "interval_days",
        first=first_day,
        last=last_day,
        month=first.strftime(context.random.choice(("%B", "%B", "%b"))),
    )
    return mark_value(text, is_verbatim=False)
