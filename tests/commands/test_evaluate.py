import json
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

from hyst.client import Client, NotFound, Session
from hyst_models.errors import HystError

FOOD = "I am looking for an italian restaurant."
MARKUP = "<img src=x onerror=alert(1)>[/bold]\x1b[2J"
CORRECT_TURN = {"user": FOOD, "state": {"restaurant-food": "Italian"}}


@pytest.fixture
def write_dialogues(tmp_path):
    def write_dialogues(**dialogues):
        lines = (json.dumps({"id": id, "turns": turns}) for id, turns in dialogues.items())
        (tmp_path / "dev.jsonl").write_text("\n".join(lines))
        return tmp_path / "dev.jsonl"

    return write_dialogues


@pytest.fixture
def corpus(write_dialogues):
    """The model predicts one dialogue correctly, and cannot predict the other."""
    incorrect = {"user": FOOD, "state": {"restaurant-food": MARKUP, "spa-day": "monday"}}
    return write_dialogues(correct=[CORRECT_TURN, {"user": "Thanks."}], **{MARKUP: [incorrect]})


def test_json_is_all_that_goes_to_stdout(run_hyst, corpus, tmp_path):
    report = json.loads(
        run_hyst("evaluate", corpus, "--json", "--html", tmp_path / "r.html").stdout
    )
    assert report["model"]["name"] == "multiwoz-hyst"
    assert (report["turns"], report["labelled_turns"], report["joint_goal"]) == (3, 2, 0.5)
    assert report["slots"]["restaurant-food"]["in_play"] == {
        "accuracy": 0.5,
        "right": 1,
        "total": 2,
    }
    assert report["slot_f1"]["f1"] == 0.4
    assert report["unknown_slots"] == ["spa-day"]
    assert report["errors"][0]["context"][0]["user"] == FOOD


def test_tables_show_the_metrics_and_keep_text_as_text(run_hyst, corpus):
    output = run_hyst("evaluate", corpus).stdout
    assert re.search(r"Joint goal accuracy +50.0%", output)
    assert "count as errors: spa-day" in output
    assert r"[/bold]\x1b[2J" in output
    assert "\x1b" not in output


def test_the_html_file_is_private_even_if_it_replaces_a_public_one(run_hyst, corpus, tmp_path):
    (path := tmp_path / "report.html").touch(0o644)
    run_hyst("evaluate", corpus, "--html", path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_intents_and_acts_are_scored_for_a_schema_file(run_hyst, write_dialogues, schema_file):
    # A silent turn has no intent and no act, whatever the model.
    turns = [
        {"user": "", "intent": None, "acts": []},
        {"user": "", "intent": "BOOK_ROOM", "acts": ["thank"]},
    ]
    arguments = "evaluate", write_dialogues(only=turns), "--model", schema_file
    report = json.loads(run_hyst(*arguments, "--json").stdout)
    assert (report["intent_accuracy"], report["act_f1"]["recall"]) == (0.5, 0)
    output = run_hyst(*arguments, "--html", html_path := schema_file.with_suffix(".html")).stdout
    assert re.search(r"Intent accuracy +50.0% *\nAct F1 +0.0%", output)
    assert re.search(r"book_room +0.0%", output)
    assert "<dt>Intent accuracy</dt><dd>50.0%</dd>" in html_path.read_text(encoding="utf-8")


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()


def test_the_page_can_be_browsed_and_keeps_markup_as_text(run_hyst, corpus, tmp_path, page):
    run_hyst("evaluate", corpus, "--html", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator(".summary dd").first.inner_text() == "50.0%"
    assert page.locator("circle").count() == 1
    assert page.locator("img").count() == 0
    assert "<img src=x" in page.locator("summary").first.inner_text()
    assert page.locator("details:visible").count() == 2
    page.get_by_label("Filter").fill("SPA monday")
    page.locator("details:visible summary").click()
    assert FOOD in page.locator("details:visible").inner_text()


@pytest.mark.parametrize(
    ("turn", "options", "message"),
    [
        ({"user": FOOD}, [], "has no labels"),
        ({"user": FOOD, "state": {"food": "italian"}}, [], "has none of them.*--model"),
        (CORRECT_TURN, ["--model", "absent"], "There is no model 'absent'"),
        (CORRECT_TURN, ["--html", "train.jsonl"], "ends in .html"),
        (CORRECT_TURN, ["--html", "absent/report.html"], "There is no directory absent"),
    ],
)
def test_an_invalid_run_is_rejected_before_tracking(
    run_hyst, write_dialogues, turn, options, message
):
    with pytest.raises(HystError, match=message):
        run_hyst("evaluate", write_dialogues(only=[turn]), *options)


def test_an_error_prints_a_message_and_no_traceback(write_dialogues):
    command = [sys.executable, "-c", "from hyst.cli import main; main()", "evaluate"]
    result = subprocess.run(
        [*command, write_dialogues(a=[{"usr": FOOD}])], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (1, "")
    assert re.fullmatch(r"Error: .*dev.jsonl, line 1: .*Did you mean 'user'\?\n", result.stderr)


@pytest.fixture
def session_ids(monkeypatch):
    """The ids of the sessions that get a turn. The turn "Ctrl-C" is interrupted once it is sent."""
    ids = set()
    send = Session.turn

    def turn(session, **fields):
        ids.add(session.id)
        answer = send(session, **fields)
        if fields["user"] == "Ctrl-C":
            raise KeyboardInterrupt
        return answer

    monkeypatch.setattr(Session, "turn", turn)
    return ids


def assert_deleted(ids, url):
    with Client(url) as client:
        for id in ids:
            with pytest.raises(NotFound):
                client.session(id).get()


def test_a_replay_scores_as_the_model_does_in_process(run_hyst, corpus, server_url, session_ids):
    local = json.loads(run_hyst("evaluate", corpus, "--json").stdout)
    remote = json.loads(run_hyst("evaluate", corpus, "--json", "--url", server_url).stdout)
    for key in ("model", "joint_goal", "slots", "operations", "seen", "unseen"):
        assert remote[key] == local[key]
    assert remote["ece"] == pytest.approx(local["ece"], abs=1e-3)
    assert len(session_ids) == 2
    assert "correct" not in session_ids
    assert_deleted(session_ids, server_url)


def test_a_replay_sends_now_and_continues(run_hyst, write_dialogues, server_url):
    first = {"user": "I am looking for an italian", "now": "2027-01-12T09:30:00+01:00"}
    corpus = write_dialogues(
        only=[first, CORRECT_TURN | {"user": "restaurant.", "continues": True}]
    )
    report = json.loads(run_hyst("evaluate", corpus, "--json", "--url", server_url).stdout)
    assert (report["labelled_turns"], report["joint_goal"]) == (1, 1)


def test_an_interrupted_replay_leaves_no_session(
    run_hyst, write_dialogues, server_url, session_ids
):
    run_hyst(
        "evaluate",
        write_dialogues(only=[CORRECT_TURN, {"user": "Ctrl-C"}]),
        "--url",
        server_url,
        status=130,
    )
    assert len(session_ids) == 1
    assert_deleted(session_ids, server_url)
