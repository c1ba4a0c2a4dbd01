import numpy as np
import pytest

from hyst_models.backends.hyst.binding import SchemaBinding
from hyst_models.backends.hyst.candidates import CandidateSource
from hyst_models.backends.hyst.embeddings import WordEmbeddings
from hyst_models.backends.hyst.features import (
    ACT_VALUE,
    HELD,
    HELD_VALUE,
    HINTED,
    KNOWN,
    NAMED_BY_ACT,
    NEW,
    ROW_ACT,
    ROW_REQUIRED,
    ROW_TYPE,
    FeatureBuilder,
)
from hyst_models.backends.hyst.memory import MAX_AGE, MAX_MENTIONS, Memory
from hyst_models.backends.hyst.spans import CAN_END, CAN_START, mark_boundaries
from hyst_models.decoding.mention import USER, Mention
from hyst_models.dialogue.belief import Belief
from hyst_models.dialogue.turn import Act
from hyst_models.matching.hints import NO_HINTS, Hints
from hyst_models.schema import Schema, Slot
from hyst_models.text.words import split_words


def get_relations(binding, mentions, features):
    """Return every relation that is not barred, by slot and value."""
    return {
        (binding.queries.names[row], mentions[column].value): features.relations[row, column]
        for row, column in zip(*features.relations.nonzero(), strict=True)
    }


def test_a_value_is_offered_only_to_the_slots_that_can_take_it(binding, prepare_turn):
    _, mentions, features, _ = prepare_turn("The Wye tomorrow, as an expert")
    assert get_relations(binding, mentions, features) == {
        ("trip_date", "2027-01-13"): NEW,
        ("river", "Wye"): KNOWN,
        ("level", "expert"): KNOWN,
        **{(slot, "Wye"): NEW for slot in ("paddler_name", "gear")},
        **{(slot, "expert"): NEW for slot in ("paddler_name", "gear", "river")},
    }


def test_a_shift_is_offered_only_to_the_slot_that_it_was_computed_for(binding, prepare_turn):
    _, mentions, features, _ = prepare_turn("an hour later", state={"start_time": "09:30"})
    assert get_relations(binding, mentions, features)["start_time", "10:30"] == NEW
    [column] = [index for index, each in enumerate(mentions) if each.value == "10:30"]
    assert features.relations[:, column].nonzero()[0].tolist() == [3]


def test_one_word_of_a_held_item_stands_for_it_in_its_list_alone(binding, prepare_turn):
    _, mentions, features, _ = prepare_turn("drop the helmet", state={"gear": "paddle|two helmets"})
    assert get_relations(binding, mentions, features) == {("gear", "two helmets"): HELD}


def test_system_acts_and_hints_are_features_of_their_slots(binding, prepare_turn):
    acts = [Act(act="confirm", slot="level", value="expert"), Act(act="request", slot="river")]
    hints = Hints({"river": ["Severn"]})
    _, mentions, features, _ = prepare_turn("the severn", "An expert?", acts=acts, hints=hints)
    relations = get_relations(binding, mentions, features)
    assert (relations["level", "expert"], relations["river", "Severn"]) == (NAMED_BY_ACT, HINTED)
    assert features.row_features[:, ROW_ACT].tolist() == [0, 0, 0, 0, 0, 2, 0, 3, 0, 0]
    assert features.value_features[binding.queries.value_indexes[7, "expert"]] == ACT_VALUE


def test_the_intent_marks_its_value_and_its_required_slots(prepare_turn):
    _, _, features, _ = prepare_turn("hello", intent="book_trip")
    assert features.value_features[:2].tolist() == [HELD_VALUE, 0]
    assert features.row_features[:, ROW_REQUIRED].nonzero()[0].tolist() == [2]


def test_a_value_can_be_copied_only_between_slots_of_like_types(prepare_turn):
    _, _, features, _ = prepare_turn("hello", state={"river": "Avon", "paddlers": "2"})
    assert np.argwhere(features.copies).tolist() == [[1, 5]]


def test_a_mention_from_before_an_edit_cannot_fill_the_edited_slot(binding):
    mention = Mention("Avon", "avon", 0, USER, 1, "Avon", (CandidateSource.SPAN, 0, 0), False)
    features = binding.features.build([mention], Belief(1, edited={"river": 1}), NO_HINTS, ())
    assert get_relations(binding, [mention], features) == {
        ("paddler_name", "Avon"): NEW,
        ("gear", "Avon"): NEW,
    }


def test_a_type_that_the_artifact_lacks_shifts_no_other_types_number(binding):
    builder = FeatureBuilder(binding.queries, binding.extractor.forms, ["", "time", "date"])
    summary = Mention("", "", 0, USER, 1, "", (CandidateSource.SUMMARY, 0, 0), False)
    features = builder.build([summary], Belief(), NO_HINTS, ())
    assert features.row_features[:5, ROW_TYPE].tolist() == [0, 0, 2, 1, 0]


def test_an_untyped_slot_with_a_short_list_is_closed(tokenizer, settings):
    lists = {"a": ["yes", "no"], "b": ["red", "blue"], "c": [*map(str, range(99))], "d": []}
    schema = Schema(slots=[Slot(name=name, values=values) for name, values in lists.items()])
    routes = SchemaBinding(schema, tokenizer, settings).queries.get_routes()
    assert routes == {"a": "jst", "b": "both", "c": "ovst", "d": "ovst"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3.5", {"3.5"}),
        ("XY1430", {"XY1430"}),
        ("A+", {"A+", "+"}),
        ("मुंबई", {"मुंबई"}),
        ("John's", {"John", "John's"}),
        ("£1,200", {"£1,200", "1,200"}),
    ],
)
def test_a_span_is_never_part_of_a_word_or_a_number(tokenizer, text, expected):
    words = split_words(text)
    tokens = tokenizer.tokenize_turn(split_words(""), words)
    bits, first_tokens = mark_boundaries(tokens), tokens.first_tokens[USER]
    assert expected == {
        words.span(start, end)
        for start in range(len(words.keys))
        for end in range(start + 1, len(words.keys) + 1)
        if bits[first_tokens[start]] & CAN_START and bits[first_tokens[end] - 1] & CAN_END
    }


def test_the_memory_is_bounded_in_count_and_age():
    def pack_and_unpack(turns):
        features = (CandidateSource.SPAN, 0, 0)
        mentions = [
            Mention(str(index), str(index), 0, USER, turn, "", features, False)
            for index, turn in enumerate(turns)
        ]
        packed = Memory(mentions, np.full((len(turns), 4), 0.5, np.float32), "").pack()
        return Memory.unpack(packed, 4)

    crowded = pack_and_unpack([1] * 100)
    assert [each.value for each in crowded.mentions] == [*map(str, range(100 - MAX_MENTIONS, 100))]
    assert crowded.vectors == pytest.approx(0.5, abs=0.005)
    assert [each.turn for each in pack_and_unpack([1, 2, 1 + MAX_AGE]).mentions] == [2, 1 + MAX_AGE]


def test_four_bit_embeddings_keep_their_directions():
    table = np.random.default_rng(0).normal(size=(50, 384)).astype(np.float32)
    embeddings = WordEmbeddings.load(WordEmbeddings.quantize(table).dump())
    restored = embeddings.get_centred(np.arange(50)) + embeddings.mean
    assert np.linalg.norm(restored - table) / np.linalg.norm(table) == pytest.approx(0.1, abs=0.01)
