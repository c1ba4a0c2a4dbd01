"""Scenarios for boolean slots."""

import re

from hyst_models.dialogue.belief import UserAct
from hyst_training.generation import traits
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.prompts import ask, draw_question, prompt_freely
from hyst_training.generation.scenarios.distractors import interrupt
from hyst_training.generation.slot_state import DONTCARE_VALUE, SlotState, Value
from hyst_training.generation.statements import (
    compose_statements,
    state_implication,
    state_unset_slots,
)
from hyst_training.generation.surface import join_sentences, lower_initial

# A question that proposes something, to which "go ahead" is a natural answer.
_PROPOSAL = re.compile(
    r"(?:Shall|Should|Can|May) (?:I|we)\b|Want |Need |Fancy "
    r"|(?:Would|Do|Will) you (?:like|want|need|be needing)\b"
)
_AUXILIARY = re.compile(
    r"(Do|Does|Did|Is|Are|Was|Were|Has|Have|Will|Would|Can|Should) "
    r"(you|it|there|they|he|she|the|this|that)\b"
)
# "Yes" to such a question has two readings.
_AMBIGUOUS = re.compile(r"\b(?:you mind|any objection)\b|n't\b", re.IGNORECASE)
_NEGATIVE_FORMS = {"am": "am not", "will": "won't", "can": "can't"}


def draw_polar_answer(context: GenerationContext, question: str, *, is_yes: bool) -> str:
    """Return a yes or a no, direct or indirect, in a form that fits `question`."""
    polarity = "yes" if is_yes else "no"
    draw = context.random.random()
    if draw < 0.08:
        return context.phrase(f"{polarity}_plain")
    if draw < 0.16:
        # The clause's words suggest the opposite answer.
        return join_sentences(
            context.phrase(f"{polarity}_lead"), context.phrase(f"{polarity}_reason")
        )
    if draw < 0.3 and (match := _AUXILIARY.match(question)):
        verb, subject = match[1].lower(), match[2]
        if subject == "you":
            subject = "I"
            verb = {"are": "am", "were": "was"}.get(verb, verb)
        elif subject in ("the", "this", "that"):
            subject = "they" if verb in ("do", "are", "were", "have") else "it"
        verb = verb if is_yes else _NEGATIVE_FORMS.get(verb, f"{verb}n't")
        return context.phrase(f"{polarity}_echo", clause=f"{subject} {verb}")
    if 0.3 <= draw < 0.45:
        return context.phrase(polarity)
    is_proposal = bool(_PROPOSAL.match(question))
    if is_proposal and draw < 0.65:
        return context.phrase(f"{polarity}_attitude")
    return context.phrase(f"{polarity}_{'proposal' if is_proposal else 'fact'}")


def _is_boolean(slot: SlotState) -> bool:
    return slot.type in traits.POLAR


def answer_boolean(context: GenerationContext) -> bool:
    if not (slot := context.choose_unset_slot(_is_boolean)):
        return False
    is_inverse = bool(slot.spec.inverse_questions) and context.chance(0.25)
    inverse = context.random.choice(slot.spec.inverse_questions) if is_inverse else ""
    question = inverse or draw_question(context, slot)
    is_yes = context.chance(0.5)
    label = "yes" if is_yes != is_inverse else "no"
    if _PROPOSAL.match(question) and not is_inverse and context.chance(0.08):
        ask(context, slot, context.phrase("ask_mind", noun=context.draw_noun(slot)))
        text = context.phrase("mind_consent" if is_yes else "mind_refusal")
    else:
        ask(context, slot, question)
        if context.chance(0.08):
            interrupt(context, question, slot)
        elif context.chance(0.06):
            context.reply(context.phrase("ask_reason"))
            context.say(context.phrase("give_reason"))
        draw = context.random.random()
        if _AMBIGUOUS.search(question):
            context.reply(compose_statements(context, [state_implication(context, slot, label)]))
            return True
        text = draw_polar_answer(context, question, is_yes=is_yes)
        if draw < 0.24:
            reason = compose_statements(context, [state_implication(context, slot, label)])
            lead = context.phrase("yes_lead" if is_yes else "no_lead")
            text = reason if draw < 0.12 else join_sentences(lead if draw < 0.2 else text, reason)
        elif draw < 0.27:
            slip = context.phrase("no_plain" if is_yes else "yes_plain")
            text = join_sentences(slip, context.phrase("polar_correction"), text)
        elif draw < 0.45:
            # Politeness and hesitation accompany both answers, so they must not decide one.
            text = context.phrase("polar_frame", answer=lower_initial(text.rstrip(".!?")))
    context.set_items(slot, [Value("", label)])
    extra = compose_statements(context, state_unset_slots(context, int(context.chance(0.3))))
    if extra and context.chance(0.5):
        text = f"{text.rstrip('.!,')}, but {lower_initial(extra)}"
    elif not extra and context.chance(0.1):
        text = (
            f"{text.rstrip('.!,')}, {context.phrase('yes_caveat' if is_yes else 'no_concession')}"
        )
    else:
        text = join_sentences(text, extra)
    context.reply(text, "affirm" if is_yes else "negate")
    return True


