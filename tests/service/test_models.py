"""Several models on offer, and sessions that outlive a model's version."""

import shutil

import pytest

from calls import SessionCaller, assert_error, assert_ok, sum_metric
from hyst_models.artifacts.artifact import list_bundled_models
from hyst_testing.servers import Service

ITALIAN = "I am looking for an italian restaurant."
EAST = "The restaurant should be in the east."


def test_the_bundled_models_are_described(server, tracker):
    listed = assert_ok(server.http.get("/models"))
    assert [model["name"] for model in listed["models"]] == list_bundled_models()
    assert listed["default"] == tracker.name
    detail = assert_ok(server.http.get(f"/models/{tracker.name}"))
    assert "east" in detail.pop("values")["hotel-area"]
    assert detail == listed["models"][0]
    assert (detail["version"], detail["default"]) == (tracker.version, True)
    assert [slot["name"] for slot in detail["slots"]] == list(tracker.schema.by_name)
    assert set(detail["routes"]) == set(tracker.schema.by_name)


def test_glad_answers_in_the_same_shape_and_says_what_it_cannot_do(server, session_id):
    detail = assert_ok(server.http.get("/models/woz-glad"))
    assert (detail["backend"], detail["routes"]) == ("glad", {})
    assert any("hint" in limit for limit in detail["limits"])
    session = SessionCaller(session_id, server)
    unknown = session.post_turn(ITALIAN, model="woz-glad", hints={"food": ["Klingon"]})
    assert "'Klingon' is not one of them" in assert_error(unknown, 422)
    answer = assert_ok(session.post_turn(ITALIAN, model="woz-glad"))
    assert (answer["turn"], answer["state"]) == (1, {"food": "italian"})
    assert answer["slots"]["food"]["source"] == "glad"
    assert assert_ok(session.post_turn(EAST))["state"] == {"food": "italian", "area": "east"}
    assert_ok(session.undo())
    assert assert_ok(session.post_turn("A cheap one."))["state"] == {
        "food": "italian",
        "pricerange": "cheap",
    }


def test_the_first_turn_chooses_a_model_which_is_loaded_at_startup(start_server, model_copy):
    other = model_copy(name="other model")
    service = start_server(env={"HYST_MODEL": f"multiwoz-hyst,{other}"})
    shutil.rmtree(other)
    assert_ok(service.http.get("/models/other model"))
    session = SessionCaller("a", service)
    assert_ok(session.post_turn("", model="other model"))
    assert assert_ok(session.post_turn(""))["model"]["name"] == "other model"
    assert "'other model'" in assert_error(session.post_turn("", model="multiwoz-hyst"), 409)


def test_a_session_continues_through_a_rolling_deploy(server, start_server, model_copy, session_id):
    new = start_server("--store", server.database, "--model", model_copy(version="next"))
    reference = SessionCaller(f"steady-{session_id}", server)
    rolling = SessionCaller(session_id, server, new)
    for text in (ITALIAN, EAST, "Make it cheap.", "Book it for 2 people."):
        answer = assert_ok(rolling.post_turn(text))
        assert answer["state"] == assert_ok(reference.post_turn(text))["state"]
    assert answer["model"]["version"] == "next"
    assert sum_metric(new, "hyst_recalls_total") == 2
    assert assert_ok(rolling.undo())["state"] == assert_ok(reference.undo())["state"]


def test_only_a_session_that_named_no_model_follows_the_default(
    server, start_server, model_copy, session_id
):
    new = start_server("--store", server.database, "--model", model_copy(name="renamed"))
    implicit = SessionCaller(f"follower-{session_id}", server, new)
    state = assert_ok(implicit.post_turn(ITALIAN))["state"]
    moved = assert_ok(implicit.post_turn(""))
    assert (moved["model"]["name"], moved["state"]) == ("renamed", state)
    assert_ok(SessionCaller(session_id, server).post_turn(ITALIAN, model="multiwoz-hyst"))
    explicit = SessionCaller(session_id, new)
    assert "renamed" in assert_error(explicit.post_turn(""), 409)
    assert assert_ok(explicit.post_turn("", model="renamed"))["state"] == state


@pytest.mark.parametrize("text", ["Hello.", "I need a train to Ely."])
def test_a_session_does_not_move_to_a_model_without_its_slots(server, woz_server, session_id, text):
    session, elsewhere = SessionCaller(session_id, server), SessionCaller(session_id, woz_server)
    before = assert_ok(session.post_turn(text))
    for response in (elsewhere.post_turn(EAST), elsewhere.patch_state({"area": "east"})):
        assert "'woz-glad' lacks 30 of its slots" in assert_error(response, 409)
    assert assert_ok(elsewhere.get()) == before
    # A move that the caller asks for needs only the slots that are set.
    requested_move = elsewhere.post_turn(EAST, model="woz-glad")
    assert requested_move.status_code == (409 if before["state"] else 200)


@pytest.fixture(scope="module")
def woz_server(server, tmp_path_factory):
    options = ("--store", server.database, "--model", "woz-glad")
    with Service(tmp_path_factory.getbasetemp(), *options) as service:
        yield service
