"""One invented dialogue, in each of the three layouts that MultiWOZ is shipped in."""

import pytest

from hyst_models.errors import CorpusError
from hyst_training.convert.multiwoz_labels import normalize_label

UTTERANCES = [
    "A guesthouse for  two, and a train at 9:15.",
    "Done.\nMore?",
    "Its postcode?",
    "Bye.",
]
STATE = {"hotel-type": "guest house", "hotel-bookpeople": "2", "train-leaveat": "09:15"}
EXPECTED = [
    {"system": "", "user": " ".join(UTTERANCES[0].split()), "state": STATE, "requested": []},
    {
        "system": "Done. More?",
        "user": UTTERANCES[2],
        "state": STATE,
        "requested": ["hotel-postcode"],
    },
]


def create_dialogue(acts=True):
    metadata = {
        "hotel": {
            "book": {"booked": [{"reference": "X1"}], "people": "2", "day": ""},
            "semi": {"type": "guesthouse", "area": "not mentioned"},
        },
        "train": {"book": {"booked": []}, "semi": {"leaveAt": "9:15"}},
        "hospital": {"book": {"booked": []}, "semi": {"department": "x-ray"}},
    }
    log = [
        {"text": text, "metadata": metadata if n % 2 else {}} for n, text in enumerate(UTTERANCES)
    ]
    if acts:
        log[0]["dialog_act"] = {"Hotel-Inform": [["Type", "guesthouse"]]}
        log[2]["dialog_act"] = {"Hotel-Request": [["Post", "?"]], "Police-Request": [["Addr", "?"]]}
    return {"goal": {}, "log": log}


@pytest.mark.parametrize("suffix", ["txt", "json"])
def test_data_json_keeps_the_official_splits(write_source, run_convert, suffix):
    source = write_source(
        {
            "data.json": {f"{id}.json": create_dialogue() for id in ("A1", "B2", "C3")},
            f"valListFile.{suffix}": "B2.json\r\n",
            f"testListFile.{suffix}": "C3.json\n",
        }
    )
    result = run_convert(source)
    assert result.splits == {
        "train": {"A1": EXPECTED},
        "dev": {"B2": EXPECTED},
        "test": {"C3": EXPECTED},
    }
    assert "outside MultiWOZ's usual 30 slots: 6" in result.output
    assert run_convert(source / "data.json").splits == result.splits


def test_a_release_without_user_acts_leaves_requests_unlabelled(write_source, run_convert):
    source = write_source({"renamed.json": {"A1.json": create_dialogue(acts=False)}})
    turns = run_convert(source / "renamed.json").splits["dialogues"]["A1"]
    assert [("requested" in turn, turn["state"]) for turn in turns] == [(False, STATE)] * 2


def test_one_split_list_alone_is_rejected(write_source, run_convert):
    source = write_source(
        {"data.json": {"A1.json": create_dialogue()}, "valListFile.txt": "A1.json"}
    )
    with pytest.raises(CorpusError, match="only one of valListFile and testListFile"):
        run_convert(source)


def test_two_releases_are_not_mixed(write_source, run_convert):
    source = write_source({"2.1/data.json": {}, "2.4/data.json": {}})
    with pytest.raises(CorpusError, match="more than one release"):
        run_convert(source)


def test_version_2_2_gives_the_same_dialogue_and_a_schema(write_source, run_convert):
    def frames(requested):
        hotel = {"hotel-type": ["guesthouse", "Guest House"], "hotel-bookpeople": ["2"]}
        return [
            {"service": "hotel", "state": {"slot_values": hotel, "requested_slots": requested}},
            {"service": "train", "state": {"slot_values": {"train-leaveat": ["9:15"]}}},
        ]

    turns = [
        {"speaker": "USER", "utterance": UTTERANCES[0], "frames": frames([])},
        {"speaker": "SYSTEM", "utterance": UTTERANCES[1], "frames": []},
        {"speaker": "USER", "utterance": UTTERANCES[2], "frames": frames(["hotel-postcode"])},
    ]
    kind = {"name": "hotel-type", "is_categorical": True, "possible_values": ["guesthouse"]}
    source = write_source(
        {
            "dev/dialogues_001.json": [{"dialogue_id": "A1.json", "turns": turns}],
            "schema.json": [{"service_name": "hotel", "slots": [kind, {"name": "hotel-phone"}]}],
        }
    )
    result = run_convert(source)
    assert result.splits == {"dev": {"A1": EXPECTED}}
    assert result.schema.by_name["hotel-type"].values == ["guest house"]
    assert result.schema.requestable == ["hotel-phone", "hotel-postcode"]


def test_convlab_gives_the_same_dialogue(write_source, run_convert):
    state = {"hotel": {"type": "guesthouse", "book people": "2"}, "train": {"leave at": "9:15"}}
    request_acts = {"binary": [{"intent": "request", "domain": "hotel", "slot": "postcode"}]}
    turns = [
        {"speaker": "user", "utterance": UTTERANCES[0], "state": state, "dialogue_acts": {}},
        {"speaker": "system", "utterance": UTTERANCES[1], "dialogue_acts": request_acts},
        {
            "speaker": "user",
            "utterance": UTTERANCES[2],
            "state": state,
            "dialogue_acts": request_acts,
        },
    ]
    dialogue = {
        "dataset": "multiwoz21",
        "data_split": "validation",
        "dialogue_id": "multiwoz21-validation-0",
        "original_id": "A1.json",
        "turns": turns,
    }
    source = write_source({"data/dialogues.json": [dialogue]})
    assert run_convert(source).splits == {"dev": {"A1": EXPECTED}}


@pytest.mark.parametrize(
    ("slot", "label", "value"),
    [
        ("hotel-area", "Center", "centre"),
        ("hotel-area", "no", "north"),
        ("hotel-parking", "no", "no"),
        ("hotel-parking", "free", "yes"),
        ("hotel-stars", "don't care", "dontcare"),
        ("hotel-name", "Mole's Hill B&B", "moles hill bed and breakfast"),
        ("hotel-pricerange", "cheap>moderate", "cheap|moderate"),
        ("attraction-type", "swimmingpool", "swimming pool"),
        ("taxi-leaveat", "5pm", "17:00"),
        ("taxi-leaveat", "24:30", "00:30"),
        ("taxi-leaveat", "none", ""),
    ],
)
def test_label_spellings(slot, label, value):
    assert normalize_label(slot, label) == value
