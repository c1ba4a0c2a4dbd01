"""Scenarios that open, change and end tasks."""

import re

from hyst_models.dialogue.belief import UserAct
from hyst_training.generation import traits
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.prompts import acknowledge, prompt_freely
from hyst_training.generation.statements import compose_statements, state_unset_slots
from hyst_training.generation.surface import join_sentences

_ADDRESS = re.compile(r"address|postcode|zip")
_DIRECT_REQUEST = re.compile(
    r"(?:(?:I|We)(?:'d| would| want| need| wanna|'m| am|'re| was hoping|'ve got to| have to)\b"
    r"|(?:Can|Could|Would|Do|Have|May|Is there|Please|Book|Find|Get|Looking|Need|Help|Any)\b)"
    r"[^.?!,]*(?:, please)?[.?!]?"
)


def take_up_intent(context: GenerationContext, value_count: int) -> str:
    """Switch to another intent, and return the request with up to `value_count` values."""
    keys = context.binding.intent_names
    intents = [context.business.intents[key] for key in keys]
    if not (intents := [intent for intent in intents if intent is not context.intent]):
        return ""
    intent = context.random.choice(intents)
    context.set_intent(intent)
    request = context.random.choice(intent.utterances)
    if intent.actions and context.chance(0.15):
        request = context.phrase("request_action", action=context.random.choice(intent.actions))
    context.accepts_fragments = bool(_DIRECT_REQUEST.fullmatch(request))
    text = compose_statements(context, state_unset_slots(context, value_count), request)
    context.accepts_fragments = False
    return text


def open_dialogue(context: GenerationContext) -> None:
    draw = context.random.random()
    if draw < 0.1:
        context.reply(context.phrase("vague_opening"))
        context.say(context.phrase("invite"))
    hello = context.maybe_phrase(0 if context.turns else 0.35, "hello")
    if context.assistant_name and context.chance(0.5):
        hello = context.phrase("named_hello", name=context.assistant_name)
    value_count = context.random.choice((0, 0, 1, 1, 1, 2, 2, 2, 3, 4))
    # Without a domain, the slots of a multi-domain schema cannot be told apart.
    needs_intent = draw < 0.9 or bool(context.business.domains)
    text = take_up_intent(context, value_count) if needs_intent else ""
    text = text or compose_statements(context, state_unset_slots(context, max(1, value_count)))
    context.reply(join_sentences(hello, context.maybe_phrase(0.07, "ramble"), text))


def change_intent(context: GenerationContext) -> bool:
    if len(context.binding.intent_names) < 1 + bool(context.intent):
        return False
    prompt_freely(context, *context.slots)
    lead = context.maybe_phrase(0.75, "next_task") if context.intent else ""
    text = take_up_intent(context, context.random.choice((0, 0, 1, 1, 2)))
    context.reply(join_sentences(lead, text))
    return True


def offer_intent(context: GenerationContext) -> bool:
    """The assistant proposes a task, which the user takes up, declines or puts off."""
    intents = [context.business.intents[key] for key in context.binding.intent_names]
    if not (intents := [each for each in intents if each.actions and each is not context.intent]):
        return False
    intent = context.random.choice(intents)
    action = context.random.choice(intent.actions)
    acknowledge(context)
    draw = context.random.random()
    if draw < 0.2:
        context.say(context.maybe_phrase(0.7, "anything_else"))
        context.reply(context.phrase("mention_action", action=action))
        return True
    context.say(context.phrase("offer_action", action=action))
    if draw < 0.45:
        context.reply(context.phrase("no_proposal"), "negate")
        return True
    context.set_intent(intent)
    statements = state_unset_slots(context, context.random.choice((0, 0, 1, 2)))
    text = context.phrase(context.random.choice(("yes", "yes_plain", "yes_proposal")))
    context.reply(join_sentences(text, compose_statements(context, statements)), "affirm")
    return True


def start_second_task(context: GenerationContext) -> bool:
    """The same task for somebody else: only the contact details persist."""
    if not context.intent or sum(bool(slot.items) for slot in context.slots) < 2:
        return False
    acknowledge(context, 0.3)
    context.say(context.phrase("task_done"))
    context.say(context.maybe_phrase(0.7, "anything_else"))
    for slot in context.slots:
        if slot.type not in traits.PERSISTENT and not _ADDRESS.search(slot.spec.key):
            context.set_items(slot, ())
    text = context.phrase("second_task", person=context.phrase("relative"))
    statements = state_unset_slots(context, context.random.choice((0, 0, 1, 1, 2)))
    context.reply(join_sentences(text, compose_statements(context, statements)))
    return True


def start_over(context: GenerationContext) -> bool:
    """Clear every slot. The intent lasts unless another is taken up."""
    if not any(slot.items for slot in context.slots):
        return False
    prompt_freely(context)
    for slot in context.binding.slots.values():
        context.set_items(slot, ())
    text = context.phrase("start_over")
    if context.chance(0.25):
        text = join_sentences(text, take_up_intent(context, context.random.randrange(3)))
    context.reply(text)
    return True


def answer_anything_else(context: GenerationContext) -> bool:
    """A yes or a no to a question that concerns no slot."""
    acknowledge(context)
    if context.chance(0.5):
        context.say(context.phrase("polar_no_slot"))
        is_yes = context.chance(0.6)
        context.reply(context.phrase("yes" if is_yes else "no"), "affirm" if is_yes else "negate")
        return True
    context.say(context.phrase("anything_else"))
    if context.chance(0.4):
        context.reply(context.phrase("nothing_else"), "negate")
    else:
        statements = state_unset_slots(context, context.random.choice((0, 1, 1)))
        text = join_sentences(context.phrase("yes_more"), compose_statements(context, statements))
        context.reply(text, "affirm")
    return True


def close_dialogue(context: GenerationContext) -> None:
    acknowledge(context, 0.3)
    draw = context.random.random()
    if draw < 0.15:
        prompt = context.choose_unset_slot(lambda slot: slot.type not in traits.POLAR)
        context.say(context.random.choice(prompt.spec.questions) if prompt else "")
        context.reply(context.phrase("handoff"), "handoff")
        return
    context.say(context.maybe_phrase(0.7, "task_done"))
    acts: list[UserAct] = []
    parts = []
    if draw < 0.6:
        context.say(context.phrase("anything_else"))
        parts.append(context.phrase("nothing_else"))
        acts.append("negate")
    says_goodbye = context.chance(0.7)
    if context.chance(0.6) or not (parts or says_goodbye):
        parts.append(context.phrase("thanks"))
        acts.append("thank")
    if says_goodbye:
        parts.append(context.phrase("goodbye"))
        acts.append("goodbye")
    context.reply(join_sentences(*parts), *acts, is_final_text=True)
