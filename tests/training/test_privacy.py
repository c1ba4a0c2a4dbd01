"""No file of an artifact stores what only a few callers said. Every name here is made up."""

import json

import pytest

from hyst_models.corpus.dialogue import Dialogue
from hyst_models.schema import Schema
from hyst_training.data.splits import Sources
from hyst_training.fit import fit
from hyst_training.labels.alignment import LabelAligner
from hyst_training.labels.privacy import remove_private_values
from hyst_training.labels.schema import complete_schema
from hyst_training.labels.synonyms import learn_synonyms
from hyst_training.recipe import GladRecipe, LstmRecipe, Recipe

SCHEMA = {
    "locale": "en-GB",
    "slots": [
        {"name": "caller", "type": "person"},
        {"name": "phone", "type": "phone"},
        {"name": "email", "type": "email"},
        {"name": "note"},
        {"name": "drink"},
    ],
}
NAMES = ["Zorvath Quillane", "Ysolde Brakmoor", "Thessaly Wrenvik", "Odalric Fennquist"]
PRIVATE_NOTE = "Xanthorpe"


def create_dialogue(index, text, **state):
    return Dialogue(id=str(index), turns=[{"user": text, "state": state}])


def get_public_values(dialogues, given=None):
    given = given and Schema(**given)
    schema = remove_private_values(complete_schema(given, dialogues), given, dialogues)
    return {slot.name: slot.values for slot in schema.slots if slot.values}


@pytest.mark.parametrize(("count", "expected"), [(2, {}), (3, {"note": ["Elm"]})])
def test_a_value_is_public_from_three_dialogues(count, expected):
    dialogues = [create_dialogue(index, f"Elm {index}", note="Elm") for index in range(count)]
    assert get_public_values(dialogues) == expected


def test_copies_of_a_dialogue_count_once():
    texts = ["I am Zorvath", "i am zorvath.", "I  am ZORVATH!"] * 10
    dialogues = [create_dialogue(index, text, note="Zorvath") for index, text in enumerate(texts)]
    assert get_public_values(dialogues) == {}


def test_several_slots_of_one_dialogue_count_once():
    assert get_public_values([create_dialogue(1, "Elm", a="Elm", b="Elm", c="Elm")]) == {}


@pytest.mark.parametrize("given", [SCHEMA, None])
def test_the_dialogues_of_one_caller_count_once(given):
    state = {"phone": "+447700900123", "note": "Elm"}
    dialogues = [create_dialogue(index, f"Call {index}", **state) for index in range(5)]
    assert get_public_values(dialogues, given) == {}


def test_a_personal_value_is_private_in_every_slot_unless_the_schema_lists_it():
    dialogues = [create_dialogue(index, f"Call {index}", note="Ysolde") for index in range(5)]
    dialogues.append(create_dialogue(5, "Ysolde", caller="Ysolde"))
    assert get_public_values(dialogues, SCHEMA) == {}
    slots = [{"name": "caller", "type": "person"}, {"name": "note", "values": ["Ysolde"]}]
    assert get_public_values(dialogues, {"slots": slots}) == {"note": ["Ysolde"]}


def test_one_caller_s_wording_is_not_learned_as_a_synonym(tokenizer):
    dialogues = [create_dialogue(index, "The Pelican", inn="pelican tavern") for index in range(5)]
    aligner = LabelAligner(complete_schema(None, dialogues), tokenizer)
    assert learn_synonyms(aligner, dialogues).slots[0].synonyms == {}


def create_call(index):
    """Each caller has three calls. The first caller's note is in all three."""
    caller = index % len(NAMES)
    name, phone = NAMES[caller], f"77009004{caller}7"
    email = f"{name.split()[1].lower()}@example.org"
    state = {"caller": name, "drink": "latte"} | ({"note": PRIVATE_NOTE} if caller == 0 else {})
    turns = [
        {"user": f"Order {index}: a latte for {name}. {state.get('note', '')}", "state": state},
        {"system": f"{name}, your number?", "user": f"0{phone}", "state": state | {"phone": phone}},
    ]
    # A question that recurs with one name is a candidate cue.
    for value in (email, "dontcare") * 2:
        labels = state | {"phone": phone, "email": value}
        turns.append({"system": f"And {name}?", "user": value, "state": labels})
    return json.dumps({"id": str(index), "turns": turns})


@pytest.mark.parametrize("method", ["glad", "hyst-lstm", "hyst"])
def test_no_file_of_an_artifact_contains_a_caller_s_details(tmp_path, method):
    (tmp_path / "train.jsonl").write_text("\n".join(map(create_call, range(12))))
    (tmp_path / "dev.jsonl").write_text(create_call(13))
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    secrets = [*" ".join(NAMES).split(), PRIVATE_NOTE, *(f"77009004{index}7" for index in range(4))]
    # Only a word that starts a GloVe file or is in the corpus gets a vector.
    words = [f"w{index}" for index in range(14_000)] + ["latte", *secrets]
    (glove := tmp_path / "glove.txt").write_text(
        "\n".join(f"{word} {index % 7} {index % 5}" for index, word in enumerate(words))
    )
    sizes = ("word_width", "jst_utterance", "jst_dialogue", "ovst_utterance", "ovst_dialogue")
    recipe = {
        "glad": GladRecipe(width=8, epochs=1, glove=glove),
        "hyst-lstm": LstmRecipe(**dict.fromkeys(sizes, 8), epochs=1),
        "hyst": Recipe(turn_count=24, layers=1, frozen_layers=0),
    }[method]
    dev = None if method == "hyst" else tmp_path / "dev.jsonl"
    sources = Sources([tmp_path / "train.jsonl"], dev, None, tmp_path / "schema.json")
    artifact = fit(sources, recipe, tmp_path / "model")

    assert {slot.name: slot.values for slot in artifact.schema.slots if slot.values} == {
        "drink": ["latte"]
    }
    leaks = [
        (path.name, secret)
        for path in artifact.directory.iterdir()
        for content in [path.read_bytes().lower()]
        for secret in secrets
        if secret.lower().encode() in content
    ]
    assert leaks == []
