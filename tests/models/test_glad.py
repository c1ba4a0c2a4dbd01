"""The bundled GLAD models, through the pure step."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyst_models.backends.baselines.acts import ActExtractor, Cues, SystemAct
from hyst_models.backends.baselines.ontology import Ontology
from hyst_models.backends.loader import load_tracker
from hyst_models.dialogue.belief import Belief
from hyst_models.dialogue.turn import MAX_UTTERANCE, Turn
from hyst_models.errors import InputError
from hyst_models.schema import Schema, Slot


@pytest.fixture(scope="module")
def woz():
    return load_tracker("woz-glad")


@pytest.fixture(scope="module")
def multiwoz():
    return load_tracker("multiwoz-glad")


def get_last_belief(tracker, *turns):
    *_, belief = tracker.track(Turn(user=t) if isinstance(t, str) else t for t in turns)
    return belief


def test_values_accumulate_and_requests_last_one_turn(woz):
    texts = ["Cheap thai food, and what is the phone number?", "How about indian instead?"]
    first, second = get_last_belief(woz, texts[0]), get_last_belief(woz, *texts)
    assert (first.state, first.requested) == ({"pricerange": "cheap", "food": "thai"}, ("phone",))
    assert (second.state, second.requested) == ({"pricerange": "cheap", "food": "indian"}, ())
    assert (second.slots["food"].source, second.slots["food"].turn) == ("glad", 2)


@pytest.mark.parametrize(
    ("slot", "question"),
    [("area", "Which part of town would you like?"), ("food", "What type of food would you like?")],
)
def test_the_assistants_text_replaces_its_acts(woz, slot, question):
    by_act = Turn(user="I don't care.", system_acts=[{"act": "request", "slot": slot}])
    by_text = Turn(user="I don't care.", system=question)
    assert (
        get_last_belief(woz, by_act).state
        == get_last_belief(woz, by_text).state
        == {slot: "dontcare"}
    )


def test_acts_are_derived_sentence_by_sentence():
    schema = Schema(
        slots=[
            Slot(name="hotel-area", type="category", values=["north", "south"]),
            Slot(name="cafe-area", type="category", values=["north", "south"]),
            Slot(name="cafe-food", type="text", values=["thai", "north african"]),
        ]
    )
    cues = Cues(requests={"to eat": ["food"]}, topics={"cafe": ("cafe", 2), "bed": ("hotel", 2)})
    system = "No cafe has thai. One is north african. Is the south fine? What do you want to eat?"
    acts, topic = ActExtractor(Ontology(schema), cues).extract_acts(
        Turn(system=system, user="A bed."), ""
    )
    assert acts == (
        SystemAct("request", "cafe-food"),
        SystemAct("deny", "cafe-food", "thai"),
        SystemAct("inform", "cafe-food", "north african"),
        SystemAct("confirm", "cafe-area", "south"),
        SystemAct("about", "cafe"),
    )
    assert topic == "hotel"


@pytest.mark.parametrize("domain", ["hotel", "restaurant"])
def test_a_short_answer_fills_the_active_domain(multiwoz, domain):
    answer = Turn(system="What area would you like?", user="In the north, please.")
    assert (
        get_last_belief(multiwoz, f"I need a {domain}.", answer).state[f"{domain}-area"] == "north"
    )


def test_a_hint_sets_the_spelling_and_one_outside_the_ontology_is_rejected(woz):
    assert get_last_belief(woz, Turn(user="thai food", hints={"food": ["Thai"]})).state == {
        "food": "Thai"
    }
    with pytest.raises(InputError, match="'Klingon' is not one of them for 'food'"):
        woz.check_hints({"food": ["thai", "Klingon"]})


def test_an_n_best_list_is_pooled_by_score(woz):
    hypotheses = [
        ("thai food", 0.3),
        ("indian food", 0.28),
        ("an indian place", 0.22),
        ("indian", 0.2),
    ]
    asr = [{"text": text, "score": score} for text, score in hypotheses]
    assert get_last_belief(woz, Turn(asr=asr)).state == {"food": "indian"}


def test_an_edit_persists_and_silence_changes_nothing(woz):
    memory, belief = woz.step(b"", Belief(), Turn(user="Thai food, please."))
    belief = edited = belief.edit({"food": "Klingon"})
    for turn in (Turn(user="Thanks."), Turn(system="Is thai all right?", user=" ")):
        memory, belief = woz.step(memory, belief, turn)
    assert belief.slots == edited.slots


def test_a_long_utterance_is_read_to_its_end(woz):
    text = "Thai food. " + "Thank you. " * (MAX_UTTERANCE // 11 - 5) + "It must be in the north."
    assert get_last_belief(woz, text).state == {"food": "thai", "area": "north"}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.text(), st.text()), max_size=3))
def test_any_text_gives_known_values_and_a_memory_that_can_be_rebuilt(multiwoz, texts):
    turns = [Turn(user="A train to Ely."), *(Turn(system=s, user=u) for s, u in texts)]
    memory, belief = b"", Belief()
    for turn in turns:
        memory, belief = multiwoz.step(memory, belief, turn)
    assert multiwoz.rebuild_memory(turns, belief) == memory
    for slot, each in belief.slots.items():
        assert each.value in ("dontcare", *multiwoz.schema.by_name[slot].values)
        assert 0 <= each.confidence <= 1
