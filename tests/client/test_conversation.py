from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

import hyst
from hyst.responses import compute_schema_fields
from hyst_models.dialogue.belief import Belief
from hyst_models.schema import Schema

FOOD = "I am looking for an italian restaurant."


def test_it_answers_as_the_service_does(server_url, session_id):
    steps = [
        lambda target: target.turn(FOOD),
        lambda target: target.turn("A cheap one.", dry_run=True),
        lambda target: target.edit({"restaurant-food": None, "restaurant-bookpeople": "3"}),
        lambda target: target.turn("Book blue fig.", hints={"restaurant-name": ["Blue Fig"]}),
        lambda target: target.turn(asr=[{"text": "north", "score": 0.9}], system="Which area?"),
        lambda target: target.edit({"restaurant-bookday": "friday"}),
        lambda target: target.turn("and cheap", continues=True, dry_run=True),
        lambda target: target.turn("and expensive", continues=True),
        lambda target: target.get(),
        lambda target: target.undo(),
        lambda target: target.undo(),
    ]
    conversation = hyst.Conversation()
    with hyst.Client(server_url) as client:
        session = client.session(session_id)
        for step in steps:
            assert step(conversation) == replace(step(session), session_id="", revision=None)


def test_a_schema_is_tracked_as_the_service_tracks_it(server_url, session_id):
    schema = {
        "version": 2,
        "locale": "en-GB",
        "timezone": "Europe/London",
        "slots": [{"name": "day", "type": "date"}, {"name": "jobs", "multiple": True}],
        "intents": [{"name": "book_service", "required": ["day", "jobs"]}],
    }
    now = datetime(2027, 1, 4, 9, 30, tzinfo=UTC)
    steps = [
        lambda target: target.turn("Can I book a service for tomorrow?", now=now),
        lambda target: target.edit({"jobs": "tyres|brakes"}),
    ]
    conversation = hyst.Conversation(schema)
    with hyst.Client(server_url) as client:
        model = client.put_model(session_id, schema)
        assert (model.stored, model.intents[0].name) == (True, "book_service")
        session = client.session(session_id, model=session_id)
        for step in steps:
            local, remote = step(conversation), step(session)
            assert local.model.version == remote.model.version
            assert local == replace(remote, session_id="", revision=None, model=local.model)
        assert remote.slots["jobs"].items == ["tyres", "brakes"]
        assert session.history()[0].now == now
        client.delete_model(session_id)
        with pytest.raises(hyst.NotFound):
            client.model(session_id)
    with pytest.raises(hyst.HystError, match="Did you mean 'slots'"):
        hyst.Conversation({"slot": []})


def test_missing_lists_the_unset_slots_of_the_active_intent():
    slots = [{"name": name} for name in "abc"]
    schema = Schema(slots=slots, intents=[{"name": "book", "required": ["c", "b", "a"]}])
    belief = Belief(intent="book").edit({"b": "x"})
    assert compute_schema_fields(schema, belief).missing == ["a", "c"]
    assert compute_schema_fields(schema, Belief()).missing == []


def test_conversations_share_weights_and_nothing_else():
    first, second = hyst.Conversation(), hyst.Conversation()
    assert first.turn(FOOD).state["restaurant-food"] == "italian"
    assert first.tracker is second.tracker
    assert second.get().state == {}
    first.reset()
    assert first.get() == second.get()


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda target: target.turn(), "exactly one of"),
        (lambda target: target.turn("a" * 4001), "4000 characters"),
        (lambda target: target.turn("", sistem=""), "Did you mean 'system'"),
        (lambda target: target.turn("", hints={"hotel-nme": ["A"]}), "Did you mean 'hotel-name'"),
        (lambda target: target.edit({"hotel-stars": 4}), "hotel-stars: write it as text"),
        (lambda target: target.edit({"hotel-aera": "east"}), "Did you mean 'hotel-area'"),
        (lambda target: target.undo(), "nothing to undo"),
    ],
)
def test_an_invalid_call_is_explained_and_changes_nothing(invalid_call, message):
    conversation = hyst.Conversation()
    with pytest.raises(hyst.InputError, match=message):
        invalid_call(conversation)
    assert conversation.get() == hyst.Conversation().get()
