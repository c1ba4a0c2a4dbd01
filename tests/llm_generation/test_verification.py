from datetime import datetime

import pytest

from hyst_models.corpus.dialogue import LabelledTurn
from hyst_training.llm_generation.prompts import Reading, build_reading_prompt
from hyst_training.llm_generation.verification import verify_by_parsers, verify_by_readings

# A Monday.
NOW = datetime.fromisoformat("2027-01-04T10:00:00+00:00")


def create_turn(user, state, system="", **labels):
    return LabelledTurn(system=system, user=user, state=state, now=NOW, **labels)


@pytest.mark.parametrize(
    ("user", "state", "expected_count"),
    [
        ("Could you do Friday?", {"day": "2027-01-08"}, 1),
        ("Could you do Thursday?", {"day": "2027-01-08"}, 0),
        ("Next Friday", {"day": "2027-01-15"}, 1),
        ("Next Friday", {"day": "2027-01-08"}, 0),
        ("On 07/04", {"day": "2027-04-07"}, 1),
        ("On 07/04", {"day": "2027-07-04"}, 0),
        ("on the thirtieth its a tandem", {"day": "2027-01-30"}, 1),
        ("on the thirtieth its a tandem", {"day": "2026-12-30"}, 0),
        ("Half past three", {"time": "15:30"}, 1),
        ("Half past three", {"time": "03:30"}, 0),
        ("it's ann lee", {"customer": "Ann Lee"}, 1),
        ("It's Joann Leeson", {"customer": "Ann Lee"}, 0),
        ("A new chain and a gear tune", {"repairs": "new chain|gear tune"}, 1),
        ("A new chain, and do the gears", {"repairs": "new chain|gear tune"}, 0),
    ],
)
def test_parsers_require_each_value_in_the_text(schema, user, state, expected_count):
    assert len(verify_by_parsers(schema, [create_turn(user, state)]).kept_turns) == expected_count


def test_parsers_accept_an_offered_a_shifted_and_a_restored_value(schema):
    turns = [
        create_turn("That suits me", {"time": "14:00"}, system="We have 2 pm."),
        create_turn("An hour later, please", {"time": "15:00"}),
        create_turn("No, put it back", {"time": "14:00"}),
    ]
    assert verify_by_parsers(schema, turns) == (turns, "")


def test_a_failed_turn_drops_later_turns_even_if_they_say_its_value(schema):
    turns = [
        create_turn("I'm Ann Lee", {"customer": "Ann Lee"}),
        create_turn("Some time soon", {"customer": "Ann Lee", "day": "2027-01-08"}),
        create_turn("Yes", {"customer": "Ann Lee", "day": "2027-01-08"}, system="Friday?"),
    ]
    assert verify_by_parsers(schema, turns) == (turns[:1], "day: the value is not in the text")


@pytest.mark.parametrize(
    ("state", "changes", "expected_count"),
    [
        ({"loan_bike": "no"}, {"loan_bike": "No"}, 1),
        ({"loan_bike": "no"}, {"loan_bike": False}, 1),
        ({"loan_bike": "yes"}, {"loan_bike": "no"}, 0),
        ({"loan_bike": "yes"}, {}, 0),
        ({"loan_bike": "dontcare"}, {"loan_bike": "don't care"}, 1),
        ({"loan_bike": "dontcare"}, {"loan_bike": "yes"}, 0),
        ({"frame": "steel"}, {"frame": "carbon"}, 0),
        ({"frame": "steel"}, {"frame": "bamboo"}, 0),
        ({"frame": "steel"}, {"frame": "steel", "loan_bike": "yes"}, 0),
        ({"frame": "steel"}, {"frame": "steel", "loan_bike": None}, 1),
        ({"frame": "steel"}, {"frame": "steel", "colour": "red"}, 0),
        ({"day": "2027-01-15"}, {"day": "next Friday"}, 1),
        ({"day": "2027-01-08"}, {"day": "next Friday"}, 0),
        ({"day": "2027-01-08"}, {"day": None}, 0),
        ({"repairs": "new chain|gear tune"}, {"repairs": ["a gear tune", "New chain"]}, 1),
        ({"repairs": "new chain|gear tune"}, {"repairs": "new chain"}, 0),
    ],
)
def test_a_reading_must_give_exactly_the_planned_state(schema, state, changes, expected_count):
    verdict = verify_by_readings(schema, [create_turn("text", state)], [Reading(changes=changes)])
    assert len(verdict.kept_turns) == expected_count


@pytest.mark.parametrize(("changes", "expected_count"), [({"frame": None}, 2), ({}, 1)])
def test_a_reading_must_confirm_a_cleared_slot(schema, changes, expected_count):
    turns = [create_turn("Steel", {"frame": "steel"}), create_turn("Forget that", {})]
    readings = [Reading(changes={"frame": "steel"}), Reading(changes=changes)]
    assert len(verify_by_readings(schema, turns, readings).kept_turns) == expected_count


def test_other_acts_remove_the_label_and_another_intent_drops_the_turn(schema):
    turns = [create_turn("text", {}, intent="book", acts=["thank"])] * 3
    readings = [
        Reading(changes={}, intent="book", acts=["thank"]),
        Reading(changes={}, intent="book", acts=[]),
        Reading(changes={}, intent="cancel", acts=["thank"]),
    ]
    kept_turns, reason = verify_by_readings(schema, turns, readings)
    assert [turn.acts for turn in kept_turns] == [["thank"], None]
    assert reason == "the reading has another intent"


def test_the_reading_prompt_does_not_depend_on_the_labels(schema):
    first, second = (
        build_reading_prompt(schema, [create_turn("Go on", {"loan_bike": label}, intent=intent)])
        for label, intent in [("yes", "book"), ("no", "cancel")]
    )
    assert first[:4] == second[:4]
