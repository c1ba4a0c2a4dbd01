import re
from random import Random

import pytest

from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_training.generation.business import load_library
from hyst_training.generation.context import GenerationContext
from hyst_training.generation.phrase_bank import load_phrase_bank
from hyst_training.generation.schema_sampling import SchemaSampler
from hyst_training.generation.scripts import parse_script, play_script

LIBRARY = load_library()
SAMPLER = SchemaSampler(LIBRARY)


def list_slot_errors(spec):
    texts = [*spec.questions, *spec.inverse_questions, *spec.nouns, *spec.values]
    texts += [text for texts in spec.implications.values() for text in texts]
    is_boolean = spec.type == "boolean"
    checks = {
        "unknown type": spec.type in SLOT_TYPES,
        "missing wording": spec.descriptions and spec.nouns and spec.questions,
        "missing phrases": is_boolean or spec.phrases,
        "malformed phrase": all(re.findall(r"\{.*?\}", p) == ["{value}"] for p in spec.phrases),
        "stray brace or bar": not any(re.search(r"[{}|]", text) for text in texts),
        "values do not fit type": (len(spec.values) >= 2)
        == (spec.type in ("text", "category", "boolean")),
        "missing implications": spec.type not in ("category", "boolean")
        or all(spec.implications.get(value) for value in spec.values),
        "mask on another type": not spec.mask or spec.type == "identifier",
        "empty range": not spec.range or spec.range[0] < spec.range[1],
    }
    return [f"{spec.key}: {error}" for error, is_valid in checks.items() if not is_valid]


def play_source(business, source, seed=0):
    random, script = Random(seed), parse_script(source)
    context = GenerationContext(SAMPLER.draw_binding(random, business, script), random)
    play_script(context, script, is_varied=False)
    return context


def test_library_size():
    assert len(LIBRARY) >= 150
    assert sum(len(business.slots) for business in LIBRARY) >= 2500
    assert sum(map(len, load_phrase_bank().values())) >= 1500


@pytest.mark.parametrize("business", LIBRARY, ids=lambda business: business.key)
def test_business_is_valid(business):
    assert [error for spec in business.slots.values() for error in list_slot_errors(spec)] == []
    for intent in business.intents.values():
        assert {*intent.required, *intent.optional} <= business.slots.keys()
        assert not any("{" in utterance for utterance in intent.utterances)
    for source in business.dialogues:
        turns = play_source(business, source).turns
        assert len(turns) == len(re.findall(r"^\s*U:", source, re.MULTILINE))
        assert [t for t in turns if re.search(r"[{}\[\]]|##", t.system + t.user)] == []


def test_script_labels():
    [dentist] = [business for business in LIBRARY if business.key == "dental_practice"]
    source = """
    S: I have {visit_time} or {visit_time}.
    U: The later one. I finish at {?visit_time}. ## @book_visit +visit_time.2 nervous=yes
    U: I take {medicines} and {medicines}, thanks.
    U: Not the {-medicines}. Any day will do. ## visit_date=dontcare -visit_time !negate
    """
    # With this many seeds, some schemas hide slots or have no intents.
    contexts = (play_source(dentist, source, seed) for seed in range(20))
    context = next(
        context
        for context in contexts
        if context.binding.schema.intents and all(s.name for s in context.binding.slots.values())
    )
    names = {key: slot.name for key, slot in context.binding.slots.items()}
    first, second, third = context.turns
    offers = [act.value for act in first.system_acts]
    assert first.state == {names["visit_time"]: max(offers), names["nervous"]: "yes"}
    assert [turn.acts for turn in context.turns] == [["affirm"], ["thank"], ["negate"]]
    assert third.intent == context.binding.intent_names["book_visit"]
    [kept] = [
        item for item in second.state[names["medicines"]].split("|") if item not in third.user
    ]
    assert third.state == {
        names["nervous"]: "yes",
        names["medicines"]: kept,
        names["visit_date"]: "dontcare",
    }


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("Hello", "must start with 'S:' or 'U:'"),
        ("U: Hello ## nervous=maybe", "gives no closed value or count"),
        ("U: Hello ## ?weather", "names no requestable"),
        ("U: Same day ## visit_date=@existing_date", "copies a slot that is unset"),
        ("U: On [visit_date: Friday]", "needs a text slot"),
    ],
)
def test_invalid_script_is_refused(source, message):
    [dentist] = [business for business in LIBRARY if business.key == "dental_practice"]
    with pytest.raises(ValueError, match=message):
        play_source(dentist, source)
