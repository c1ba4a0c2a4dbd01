from collections import Counter

import pytest

from hyst_models.corpus.dialogue import Dialogue
from hyst_models.schema import Schema, Slot
from hyst_training.labels.alignment import LabelAligner
from hyst_training.labels.label_diff import diff_states, get_states
from hyst_training.labels.repair import merge_spellings, retime_labels
from hyst_training.labels.schema import complete_schema, count_values, find_distinct_slots
from hyst_training.labels.synonyms import add_common_synonyms, learn_synonyms


def create_dialogue(*turns):
    return Dialogue(id="d", turns=[{"user": user, "state": state} for user, state in turns])


@pytest.mark.parametrize(
    ("values", "type_name"),
    [
        (["09:00", "17:45"], "time"),
        (["4:45 pm", "17:45"], "text"),
        (["2", "11"], "count"),
        (["0042", "11"], "text"),
        (["Yes", "no"], "boolean"),
        (["True", "False"] * 10, "category"),
        (["red", "blue"] * 10, "category"),
        (["red", "blue"], "text"),
    ],
)
def test_a_slot_gets_a_type_only_if_its_labels_have_that_form(values, type_name):
    dialogues = [create_dialogue((value, {"slot": value})) for value in [*values, "dontcare"]]
    assert complete_schema(None, dialogues).slots[0].type == type_name


def test_another_spelling_of_a_value_is_no_change():
    labelled = create_dialogue(
        ("", {"to": "LA"}), ("", None), ("", {"to": ["Los Angeles", "LA"]}), ("", {})
    )
    assert list(diff_states(get_states(labelled))) == [{"to": ["LA"]}, {}, {}, {"to": []}]


def test_inferred_intents_keep_the_slots_in_their_domains():
    turns = [{"user": "North", "state": {"hotel-area": "north"}, "intent": "find_hotel"}]
    schema = complete_schema(None, [Dialogue(id="1", turns=turns)])
    assert (schema.version, schema.get_domain("hotel-area")) == (2, "hotel")


def test_repair_keeps_a_derived_time(tokenizer):
    shifted = create_dialogue(("At 17:45", {"at": "17:45"}), ("An hour later", {"at": "18:45"}))
    aligner = LabelAligner(complete_schema(None, [shifted]), tokenizer)
    assert get_states(retime_labels(shifted, aligner, count_values([shifted]))) == get_states(
        shifted
    )


def test_a_short_form_becomes_a_synonym(tokenizer):
    label = {"inn": "pelican tavern"}
    dialogues = [
        create_dialogue((f"{verb} the Pelican", label)) for verb in ("Book", "Find", "Show")
    ]
    schema = learn_synonyms(LabelAligner(complete_schema(None, dialogues), tokenizer), dialogues)
    assert schema.slots[0].synonyms == {"pelican tavern": ["pelican"]}


def test_misspellings_are_merged_into_trusted_spellings():
    noisy = [
        create_dialogue(("", {"inn": name})) for name in ("the pelican", "pelicann", "penguin")
    ]
    merged, _ = merge_spellings(noisy, [create_dialogue(("", {"inn": "pelican"}))])
    assert count_values(merged)["inn"] == Counter(pelican=2, penguin=1)


def test_labels_move_to_the_turn_that_said_them(tokenizer):
    noisy = create_dialogue(
        ("to Leeds", {"day": "monday"}),
        ("on Monday", {"day": "monday", "to": "leeds", "at": "10:00"}),
        ("thanks", {"to": "leeds"}),
    )
    aligner = LabelAligner(complete_schema(None, [noisy]), tokenizer)
    both = {"to": ["leeds"], "day": ["monday"]}
    assert get_states(retime_labels(noisy, aligner, count_values([noisy]))) == [
        {"to": ["leeds"]},
        both,
        both,
    ]


def test_common_synonyms_need_two_values_of_one_table():
    values = {"price": ["Cheap", "expensive", "luxury"], "wing": ["north", "surgical"]}
    slots = [
        Slot(name=name, type="category", values=slot_values) for name, slot_values in values.items()
    ]
    price, wing = add_common_synonyms(Schema(slots=slots)).slots
    assert "inexpensive" in price.synonyms["Cheap"]
    assert "luxury" not in price.synonyms["expensive"]
    assert wing.synonyms == {}


@pytest.mark.parametrize(("steps", "pairs"), [((1, 2), [("from", "to")]), ((0, 1), [])])
def test_slots_are_distinct_if_they_share_values_but_never_at_once(steps, pairs):
    towns = ["Ely", "York", "Bath", "Hull", "Deal", "Rye"]
    dialogues = [
        create_dialogue(("", {"from": towns[index % 6], "to": towns[(index + step) % 6]}))
        for index in range(12)
        for step in steps
    ]
    assert find_distinct_slots(complete_schema(None, dialogues), dialogues) == pairs
