"""The user's wording of values. Each `state_*` function also updates the dialogue state."""

import re
from collections.abc import Sequence

from hyst_training.generation import traits
from hyst_training.generation.boolean_wording import convert_question
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.slot_state import DONTCARE_VALUE, SlotState, Value
from hyst_training.generation.surface import (
    end_sentence,
    is_fragment,
    join_list,
    join_sentences,
    lower_initial,
)

_TERMINAL = re.compile(r"(?:, please)?[.?!]*$")
_PEOPLE = re.compile(r"\b(?:people|party|guests|headcount|passengers|diners|travell?ers|group)\b")
_RELATIVE_CLAUSE = re.compile(r"(?:that|which|where|whose)\b")
_SMALL_NUMBERS = ("one", "two", "three", "four", "five", "six")


def fill_phrase(context: GenerationContext, slot: SlotState, expression: str) -> str:
    """Return a sentence or fragment that gives `expression` as the value of `slot`."""
    spec = slot.spec
    phrases = spec.specific_phrases if slot.needs_specific_wording else spec.phrases
    if _is_identified_by_values(context, slot) and context.chance(0.3):
        is_appended = context.accepts_fragments and context.chance(0.6)
        return context.phrase("unnamed_fragment" if is_appended else "unnamed", new=expression)
    if phrases and context.chance(0.87):
        phrase = context.random.choice(phrases)
        # A fragment reads badly with no request before it, so it is mostly drawn again.
        for _ in range(0 if context.accepts_fragments else 2):
            phrase = context.random.choice(phrases) if is_fragment(phrase) else phrase
        return phrase.replace("{value}", expression)
    return context.phrase("named", noun=context.draw_noun(slot), new=expression)


def _is_identified_by_values(context: GenerationContext, slot: SlotState) -> bool:
    """Return whether `slot` has text values of a kind that no other slot takes."""
    if slot.type not in traits.WORDED or slot.needs_specific_wording:
        return False
    if slot.type in traits.LISTED and not slot.spec.multiple and context.chance(0.5):
        return False
    values = set(slot.spec.values)
    # Proper names of two kinds are seldom told apart without a cue.
    has_names = sum(value[0].isupper() for value in values) > len(values) / 2
    return not (has_names and context.chance(0.6)) and all(
        other is slot or values.isdisjoint(other.spec.values) for other in context.slots
    )


def draw_expression(context: GenerationContext, slot: SlotState) -> str:
    """Give `slot` a new value, or add items to it, and return the bare expression."""
    count = context.random.choice((1, 1, 2, 2, 3)) if slot.spec.multiple else 1
    values = context.values.draw_distinct(slot, count)
    for value in values:
        context.add_value(slot, value)
    conjunction = context.random.choice(("and", "and", "and", "and also", "plus"))
    return join_list([context.values.mark(slot, value) for value in values], conjunction)


def draw_distractor(context: GenerationContext, slot: SlotState) -> str:
    """Return an expression of the slot's type that sets nothing."""
    # Unlike `mark`, `quote` leaves out the spelling of a name.
    return context.values.quote(slot, context.values.draw(slot))


def state_implication(context: GenerationContext, slot: SlotState, label: str = "") -> str:
    """Imply `label`, or a new value, without naming it. Return "" if there is no such wording."""
    spec = slot.spec
    if slot.is_span or not spec.implications:
        return ""
    current = [item.label for item in slot.items]
    labels = [label] if label else [key for key in spec.implications if key not in current]
    if not (labels := [key for key in labels if spec.implications.get(key)]):
        return ""
    label = context.random.choice(labels)
    context.add_value(slot, Value("", label))
    if spec.type in traits.POLAR and context.chance(0.35):
        # Its two forms differ only by a negation, so the topic alone does not give the label.
        if forms := convert_question(context.random.choice(spec.questions)):
            return forms[label != "yes"]
        if context.chance(0.4):
            return context.phrase(f"boolean_{label}", noun=context.draw_noun(slot))
    return context.random.choice(spec.implications[label])


def is_people_count(slot: SlotState) -> bool:
    return slot.type in traits.COUNTABLE and bool(_PEOPLE.search(" ".join(slot.spec.nouns)))


def state_party_size(context: GenerationContext, slot: SlotState) -> str:
    """Imply a count of people ("me and my wife"). Return "" for any other slot."""
    spec = slot.spec
    if slot.is_span or not is_people_count(slot):
        return ""
    is_only_count = sum(each.type in traits.COUNTABLE for each in context.slots) == 1
    if is_only_count and context.chance(0.35):
        adults, children = context.random.randint(2, 6), context.random.randint(2, 4)
        context.set_items(slot, [Value("", str(adults + children))])
        first, second = (
            context.random.choice((str(count), _SMALL_NUMBERS[count - 1]))
            for count in (adults, children)
        )
        return context.phrase("party_sum", first=first, second=second)
    size = context.random.choice((1, 2, 2, 3, 4))
    if spec.range and not spec.range[0] <= size <= spec.range[1]:
        return ""
    context.set_items(slot, [Value("", str(size))])
    party = context.phrase(f"party_{size}", number=_SMALL_NUMBERS[size - 2])
    return context.phrase("party_carrier", new=party)


