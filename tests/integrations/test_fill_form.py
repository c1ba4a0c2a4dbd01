import runpy
import subprocess
import sys
from types import SimpleNamespace

import pytest

import hyst
from manual import ROOT

PROGRAM, SCHEMA = ROOT / "examples" / "fill_form.py", ROOT / "examples" / "piano_tuner.yaml"
choose_reply = runpy.run_path(PROGRAM)["choose_reply"]
STATE = {"booking_reference": "AB1234"}
SUMMARY = "You want to cancel a visit: the booking reference is AB1234. Is that correct?"


@pytest.fixture(scope="module")
def model(server_url):
    with hyst.Client(server_url) as client:
        yield client.put_model(SCHEMA.stem, SCHEMA)
        client.delete_model(SCHEMA.stem)


@pytest.mark.parametrize(
    ("fields", "previous", "expected"),
    [
        (
            {"intent": None},
            "",
            ("Would you like to book a piano tuning, or cancel a visit?", False),
        ),
        ({"missing": ["visit_date"]}, "", ("Please tell me the day of the visit.", False)),
        ({"acts": ["affirm"]}, "Anything else?", (SUMMARY, False)),
        ({"acts": ["affirm", "goodbye"]}, SUMMARY, (f"Done: cancel_visit {STATE}", True)),
        ({"acts": ["affirm"], "changed": STATE}, SUMMARY, (SUMMARY, False)),
        ({"acts": ["negate"]}, SUMMARY, ("What should I change?", False)),
        ({"acts": ["repeat"]}, "Which day?", ("Which day?", False)),
        ({"acts": ["handoff"]}, SUMMARY, ("I will put you through to a person.", True)),
        ({"acts": ["goodbye"]}, "", ("Goodbye.", True)),
    ],
)
def test_the_reply_follows_the_intent_missing_slots_and_acts(model, fields, previous, expected):
    defaults = {"intent": "cancel_visit", "state": STATE, "changed": {}, "missing": [], "acts": []}
    assert choose_reply(model, SimpleNamespace(**defaults | fields), previous) == expected


def test_it_runs_as_a_program(model, server_url):
    def run_program(source):
        command = [sys.executable, PROGRAM, source, server_url]
        return subprocess.run(command, input="I want to cancel a visit.\n", **options)

    options = {"capture_output": True, "text": True}
    assert "> Please tell me the booking reference." in run_program(SCHEMA).stdout
    assert "nothing" in run_program("nothing").stderr
    assert len(PROGRAM.read_text().splitlines()) < 60
