"""Format 1's candidates, features and routing, without a trained network."""

import json
from enum import IntEnum
from pathlib import Path

import numpy as np
import pytest

from hyst_models.artifacts.artifact import Artifact, write_artifact
from hyst_models.artifacts.settings import SETTINGS
from hyst_models.backends.hyst.format1 import candidates
from hyst_models.backends.hyst.format1.features import (
    ANY,
    BARRED,
    CLEAR,
    CURRENT,
    FIXED_COUNT,
    HINTED,
    KEEP,
    KNOWN,
    NEW,
    OTHER,
    FeatureBuilder,
)
from hyst_models.backends.hyst.format1.layout import FeatureLayout
from hyst_models.backends.hyst.format1.memory import MAX_MENTIONS, Memory
from hyst_models.backends.hyst.format1.routing import Router
from hyst_models.backends.hyst.format1.spans import CandidateSource, Form, Span
from hyst_models.backends.hyst.format1.tagging import decode_spans
from hyst_models.backends.loader import load_tracker
from hyst_models.decoding.mention import SYSTEM, USER, Mention
from hyst_models.decoding.options import CLEARED, KEPT
from hyst_models.dialogue.belief import Belief, SlotValue
from hyst_models.dialogue.turn import Turn
from hyst_models.matching.hints import NO_HINTS, Hints
from hyst_models.matching.keys import get_value_key
from hyst_models.matching.lexicon import Lexicon
from hyst_models.schema import Schema, Slot
from hyst_models.text.words import split_words

FIXTURE = Path(__file__).parent / "fixtures" / "hyst"
SCHEMA = Schema(
    slots=[
        Slot(name="venue", type="text", values=["Nandos", "Zizzi"]),
        Slot(name="origin", type="text"),
        Slot(name="area", type="category", values=["north", "south"]),
        Slot(name="people", type="count", values=["2"]),
        Slot(name="parking", type="boolean", values=["yes", "no"]),
    ]
)
VENUE, ORIGIN, AREA, PEOPLE, PARKING = range(5)
BUILDER = FeatureBuilder(SCHEMA, Lexicon(SCHEMA, lambda _: True), FeatureLayout())


def create_mention(value, form=Form.TEXT, speaker=USER, turn=1, is_transient=False):
    key = get_value_key(value)
    return Mention(value, key, form, speaker, turn, value, (0, 0, 0, 0, 0), is_transient)


def create_belief(turn=1, **state):
    return Belief(turn, {slot: SlotValue(value, 0.9, "ovst", 1) for slot, value in state.items()})


def test_the_default_layout_has_the_offsets_that_format_1_was_trained_with():
    assert FeatureLayout().mention_offsets == [1, 13, 19, 28, 44, 73]
    assert FeatureLayout().slot_offsets == [0, 3, 10, 14]


def test_a_new_candidate_source_does_not_change_a_stored_model(monkeypatch):
    turns = [Turn(user="A large latte, please."), Turn(system="How many cups?", user="3")]
    expected = load_tracker(FIXTURE).track(turns)
    assert expected[-1].state == {"drink": "latte", "size": "large", "cups": "3"}

    members = {each.name: each.value for each in CandidateSource}
    extended = IntEnum("CandidateSource", {"NEW_SOURCE": 0, **members})
    find_typed_spans = candidates.find_typed_spans
    new_span = Span(0, 1, "9", "9", extended.NEW_SOURCE, Form.COUNT)
    monkeypatch.setattr(candidates, "CandidateSource", extended)
    monkeypatch.setattr(
        candidates, "find_typed_spans", lambda *a: [new_span, *find_typed_spans(*a)]
    )
    assert load_tracker(FIXTURE).track(turns) == expected


def test_the_layout_is_read_from_the_artifact(tmp_path):
    source = Artifact(FIXTURE)
    files = {name: source.read(name) for name in source.metadata.checksums}
    sources = [name.replace("NUMBER", "UNUSED") for name in FeatureLayout().sources]
    settings = json.loads(files[SETTINGS]) | {"layout": {"sources": sources}}
    files[SETTINGS] = json.dumps(settings).encode()
    copy = write_artifact(tmp_path, files, name="copy", backend="hyst")

    def list_mentions(artifact):
        memory, _ = load_tracker(artifact).step(b"", Belief(), Turn(user="latte for 30"))
        return [mention.value for mention in Memory.unpack(memory, settings["width"]).mentions]

    assert (list_mentions(source), list_mentions(copy)) == (["latte", "30"], ["latte"])


