import shutil
from datetime import datetime

import pytest

from hyst_models.errors import CorpusError


def create_user_turn(service, requested=(), **values):
    state = {"slot_values": values, "requested_slots": requested}
    return {"speaker": "USER", "utterance": "Yes", "frames": [{"service": service, "state": state}]}


def create_service(name, *tracked):
    slots = [{"name": slot, "description": f"The {slot}"} for slot in (*tracked, "price")]
    return {"service_name": name, "slots": slots, "intents": [{"required_slots": tracked}]}


@pytest.fixture
def schema_guided_source(write_source):
    ferry = create_user_turn("Ferry_1", port=["Oban", "oban harbour"])
    return write_source(
        {
            "train/dialogues_001.json": [
                {
                    "dialogue_id": "1",
                    "turns": [ferry, create_user_turn("Bikes_2", ["price"], size=["M"])],
                },
                {"dialogue_id": "2", "turns": [ferry]},
            ],
            "train/schema.json": [
                create_service("Ferry_1", "port", "deck"),
                create_service("Bikes_2", "size"),
            ],
        }
    )


def test_schema_guided_state_persists_across_services(schema_guided_source, run_convert):
    last = run_convert(schema_guided_source).splits["train"]["1"][-1]
    assert last["state"] == {"Ferry_1-port": ["Oban", "oban harbour"], "Bikes_2-size": "M"}
    assert last["requested"] == ["Bikes_2-price"]


def test_one_service_gets_plain_slot_names_and_its_schema(schema_guided_source, run_convert):
    result = run_convert(schema_guided_source, "--service", "ferry_1")
    assert list(result.splits["train"]) == ["2"]
    described = {slot.name: slot.description for slot in result.schema.slots}
    assert described == {"port": "The port", "deck": "The deck"}
    assert result.schema.requestable == ["price"]
    with pytest.raises(CorpusError, match="Its services are: Bikes_2, Ferry_1"):
        run_convert(schema_guided_source, "--service", "Ferry")


def test_schema_guided_intents_and_acts(write_source, run_convert):
    def create_turn(intent, *acts):
        frame = {
            "service": "Ferry_1",
            "state": {"active_intent": intent},
            "actions": [{"act": act} for act in acts],
        }
        return {"speaker": "USER", "utterance": "Yes", "frames": [frame]}

    turns = [create_turn("Book", "INFORM_INTENT"), create_turn("NONE", "THANK_YOU", "NEGATE")]
    ferry = create_service("Ferry_1", "port") | {
        "intents": [{"name": "Book", "required_slots": ["port"]}]
    }
    dialogues = [{"dialogue_id": "1", "turns": turns}]
    result = run_convert(
        write_source({"train/dialogues_001.json": dialogues, "train/schema.json": [ferry]})
    )
    labels = [(turn["intent"], turn["acts"]) for turn in result.splits["train"]["1"]]
    assert labels == [("Book", []), ("Book", ["negate", "thank"])]
    assert result.schema.get_missing_slots("Book", {}) == ["port"]


def test_convlab_acts_are_labelled_where_both_affirm_and_negate_occur(write_source, run_convert):
    turns = [
        {"speaker": "user", "utterance": "Well", "dialogue_acts": {"binary": [{"intent": intent}]}}
        for intent in ("affirm", "negate", "inform")
    ]
    result = run_convert(write_source({"dialogues.json": [{"dialogue_id": "1", "turns": turns}]}))
    assert [turn["acts"] for turn in result.splits["dialogues"]["1"]] == [
        ["affirm"],
        ["negate"],
        [],
    ]


