"""Turns, edits, undo and history, on both stores."""

import pytest

from calls import SessionCaller, assert_error, assert_ok, sum_metric
from hyst_models.dialogue.turn import MAX_UTTERANCE, Turn

ITALIAN = "I am looking for an italian restaurant."
EAST = "The restaurant should be in the east."
CHEAP = "I want the restaurant to be cheap."


def test_a_turn_answers_with_the_belief_and_its_evidence(session):
    session.post_turn(ITALIAN)
    response = session.post_turn(EAST, system="Which part of town?")
    answer = assert_ok(response)
    assert (answer["session_id"], answer["turn"]) == (session.id, 2)
    assert answer["state"] == {"restaurant-food": "italian", "restaurant-area": "east"}
    assert answer["changed"] == {"restaurant-area": {"from": None, "to": "east"}}
    assert {slot: each["turn"] for slot, each in answer["slots"].items()} == {
        "restaurant-food": 1,
        "restaurant-area": 2,
    }
    assert response.headers["etag"] == f'"{answer["revision"]}"'
    assert assert_ok(session.get()) == answer


def test_the_service_answers_as_the_tracker_does(session, tracker):
    turns = [
        {"user": ITALIAN, "hints": {"restaurant-name": ["Casa Zanzibar"]}},
        {"user": "", "system_acts": [{"act": "request", "slot": "area"}]},
        {"asr": [{"text": EAST, "score": 0.7}, {"text": "the feast", "score": 0.2}]},
        {"user": "Book casa zanzibar for 3 people. What is their phone number?"},
    ]
    for turn, belief in zip(turns, tracker.track(Turn(**t) for t in turns), strict=True):
        answer = assert_ok(session.post_turn(**turn))
        assert answer["state"] == belief.state
        assert answer["requested"] == list(belief.requested)
        for slot, slot_value in belief.slots.items():
            assert answer["slots"][slot]["confidence"] == slot_value.confidence


def test_the_longest_utterance_is_read_to_its_end(session):
    text = ("Hello there, how are you today? " * 200)[: MAX_UTTERANCE - len(ITALIAN) - 2]
    text += f". {ITALIAN}"
    assert assert_ok(session.post_turn(text))["state"]["restaurant-food"] == "italian"
    assert session.get_history()[0]["user"] == text


@pytest.mark.parametrize(
    "name",
    ["+447700900123", "user@example.org", "whatsapp:123", "a/turns", "}{a}", "%2F", "é 日本 🙂"],
)
def test_any_printable_id_works(replicas, session_id, name):
    session = SessionCaller(name + session_id, *replicas)
    assert assert_ok(session.post_turn("hello\x00 \U0001f642"))["session_id"] == session.id
    assert [turn["user"] for turn in session.get_history()] == ["hello\x00 \U0001f642"]
    assert session.delete().status_code == 204
    assert_error(session.get(), 404)


def test_ids_that_look_alike_are_different_sessions(replicas, session_id):
    for name in ("a/b", "a%2Fb", "A/b", "a b", "a+b"):
        assert assert_ok(SessionCaller(session_id + name, *replicas).post_turn(""))["turn"] == 1


def test_a_dry_run_stores_nothing(session):
    dry_run = {"params": {"dry_run": "true"}, "key": "k"}
    assert assert_ok(session.post_turn(ITALIAN, **dry_run))["revision"] is None
    assert_error(session.get(), 404)
    first = assert_ok(session.post_turn(ITALIAN))
    preview = assert_ok(session.post_turn(EAST, **dry_run))
    assert preview["revision"] == first["revision"]
    assert assert_ok(session.get()) == first
    real = assert_ok(session.post_turn(EAST, key="k"))
    assert real == preview | {"revision": real["revision"]}


def test_an_edit_holds_until_something_new_is_said(session):
    session.post_turn(ITALIAN)
    session.post_turn(EAST)
    edited = assert_ok(session.patch_state({"restaurant-food": None, "restaurant-area": "west"}))
    assert (edited["turn"], edited["state"]) == (2, {"restaurant-area": "west"})
    assert edited["changed"]["restaurant-food"] == {"from": "italian", "to": None}
    assert edited["slots"]["restaurant-area"]["source"] == "edit"
    for text in ("", "Thank you."):
        assert assert_ok(session.post_turn(text))["state"] == {"restaurant-area": "west"}
    later = assert_ok(session.post_turn("I would like a restaurant that serves chinese food."))
    assert later["state"] == {"restaurant-area": "west", "restaurant-food": "chinese"}


def test_a_rejected_edit_changes_nothing(session):
    assert "Post a turn" in assert_error(session.patch_state({"hotel-area": "east"}), 404)
    before = assert_ok(session.post_turn(""))
    edit = {"hotel-stars": "4", "hotel-aera": "east"}
    assert "'hotel-area'" in assert_error(session.patch_state(edit), 422)
    assert "is not a time" in assert_error(session.patch_state({"train-leaveat": "banana"}), 422)
    assert "as text" in assert_error(session.patch_state({"hotel-stars": 4}), 422)
    assert assert_ok(session.get()) == before


