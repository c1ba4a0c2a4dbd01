import os
import re
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from random import Random

import pytest

from hyst_models.corpus.dialogue import Dialogue
from hyst_models.corpus.io import dump_corpus
from hyst_models.dialogue.belief import DONTCARE, USER_ACTS
from hyst_models.schema import Schema
from hyst_models.slot_types.base import ParseContext
from hyst_models.text.words import split_words
from hyst_training.generation.generator import LibraryGenerator, SchemaGenerator
from hyst_training.generation.scripts import parse_script

GARAGE = Schema(
    version=2,
    locale="en-GB",
    timezone="Europe/London",
    slots=[
        {"name": "customer_name", "type": "person"},
        {"name": "registration", "type": "identifier", "mask": "AA99 AAA"},
        {"name": "drop_off_date", "type": "date", "description": "The day to bring the car in"},
        {"name": "jobs", "multiple": True, "examples": ["oil change"]},
        {"name": "fuel", "type": "category", "values": ["petrol", "diesel"]},
        {"name": "loan", "type": "boolean", "description": "Whether a courtesy car is needed"},
    ],
    intents=[{"name": "book_service", "description": "Book the car in"}],
    requestable=["price"],
)
TRAVEL = Schema(
    slots=[
        {"name": "hotel-name", "values": ["acorn house", "the lensfield"]},
        {"name": "hotel-nights", "type": "count"},
        {"name": "taxi-time", "type": "time", "phrases": ["leaving at {value}"]},
    ],
    domains={"hotel": ["hotel"], "taxi": ["cab"]},
)
# A count up to this can be implied: "me and my wife".
MAX_IMPLIED_COUNT = 12


@pytest.fixture(scope="module")
def samples():
    generator = LibraryGenerator()
    return [generator.generate(Random(seed)) for seed in range(1200)]


def list_changes(dialogue):
    """Return (turn index, slot, old value, new value) for each change of state."""
    states = [{}, *(turn.state for turn in dialogue.turns)]
    return [
        (index, name, old.get(name), new.get(name))
        for index, (old, new) in enumerate(pairwise(states))
        for name in old | new
        if old.get(name) != new.get(name)
    ]


def is_reachable(item, item_type, turns, old_value):
    """Return True if the type derives `item` from the texts or earlier states of `turns`."""
    if item == DONTCARE:
        return True
    if item_type.is_closed:
        return item in item_type.get_closed_values()
    if item_type.name == "count" and int(item) <= MAX_IMPLIED_COUNT:
        return True
    if any(item in value.split("|") for turn in turns[:-1] for value in turn.state.values()):
        return True
    previous_text = turns[-2].user if len(turns) > 1 else ""
    context = ParseContext(turns[-1].now, previous_text)
    for text in (text for turn in reversed(turns) for text in (turn.user, turn.system)):
        if item_type.accepts_spans and item in text:
            return True
        # A name that was said in lower case is capitalised.
        if item_type.name == "person" and item.lower() in text:
            return True
        if any(match.value == item for match in item_type.parse_text(split_words(text), context)):
            return True
    if old_value in (None, DONTCARE):
        return False
    revisions = item_type.parse_revisions(split_words(turns[-1].user), old_value, context)
    return any(match.value == item for match in revisions)


def find_unreachable_labels(schema, dialogue):
    return [
        (item_type.name, item, dialogue.turns[index].system, dialogue.turns[index].user)
        for index, name, old, new in list_changes(dialogue)
        for item_type in [schema.slot_types[name].item_type]
        for item in (new.split("|") if new else ())
        if not is_reachable(item, item_type, dialogue.turns[: index + 1], old)
    ]


def count_operations(schema, dialogue):
    operations = Counter()
    held = {name: [] for name in schema.by_name}
    for index, name, old, new in list_changes(dialogue):
        turn = dialogue.turns[index]
        before = dialogue.turns[index - 1].state if index else {}
        slot = schema.by_name[name]
        others = [key for key in before if key != name and before[key] == new]
        is_open = slot.type not in ("boolean", "category") and new != DONTCARE
        if new is None:
            operations["clear"] += 1
        elif new == DONTCARE:
            operations["dontcare"] += 1
        elif slot.multiple and old:
            difference = new.count("|") - old.count("|")
            operations["add" if difference > 0 else "remove" if difference else "replace"] += 1
        elif is_open and others:
            operations["swap" if old and turn.state.get(others[0]) == old else "copy"] += 1
        elif is_open and new in held[name]:
            operations["revert"] += 1
        elif any(act.act == "offer" and act.value == new for act in turn.system_acts):
            operations["accept"] += 1
        elif old and slot.type == "boolean":
            operations["flip"] += 1
        elif old and re.search(r"\b(?:later|earlier|more|fewer|day after)\b", turn.user):
            operations["shift"] += 1
        held[name].append(new)
    return operations


def test_labels_are_reachable(samples):
    unreachable = [label for sample in samples for label in find_unreachable_labels(*sample)]
    change_count = sum(len(list_changes(dialogue)) for _, dialogue in samples)
    # Surrounding words occasionally merge with a typed expression: "4, 5 of us".
    assert len(unreachable) <= change_count / 200, unreachable
    assert [label for label in unreachable if label[0] in ("text", "category", "boolean")] == []


