import asyncio
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import hyst

FOOD = "I am looking for an italian restaurant."


def test_a_dialogue_with_an_edit_an_undo_and_a_delete(client, session):
    first = session.turn(FOOD)
    assert (first.session_id, first.turn, first.revision) == (session.id, 1, session.revision)
    assert first.changed["restaurant-food"] == hyst.Change(None, "italian")
    assert 0.9 < first.slots["restaurant-food"].confidence <= 1

    edited = session.edit({"restaurant-food": None, "restaurant-bookpeople": "3"})
    assert "restaurant-food" not in edited.state
    assert edited.slots["restaurant-bookpeople"].source == "edit"
    second = session.turn("In the north, please.", system="What area would you like?")
    assert second.state["restaurant-area"] == "north"
    assert session.get() == second

    assert session.undo().state == edited.state
    assert [(entry.kind, entry.user) for entry in session.history()] == [
        ("turn", FOOD),
        ("edit", None),
    ]
    session.delete()
    with pytest.raises(hyst.NotFound):
        client.session(session.id).get()
    assert session.turn("").turn == 1


def test_every_field_of_a_turn_arrives(session):
    asr = [{"text": FOOD, "score": 0.9}]
    acts = [{"act": "request", "slot": "food"}]
    session.turn(asr=asr, system="Hello.", system_acts=acts, hints={"hotel-name": ("A", "B")})
    [entry] = session.history()
    assert (entry.asr, entry.system, entry.system_acts) == (asr, "Hello.", acts)
    assert entry.hint_counts == {"hotel-name": 2}


def test_a_dry_run_stores_nothing(session):
    assert session.turn(FOOD, dry_run=True).state["restaurant-food"] == "italian"
    assert session.turn("").turn == 1


def test_the_history_is_whole_even_if_written_between_pages(
    connect, server, session_id, relay, monkeypatch
):
    monkeypatch.setattr("hyst.client.asynchronous._PAGE_SIZE", 2)
    session = connect(server.url, via=relay).session(session_id)
    for text in "abcd":
        session.turn(text)
    assert session.history_page(1, 2).next == 3

    def rewrite(request):
        other = hyst.Client(server.url, http=server.http).session(session_id)
        for _ in range(3):
            other.undo()
        for text in "xyzw":
            other.turn(text)
        return relay.forward(request)

    relay.script = [relay.forward, rewrite]
    assert "".join(entry.user for entry in session.history()) == "axyzw"


def test_any_id_is_a_session_of_its_own(client, session_id):
    unusual_ids = ["+44 77", "a@b.org", "a/turns", "a%2Fturns", "a?b#c", "../models", "é話😀", " "]
    for name in [".", "..", *(each + session_id for each in unusual_ids)]:
        session = client.session(name)
        answer = session.turn("", idempotency_key=name + session_id)
        assert (answer.session_id, answer.turn) == (name, 1)
        session.delete()


def test_models_probes_and_metrics(client):
    default = client.models()[0]
    assert (default.name, default.default, default.stored) == ("multiwoz-hyst", True, False)
    assert "restaurant-food" in [slot.name for slot in default.slots]
    assert "italian" in client.model(default.name).values["restaurant-food"]
    assert client.healthy()
    assert client.ready()
    assert "hyst_requests_total" in client.metrics()


def test_errors_carry_the_services_explanation(client, session):
    with pytest.raises(hyst.InvalidRequest, match="Unknown model 'nope'"):
        client.session(session.id, model="nope").turn("")
    with pytest.raises(hyst.InvalidRequest, match="Did you mean 'system'"):
        session.turn("", sistem="Hi")
    with pytest.raises(hyst.InvalidRequest, match="not valid JSON"):
        session.turn("\ud800")
    session.turn("")
    with pytest.raises(hyst.InvalidRequest, match="Did you mean 'hotel-area'") as caught:
        session.edit({"hotel-aera": "east"})
    # Process pools and task queues pass errors on in this way.
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.status, error.request_id) == (422, caught.value.request_id)
    assert len(error.request_id) == 16
    session.undo()
    with pytest.raises(hyst.Conflict, match="no turn left"):
        session.undo()
    with pytest.raises(hyst.NotFound, match="Unknown model"):
        client.model("a/b")


def test_writers_on_threads_and_tasks_are_all_taken(server_url, session_id):
    async def write_concurrently():
        # The blocking client works inside a running loop too, as in a notebook.
        assert client.ready()
        async with hyst.AsyncClient(server_url) as other:
            session = other.session(session_id)
            return await asyncio.gather(*map(session.turn, "abcd"))

    with hyst.Client(server_url) as client, ThreadPoolExecutor(4) as pool:
        answers = [
            *pool.map(client.session(session_id).turn, "abcd"),
            *asyncio.run(write_concurrently()),
        ]
    assert sorted(answer.turn for answer in answers) == list(range(1, 9))
