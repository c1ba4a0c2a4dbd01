"""Races, repeats, conditions and lost replies."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from calls import SessionCaller, assert_error, assert_ok
from hyst_models.dialogue.turn import Turn
from hyst_testing.lossy_proxy import LossyProxy
from hyst_testing.servers import Service, create_environment

AREAS = ("north", "south", "east", "west", "centre")


def run_concurrently(call, count):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(call, range(count)))


def test_concurrent_turns_are_put_in_order(session, tracker):
    texts = [f"A hotel in the {AREAS[n % 5]} for {n + 1} people." for n in range(40)]
    answers = run_concurrently(lambda n: assert_ok(session.post_turn(texts[n])), len(texts))
    assert sorted(answer["turn"] for answer in answers) == list(range(1, 41))
    history = session.get_history()
    replay = tracker.track(Turn(user=turn["user"]) for turn in history)
    for text, answer in zip(texts, answers, strict=True):
        assert history[answer["turn"] - 1]["user"] == text
        assert replay[answer["turn"] - 1].state == answer["state"]


def test_concurrent_repeats_apply_once(session):
    answers = run_concurrently(lambda _: session.post_turn("hello", key="k"), 12)
    assert len({answer.content for answer in answers}) == 1
    assert sum("idempotent-replayed" not in answer.headers for answer in answers) == 1
    assert len(session.get_history()) == 1


def test_one_of_many_writes_wins_a_revision(session):
    revision = assert_ok(session.post_turn(""))["revision"]
    answers = run_concurrently(lambda _: session.post_turn("hello", match=revision), 12)
    assert sorted(answer.status_code for answer in answers) == [200] + [412] * 11


def test_a_repeat_outlives_later_turns_its_own_if_match_and_an_undo(session):
    conditions = {"key": "k", "match": session.post_turn("").headers["etag"]}
    first = session.post_turn("hello", **conditions)
    session.undo()
    for _ in range(40):
        session.post_turn("")
    replay = session.post_turn("hello", **conditions)
    assert (replay.content, replay.headers["etag"]) == (first.content, first.headers["etag"])
    assert assert_ok(session.get())["turn"] == 41


def test_a_key_belongs_to_one_request(session):
    first = assert_ok(session.send("POST", "/turns", {"user": "a", "system": "b"}, key="k"))
    assert assert_ok(session.send("POST", "/turns", {"system": "b", "user": "a"}, key="k")) == first
    for other in (session.post_turn("c", key="k"), session.undo(key="k"), session.delete(key="k")):
        assert "Idempotency-Key" in assert_error(other, 422)
    assert_ok(session.patch_state({"hotel-area": None}, key="e"))
    assert_error(session.patch_state({"hotel-stars": None}, key="e"), 422)


def test_an_error_does_not_consume_its_key(session):
    assert_error(session.undo(key="k"), 404)
    assert assert_ok(session.post_turn("", key="k"))["turn"] == 1


def test_a_repeated_delete_does_not_delete_the_next_session(session):
    for key in ("first", "second"):
        session.post_turn("")
        assert session.delete(key=key).status_code == 204
    assert_error(session.get(), 404)
    kept = assert_ok(session.post_turn(""))
    assert session.delete(key="first").headers["idempotent-replayed"] == "true"
    assert assert_ok(session.get()) == kept


def test_if_match_guards_every_write_and_outlives_a_delete(session):
    assert "expired" in assert_error(session.post_turn("", match="*"), 412)
    old = assert_ok(session.post_turn(""))["revision"]
    session.delete()
    now = assert_ok(session.post_turn(""))["revision"]
    for write in (session.undo, session.delete):
        assert_error(write(match=old), 412)
    assert_error(session.patch_state({}, match=old), 412)
    assert_error(session.post_turn("", match=old, params={"dry_run": "true"}), 412)
    for form in ("{}", '"{}"', 'W/"{}"', '"other", "{}"', "*"):
        now = assert_ok(session.post_turn("", match=form.format(now)))["revision"]


def test_a_quoted_key_is_the_same_key(session):
    for quoted, bare in (('"abc"', "abc"), (r'"a\"b\\c"', r'a"b\c')):
        first = session.post_turn("", key=quoted)
        assert session.post_turn("", key=bare).content == first.content
    assert len(session.get_history()) == 2
    assert_error(session.post_turn("", key='""'), 422)


def test_a_retry_with_now_gets_the_first_response(session):
    first = session.post_turn("", key="k", now="2027-01-04T09:30:00Z", continues=None)
    assert session.post_turn("", key="k", now="2027-01-04T09:30:00+00:00").content == first.content
    assert_error(session.post_turn("", key="k", now="2027-01-05T09:30:00Z"), 422)


def test_if_none_match_validates_reads_and_guards_creation(replicas, session):
    def send_request(method, path, tag, **options):
        headers = {"If-None-Match": tag}
        return replicas[0].http.request(method, session.path + path, headers=headers, **options)

    assert_error(send_request("GET", "", "*"), 404)
    tag = send_request("POST", "/turns", "*", json={"user": ""}).headers["etag"]
    assert_error(send_request("POST", "/turns", "*", json={"user": ""}), 412)
    assert_error(send_request("DELETE", "", tag), 412)
    for path in ("", "/turns"):
        cached = send_request("GET", path, f'"other", W/{tag}')
        assert (cached.status_code, cached.content, cached.headers["etag"]) == (304, b"", tag)
    session.post_turn("")
    assert assert_ok(send_request("GET", "", tag))["turn"] == 2


@pytest.fixture(scope="module")
def lossy(redis_server, tmp_path_factory):
    with (
        LossyProxy(redis_server.port) as proxy,
        Service(tmp_path_factory.getbasetemp(), "--store", proxy.url, "--store-timeout", 6) as one,
    ):
        yield proxy, one


@pytest.mark.parametrize("failure_mode", ["close", "silence"])
def test_a_lost_reply_doubles_nothing_even_without_a_key(
    lossy, redis_replicas, session_id, failure_mode
):
    proxy, service = lossy
    session, other_writer = (
        SessionCaller(session_id, service),
        SessionCaller(session_id, *redis_replicas),
    )
    lost = proxy.lost_count
    proxy.lose_next_commit(failure_mode, before_failure=lambda: other_writer.post_turn("second"))
    assert assert_ok(session.post_turn("first"))["turn"] == 1
    assert [turn["user"] for turn in session.get_history()] == ["first", "second"]
    proxy.lose_next_commit("close")
    assert assert_ok(session.undo())["turn"] == 1
    assert (proxy.lost_count, len(session.get_history())) == (lost + 2, 1)


def test_a_resent_commit_never_applies_after_a_delete(lossy, redis_replicas, session_id):
    proxy, service = lossy
    session, other_writer = (
        SessionCaller(session_id, service),
        SessionCaller(session_id, *redis_replicas),
    )
    session.post_turn("old")
    proxy.lose_next_commit("close", before_failure=lambda: other_writer.post_turn("new"))
    assert session.delete().status_code == 204
    assert [turn["user"] for turn in session.get_history()] == ["new"]
    proxy.lose_next_commit("close", before_failure=other_writer.delete)
    assert_error(session.post_turn("erased"), 503)
    assert_error(session.get(), 404)


def test_a_resent_first_turn_does_not_restore_a_deleted_session(lossy, redis_replicas, session_id):
    proxy, service = lossy
    session = SessionCaller(session_id, service)
    proxy.lose_next_commit("close", SessionCaller(session_id, *redis_replicas).delete)
    assert_error(session.post_turn("erased"), 503)
    assert_error(session.get(), 404)
    proxy.lose_next_commit("close")
    assert assert_ok(session.post_turn("kept"))["turn"] == 1


def test_a_turn_costs_two_round_trips_and_the_same_bytes_throughout(lossy, session_id):
    proxy, service = lossy
    session = SessionCaller(session_id, service)
    costs = []
    for number in range(300):
        commands, moved = len(proxy.commands), proxy.bytes_moved
        assert_ok(session.post_turn("A cheap hotel in the north.", key=str(number)))
        costs.append((proxy.commands[commands:], proxy.bytes_moved - moved))
    (_, early), (commands, late) = costs[40], costs[-1]
    assert commands == ["HMGET", "EVALSHA"]
    assert late < 1.05 * early


def test_the_short_fault_run():
    script = Path(__file__).parents[2] / "benchmarks" / "faults.py"
    command = [sys.executable, script, "--turns", "300", "--faults", "4"]
    run = subprocess.run(command, capture_output=True, text=True, env=create_environment())
    assert run.returncode == 0, run.stdout + run.stderr
    report = json.loads(run.stdout)
    assert list(report["errors"].values()) == [0] * 6
    assert report["load"]["turns acknowledged"] >= 300
    assert report["load"]["Redis replies lost"] in range(1, 300)
    assert report["faults"] == {
        "replica kills": 1,
        "model reloads": 1,
        "Redis kills": 1,
        "planned failovers": 1,
    }
