"""The bundled base model, on a schema that it was not trained on."""

import pytest

from hyst_models.artifacts.artifact import bind_schema
from hyst_models.backends.loader import load_tracker
from hyst_models.dialogue.belief import Belief
from hyst_models.dialogue.turn import Turn
from hyst_models.inference.stages import run_batches
from hyst_models.schema import Schema, Slot


@pytest.fixture(scope="module")
def tracker(artifact):
    return load_tracker(artifact)


@pytest.fixture
def create_turns(now):
    return lambda *pairs: [Turn(system=system, user=user, now=now) for system, user in pairs]


@pytest.fixture
def booking(create_turns):
    return create_turns(
        ("", "Hello, I'd like to book a trip for four people on Friday."),
        ("What time would you like to start?", "Half past nine in the morning."),
        ("Do you need a guide?", "No, thanks."),
        ("And your name?", "It's Ada Quill."),
        ("What's your phone number?", "oh seven seven double oh nine double oh one two three"),
    )


def test_a_schema_alone_gives_typed_values_the_intent_and_acts(tracker, booking):
    beliefs = tracker.track(booking)
    assert beliefs[-1].state == {
        "paddlers": "4",
        "trip_date": "2027-01-15",
        "start_time": "09:30",
        "guide": "no",
        "paddler_name": "Ada Quill",
        "phone": "+447700900123",
    }
    assert {belief.intent for belief in beliefs} == {"book_trip"}
    assert beliefs[2].acts == ("negate", "thank")


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        (["Can we make it an hour later?"], {"start_time": "10:30"}),
        (["There will be one more person."], {"paddlers": "5"}),
        (["Change the time to 2pm.", "Scratch that."], {}),
        (["No, the last digit is a 9."], {"phone": "+447700900129"}),
    ],
)
def test_a_revision_changes_one_slot(tracker, booking, create_turns, replies, expected):
    beliefs = tracker.track(booking + create_turns(*(("Okay.", reply) for reply in replies)))
    assert beliefs[-1].state == beliefs[len(booking) - 1].state | expected


def test_items_are_added_to_and_removed_from_a_list(tracker, create_turns):
    turns = create_turns(
        ("What equipment would you like to hire?", "A wetsuit and a helmet."),
        ("Anything else?", "Actually, remove the wetsuit."),
    )
    assert [each.state for each in tracker.track(turns)] == [
        {"gear": "wetsuit|helmet"},
        {"gear": "helmet"},
    ]


def test_evidence_offsets_count_from_the_start_of_a_long_utterance(tracker, create_turns):
    text = "Let me just find a pen and some paper. " * 12 + "My name is Ada Quill."
    [belief] = tracker.track(create_turns(("", text)))
    evidence = belief.slots["paddler_name"].evidence
    assert text[evidence.start : evidence.end] == evidence.text == "Ada Quill"


def test_silence_changes_nothing(tracker, create_turns):
    [belief] = tracker.track(create_turns(("Shall I book Friday for two?", "")))
    assert belief == Belief(turn=1)


def test_a_rebuilt_memory_equals_the_one_that_tracking_made(tracker, booking):
    memory, belief = b"", Belief()
    for turn in booking:
        memory, belief = tracker.step(memory, belief, turn)
    assert tracker.rebuild_memory(booking, belief) == memory


def test_a_belief_never_depends_on_the_dialogues_tracked_beside_it(tracker, booking):
    dialogues = [booking, booking[::-1], booking[1:]]
    together = list(run_batches(map(tracker.track_dialogue, dialogues)))
    assert together == list(map(tracker.track, dialogues))


def test_schemas_share_the_weights_and_differ_in_version(tracker):
    other = load_tracker(bind_schema("other", Schema(slots=[Slot(name="city")])))
    assert other._network is tracker._network
    assert other.version != tracker.version