def answer_two_booleans(context: GenerationContext) -> bool:
    first = context.choose_unset_slot(_is_boolean)
    second = context.choose_unset_slot(lambda slot: _is_boolean(slot) and slot is not first)
    if not (first and second):
        return False
    ask(context, first)
    context.say(f"And {lower_initial(draw_question(context, second))}")
    context.add_system_act("request", second)
    labels = context.random.choices(("yes", "no"), k=2)
    for slot, label in zip((first, second), labels, strict=True):
        context.set_items(slot, [Value("", label)])
    acts: list[UserAct] = ["affirm" if label == "yes" else "negate" for label in labels]
    context.reply(context.phrase("_".join(labels)), *acts)
    return True


def contrast_booleans(context: GenerationContext) -> bool:
    """One sentence affirms one boolean and denies another."""
    first = context.choose_unset_slot(_is_boolean)
    second = context.choose_unset_slot(lambda slot: _is_boolean(slot) and slot is not first)
    if not (first and second):
        return False
    prompt_freely(context, first, second)
    labels = context.random.sample(("yes", "no"), 2)
    one, other = (
        compose_statements(context, [state_implication(context, slot, label)])
        for slot, label in zip((first, second), labels, strict=True)
    )
    context.reply(
        f"{one.rstrip('.!')}{context.random.choice((' but', ', but'))} {lower_initial(other)}"
    )
    return True


def name_booleans(context: GenerationContext) -> bool:
    """One short phrase names one or two booleans, and gives each its own polarity."""
    if not (first := context.choose_unset_slot(_is_boolean)):
        return False
    second = context.choose_unset_slot(lambda slot: _is_boolean(slot) and slot is not first)
    slots = [first, second] if second and context.chance(0.65) else [first]
    prompt_freely(context, *slots)
    labels = context.random.choices(("yes", "no"), k=len(slots))
    for slot, label in zip(slots, labels, strict=True):
        context.set_items(slot, [Value("", label)])
    nouns = dict(zip(("noun", "other"), map(context.draw_noun, slots), strict=False))
    text = context.phrase("_".join(["boolean", *labels]), **nouns)
    statements = [text, *state_unset_slots(context, int(context.chance(0.3)))]
    context.random.shuffle(statements)
    context.reply(compose_statements(context, statements))
    return True


def evade_boolean(context: GenerationContext) -> bool:
    """Neither a yes nor a no: a hedge, a question back, indifference or another slot's value."""
    if not (slot := context.choose_unset_slot(_is_boolean)):
        return False
    question = ask(context, slot)
    draw = context.random.random()
    if draw < 0.2 and _PROPOSAL.match(question):
        context.set_items(slot, [DONTCARE_VALUE])
        context.reply(context.phrase("dontcare_boolean"))
    elif draw < 0.45 and (
        extra := state_unset_slots(context, 1, *filter(_is_boolean, context.slots))
    ):
        lead = context.maybe_phrase(0.6, "defer")
        context.reply(join_sentences(lead, compose_statements(context, extra)))
    else:
        context.reply(context.phrase("hedge"))
        context.response_pool = "respond_unsure"
    return True


def flip_boolean(context: GenerationContext) -> bool:
    if not (slot := context.choose_slot(lambda slot: _is_boolean(slot) and slot.has_value)):
        return False
    prompt_freely(context, slot)
    label = "no" if slot.items[0].label == "yes" else "yes"
    if context.chance(0.3):
        context.set_items(slot, [Value("", label)])
        context.reply(context.phrase(f"flip_to_{label}", noun=context.draw_noun(slot)))
    else:
        text = compose_statements(context, [state_implication(context, slot, label)])
        context.reply(join_sentences(context.maybe_phrase(0.85, "change_lead"), text))
    return True