def state_value(context: GenerationContext, slot: SlotState) -> str:
    """Volunteer a new value, in a sentence or fragment that needs no preceding question."""
    if slot.type in traits.POLAR or context.chance(0.35):
        if text := state_implication(context, slot):
            return text
        if context.chance(0.3) and (text := state_party_size(context, slot)):
            return text
    if slot.is_scalar and context.chance(0.07):
        return _state_with_correction(context, slot)
    return fill_phrase(context, slot, draw_expression(context, slot))


def state_answer(context: GenerationContext, slot: SlotState) -> str:
    """Answer a question about `slot`, which must not be a boolean."""
    draw = context.random.random()
    if draw < 0.28:
        return compose_statements(context, [state_value(context, slot)])
    if draw < 0.42 and (
        text := state_implication(context, slot) or state_party_size(context, slot)
    ):
        return compose_statements(context, [text])
    if draw > 0.94 and slot.is_scalar:
        old = draw_distractor(context, slot)
        pool = "inline_correction" if context.chance(0.7) else "inline_negation"
        return context.phrase(pool, old=old, new=draw_expression(context, slot))
    expression = draw_expression(context, slot)
    if context.chance(0.35):
        return expression + context.random.choice(("", "."))
    if slot.type in traits.IDENTIFYING and context.chance(0.4):
        return context.phrase(f"answer_{slot.type}", new=expression)
    is_choice = slot.is_preference and context.chance(
        0.35 if slot.type in traits.FREE_TEXT else 0.6
    )
    return context.phrase("answer_choice" if is_choice else "answer", new=expression)


def state_dontcare(context: GenerationContext, slot: SlotState) -> str:
    context.set_items(slot, [DONTCARE_VALUE])
    return context.phrase("dontcare_named", noun=context.draw_noun(slot))


def state_unset_slots(context: GenerationContext, count: int, *skip: SlotState) -> list[str]:
    """Volunteer values for up to `count` unset slots other than `skip`."""
    statements = []
    for _ in range(count):
        if slot := context.choose_unset_slot(lambda slot: slot not in skip):
            is_open = slot.is_preference and context.chance(0.04)
            statements.append((state_dontcare if is_open else state_value)(context, slot))
    return statements


def compose_statements(
    context: GenerationContext, statements: Sequence[str], request: str = ""
) -> str:
    """Join `statements` into an utterance. Fragments follow `request` or a carrier phrase."""
    random = context.random
    fragments = [text for text in statements if is_fragment(text)]
    sentences = [text for text in statements if not is_fragment(text)]
    if fragments:
        tail = random.choice((" ", " ", ", ")).join(fragments)
        if context.accepts_fragments and request:
            ending = "?" if request.endswith("?") else random.choice((".", ".", ", please."))
            request = f"{_TERMINAL.sub('', request)} {tail}{ending}"
        else:
            pool = "clause_carrier" if _RELATIVE_CLAUSE.match(tail) else "fragment_carrier"
            sentences.insert(0, context.phrase(pool, new=tail))
    if request:
        sentences.insert(len(sentences) if context.chance(0.15) else 0, request)
    text = sentences[0] if sentences else ""
    for sentence in sentences[1:]:
        draw = random.random()
        if draw < 0.25 and text.endswith("."):
            text = f"{text[:-1]}{random.choice((', and', ' and', ','))} {lower_initial(sentence)}"
        elif draw < 0.37:
            text = f"{end_sentence(text)} {context.phrase('connective')} {lower_initial(sentence)}"
        else:
            text = join_sentences(text, sentence)
    return text


def _state_with_correction(context: GenerationContext, slot: SlotState) -> str:
    old = draw_distractor(context, slot)
    new = draw_expression(context, slot)
    if context.chance(0.25):
        return context.phrase("transition", noun=context.draw_noun(slot), old=old, new=new)
    text = fill_phrase(context, slot, old)
    if text.rstrip(".").endswith(old) and context.chance(0.7):
        if context.chance(0.3):
            return text.replace(old, context.phrase("trailing_negation", old=old, new=new))
        return text.replace(old, context.phrase("inline_correction", old=old, new=new))
    if is_fragment(text):
        return context.phrase("inline_correction", old=text, new=text.replace(old, new))
    return join_sentences(text, context.phrase("late_correction", old=old, new=new))
