"""Replacement of personal values in exported sessions."""

from datetime import UTC, datetime
from random import Random

import pytest

from hyst.sessions.anonymization import Anonymizer
from hyst.sessions.transcripts import Transcript
from hyst_models.corpus.dialogue import Dialogue, LabelledTurn
from hyst_models.dialogue.belief import Belief, Evidence, SlotValue
from hyst_models.schema import Schema
from hyst_models.slot_types.base import ParseContext
from hyst_models.text.words import split_words

NOW = datetime(2027, 1, 4, 9, 30, tzinfo=UTC)
SCHEMA = Schema(
    version=2,
    locale="en-GB",
    timezone="Europe/London",
    slots=[
        {"name": "name", "type": "person"},
        {"name": "guests", "type": "person", "multiple": True},
        {"name": "phone", "type": "phone"},
        {"name": "email", "type": "email"},
        {"name": "plate", "type": "identifier", "mask": "AA99 AAA"},
        {"name": "born", "type": "date", "prefer": "past"},
        {"name": "note"},
        {"name": "people", "type": "count"},
    ],
)


def create_transcript(*turns, beliefs=None):
    dialogue = Dialogue(id="+447700900123", turns=[LabelledTurn(now=NOW, **t) for t in turns])
    return Transcript(dialogue, beliefs or [Belief()] * len(turns), [SCHEMA])


@pytest.mark.parametrize(
    ("slot", "value", "text"),
    [
        ("phone", "+447700900123", "07700 900123"),
        ("phone", "+447700900123", "oh double seven double oh nine double oh one two three"),
        ("email", "paul_green@example.com", "paul underscore green at example dot com"),
        ("plate", "AB12 CDE", "ab12cde"),
        ("born", "1984-05-03", "the third of may nineteen eighty four"),
    ],
)
def test_the_new_text_parses_to_the_new_label(slot, value, text):
    state = {slot: value, "people": "4"}
    transcript = create_transcript({"user": f"Sure: {text}; for 4 people.", "state": state})
    [turn] = Anonymizer(Random(0)).anonymize(transcript).turns
    assert (turn.user[:6], turn.user[-15:]) == ("Sure: ", "; for 4 people.")
    assert text not in turn.user
    assert turn.state[slot] != value
    assert turn.state["people"] == "4"
    matches = SCHEMA.slot_types[slot].parse_text(split_words(turn.user), ParseContext(NOW))
    assert turn.state[slot] in [match.value for match in matches]


def test_no_form_of_a_value_remains_in_any_field():
    state = {"name": "Zorna Quillbyrne", "phone": "+447700938271"}
    turns = [
        {"user": "It's zorna quillbyrne, Q U I L L B Y R N E.", "state": {}},
        {
            "system": "Thanks, Zorna. Is that the number ending in 8271?",
            "system_acts": [{"act": "confirm", "slot": "phone", "value": "+447700938271"}],
            "asr": [{"text": "yes 07700 938271", "score": 0.6}, {"text": "938271", "score": 0.4}],
            "hints": {"name": ["Yevka Oduya"], "note": ["urgent"]},
            "state": state | {"note": "ask for Zorna", "guests": "Zorna Quillbyrne|Yevka Oduya"},
        },
    ]
    anonymizer = Anonymizer(Random(0))
    dialogue = anonymizer.anonymize(create_transcript(*turns))
    content = dialogue.model_dump_json().lower()
    for secret in ("zorna", "quillbyrne", "q u i l l", "8271", "yevka", "oduya", "900123"):
        assert secret not in content
    first, second = dialogue.turns
    new_name = second.state["name"]
    assert new_name.lower() in first.user.lower()
    assert second.state["note"] == f"ask for {new_name.split()[0]}"
    assert second.state["guests"].split("|")[0] == new_name
    assert second.system_acts[0].value == second.state["phone"]
    assert second.system.endswith(f"ending in {second.state['phone'][-4:]}?")
    assert second.hints == {"note": ["urgent"]}
    other = anonymizer.anonymize(create_transcript({"user": "", "state": {"name": state["name"]}}))
    assert (other.id, other.turns[0].state) == ("dialogue-2", {"name": new_name})


def test_a_value_that_an_edit_corrected_is_replaced_too():
    heard = SlotValue("Zorna Kwil", 0.5, "ovst", 1, Evidence("user", "zorna kwil", 5, 15))
    turn = {"user": "It's zorna kwil.", "state": {"name": "Sorna Quill", "phone": "dontcare"}}
    transcript = create_transcript(turn, beliefs=[Belief(1, {"name": heard})])
    [anonymized] = Anonymizer(Random(0)).anonymize(transcript).turns
    assert not {"zorna", "kwil"} & set(split_words(anonymized.user).keys)
    assert anonymized.state["phone"] == "dontcare"
