"""Wording for a user's schema, derived from its fields and from similar library slots."""

import re
from collections.abc import Mapping, Sequence
from random import Random

from hyst_models.dialogue.belief import DONTCARE
from hyst_models.schema import Intent, Schema, Slot, split_identifier
from hyst_models.slot_types.base import SlotType
from hyst_training.generation import traits
from hyst_training.generation.boolean_wording import derive_boolean_wording
from hyst_training.generation.business import (
    Business,
    IntentSpec,
    SlotSpec,
    get_content_words,
    load_library,
)
from hyst_training.generation.phrase_bank import draw_phrase
from hyst_training.generation.surface import is_fragment, lower_initial

# Wording is borrowed only from a library entry with at least this similarity.
_MIN_SIMILARITY = 0.4
_MIN_TEXT_VALUES = 12
_SAMPLE_COUNT = 24
_BOOLEAN_PREFIX = re.compile(r"^(?:is|has|wants?|needs?|with) | (?:needed|required|wanted)$")
_USER_WANTS = re.compile(r"(?:the )?\w+ (?:wants|needs|would like|wishes) to ", re.IGNORECASE)


def derive_business(schema: Schema, values: Mapping[str, Sequence[str]]) -> Business:
    """Return wording for `schema`. `values` holds extra sample values by slot name."""
    random = Random(0)
    domains = {slot.name: _get_domain(schema, slot) for slot in schema.slots}
    things = {d: schema.domains.get(d) or [split_identifier(d)] for d in domains.values() if d}
    names = [*schema.by_name, *(intent.name for intent in schema.intents)]
    schema_words = get_content_words(schema.description, *names)
    slots = {
        slot.name: _derive_slot(
            random, slot, domains[slot.name], things, values.get(slot.name, ()), schema_words
        )
        for slot in schema.slots
    }
    intents = {i.name: _derive_intent(random, i, domains) for i in schema.intents}
    covered = {intent.domain for intent in intents.values()}
    # A request for a domain's thing is a task with no intent label.
    for domain, nouns in (things or ({} if intents else schema.domains)).items():
        if domain not in covered:
            utterances = [
                draw_phrase(random, "request_thing", a_thing=_add_article(random.choice(nouns)))
                for _ in range(10 * _SAMPLE_COUNT)
            ]
            key = f"domain:{domain}"
            intents[key] = IntentSpec(key, [], utterances, domain=domain if things else "")
    return Business(
        "schema",
        [schema.description],
        slots,
        intents,
        requestable=dict.fromkeys(schema.requestable, ()),
        domains=things,
    )


def _get_domain(schema: Schema, slot: Slot) -> str:
    prefix, hyphen, _ = slot.name.partition("-")
    return prefix if hyphen and (schema.version == 1 or prefix in schema.domains) else ""