@pytest.mark.parametrize(
    ("mention", "expected"),
    [
        (create_mention("Zizzi"), [KNOWN, NEW, BARRED, BARRED, BARRED]),
        (create_mention("Oakby"), [NEW, HINTED, BARRED, BARRED, BARRED]),
        (create_mention("NANDOS"), [CURRENT, NEW, BARRED, BARRED, BARRED]),
        (create_mention("north"), [NEW, NEW, KNOWN, BARRED, BARRED]),
        (create_mention("north|south"), [NEW, NEW, KNOWN, BARRED, BARRED]),
        (create_mention("north|Oakby"), [NEW, NEW, BARRED, BARRED, BARRED]),
        (create_mention("2", Form.COUNT), [BARRED, BARRED, BARRED, NEW, BARRED]),
    ],
    ids=lambda each: getattr(each, "value", ""),
)
def test_a_mention_has_a_relation_to_each_slot(mention, expected):
    features = BUILDER.build([mention], create_belief(venue="Nandos"), Hints({"origin": ["Oakby"]}))
    assert features.relations[:, 0].tolist() == expected


def test_a_value_that_differs_by_a_decimal_point_is_not_the_current_one():
    mentions = [create_mention("Cafe 150"), create_mention("cafe 1.50")]
    features = BUILDER.build(mentions, create_belief(venue="Cafe 1.50"), NO_HINTS)
    assert features.relations[VENUE, :2].tolist() == [NEW, CURRENT]


def test_other_slots_can_copy_a_value_but_not_a_boolean_or_dontcare():
    belief = create_belief(venue="Nandos", origin="dontcare", parking="yes")
    # Column 0 is the padding mention.
    copies = BUILDER.build([], belief, NO_HINTS).relations[:, 1:]
    assert copies[:, VENUE].tolist() == [CURRENT, NEW, BARRED, BARRED, BARRED]
    assert set(copies[:, [ORIGIN, PARKING]].flat) == {BARRED}


def test_an_edit_bars_the_earlier_mentions_from_that_slot_only():
    mentions = [create_mention("Zizzi", turn=1), create_mention("Nandos", turn=2)]
    relations = BUILDER.build(mentions, Belief(1).edit({"venue": None}), NO_HINTS).relations
    assert relations[[VENUE, ORIGIN], :2].tolist() == [[BARRED, KNOWN], [NEW, NEW]]


def test_features_are_rows_of_the_embedding_tables():
    mentions = [create_mention("Zizzi", speaker=SYSTEM, turn=4), create_mention("north", turn=4)]
    features = BUILDER.build(mentions, create_belief(3, venue="Zizzi", people="dontcare"), NO_HINTS)
    assert features.mention_features.tolist() == [
        [1, 13, 19, 28, 44, 73],
        [1, 13, 19, 28, 44, 74],
        [0, 0, 0, 0, 0, 0],
    ]
    assert features.slot_features.tolist() == [
        [1, 6, 11, 16],  # Set 3 turns ago, repeated by the system, with a new value from the user.
        [0, 3, 10, 17],  # Unset, with a new value from each speaker.
        [0, 3, 10, 22],  # Unset, with a known value from the user.
        [2, 6, 10, 14],
        [0, 3, 10, 14],
    ]
    assert features.current_value_indexes.tolist() == [FIXED_COUNT + 1, -1, -1, ANY, -1]


def route_slot(route, index, jst_columns, ovst_columns, mentions=(), belief=None):
    """Return the probabilities of one slot's options, with every other slot certain to keep."""
    slot_count = len(SCHEMA.slots)
    jst, ovst = (np.zeros((slot_count, 12), np.float32) for _ in range(2))
    for head, columns in ((jst, jst_columns), (ovst, ovst_columns)):
        head[:, KEEP] = np.arange(slot_count) != index
        head[index, list(columns)] = list(columns.values())
    router = Router(BUILDER, dict.fromkeys(SCHEMA.by_name, route))
    [(slot, options)] = router.route(jst, ovst, list(mentions), belief or Belief()).items()
    assert slot == SCHEMA.slots[index].name
    return {key: round(each.probability, 3) for key, each in options.items() if each.probability}


