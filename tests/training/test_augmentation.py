import os
import subprocess
import sys
from datetime import datetime
from random import Random

import pytest

from hyst_models.corpus.dialogue import Dialogue
from hyst_models.corpus.io import read_corpus
from hyst_models.schema import Schema
from hyst_models.slot_types.base import ParseContext
from hyst_models.text.words import get_key, split_words
from hyst_training.augmentation.augmenter import Augmenter
from hyst_training.augmentation.names import NameGenerator
from hyst_training.labels.alignment import LabelAligner
from hyst_training.labels.privacy import remove_private_values
from hyst_training.labels.schema import complete_schema

NOW = datetime.fromisoformat("2027-01-07T10:00:00+00:00")
TYPES = ["person", "date", "phone", "email", "identifier", "count", "time", "money", "duration"]
SCHEMA = Schema(
    locale="en-GB",
    timezone="Europe/London",
    slots=[
        *({"name": name, "type": name} for name in TYPES),
        {"name": "symptoms", "type": "text", "multiple": True},
    ],
)


def create_augmenter(given, dialogues, tokenizer):
    schema = complete_schema(given, dialogues)
    annotated = LabelAligner(schema, tokenizer).annotate(dialogues)
    public_schema = remove_private_values(schema, given, dialogues)
    return Augmenter(schema, public_schema, dialogues, swap_rate=1), annotated


def create_variants(tokenizer, *utterances):
    """Each utterance is the user's text and the labels that it changes."""
    state = {}
    turns = [
        {"user": user, "now": NOW, "state": (state := state | changes)}
        for user, changes in utterances
    ]
    augmenter, [annotated] = create_augmenter(SCHEMA, [Dialogue(id="1", turns=turns)], tokenizer)
    return [augmenter.augment(annotated, seed).turns for seed in range(150)]


def parse_values(slot, text):
    matches = SCHEMA.slot_types[slot].parse_text(split_words(text), ParseContext(NOW))
    return {match.value for match in matches}


def test_augmentation_depends_only_on_the_seed(cafe, tokenizer):
    augmenter, annotated = create_augmenter(None, read_corpus(cafe / "train.jsonl"), tokenizer)
    first, second, other = ([augmenter.augment(x, seed) for x in annotated] for seed in (1, 1, 2))
    assert first == second != other
    sizes = [dialogue.turns[0].state["size"] for dialogue in first]
    assert sizes == [dialogue.turns[0].state["size"] for dialogue in annotated]


@pytest.mark.parametrize(
    ("slot", "text", "value"),
    [
        ("count", "It is for 4 people.", "4"),
        ("time", "Come at 17:45, please.", "17:45"),
        ("money", "My limit is £150, thanks.", "150.00 GBP"),
        ("duration", "It takes 45 minutes, roughly.", "PT45M"),
    ],
)
def test_a_parsed_value_changes_in_both_the_text_and_the_label(tokenizer, slot, text, value):
    turns = [turn for [turn] in create_variants(tokenizer, (text, {slot: value}))]
    assert len({turn.state[slot][0] for turn in turns}) >= 10
    for turn in turns:
        assert turn.state[slot][0] in parse_values(slot, turn.user), turn.user


@pytest.mark.parametrize(
    ("slot", "text", "value"),
    [
        ("person", "Niamh Byrne, that's B Y R N E", "Niamh Byrne"),
        ("date", "the 4 th of February", "2027-02-04"),
        ("phone", "oh seven seven double oh nine double oh one two four", "+447700900124"),
        ("email", "paul underscore green at example dot com", "paul_green@example.com"),
        ("identifier", "A B 4 2 7", "AB427"),
    ],
)
def test_a_personal_value_keeps_its_text_and_label(tokenizer, slot, text, value):
    for _, turn in create_variants(tokenizer, ("For 4.", {"count": "4"}), (text, {slot: value})):
        assert (turn.user, turn.state[slot]) == (text, [value])


def test_the_operand_of_a_shift_is_not_replaced(tokenizer):
    utterances = ("At 17:45.", {"time": "17:45"}), ("An hour later.", {"time": "18:45"})
    for turns in create_variants(tokenizer, *utterances):
        assert [(turn.user, turn.state["time"]) for turn in turns] == [
            (text, [labels["time"]]) for text, labels in utterances
        ]


def test_list_items_are_replaced_consistently(tokenizer):
    variants = create_variants(
        tokenizer,
        ("I have a cough and a headache.", {"symptoms": "cough|headache"}),
        ("The cough has gone.", {"symptoms": "headache"}),
    )
    assert len({first.state["symptoms"][0] for first, _ in variants}) >= 100
    for first, second in variants:
        removed, kept = first.state["symptoms"][0].split("|")
        assert removed != kept
        assert second.state["symptoms"] == [kept]
        if not first.hints:
            assert get_key(kept.upper()) in get_key(first.user.upper())
            assert get_key(removed.upper()) in get_key(second.user.upper())


@pytest.mark.parametrize("template", ["the", "The The", "x", "-", "12", "{value}", "a b c d e f g"])
def test_any_template_gives_a_different_name(template):
    generator = NameGenerator(Random(0))
    names = {generator.generate_name(template, {"the"}) for _ in range(100)}
    assert len(names) >= 90
    assert names.isdisjoint({"", template})


def test_word_lists_are_the_same_in_every_process():
    code = "import hyst_training.augmentation.names as names; print(names.load_word_lists())"
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": x}
        )
        for x in "12"
    )
    assert first == second
