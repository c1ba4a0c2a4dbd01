"""The processors in a real Pipecat pipeline, which pipecat_call.py runs in its own environment."""

import json
import subprocess
from pathlib import Path

import pytest

from hyst_testing.servers import TIMEOUT_SECONDS, create_environment
from manual import ROOT

SESSION_ID = "pipecat-call"


@pytest.fixture(scope="module")
def calls(prepare_environment, server_url):
    program = Path(__file__).with_name("pipecat_call.py")
    command = [prepare_environment("pipecat"), program, server_url, SESSION_ID]
    env = create_environment(PYTHONPATH=str(ROOT / "service"), LOGURU_LEVEL="WARNING")
    return json.loads(subprocess.check_output(command, env=env, timeout=TIMEOUT_SECONDS))


def test_a_belief_precedes_each_final_transcript_even_when_interrupted(calls):
    italian = {"restaurant-food": "italian"}
    assert calls[0] == [
        ["interim", 1, {"restaurant-food": "chinese"}],
        ["final", 1, {}],
        ["transcript", "I am looking for"],
        ["final", 1, italian],
        ["transcript", "an italian restaurant"],
        ["transcript", ""],
        ["final", 2, italian | {"restaurant-area": "north"}],
        ["transcript", "in the north"],
        ["final", 2, italian | {"restaurant-area": "north"}],
        ["transcript", "please"],
    ]


def test_split_utterances_are_stored_as_one_turn_and_interim_ones_are_not(calls, server):
    turns = server.http.get(f"/sessions/{SESSION_ID}/turns").json()["turns"]
    assert [(turn["system"], turn["user"]) for turn in turns] == [
        ("", "I am looking for an italian restaurant"),
        ("What area?", "in the north please"),
    ]


def test_a_failure_is_reported_and_the_transcript_continues_downstream(calls):
    transcript, (kind, message) = calls[1]
    assert (transcript, kind) == (["transcript", "hello"], "error")
    assert "422" in message
