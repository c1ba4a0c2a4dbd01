"""Scenarios in which the assistant asks for slots other than booleans."""

from hyst_models.slot_types.base import ParseContext
from hyst_models.text.words import split_words
from hyst_training.generation import traits
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.prompts import acknowledge, ask, draw_question, prompt_freely
from hyst_training.generation.scenarios.distractors import draw_aside, draw_request, interrupt
from hyst_training.generation.slot_state import DONTCARE_VALUE, SlotState, Value
from hyst_training.generation.statements import (
    compose_statements,
    draw_distractor,
    draw_expression,
    state_answer,
    state_dontcare,
    state_unset_slots,
    state_value,
)
from hyst_training.generation.surface import join_sentences, mark_value


def _choose_open_slot(context: GenerationContext) -> SlotState | None:
    return context.choose_unset_slot(lambda slot: slot.type not in traits.POLAR)


def answer_question(context: GenerationContext) -> bool:
    if not (slot := _choose_open_slot(context)):
        return False
    question = ask(context, slot)
    if context.chance(0.1):
        interrupt(context, question, slot)
    text = state_answer(context, slot)
    requested: list[str] = []
    draw = context.random.random()
    if draw < 0.22:
        extra = state_unset_slots(context, context.random.choice((1, 1, 2)))
        text = join_sentences(text, compose_statements(context, extra))
    elif draw < 0.27:
        request, requested = draw_request(context)
        text = join_sentences(text, request)
    elif draw < 0.33:
        text = join_sentences(text, draw_aside(context))
    elif draw < 0.37 and slot.is_scalar:
        old = draw_distractor(context, slot)
        text = join_sentences(text, context.phrase("past_value", old=old))
    if context.chance(0.1) and not text.startswith(("No", "Not")):
        context.reply(
            join_sentences(context.phrase("yes_lead"), text), "affirm", requested=requested
        )
    else:
        lead = context.maybe_phrase(0.06, "neutral_lead")
        context.reply(join_sentences(lead, text), requested=requested)
    return True


def answer_other_question(context: GenerationContext) -> bool:
    """The user gives another slot than the one requested, in wording that identifies it."""
    if not (asked := _choose_open_slot(context)):
        return False
    other = context.choose_unset_slot(
        lambda slot: slot is not asked and (slot.type != asked.type or slot.spec.specific_phrases)
    )
    if not other:
        return False
    ask(context, asked)
    if other.type == asked.type:
        phrase = context.random.choice(other.spec.specific_phrases)
        statement = phrase.replace("{value}", draw_expression(context, other))
    else:
        statement = state_value(context, other)
    lead = context.maybe_phrase(0.5, "defer")
    context.reply(join_sentences(lead, compose_statements(context, [statement])))
    return True


def answer_two_questions(context: GenerationContext) -> bool:
    if not (first := _choose_open_slot(context)):
        return False
    second = context.choose_unset_slot(lambda slot: slot is not first and slot.is_scalar)
    if not second:
        return False
    if context.chance(0.5):
        nouns = {"noun": context.draw_noun(first), "other": context.draw_noun(second)}
        ask(context, first, context.phrase("ask_two", **nouns))
    else:
        ask(context, first)
        context.say(draw_question(context, second))
    context.add_system_act("request", second)
    draw = context.random.random()
    if draw < 0.4 and first.is_scalar:
        slots = [first, second]
        if first.type != second.type and not (first.is_span and second.is_span):
            context.random.shuffle(slots)
        new, other = (draw_expression(context, slot) for slot in slots)
        text = context.phrase("answer_two", new=new, other=other)
    elif draw < 0.45 and first.is_preference and second.is_preference:
        context.set_items(first, [DONTCARE_VALUE])
        context.set_items(second, [DONTCARE_VALUE])
        text = context.phrase("dontcare_both")
    elif draw < 0.6:
        text = compose_statements(context, [state_value(context, first)])
    else:
        text = join_sentences(
            state_answer(context, first),
            compose_statements(context, [state_value(context, second)]),
        )
    context.reply(text)
    return True


def volunteer_values(context: GenerationContext) -> bool:
    if not context.choose_unset_slot():
        return False
    prompt_freely(context, *context.slots)
    statements = state_unset_slots(context, context.random.choice((1, 1, 2, 3)))
    lead = context.maybe_phrase(0.4, "addition_lead")
    context.reply(join_sentences(lead, compose_statements(context, statements)))
    return True