def test_turns_are_fully_labelled(samples):
    for schema, dialogue in samples:
        assert len({turn.now for turn in dialogue.turns}) == 1
        for turn in dialogue.turns:
            assert turn.has_intent_label
            assert turn.intent in [None, *(intent.name for intent in schema.intents)]
            assert {*turn.state, *(act.slot for act in turn.system_acts)} <= schema.by_name.keys()
            assert set(turn.requested) <= set(schema.requestable)
            assert re.search(r"[{}\[\]\x00-\x1f]", turn.system + turn.user) is None


def test_every_operation_and_act_occurs(samples):
    operations = sum((count_operations(*sample) for sample in samples), Counter())
    operations.update(act for _, d in samples for turn in d.turns for act in turn.acts)
    expected = {"clear", "dontcare", "add", "remove", "replace", "swap", "copy", "revert"}
    expected |= {"accept", "flip", "shift", *USER_ACTS}
    assert {name for name, count in operations.items() if count >= 5} == expected


def test_output_is_independent_of_hash_seed(samples):
    program = (
        "import sys; from random import Random;"
        "from hyst_models.corpus.io import dump_corpus;"
        "from hyst_training.generation.generator import LibraryGenerator;"
        "generate = LibraryGenerator().generate;"
        "sys.stdout.buffer.write(dump_corpus(generate(Random(i))[1] for i in range(300)));"
        "assert 'torch' not in sys.modules"
    )
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert output == dump_corpus(dialogue for _, dialogue in samples[:300])


@pytest.mark.parametrize("schema", [GARAGE, TRAVEL, Schema(slots=[{"name": "x"}])])
def test_schema_generator_covers_every_slot(schema):
    generator = SchemaGenerator(schema)
    dialogues = [generator.generate(Random(seed)) for seed in range(150)]
    changes = [change for dialogue in dialogues for change in list_changes(dialogue)]
    assert {name for _, name, _, _ in changes} == schema.by_name.keys()
    unreachable = [label for d in dialogues for label in find_unreachable_labels(schema, d)]
    assert len(unreachable) <= len(changes) / 100, unreachable
    intents = {turn.intent for dialogue in dialogues for turn in dialogue.turns}
    assert intents == {None, *(intent.name for intent in schema.intents)}


def test_schema_generator_uses_descriptions_and_extra_values():
    generator = SchemaGenerator(GARAGE, {"jobs": ["wheel alignment"]})
    turns = [turn for seed in range(200) for turn in generator.generate(Random(seed)).turns]
    assert any("wheel alignment" in turn.state.get("jobs", "") for turn in turns)
    assert any("Is a courtesy car needed?" in turn.system for turn in turns)
    assert any("to book the car in" in turn.user for turn in turns)


@pytest.mark.parametrize("prefer", ["future", "past"])
def test_the_years_of_labelled_dates_are_not_taken_for_a_range(prefer):
    slots = [{"name": "day", "type": "date", "prefer": prefer}]
    schema = Schema(version=2, locale="en-GB", timezone="Europe/London", slots=slots)
    generator = SchemaGenerator(schema, {"day": ["1984-05-03", "2027-01-09", "2031-11-20"]})
    turns = [turn for seed in range(300) for turn in generator.generate(Random(seed)).turns]
    years = {int(day[:4]) for turn in turns if (day := turn.state.get("day", ""))[:1].isdigit()}
    assert 1900 < min(years) < max(years) < 2060


def test_extend_continues_from_last_state():
    state = {"customer_name": ["Ann Lee", "Anne Lee"], "drop_off_date": "2027-01-12"}
    turn = {"user": "Ann Lee, the 12th", "state": state, "now": "2027-01-07T10:00:00Z"}
    dialogue = Dialogue(id="1", turns=[turn | {"intent": "book_service"}])
    generator = SchemaGenerator(GARAGE)
    extended = [generator.extend(dialogue, Random(seed)).turns for seed in range(200)]
    assert all(turns[0] == dialogue.turns[0] for turns in extended)
    added = [turns[1] for turns in extended]
    assert {(turn.intent, turn.now) for turn in added} == {("book_service", dialogue.turns[0].now)}
    unchanged_count = sum(all(turn.state.get(k) == v for k, v in state.items()) for turn in added)
    assert 100 <= unchanged_count <= 190


def test_extend_leaves_unknown_labels_unlabelled():
    generator = SchemaGenerator(GARAGE)
    stateless = Dialogue(id="1", turns=[{"user": "Hello"}])
    assert generator.extend(stateless, Random(0)) == stateless
    dialogue = Dialogue(id="2", turns=[{"user": "Diesel", "state": {"fuel": "diesel"}}])
    added = [generator.extend(dialogue, Random(seed)).turns[1] for seed in range(50)]
    assert [turn for turn in added if turn.has_intent_label and turn.intent is None] == []


def test_both_slots_of_a_copy_keep_their_types():
    script = parse_script("U: Back on the same day. ## return_day=@travel_day")
    assert script.typed_slot_keys == {"return_day", "travel_day"}
