"""A model-written sample in the layout of each corpus of the base model."""

import gzip
import json
from random import Random

import pytest

from hyst_models.errors import CorpusError
from hyst_training.convert.command import convert
from hyst_training.data.collection import Collection
from hyst_training.recipe import load_recipe


@pytest.fixture
def convert_collection(write_source, tmp_path):
    """Return the one schema record and the one dialogue's turns, as pretraining reads them."""

    def convert_collection(name, files):
        convert(write_source(files), tmp_path / "data", collection=True)
        path = tmp_path / "data" / f"{name}.jsonl.gz"
        assert path.name in {each.file for each in load_recipe("base").collections}
        assert len(gzip.decompress(path.read_bytes()).splitlines()) == 2
        record, dialogue = Collection(path).draw(Random(0))
        return record, [turn.model_dump(exclude_unset=True) for turn in dialogue.turns]

    return convert_collection


def create_service(slot, description):
    slots = [
        {
            "name": slot,
            "description": description,
            "is_categorical": True,
            "possible_values": ["True", "False"],
        },
        {"name": "price"},
    ]
    intents = [{"name": "Book", "required_slots": [slot]}]
    return {"service_name": "Ferry_1", "slots": slots, "intents": intents}


def test_sgd_keeps_one_gap_turn_and_reads_only_the_training_split(convert_collection):
    state = {"active_intent": "Book", "slot_values": {"car": ["True"]}}
    confirmation = {"act": "CONFIRM", "slot": "car", "values": ["True"]}
    turns = [
        {"speaker": "USER", "utterance": "Hello"},
        {"speaker": "USER", "utterance": "Other matters"},
        {
            "speaker": "SYSTEM",
            "utterance": "A car?",
            "frames": [{"service": "Ferry_1", "actions": [confirmation]}],
        },
        {
            "speaker": "USER",
            "utterance": "Yes",
            "frames": [{"service": "Ferry_1", "state": state, "actions": [{"act": "AFFIRM"}]}],
        },
    ]
    files = {
        "train/dialogues_001.json": [{"dialogue_id": "1", "turns": turns}],
        "train/schema.json": [create_service("car", "Has a car")],
        "sgd_x/data/v1/train/schema.json": [create_service("vehicle", "Brings a vehicle")],
        "sgd_x/data/v1/train/dialogues_001.json": "not read",
        "dev/dialogues_001.json": "not read",
        "test/dialogues_001.json": "not read",
    }
    record, (gap, turn) = convert_collection("sgd", files)
    assert record.paraphrases == {"car": [("vehicle", "Brings a vehicle")]}
    assert [(slot.name, slot.values) for slot in record.definition.slots] == [
        ("car", ["yes", "no"])
    ]
    assert gap == {"system": "", "user": "Other matters"}
    assert turn["system_acts"] == [{"act": "confirm", "slot": "car", "value": "yes"}]
    assert (turn["state"], turn["intent"], turn["acts"]) == ({"car": "yes"}, "Book", ["affirm"])


def test_multiwoz_omits_held_out_dialogues_and_open_values(convert_collection):
    log = [
        {"text": "In the north"},
        {"text": "OK", "metadata": {"hotel": {"semi": {"area": "north"}}}},
    ]
    files = {
        "data.json": {f"{name}.json": {"log": log} for name in "ABC"},
        "valListFile.txt": "B.json",
        "testListFile.txt": "C.json",
    }
    record, turns = convert_collection("multiwoz", files)
    assert turns == [{"system": "", "user": "In the north", "state": {"hotel-area": "north"}}]
    assert "north" in record.definition.by_name["hotel-area"].values
    assert record.definition.by_name["hotel-name"].values == []


SNIPS = {"PlayMusic": [{"data": [{"text": "Play "}, {"text": "polka ", "entity": "genre"}]}]}
HWU64 = '\ufeffscenario;intent;answer_annotation\r\n\r\nalarm;set;"Ring at [time : six]"\r\n'
RESTAURANT = {
    "userInput": {"text": "Noon, please"},
    "context": {"requestedSlots": ["time", "time"]},
    "labels": [{"slot": "time", "valueSpan": {"endIndex": 4}}],
}


@pytest.mark.parametrize(
    ("name", "files", "expected"),
    [
        (
            "snips",
            {"train_PlayMusic_full.json": SNIPS, "train_PlayMusic.json": SNIPS},
            {
                "system": "",
                "user": "Play polka",
                "state": {"genre": "polka"},
                "intent": "PlayMusic",
            },
        ),
        (
            "hwu64",
            {f"KFold_{fold}/trainset/alarm_set.csv": HWU64 for fold in (1, 2, 10)},
            {"system": "", "user": "Ring at six", "state": {"time": "six"}, "intent": "alarm_set"},
        ),
        (
            "restaurants8k",
            {f"restaurant8k/train_{size}.json": [RESTAURANT] for size in (0, 1)},
            {"system": "At what time?", "user": "Noon, please", "state": {"time": "Noon"}},
        ),
    ],
)
def test_a_corpus_of_utterances(convert_collection, name, files, expected):
    record, turns = convert_collection(name, files)
    assert turns == [expected]
    assert record.definition.by_name.keys() == expected["state"].keys()


@pytest.mark.parametrize("name", ["seal_tools", "nestools"])
def test_a_corpus_of_tool_calls(convert_collection, name):
    types = {"stops": "list", "seats": "int", "car": "bool", "route": "str", "extras": "dict"}
    parameters = {slot: {"type": type_name} for slot, type_name in types.items()}
    tool = {"api_name": "book", "api_description": "Book a ferry", "parameters": parameters}
    arguments = {"stops": ["Oban", "Mull"], "seats": 2000.0, "car": True, "route": "API_call_0"}
    call = {"api": "book", "parameters": arguments | {"extras": {"meal": 1}}}
    texts = ["2,000 seats", "long " * 100]
    seal_lines = (json.dumps({"id": "1", "query": text, "calling": [call]}) for text in texts)
    files = {
        "seal_tools": {
            "Seal-Tools_Dataset/tool.jsonl": tool,
            "Seal-Tools_Dataset/dev.jsonl": "\r\n\r\n".join(seal_lines),
        },
        "nestools": {
            "data/test_data.jsonl": {"test_id": 1, "task": texts[0], "api": [tool], "call": [call]}
        },
    }
    record, [turn] = convert_collection(name, files[name])
    assert turn["state"] == {"stops": "Oban, Mull", "seats": ["2000", "2,000"], "car": "yes"}
    assert list(record.definition.by_name) == ["stops", "seats", "car", "route"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"orders.csv": ""}, "no known corpus"),
        ({"data.json": {}, "test_data.jsonl": ""}, "holds multiwoz and nestools"),
        ({"data.json": {"A.json": {"log": [{"text": "Hi"}]}}}, "needs valListFile"),
        ({"train/dialogues_001.json": [], "train/schema.json": []}, "sgd_x"),
        ({"test_data.jsonl": '\n{"test_id": 1'}, "line 2"),
    ],
)
def test_an_incomplete_source_writes_nothing(write_source, tmp_path, files, message):
    with pytest.raises(CorpusError, match=message):
        convert(write_source(files), tmp_path / "data", collection=True)
    assert not (tmp_path / "data").exists()