def test_an_edit_is_stored_in_its_normal_form(session):
    session.post_turn("")
    assert "east" in assert_error(session.patch_state({"hotel-area": "banana"}), 422)
    changes = {"train-leaveat": "9:30", "hotel-area": "East", "hotel-stars": "Don't Care"}
    expected = {"train-leaveat": "09:30", "hotel-area": "east", "hotel-stars": "dontcare"}
    assert assert_ok(session.patch_state(changes))["state"] == expected
    assert session.get_history()[-1]["edit"] == expected


def test_undo_keeps_earlier_edits_and_drops_later_ones(session):
    session.post_turn(ITALIAN)
    before = assert_ok(session.patch_state({"hotel-area": "north"}))
    session.post_turn(EAST)
    session.patch_state({"hotel-stars": "4"})
    undone = assert_ok(session.undo())
    assert (undone["turn"], undone["slots"]) == (1, before["slots"])
    assert set(undone["changed"]) == {"restaurant-area", "hotel-stars"}
    assert [entry["kind"] for entry in session.get_history()] == ["turn", "edit"]
    assert assert_ok(session.post_turn(CHEAP))["state"] == before["state"] | {
        "restaurant-pricerange": "cheap"
    }


def test_undo_stops_at_the_start(session):
    assert_error(session.undo(), 404)
    first = assert_ok(session.post_turn(ITALIAN))
    empty = assert_ok(session.undo())
    assert (empty["turn"], empty["state"], session.get_history()) == (0, {}, [])
    assert_error(session.undo(), 409)
    assert assert_ok(session.post_turn(ITALIAN))["slots"] == first["slots"]


def test_undo_goes_back_further_than_the_model_remembers(session):
    answers = [assert_ok(session.post_turn(text)) for text in [ITALIAN, EAST, *["Okay."] * 33]]
    for answer in answers[-2::-1]:
        undone = assert_ok(session.undo())
        assert (undone["turn"], undone["slots"]) == (answer["turn"], answer["slots"])


def test_hints_are_kept_replaced_and_restored_by_undo(session):
    def get_tracked_name():
        text = "I am looking for a restaurant called casa zanzibar."
        return assert_ok(session.post_turn(text, params={"dry_run": "true"}))["state"].get(
            "restaurant-name"
        )

    session.post_turn("", hints={"restaurant-name": ["Casa ZANZIBAR"]})
    assert get_tracked_name() == get_tracked_name() == "Casa ZANZIBAR"
    session.post_turn(
        "", hints={"restaurant-name": ["CASA Zanzibar"], "hotel-name": ["Ivy", "Elm"]}
    )
    assert get_tracked_name() == get_tracked_name() == "CASA Zanzibar"
    session.post_turn("", hints={"restaurant-name": []})
    assert get_tracked_name() != "CASA Zanzibar"
    assert [turn["hint_counts"] for turn in session.get_history()] == [
        {"restaurant-name": 1},
        {"restaurant-name": 1, "hotel-name": 2},
        {"restaurant-name": 0},
    ]
    session.undo()
    session.undo()
    assert get_tracked_name() == get_tracked_name() == "Casa ZANZIBAR"


def test_history_is_paged(session):
    assert_error(session.send("GET", "/turns"), 404)
    session.post_turn(ITALIAN, system="Hello.")
    session.patch_state({"hotel-area": "north"})
    session.post_turn(asr=[{"text": EAST, "score": 1}])
    first = assert_ok(session.send("GET", "/turns", params={"limit": 2}))
    assert (first["total"], first["next"]) == (3, 2)
    turn, edit = first["turns"]
    assert (turn["user"], turn["system"], turn["turn"]) == (ITALIAN, "Hello.", 1)
    assert edit["edit"] == {"hotel-area": "north"}
    assert edit["state"] == turn["state"] | edit["edit"]
    last = assert_ok(session.send("GET", "/turns", params={"offset": 2}))
    assert (last["next"], last["turns"][0]["asr"]) == (None, [{"text": EAST, "score": 1}])
    assert assert_ok(session.send("GET", "/turns", params={"offset": 9}))["turns"] == []


def test_the_turn_after_an_undo_needs_no_rebuild(replicas, session, tracker):
    def count_rebuilds():
        return sum(sum_metric(replica, "hyst_recalls_total") for replica in replicas)

    rebuild_count = count_rebuilds()
    for text in (ITALIAN, EAST):
        session.post_turn("I need a hotel in the north.")
        session.undo()
        answer = assert_ok(session.post_turn(text))
    expected = tracker.track([Turn(user=ITALIAN), Turn(user=EAST)])[-1]
    assert {slot: each["confidence"] for slot, each in answer["slots"].items()} == {
        slot: each.confidence for slot, each in expected.slots.items()
    }
    assert count_rebuilds() == rebuild_count
    session.post_turn(CHEAP)
    session.undo()
    session.undo()
    assert assert_ok(session.post_turn(EAST))["state"] == answer["state"]
    assert count_rebuilds() == rebuild_count + 1


def test_history_has_each_turn_s_model_and_confidences(session):
    answers = [assert_ok(session.post_turn(text)) for text in (ITALIAN, EAST, CHEAP)]
    for offset, answer in enumerate(answers):
        page = assert_ok(session.send("GET", "/turns", params={"offset": offset, "limit": 1}))
        [entry] = page["turns"]
        assert entry["confidences"] == {s: v["confidence"] for s, v in answer["slots"].items()}
        for name in ("model", "intent", "intent_confidence", "missing", "acts", "requested"):
            assert entry[name] == answer[name]
