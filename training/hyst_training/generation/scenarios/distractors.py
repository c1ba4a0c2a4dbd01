"""Scenarios that set nothing, though their words resemble values or requests."""

from functools import cache

from hyst_models.slot_types.base import SampleOptions
from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_training.generation import traits
from hyst_training.generation.business import get_content_words, load_library
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.prompts import acknowledge, ask, prompt_freely
from hyst_training.generation.slot_state import SlotState
from hyst_training.generation.statements import (
    compose_statements,
    draw_distractor,
    state_unset_slots,
)
from hyst_training.generation.surface import join_sentences, mark_value

_ASIDE_RANGES: dict[str, tuple[float, float] | None] = {
    "count": (2, 12),
    "number": (1.5, 40.5),
    "money": (3, 400),
    "date": None,
    "time": None,
    "duration": None,
    "person": None,
    "phone": None,
    "email": None,
    "identifier": None,
}
_get_utterance_words = cache(get_content_words)


def draw_stray_value(context: GenerationContext, type_name: str) -> str:
    """Return an expression of the type `type_name` that belongs to no slot."""
    slot_type = SLOT_TYPES[type_name](locale=context.binding.schema.locale or "en-GB")
    options = SampleOptions(context.now, context.style == "spoken", _ASIDE_RANGES[type_name])
    sample = slot_type.generate_sample(context.random, options)
    assert sample is not None
    return mark_value(sample.text, is_verbatim=True)


def draw_aside(context: GenerationContext) -> str:
    type_name = context.random.choice(list(_ASIDE_RANGES))
    return context.phrase(f"aside_{type_name}", new=draw_stray_value(context, type_name))


def draw_request(context: GenerationContext) -> tuple[str, list[str]]:
    """Return a question and the key of its requestable, or nothing if there is no requestable."""
    if not (requestable := context.business.requestable):
        return "", []
    key = context.random.choice(list(requestable))
    if requestable[key] and context.chance(0.8):
        return context.random.choice(requestable[key]), [key]
    return context.phrase("request", noun=key.replace("_", " ")), [key]


def interrupt(context: GenerationContext, question: str, slot: SlotState | None = None) -> None:
    """Put a hold or a request for repetition between `question` and its answer."""
    if context.chance(0.5):
        context.reply(context.phrase("hold"))
        context.say(context.maybe_phrase(0.85, "respond_hold"))
        return
    context.reply(context.phrase("repeat"), "repeat")
    context.say(context.maybe_phrase(0.6, "respond_repeat"))
    context.say(question)
    if slot:
        context.add_system_act("request", slot)


def ask_about_business(context: GenerationContext) -> bool:
    text, requested = draw_request(context)
    if not text:
        return False
    prompt_freely(context)
    if context.chance(0.15):
        second, keys = draw_request(context)
        if keys != requested:
            text, requested = join_sentences(text, second), requested + keys
    lead = context.maybe_phrase(0.25, "request_lead")
    context.reply(join_sentences(lead, text), requested=requested)
    return True


def mention_value(context: GenerationContext) -> bool:
    """A question about a value, a hypothetical, or a past or third-party value."""
    if not (slot := context.choose_slot(lambda slot: slot.type not in traits.POLAR)):
        return False
    prompt_freely(context, slot)
    fields = {"old": draw_distractor(context, slot), "noun": context.draw_noun(slot)}
    pools = ["past_value", "third_party_value"]
    if slot.is_preference:
        pools += ["hypothetical", "value_question"]
    if slot.has_value and context.chance(0.2):
        fields["old"] = context.values.quote(slot, slot.items[0])
        pools = ["recall_question"]
    text = context.phrase(context.random.choice(pools), **fields)
    extra = state_unset_slots(context, int(context.chance(0.15)), slot)
    context.reply(join_sentences(text, compose_statements(context, extra)))
    context.response_pool = "respond_remark"
    return True