def answer_dontcare(context: GenerationContext) -> bool:
    if not (slot := context.choose_unset_slot(lambda slot: slot.is_preference)):
        return False
    draw = context.random.random()
    if draw < 0.15:
        ask(context, slot, context.phrase("ask_preference", noun=context.draw_noun(slot)))
        context.set_items(slot, [DONTCARE_VALUE])
        context.reply(context.phrase("no_preference"), "negate")
        return True
    ask(context, slot)
    if draw < 0.35:
        text = state_dontcare(context, slot)
    else:
        context.set_items(slot, [DONTCARE_VALUE])
        is_temporal = slot.type in traits.TEMPORAL and context.chance(0.5)
        text = context.phrase("dontcare_time" if is_temporal else "dontcare")
    extra = state_unset_slots(context, int(context.chance(0.2)))
    context.reply(join_sentences(text, compose_statements(context, extra)))
    return True


def answer_zero(context: GenerationContext) -> bool:
    slot = context.choose_unset_slot(
        lambda s: s.type in traits.COUNTABLE and s.is_scalar and not s.is_span
    )
    if not slot:
        return False
    noun = context.draw_noun(slot).removeprefix("number of ")
    is_plural = noun.endswith(("s", "children"))
    question = context.phrase("ask_count", noun=noun) if is_plural and context.chance(0.5) else ""
    ask(context, slot, question)
    context.set_items(slot, [Value("", "0")])
    text = context.phrase("zero", noun=noun) if is_plural else context.phrase("zero")
    extra = state_unset_slots(context, int(context.chance(0.2)))
    context.reply(join_sentences(text, compose_statements(context, extra)))
    return True


def answer_with_negation(context: GenerationContext) -> bool:
    """The answer rules one value out, and gives another."""
    if not (slot := context.choose_unset_slot(lambda slot: slot.is_scalar)):
        return False
    ask(context, slot)
    old = draw_distractor(context, slot)
    pool = "inline_negation" if context.chance(0.5) else "short_negation"
    context.reply(context.phrase(pool, old=old, new=draw_expression(context, slot)))
    return True


def withhold_answer(context: GenerationContext) -> bool:
    """The user is unsure, refuses, or only rules a value out. Nothing is set."""
    if not (slot := _choose_open_slot(context)):
        return False
    ask(context, slot)
    if slot.is_preference and context.chance(0.45):
        context.reply(context.phrase("exclude", old=draw_distractor(context, slot)))
    elif not slot.is_preference and context.chance(0.5):
        context.reply(context.phrase("unavailable", noun=context.draw_noun(slot)))
    else:
        context.reply(context.phrase("unsure"))
    context.response_pool = "respond_unsure"
    return True


def dictate_in_parts(context: GenerationContext) -> bool:
    """A phone number or a masked identifier arrives over two turns."""
    slot = context.choose_unset_slot(
        lambda slot: (
            (slot.type in traits.DIALLED or slot.spec.mask) and slot.is_scalar and not slot.is_span
        )
    )
    if not slot:
        return False
    value = context.values.draw(slot)
    separator = " " if " " in value.text else ""
    pieces = value.text.split() if separator else list(value.text)
    index = max(1, len(pieces) // 2)
    head, tail = separator.join(pieces[:index]), separator.join(pieces[index:])
    parse = slot.item_type.parse_text
    joined = parse(split_words(tail), ParseContext(context.now, head))
    if all(match.value != value.label for match in joined):
        return False
    ask(context, slot)
    context.reply(
        context.phrase("first_part", new=mark_value(head, is_verbatim=True)), is_final_text=True
    )
    context.say(context.maybe_phrase(0.85, "go_on"))
    context.set_items(slot, [value])
    context.reply(mark_value(tail, is_verbatim=True), is_final_text=True)
    return True


def choose_listed_category(context: GenerationContext) -> bool:
    """The question lists a category's values, and the user names or implies one."""
    slot = context.choose_unset_slot(lambda s: s.type in traits.LISTED and len(s.spec.values) <= 5)
    if not slot:
        return False
    acknowledge(context)
    *others, last = (label.replace("_", " ") for label in slot.spec.values)
    names = f"{', '.join(others)} or {last}"
    context.say(context.phrase("ask_listed", names=names, noun=context.draw_noun(slot)))
    context.add_system_act("request", slot)
    context.reply(state_answer(context, slot))
    return True