def _add_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def _compute_similarity(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _rank_library_slots(
    slot: Slot, name: str, schema_words: frozenset[str]
) -> list[tuple[float, SlotSpec]]:
    """Return the library slots of the slot's type with their similarity, most similar first."""
    name_words = get_content_words(name, *slot.nouns)
    topic_words = name_words | get_content_words(slot.description)
    scored = []
    for business in load_library():
        # The same word names different things in different trades: "job", "registration".
        relevance = len(schema_words & business.topic_words) / (len(schema_words) or 1)
        for spec in business.slots.values():
            options = (spec.type, spec.prefer, spec.multiple)
            if options == (slot.type or "text", slot.prefer, slot.multiple):
                by_name = _compute_similarity(name_words, spec.name_words)
                by_topic = _compute_similarity(topic_words, spec.topic_words)
                scored.append(((by_name + by_topic) * (0.3 + relevance / 2), spec))
    return sorted(scored, key=lambda pair: -pair[0])[:3]


def _derive_slot(
    random: Random,
    slot: Slot,
    domain: str,
    things: Mapping[str, Sequence[str]],
    extra_values: Sequence[str],
    schema_words: frozenset[str],
) -> SlotSpec:
    type_name = slot.type or "text"
    name = split_identifier(slot.name.removeprefix(f"{domain}-") if domain else slot.name)
    name = name or slot.name
    ranked = _rank_library_slots(slot, name, schema_words)
    similar = [spec for score, spec in ranked if score >= _MIN_SIMILARITY]
    nouns = slot.nouns or [_BOOLEAN_PREFIX.sub("", name) if type_name in traits.POLAR else name]
    description = lower_initial(slot.description.rstrip("."))
    if not slot.nouns and (match := re.fullmatch(r"the ((?:[\w'-]+ ?){1,4})", description)):
        nouns = [*nouns, re.sub(r"^\w+'s ", "", match[1])]
    questions = list(slot.questions)
    phrases = [
        _fill_thing(phrase, thing)
        for phrase in slot.phrases
        for thing in random.choices(things.get(domain, ["one"]), k=3)
    ]
    known = [
        item
        for value in (*slot.values, *slot.examples, *extra_values)
        for item in SlotType().split_items(value)
    ]
    known = [value for value in dict.fromkeys(known) if value.strip() and value != DONTCARE]
    values: list[str] = []
    implications: dict[str, list[str]] = {}
    if type_name in traits.POLAR:
        values = ["yes", "no"]
        derived_questions, implications = derive_boolean_wording(random, description, nouns)
        questions += derived_questions
        for label in values:
            implications[label] += slot.synonyms.get(label, [])
    else:
        own_words = get_content_words(name, slot.description, *nouns) | schema_words
        if not slot.questions:
            questions = _filter_borrowed([q for s in similar for q in s.questions], own_words)
        if not slot.phrases:
            phrases = _filter_borrowed([p for s in similar for p in s.phrases], own_words)
            # Borrowed phrases can miss the meaning, so a third of all phrases name the slot.
            phrases += [
                draw_phrase(random, "named", noun=random.choice(nouns), new="{value}")
                for _ in range(len(phrases) // 2)
            ]
        if description.startswith("the "):
            questions.append(f"What is {description}?")
        elif description.startswith(("when ", "where ", "how ", "what ", "which ", "who ", "why ")):
            questions.append(f"Can you tell me {description}?")
        questions += [draw_phrase(random, "ask", noun=noun) for noun in nouns]
    if type_name in traits.LISTED:
        values = slot.values or known
        for label in values:
            implications[label] = [s for spec in similar for s in spec.implications.get(label, ())]
    elif type_name in traits.FREE_TEXT:
        values = known
        if len(values) < _MIN_TEXT_VALUES:
            sources = similar or [spec for _, spec in ranked[: 1 if known else 3]]
            values = known * 3 + [value for spec in sources for value in spec.values]
    elif type_name in traits.COUNTABLE:
        implications = {
            label: [f"Make it {synonym}." for synonym in synonyms]
            for label, synonyms in slot.synonyms.items()
        }
    # A date's range is in years before today, which its leading number is not.
    known_range = _get_range(known) if type_name in traits.NUMERIC else None
    return SlotSpec(
        slot.name,
        type_name,
        [slot.description],
        nouns,
        questions,
        phrases,
        values=values,
        implications=implications,
        synonyms=slot.synonyms if type_name in traits.WORDED else {},
        multiple=slot.multiple,
        range=known_range or next((spec.range for spec in similar), None),
        units=next((spec.units for spec in similar), ()),
        prefer=slot.prefer,
        mask=slot.mask,
        domain=domain,
    )


def _filter_borrowed(texts: Sequence[str], own_words: frozenset[str]) -> list[str]:
    """Return the `texts` with at most one content word that is not in `own_words`."""
    return [t for t in texts if len(get_content_words(t.replace("{value}", "")) - own_words) <= 1]


def _fill_thing(phrase: str, thing: str) -> str:
    """Fill `{thing}`. A phrase that cannot follow a request becomes a sentence."""
    if phrase == "{value}" or ("{thing}" in phrase and is_fragment(phrase)):
        phrase = f"I'd like a {phrase}."
    return phrase.replace("{thing}", thing)


def _get_range(values: Sequence[str]) -> tuple[float, float] | None:
    numbers = [match[0] for value in values if (match := re.match(r"\d+(\.\d+)?", value))]
    parsed = {float(number) if "." in number else int(number) for number in numbers}
    return (min(parsed), max(parsed)) if len(parsed) > 2 else None


def _derive_intent(random: Random, intent: Intent, domains: Mapping[str, str]) -> IntentSpec:
    actions = [split_identifier(intent.name) or intent.name]
    description = lower_initial(_USER_WANTS.sub("", intent.description.rstrip("."), count=1))
    if description and not description.startswith(("the ", "a ", "an ")):
        actions += [re.sub(r"\btheir\b", "my", description)] * 2
    utterances = [
        draw_phrase(random, "request_action", action=random.choice(actions))
        for _ in range(_SAMPLE_COUNT)
    ]
    words = get_content_words(intent.name, intent.description)
    for business in load_library():
        for spec in business.intents.values():
            other = get_content_words(spec.key, spec.descriptions[0])
            if _compute_similarity(words, other) >= 1.5 * _MIN_SIMILARITY:
                utterances += spec.utterances
    domain = next((domains[name] for name in intent.required), "")
    examples = intent.examples * (len(utterances) // (2 * len(intent.examples) or 1) or 1)
    return IntentSpec(
        intent.name, [intent.description], utterances + examples, intent.required, domain=domain
    )
