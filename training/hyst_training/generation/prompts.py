"""The assistant's side of simulated turns."""

from hyst_training.generation import traits
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.slot_state import SlotState
from hyst_training.generation.surface import join_list, mark_value

# Types whose bare expressions can look alike.


def acknowledge(context: GenerationContext, probability: float = 0.5) -> None:
    """Respond to the last turn: always if it needs a response, otherwise with `probability`."""
    if context.response_pool:
        context.say(context.phrase(context.response_pool))
        return
    if not context.turns or not context.chance(probability):
        return
    changed = [
        slot for slot in context.last_changed if slot.has_value and slot.type not in traits.POLAR
    ]
    if not changed or context.chance(0.55):
        context.say(context.phrase("acknowledge"))
        return
    slot = context.random.choice(changed)
    if slot.type in traits.NAME and slot.spec.nouns[0].endswith("name"):
        first_name = mark_value(slot.items[0].label.split()[0], is_verbatim=True)
        context.say(context.phrase("acknowledge_name", name=first_name))
    else:
        expression = echo_slot(context, slot, "inform")
        context.say(context.phrase("echo", new=expression, noun=context.draw_noun(slot)))


def echo_slot(context: GenerationContext, slot: SlotState, act: str) -> str:
    """Return the assistant's wording of the slot's value, and record `act` for each item."""
    for item in slot.items:
        context.add_system_act(act, slot, item)
    return join_list([context.values.echo(slot, item) for item in slot.items])


def draw_question(context: GenerationContext, slot: SlotState) -> str:
    spec = slot.spec
    questions = spec.specific_questions if slot.needs_specific_wording else spec.questions
    if slot.type in traits.POLAR:
        return context.random.choice(questions or spec.questions)
    if questions and context.chance(0.85):
        return context.random.choice(questions)
    pool = "ask_choice" if slot.is_preference and context.chance(0.4) else "ask"
    return context.phrase(pool, noun=context.draw_noun(slot))


def ask(context: GenerationContext, slot: SlotState, question: str = "") -> str:
    """Request `slot` with `question` or a random one, and return the question."""
    acknowledge(context)
    question = question or draw_question(context, slot)
    context.say(context.maybe_phrase(0.1, "question_lead"))
    context.say(question)
    context.add_system_act("request", slot)
    return question


def prompt_freely(context: GenerationContext, *topics: SlotState) -> None:
    """Say something after which the user can raise `topics` without seeming to answer it."""
    types = {*traits.POLAR, *(slot.type for slot in topics)}
    for group in traits.CONFUSABLE_GROUPS:
        types |= group if types & group else set()
    draw = context.random.random()
    if draw < 0.4 and (
        slot := context.choose_unset_slot(lambda slot: slot.type not in types and not slot.is_span)
    ):
        ask(context, slot)
    elif draw < 0.65:
        acknowledge(context, 0.7)
        context.say(context.phrase("anything_else"))
    elif draw < 0.75:
        acknowledge(context)
        context.say(context.phrase("progress"))
    elif draw < 0.93:
        acknowledge(context, 1)


def greet(context: GenerationContext) -> None:
    draw = context.random.random()
    if draw < 0.45 and context.business.greetings:
        context.say(context.random.choice(context.business.greetings))
    elif draw < 0.6:
        context.say(context.phrase("greeting"))
    elif draw < 0.7:
        context.assistant_name = context.phrase("assistant_name")
        context.say(context.phrase("named_greeting", name=context.assistant_name))