@pytest.mark.parametrize(
    ("route", "expected"),
    [
        ("jst", {KEPT: 0.2, "south": 0.8}),
        ("ovst", {CLEARED: 0.4, "north": 0.6}),
        ("both", {KEPT: 0.1, CLEARED: 0.2, "north": 0.3, "south": 0.4}),
    ],
)
def test_the_route_weights_the_two_heads(route, expected):
    jst, ovst = {KEEP: 0.2, FIXED_COUNT + 1: 0.8}, {CLEAR: 0.4, FIXED_COUNT: 0.6}
    assert route_slot(route, AREA, jst, ovst, [create_mention("north")]) == expected


def test_other_passes_to_a_value_that_only_the_other_head_has():
    assert route_slot("jst", VENUE, {OTHER: 1}, {FIXED_COUNT: 1}, [create_mention("Oakby")]) == {
        "oakby": 1
    }
    assert route_slot("ovst", AREA, {FIXED_COUNT: 1}, {OTHER: 1}) == {"north": 1}


def test_other_is_damped_if_the_other_head_has_almost_no_value():
    ovst = {KEEP: 0.99, FIXED_COUNT: 0.01}
    assert route_slot("jst", VENUE, {OTHER: 1}, ovst, [create_mention("Oakby")]) == {"oakby": 0.092}


def test_jst_cannot_replace_a_new_name_with_a_known_one():
    mentions = [create_mention("Nandini")]
    assert route_slot("both", VENUE, {FIXED_COUNT: 1}, {FIXED_COUNT: 1}, mentions) == {
        "nandini": 0.5
    }


def test_ovst_copies_another_slots_value():
    ovst = {FIXED_COUNT + 1 + VENUE: 1}
    assert route_slot("ovst", ORIGIN, {KEEP: 1}, ovst, belief=create_belief(venue="Zizzi")) == {
        "zizzi": 1
    }


def test_values_that_differ_by_a_decimal_point_are_separate_options():
    mentions = [create_mention(value) for value in ("Cafe 1.50", "Cafe 150", "CAFE 150")]
    ovst = {FIXED_COUNT: 0.4, FIXED_COUNT + 1: 0.3, FIXED_COUNT + 2: 0.3}
    assert route_slot("ovst", VENUE, {KEEP: 1}, ovst, mentions) == {"cafe1.50": 0.4, "cafe150": 0.6}


@pytest.mark.parametrize(
    ("text", "tags", "expected"),
    [
        ("to Port Talbot", "OBI", ["Port Talbot"]),
        ("St John's College", "BIOOI", ["St John's College"]),
        ("at Luigi's tonight", "OBOOO", ["Luigi's"]),
        ("Papa John’s please", "BIOOO", ["Papa John’s"]),
        ("Marlowe Lodge's address", "BIOOO", ["Marlowe Lodge"]),
        ("it's late", "OOBO", []),
        ("Cafe 1.50 please", "BIOOO", ["Cafe 1.50"]),
        ("Gate B12", "BIO", ["Gate B12"]),
        ("Studio A+, please", "BIOOO", ["Studio A+"]),
        ("'Oakby' please", "OBOO", ["Oakby"]),
    ],
)
def test_a_tagged_span_has_whole_words(text, tags, expected):
    words = split_words(text)
    probabilities = [[float(tag == each) for each in "OBI"] for tag in tags]
    assert len(probabilities) == len(words.keys)
    assert [words.span(*span) for span in decode_spans(words, probabilities)] == expected


def test_the_memory_retains_the_latest_mention_of_each_value():
    mentions = [create_mention(f"v{number}") for number in range(MAX_MENTIONS + 2)]
    mentions += [create_mention("V5", turn=2), create_mention("x", is_transient=True)]
    vectors = np.arange(len(mentions), dtype=np.float32)[:, None]
    memory = Memory.unpack(Memory(np.ones((1, 1), np.float32), mentions, vectors).pack(), 1)
    indexes = [index for index in range(2, MAX_MENTIONS + 3) if index != 5]
    assert memory.mentions == [mentions[index] for index in indexes]
    assert memory.vectors[:, 0].tolist() == indexes
