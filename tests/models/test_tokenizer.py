"""The encoder's input, from the bundled vocabulary."""

import json

import pytest

from hyst_models.artifacts.artifact import find_artifact
from hyst_models.artifacts.settings import TOKENIZER
from hyst_models.backends.hyst.tokenizer import TurnTokenizer
from hyst_models.text.words import split_words


@pytest.fixture
def source():
    return json.loads(find_artifact().read(TOKENIZER))


@pytest.mark.parametrize("word", ["\U0001f9ab", "\u0301", "\ue000"])
def test_a_word_with_no_token_is_the_unknown_one(source, word):
    assert TurnTokenizer(json.dumps(source)).get_token_ids(word) == [
        source["model"]["vocab"]["[UNK]"]
    ]


def test_the_files_own_padding_and_truncation_are_ignored(source):
    source["truncation"] = {"max_length": 2, "strategy": "LongestFirst", "stride": 0}
    source["padding"] = {
        "strategy": {"Fixed": 16},
        "direction": "Right",
        "pad_id": 0,
        "pad_type_id": 0,
        "pad_token": "[PAD]",
    }
    tokens = {token_id: token for token, token_id in source["model"]["vocab"].items()}
    turn = TurnTokenizer(json.dumps(source)).tokenize_turn(split_words("Hi"), split_words("Zyxwv"))
    assert "".join(tokens[each] for each in turn.ids).replace("##", "") == "[CLS]hi[SEP]zyxwv[SEP]"


def test_a_token_feature_is_the_speaker_and_the_shape(source):
    tokenizer = TurnTokenizer(json.dumps(source))
    turn = tokenizer.tokenize_turn(split_words("Which day"), split_words("NOT on Monday"))
    assert turn.token_features.tolist() == [0, 1, 0, 0, 5, 3, 4, 3]
    assert turn.first_tokens == ([1, 2, 3], [4, 5, 6, 7])


@pytest.mark.parametrize("text", ["It rains all day. " * 50, "and so on " * 90])
def test_windows_cover_a_long_text_and_know_their_offsets(source, text):
    windows = TurnTokenizer(json.dumps(source)).split_windows(text)
    assert len(windows) == 4
    covered = set()
    for words, offset in windows:
        assert text.startswith(words.text, offset)
        covered.update(range(offset, offset + len(words.text) + 1))
    assert covered == set(range(len(text)))