def test_convlab_ontology_becomes_the_schema(write_source, run_convert):
    turn = {"speaker": "user", "utterance": "Oban", "state": {"ferry": {"port": "Oban|OBN"}}}
    deck = {"description": "Where to sit", "is_categorical": True, "possible_values": ["top"]}
    source = write_source(
        {
            "dialogues.json": [{"dialogue_id": "f-0", "data_split": "test", "turns": [turn]}],
            "ontology.json": {
                "domains": {"ferry": {"slots": {"deck": deck}}},
                "state": {"ferry": {"port": "", "deck": ""}},
            },
        }
    )
    result = run_convert(source)
    expected = {"system": "", "user": "Oban", "state": {"ferry-port": ["Oban", "OBN"]}}
    assert result.splits == {"test": {"f-0": [expected]}}
    assert result.schema.by_name["ferry-deck"].values == ["top"]


def test_woz(write_source, run_convert):
    turn = {
        "system_transcript": "Cheap? Where? ",
        "system_acts": ["area", ["price range", "cheap"]],
        "transcript": "Yes, in the center. Phone?",
        "belief_state": [
            {"act": "inform", "slots": [["area", "center"]]},
            {"act": "inform", "slots": [["price range", "cheap"]]},
            {"act": "request", "slots": [["slot", "phone"]]},
        ],
    }
    informable = {"area": ["centre"], "price range": ["cheap"], "request": ["phone"]}
    source = write_source(
        {
            "data/woz_validate_en.json": [{"dialogue_idx": 7, "dialogue": [turn]}],
            "data/woz_validate_it.json": [{"dialogue_idx": 8, "dialogue": [turn]}],
            "data/woz_validate_it_en.json": [{"dialogue_idx": 9, "dialogue": [turn]}],
            "ontologies/ontology_dstc2_en.json": {"informable": informable},
        }
    )
    result = run_convert(source)
    expected = {
        "system": "Cheap? Where?",
        "system_acts": [
            {"act": "request", "slot": "area"},
            {"act": "confirm", "slot": "pricerange", "value": "cheap"},
        ],
        "user": "Yes, in the center. Phone?",
        "state": {"area": "centre", "pricerange": "cheap"},
        "requested": ["phone"],
    }
    assert result.splits == {"dev": {"7": [expected]}}
    assert list(result.schema.by_name) == ["area", "pricerange"]


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_dstc2_as_a_directory_or_an_archive(write_source, run_convert, tmp_path, packing):
    acts = [
        {"act": "welcomemsg", "slots": []},
        {"act": "request", "slots": [["slot", "food"]]},
        {"act": "inform", "slots": [["count", 3]]},
    ]
    hypotheses = [
        {"asr-hyp": "tie food", "score": -0.693147},
        {"asr-hyp": "thai food", "score": -1e9},
    ]
    turn = {
        "output": {"transcript": "What food?", "dialog-acts": acts},
        "input": {"live": {"asr-hyps": hypotheses}},
    }
    label = {
        "transcription": "thai food",
        "goal-labels": {"food": "thai"},
        "requested-slots": [],
        "semantics": {"json": [{"act": "negate"}, {"act": "inform"}]},
    }
    source = write_source(
        {
            "data/May/call-1/log.json": {
                "session-id": "call-1",
                "session-date": "2013-05-02",
                "session-time": "10:20:19",
                "turns": [turn],
            },
            "data/May/call-1/label.json": {"turns": [label]},
            "scripts/config/dstc2_dev.flist": "May/call-1\n",
            "__MACOSX/data/May/call-1/log.json": b"\x00\x05",
        }
    )
    if packing:
        source = shutil.make_archive(tmp_path / "dstc2", packing, source)
    expected = {
        "system": "What food?",
        "system_acts": [
            {"act": "welcomemsg"},
            {"act": "request", "slot": "food"},
            {"act": "inform", "slot": "count", "value": "3"},
        ],
        "asr": [{"text": "tie food", "score": 0.5}, {"text": "thai food", "score": 0}],
        "state": {"food": "thai"},
        "requested": [],
        "transcript": "thai food",
        "acts": ["negate"],
        "now": datetime.fromisoformat("2013-05-02T10:20:19+01:00"),
    }
    assert run_convert(source).splits == {"dev": {"call-1": [expected]}}