def make_aside(context: GenerationContext) -> bool:
    prompt_freely(context)
    draw = context.random.random()
    if draw < 0.5:
        text = draw_aside(context)
    elif draw < 0.8:
        text = context.phrase("small_talk")
    else:
        text = join_sentences(context.phrase("ramble"), context.phrase("ramble"))
    extra = state_unset_slots(context, int(context.chance(0.25)))
    context.reply(join_sentences(text, compose_statements(context, extra)))
    context.response_pool = "" if extra else "respond_remark"
    return True


def give_unlisted_detail(context: GenerationContext) -> bool:
    """The user gives a name or a contact detail for which the schema has no slot."""
    type_name = context.random.choice(("person", "person", "phone", "email", "identifier"))
    for slot in context.binding.slots.values():
        is_named_alike = slot.is_span and slot.spec.name_words & _DETAIL_WORDS[type_name]
        # A multi-domain schema's "name" slots hold venues.
        if slot.type == type_name or (is_named_alike and not slot.spec.domain):
            return False
    new = draw_stray_value(context, type_name)
    if context.chance(0.7):
        acknowledge(context)
        context.say(context.phrase(f"ask_{type_name}"))
        context.reply(
            new if context.chance(0.45) else context.phrase(f"answer_{type_name}", new=new)
        )
    else:
        prompt_freely(context)
        context.reply(context.phrase(f"volunteer_{type_name}", new=new))
    return True


_DETAIL_WORDS = {
    "person": get_content_words("name surname customer caller person"),
    "phone": get_content_words("phone mobile telephone contact number"),
    "email": get_content_words("email contact"),
    "identifier": get_content_words("reference code number account membership"),
}


def request_out_of_domain(context: GenerationContext) -> bool:
    """A request that belongs to another business. The state and the intent stay as they are."""
    other = context.random.choice(load_library())
    intent = context.random.choice(list(other.intents.values()))
    text = context.random.choice(intent.utterances)
    words = _get_utterance_words(text)
    # Only an utterance that names its own trade, and nothing of this one, is certainly foreign.
    if not words & _get_utterance_words(other.key, *other.descriptions):
        text = context.phrase("out_of_domain")
        words = _get_utterance_words(text)
    elif specs := [spec for key in intent.required if (spec := other.slots[key]).phrases]:
        spec = context.random.choice(specs)
        if spec.type in traits.BOOKABLE and context.chance(0.7):
            new = draw_stray_value(context, spec.type)
            phrase = context.random.choice(spec.phrases).replace("{value}", new)
            text = compose_statements(context, [phrase], text)
    if words & context.business.topic_words - _GENERIC_WORDS:
        return False
    if context.turns:
        prompt_freely(context)
    context.reply(join_sentences(context.maybe_phrase(0.4, "request_lead"), text))
    context.response_pool = "respond_out_of_domain"
    return True


_GENERIC_WORDS = get_content_words("book get help please some about make there tell know find")


def control_conversation(context: GenerationContext) -> bool:
    """A backchannel, a hold, thanks, or a request for repetition or for a person."""
    draw = context.random.random()
    if draw < 0.4:
        acknowledge(context)
        context.say(context.phrase("progress"))
        if draw < 0.25:
            context.reply(context.phrase("backchannel"))
        else:
            context.reply(context.phrase("thanks"), "thank")
        return True
    if (slot := context.choose_unset_slot()) and context.chance(0.6):
        ask(context, slot)
    else:
        prompt_freely(context)
    if draw < 0.55:
        context.reply(context.phrase("hold"))
        context.response_pool = "respond_hold"
    elif draw < 0.75:
        context.reply(context.phrase("repeat"), "repeat")
        context.response_pool = "respond_repeat"
    else:
        text = join_sentences(context.maybe_phrase(0.3, "frustration"), context.phrase("handoff"))
        context.reply(text, "handoff")
        context.response_pool = "respond_handoff"
    return True
