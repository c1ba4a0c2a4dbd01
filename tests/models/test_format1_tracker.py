"""The default model, through the pure step."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyst_models.backends.loader import load_tracker
from hyst_models.decoding.options import Option, penalize_duplicates, select_best
from hyst_models.dialogue.belief import Belief, Evidence
from hyst_models.dialogue.turn import MAX_UTTERANCE, Turn
from hyst_models.errors import InputError


@pytest.fixture(scope="module")
def tracker():
    return load_tracker()


def create_turn(step):
    if isinstance(step, Turn):
        return step
    return Turn(user=step) if isinstance(step, str) else Turn(system=step[0], user=step[1])


def run_dialogue(tracker, *steps):
    """Return the last memory and belief. A dictionary in `steps` is an edit."""
    memory, belief = b"", Belief()
    for step in steps:
        if isinstance(step, dict):
            belief = belief.edit(step)
        else:
            memory, belief = tracker.step(memory, belief, create_turn(step))
    return memory, belief


def test_a_belief_has_the_origin_of_each_value(tracker):
    _, belief = run_dialogue(
        tracker,
        "I need a cheap restaurant.",
        ("Which part of town?", "In the East, and what is their phone number?"),
    )
    assert belief.state == {"restaurant-pricerange": "cheap", "restaurant-area": "east"}
    assert belief.requested == ("restaurant-phone",)
    area = belief.slots["restaurant-area"]
    assert (area.turn, area.evidence) == (2, Evidence("user", "East", 7, 11))
    assert belief.slots["restaurant-pricerange"].turn == 1
    assert 0.5 < area.confidence <= 1


def test_new_values_keep_their_spelling_or_are_normalized(tracker):
    _, belief = run_dialogue(
        tracker, "I need a train from Ålesund to Port Talbot, leaving after 6.40 pm."
    )
    assert belief.state == {
        "train-departure": "Ålesund",
        "train-destination": "Port Talbot",
        "train-leaveat": "18:40",
    }


def test_a_value_is_copied_from_another_slot(tracker):
    _, belief = run_dialogue(
        tracker,
        "I want to eat at a restaurant called the Copper Heron.",
        ("Done. Anything else?", "I also need a hotel called Marlowe Lodge."),
        ("Found it. Anything else?", "A taxi from the restaurant to the hotel, please."),
    )
    assert belief.state["taxi-departure"] == "Copper Heron"
    assert belief.state["taxi-destination"] == "Marlowe Lodge"


@pytest.mark.parametrize(("probability", "expected"), [(0.8, "york"), (0.999, "ely")])
def test_a_distinct_slot_takes_the_other_slots_value_only_at_high_probability(
    probability, expected
):
    options = {
        "ely": Option("ely", by_ovst=probability),
        "york": Option("york", by_ovst=1 - probability),
    }
    penalize_duplicates({"to": options}, Belief().edit({"from": "Ely"}), [("from", "to")])
    assert select_best(options) == expected
    assert sum(option.probability for option in options.values()) == pytest.approx(1)


def test_a_hint_keeps_its_spelling_on_a_later_turn(tracker):
    hinted = Turn(user="I need a restaurant.", hints={"restaurant-name": ["Quixotic GRILL"]})
    *_, belief = tracker.track(
        [hinted, create_turn(("Which one?", "It is called quicksotic grill."))]
    )
    assert belief.state == {"restaurant-name": "Quixotic GRILL"}


def test_a_hint_must_have_its_slots_form(tracker):
    with pytest.raises(InputError, match="a time such as 09:30"):
        tracker.check_hints({"train-leaveat": ["teatime"]})


UNINFORMATIVE_TURNS = [
    ("Anything else?", "Let me think."),
    ("Fine.", "Yes."),
    ("So, italian food.", "Hmm."),
]


@pytest.mark.parametrize("value", [None, "thai"])
def test_only_a_new_mention_reverses_an_edit(tracker, value):
    steps = [
        "An italian restaurant in the north.",
        {"restaurant-food": value},
        *UNINFORMATIVE_TURNS[:2],
    ]
    assert run_dialogue(tracker, *steps)[1].state.get("restaurant-food") == value
    _, belief = run_dialogue(tracker, *steps, "I want italian food after all.")
    assert belief.state["restaurant-food"] == "italian"
    assert belief.edited == {}


def test_a_slot_from_another_model_version_is_kept(tracker):
    _, belief = run_dialogue(tracker, {"spa-day": "monday"}, "A train on Friday.")
    assert belief.state == {"spa-day": "monday", "train-day": "friday"}


def test_silence_changes_nothing(tracker):
    _, before = run_dialogue(tracker, "A cheap restaurant.")
    _, after = run_dialogue(tracker, "A cheap restaurant.", ("How about Nandos?", " "))
    assert (after.turn, after.slots) == (2, before.slots)


@pytest.mark.parametrize("filler", ["It has been a very long week. ", "and so on "])
def test_a_long_utterance_is_read_from_start_to_end(tracker, filler):
    start, end = "I need a train to Norwich. ", "The train should leave on Tuesday."
    padding = filler * ((MAX_UTTERANCE - len(start + end)) // len(filler))
    _, belief = run_dialogue(tracker, start + padding + end)
    assert belief.state == {"train-destination": "norwich", "train-day": "tuesday"}
    evidence = belief.slots["train-day"].evidence
    assert (start + padding + end)[evidence.start : evidence.end] == "Tuesday"


def test_an_n_best_list_is_pooled_by_score(tracker):
    hypotheses = [
        ("a thai restaurant", 0.36),
        ("an indian restaurant", 0.33),
        ("indian food", 0.31),
    ]
    _, belief = run_dialogue(
        tracker, Turn(asr=[{"text": text, "score": score} for text, score in hypotheses])
    )
    assert belief.state == {"restaurant-food": "indian"}
    assert belief.slots["restaurant-food"].alternatives[0].value == "thai"


def test_acts_replace_the_assistants_text(tracker):
    turn_with_acts = Turn(user="Ely", system_acts=[{"act": "request", "slot": "train-departure"}])
    assert run_dialogue(tracker, "I need a train.", turn_with_acts)[1].state == {
        "train-departure": "ely"
    }


def test_a_rebuilt_memory_equals_the_original(tracker):
    steps = ["A guest house with parking.", *UNINFORMATIVE_TURNS, ("Sure. " * 200, "Well. " * 200)]
    memory, belief = run_dialogue(tracker, *steps)
    assert tracker.rebuild_memory([*map(create_turn, steps)], belief) == memory


def test_the_memory_is_bounded(tracker):
    steps = [f"A train from Oakby{'x' * n} to Ely for {n} at 9:{n:02}." for n in range(60)]
    assert len(run_dialogue(tracker, *steps)[0]) < 10_000


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.text(), st.text()), max_size=3))
def test_any_text_gives_a_well_formed_belief_and_the_same_one_twice(tracker, steps):
    steps = ["A taxi at 5pm for 2 to Ely", *steps]
    memory, belief = run_dialogue(tracker, *steps)
    assert (memory, belief) == run_dialogue(tracker, *steps)
    for slot, each in belief.slots.items():
        tracker.schema.normalize_label(slot, each.value)  # Raises for a value of another type.
        assert 0 <= each.confidence <= 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I need a taxi to St. Anne’s College", {"taxi-destination": "St. Anne’s College"}),
        ("Book a table at Luigi's.", {"restaurant-name": "Luigi's"}),
        ("I need a train to मुंबई", {"train-destination": "मुंबई"}),
        ("a taxi to சென்னை", {"taxi-destination": "சென்னை"}),
        ("a taxi to Gate B12", {"taxi-destination": "Gate B12"}),
    ],
)
def test_a_name_is_never_truncated(tracker, text, expected):
    assert run_dialogue(tracker, text)[1].state == expected


def test_a_value_can_be_corrected_by_its_punctuation(tracker):
    hinted = Turn(user="A restaurant called Cafe 1.50", hints={"restaurant-name": ["Cafe 1.50"]})
    beliefs = tracker.track([hinted, Turn(user="No, the restaurant is called Cafe 150")])
    assert [belief.state for belief in beliefs] == [
        {"restaurant-name": "Cafe 1.50"},
        {"restaurant-name": "Cafe 150"},
    ]


@pytest.mark.parametrize("name", ["Studio A", "Studio A+"])
@pytest.mark.parametrize("hints", [["Studio A", "Studio A+"], ["Studio A+", "Studio A"]])
def test_the_exact_hint_is_chosen(tracker, hints, name):
    turn = Turn(
        user=f"A restaurant called {name.lower()}, please", hints={"restaurant-name": hints}
    )
    assert tracker.track([turn])[0].state == {"restaurant-name": name}
