from itertools import combinations
from random import Random
from string import ascii_lowercase

import pytest

from hyst_models.dialogue.turn import MAX_HINTS
from hyst_models.errors import InputError
from hyst_models.matching import fuzzy
from hyst_models.matching.hints import Hints, merge_hints
from hyst_models.matching.keys import get_equality_key, get_value_key
from hyst_models.matching.lexicon import Lexicon
from hyst_models.schema import Schema, Slot
from hyst_models.text.words import KeyIndex, get_key, split_words

COMMON_WORDS = {"to", "at", "a", "table", "copper", "paper", "lantern", "store", "cheat", "grill"}
SCHEMA = Schema(
    slots=[
        Slot(name="town", type="text", values=["Norwich", "king's lynn", "Ely"]),
        Slot(name="price", type="category", values=["cheap"], synonyms={"cheap": ["low cost"]}),
    ]
)


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("to NORWICH", [("Norwich", "exact")]),
        ("kings  lynn!", [("king's lynn", "exact")]),
        ("low-cost", [("cheap", "synonym")]),
        ("norwhich", [("Norwich", "typo")]),
        ("chaep", [("cheap", "typo")]),
        ("cheat", []),
        ("lovely", []),
        ("Horwich, Norwick, Northwich, Elly", []),
    ],
)
def test_lexicon_matches_typos_but_not_other_names(text, matches):
    actual = Lexicon(SCHEMA, COMMON_WORDS.__contains__).find(split_words(text))
    assert [(match.value, match.kind) for match in actual] == matches


@pytest.mark.parametrize(
    ("text", "hints"),
    [
        ("a table at paper lantern", ["Paper Lantern"]),
        ("a table at kwixotic grill", ["Quixotic Grill"]),
        ("at wobbly wombat", ["The Wobbly Wombat"]),
        ("store 4711", ["Store 4711"]),
        ("copper lantern", []),
        ("store 99999", []),
    ],
)
def test_hints_match_misspellings_among_thousands(text, hints):
    names = ["Paper Lantern", "Quixotic Grill", "The Wobbly Wombat"]
    index = Hints({"name": names + [f"Store {number}" for number in range(10_000)]})
    words = split_words(text)
    actual = index.find(words, [(len(words.keys) - 2, len(words.keys))], COMMON_WORDS.__contains__)
    assert [match.value for match in actual] == hints


def test_new_hints_replace_a_slots_old_ones():
    current = {"a": ["x"], "b": ["y"], "c": ["z"]}
    assert merge_hints(current, {"a": ["w"], "b": []}) == {"a": ["w"], "c": ["z"]}
    with pytest.raises(InputError, match="at most"):
        merge_hints(current, {"d": ["v"] * MAX_HINTS})


def test_the_index_finds_exactly_the_runs_of_words_that_concatenate_to_a_key():
    random = Random(0)

    def generate_key(max_length):
        return "".join(random.choices("ab", k=random.randint(0, max_length)))

    for _ in range(200):
        keys, words = {generate_key(7) for _ in range(20)}, [generate_key(3) for _ in range(12)]
        assert list(KeyIndex(keys).find(words)) == [
            (start, end, joined)
            for start, end in combinations(range(len(words) + 1), 2)
            if words[start] and words[end - 1] and (joined := "".join(words[start:end])) in keys
        ]


def test_keys_ignore_case_accents_spacing_and_punctuation():
    assert get_key("St. John’s  Café") == get_key("st johns cafe")
    assert get_key("B&B") == get_key("b and b")
    assert get_value_key("1|2") != get_value_key("12")


@pytest.mark.parametrize("word", ["मुंबई", "சென்னை", "เชียงใหม่", "Zu\u0308rich", "می\u200cخواهم"])
def test_a_combining_mark_does_not_split_a_word(word):
    assert split_words(f"to {word}, 5pm").written == ["to", word, ",", "5", "pm"]


def find_in_lexicon(values, text):
    schema = Schema(slots=[Slot(name="name", values=values)])
    return Lexicon(schema, lambda _: True).find(split_words(text))


def find_in_hints(values, text):
    return Hints({"name": values}).find(split_words(text), (), lambda _: True)


@pytest.mark.parametrize("find", [find_in_lexicon, find_in_hints])
@pytest.mark.parametrize(
    ("values", "text", "expected"),
    [
        (["Studio A", "Studio A+"], "studio a, please", ["Studio A"]),
        (["Studio A", "Studio A+"], "studio a+, please", ["Studio A+"]),
        (["C", "C++", "C#"], "c++ or c#", ["C++", "C#"]),
        (["Studio A+"], "studio a", ["Studio A+"]),
        (["Studio A"], "studio a+", []),
        (["Cafe 1.50", "Cafe 150"], "cafe 150", ["Cafe 150"]),
        (["Cafe 1.50"], "cafe 150", []),
        (["Cafe 1.50"], "cafe 1 50", ["Cafe 1.50"]),
        (["555-1234"], "5551234", ["555-1234"]),
        (["3", "5", "35"], "3.5 stars", []),
        (["Luigi", "Luigi's"], "at Luigi's", ["Luigi's"]),
        (["Ely"], "Ely's museums", ["Ely"]),
        (["spa", "Brien"], "O'Brien's pa", []),
        (["काम", "कम"], "कम", ["कम"]),
        (["काम"], "कम", []),
    ],
)
def test_only_a_whole_value_matches(find, values, text, expected):
    for ordered in (values, values[::-1]):
        assert [match.value for match in find(ordered, text)] == expected


def test_a_misspelt_hint_is_chosen_by_its_suffix():
    hints = Hints({"name": ["Studio A", "Studio A+"]})
    for suffix in ("", "+"):
        [match] = hints.find(split_words(f"stuudio a{suffix}"), (), COMMON_WORDS.__contains__)
        assert (match.value, match.kind) == (f"Studio A{suffix}", "typo")


@pytest.mark.parametrize(
    ("value", "expected"),
    [("studio a+", "Studio A+"), ("wobbly wombat", "The Wobbly Wombat"), ("Cafe 150", None)],
)
def test_a_value_takes_the_spelling_of_an_equal_hint(value, expected):
    hints = Hints({"name": ["Studio A", "Studio A+", "The Wobbly Wombat", "Cafe 1.50"]})
    assert hints.get_spelling("name", get_equality_key(value)) == expected


def test_comparisons_are_bounded_among_hints_that_share_both_ends(monkeypatch):
    random = Random(0)
    names = ["".join(random.choices(ascii_lowercase, k=8)) for _ in range(9999)]
    hints = Hints({"name": [f"Hotel {name} Inn" for name in names]})
    is_word, counts = {"hotel", "inn"}.__contains__, []
    extract_one = fuzzy.process.extractOne

    def count_comparisons(query, keys, **options):
        counts.append(len(keys))
        return extract_one(query, keys, **options)

    monkeypatch.setattr(fuzzy.process, "extractOne", count_comparisons)
    text = " ".join(f"ho{letter}inn" for letter in ascii_lowercase)
    assert hints.find(split_words(text), (), is_word) == []
    assert fuzzy.MAX_COMPARISONS / 2 < sum(counts) <= fuzzy.MAX_COMPARISONS
    for index, name in enumerate(names[:8]):
        words = split_words(f"hotel {name[:index]}{name[index + 1 :]} inn")
        assert [match.value for match in hints.find(words, (), is_word)] == [f"Hotel {name} Inn"]
