"""Turns with `continues`."""

import pytest

from calls import assert_error, assert_ok
from hyst_models.dialogue.turn import MAX_UTTERANCE, Turn, join_turns

START, END = "I am looking for a restaurant that serves", "italian food in the east."
STATE = {"restaurant-food": "italian", "restaurant-area": "east"}


def test_the_parts_are_tracked_as_one_turn(session, tracker):
    session.post_turn("I need a hotel in the north.", continues=True)
    before = assert_ok(session.get())
    session.post_turn(START, system="Anything else?")
    preview = assert_ok(session.post_turn(END, continues=True, params={"dry_run": "true"}))
    answer = assert_ok(session.post_turn(END, system="Anything else?", continues=True))
    assert preview == answer | {"revision": preview["revision"]}
    assert (answer["turn"], answer["state"]) == (2, before["state"] | STATE)

    history = session.get_history()
    assert [(entry["user"], entry.get("system")) for entry in history[1:]] == [
        (f"{START} {END}", "Anything else?")
    ]
    whole = tracker.track(Turn(user=each["user"], system=each.get("system")) for each in history)
    assert history[1]["confidences"] == {s: v.confidence for s, v in whole[1].slots.items()}
    undone = assert_ok(session.undo())
    assert (undone["turn"], undone["slots"]) == (1, before["slots"])


def test_a_retry_of_any_part_gets_its_first_response(session):
    parts = {"a": (START, False), "b": ("italian food", True), "c": ("in the east.", True)}

    def post_parts():
        return [
            session.post_turn(text, continues=c, key=k).content for k, (text, c) in parts.items()
        ]

    responses = post_parts()
    assert post_parts() == responses
    assert [entry["user"] for entry in session.get_history()] == [f"{START} {END}"]
    session.undo()
    assert post_parts() == responses
    assert session.get_history() == []


def test_edits_and_hints_between_the_parts_are_kept(session):
    session.post_turn(
        "I am looking for a restaurant called", hints={"restaurant-name": ["CASA Zan"]}
    )
    session.patch_state({"restaurant-bookpeople": "3"})
    answer = assert_ok(
        session.post_turn("casa zan.", continues=True, hints={"hotel-name": ["Ivy"]})
    )
    assert answer["state"] == {"restaurant-name": "CASA Zan", "restaurant-bookpeople": "3"}
    assert list(answer["changed"]) == ["restaurant-name"]
    turn, edit = session.get_history()
    assert turn["hint_counts"] == {"restaurant-name": 1, "hotel-name": 1}
    assert (edit["kind"], edit["state"]) == ("edit", answer["state"])


def test_the_turn_that_an_undo_uncovers_can_be_continued(session):
    for text in ("Hello.", START, "Never mind."):
        session.post_turn(text)
    session.undo()
    answer = assert_ok(session.post_turn(END, continues=True))
    assert (answer["turn"], answer["state"]) == (2, STATE)


def test_a_joined_turn_has_the_limit_of_any_turn(session):
    before = assert_ok(session.post_turn("a " * (MAX_UTTERANCE // 2 - 1)))
    assert "without `continues`" in assert_error(session.post_turn("abc", continues=True), 422)
    assert assert_ok(session.get()) == before


def test_a_tracker_gives_one_belief_for_each_part(tracker):
    first, last = tracker.track([Turn(user=START), Turn(user=END, continues=True)])
    assert first == tracker.track([Turn(user=START)])[0]
    assert last == tracker.track([Turn(user=f"{START} {END}")])[0]


def test_n_best_lists_are_joined_by_probability():
    first = Turn(asr=[{"text": "for two", "score": 0.75}, {"text": "four two", "score": 0.25}])
    second = Turn(asr=[{"text": "nights", "score": 0.6}, {"text": "knights", "score": 0.4}])
    joined = join_turns(first, second).asr
    assert [each.text for each in joined] == ["for two nights", "for two knights"]
    assert [each.score for each in joined] == pytest.approx([0.45, 0.3])
    assert join_turns(Turn(user="for "), Turn(user="two")).user == "for two"
