"""Tokenization of the two sides of a turn, as the encoder's input."""

import json
import struct
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from hyst_models.decoding.mention import USER
from hyst_models.text.words import Words, split_words

# A token's feature is its speaker and its word's shape: lower case, Capitalised or UPPER CASE.
SHAPE_COUNT = 3
TOKEN_FEATURE_COUNT = 2 * SHAPE_COUNT

_MAX_TOKENS_PER_WORD = 8
_MAX_WORD_LENGTH = 40
# The encoder was trained on utterances of at most about this many tokens.
_WINDOW_TOKENS = 80
_OVERLAP_WORDS = 8
# A token's id and its word's shape.
_TOKEN = struct.Struct("=qq")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Window(NamedTuple):
    words: Words
    # Where the window starts in the speaker's text, in code points.
    offset: int


EMPTY_WINDOW = Window(split_words(""), 0)


class TokenizedTurn(NamedTuple):
    """`[CLS] system [SEP] user [SEP]`. The pairs are indexed by SYSTEM and USER."""

    words: tuple[Words, Words]
    # The index of each word's first token, followed by the index past the last word.
    first_tokens: tuple[list[int], list[int]]
    ids: NDArray[np.int64]  # [tokens]
    token_features: NDArray[np.int64]  # [tokens]


class TurnTokenizer:
    def __init__(self, tokenizer_json: str) -> None:
        source = Tokenizer.from_str(tokenizer_json)
        source.padding = source.truncation = None
        self._tokenizer = source.compile()
        self._cls, self._sep = (_TOKEN.pack(each, 0) for each in self._tokenizer.encode("").ids)
        # The library's WordPiece does not expose this setting.
        unknown_token = json.loads(tokenizer_json)["model"]["unk_token"]
        self._unknown_id = self._tokenizer.token_to_id(unknown_token) or 0
        self._encode_cached = lru_cache(maxsize=30_000)(self._encode_word)

    def _encode_word(self, word: str) -> bytes:
        """Return the word's tokens, each packed as `_TOKEN`."""
        ids = self._tokenizer.encode(word.translate(_STRAIGHT_QUOTES), add_special_tokens=False).ids
        shape = 0 if not word[:1].isupper() else 2 if word[1:].isupper() else 1
        ids = ids[:_MAX_TOKENS_PER_WORD] or [self._unknown_id]
        return b"".join(_TOKEN.pack(token_id, shape) for token_id in ids)

    def _encode_words(self, words: Words) -> list[bytes]:
        return [self._encode_cached(word[:_MAX_WORD_LENGTH]) for word in words.written]

    def get_token_ids(self, word: str) -> list[int]:
        packed = self._encode_cached(word[:_MAX_WORD_LENGTH])
        return [token_id for token_id, _ in _TOKEN.iter_unpack(packed)]

    def is_word(self, key: str) -> bool:
        """Return whether the word is common enough to be a single token."""
        return len(self._encode_cached(key[:_MAX_WORD_LENGTH])) == _TOKEN.size

    def tokenize_turn(self, system: Words, user: Words) -> TokenizedTurn:
        parts = [
            self._cls,
            *self._encode_words(system),
            self._sep,
            *self._encode_words(user),
            self._sep,
        ]
        ends = [end // _TOKEN.size for end in accumulate(map(len, parts))]
        separator = len(system.keys) + 1
        tokens = np.frombuffer(b"".join(parts), np.int64)
        ids, features = tokens[::2].copy(), tokens[1::2].copy()
        features[ends[separator] :] += USER * SHAPE_COUNT
        return TokenizedTurn((system, user), (ends[:separator], ends[separator:-1]), ids, features)

    def split_windows(self, text: str) -> list[Window]:
        """Return `text` as one or more windows, each short enough for the encoder."""
        words = split_words(text)
        if (
            len(text) <= _WINDOW_TOKENS * 2
            or len(spans := list(self._find_window_spans(words))) < 2
        ):
            return [Window(words, 0)]
        return [Window(split_words(words.span(*span)), words.bounds[span[0]][0]) for span in spans]

    def _find_window_spans(self, words: Words) -> Iterator[tuple[int, int]]:
        sizes = [len(packed) // _TOKEN.size for packed in self._encode_words(words)]
        start = 0
        while start < len(sizes):
            end, token_count = start, 0
            while end < len(sizes) and token_count + sizes[end] <= _WINDOW_TOKENS:
                token_count += sizes[end]
                end += 1
            if end == len(sizes):
                yield start, end
                return
            sentence_ends = [
                index + 1
                for index in range(start + (end - start) // 4, end)
                if words.word(index) in ".!?"
                and words.bounds[index][1] < words.bounds[index + 1][0]
            ]
            if sentence_ends:
                yield start, sentence_ends[-1]
                start = sentence_ends[-1]
            else:
                # The overlap keeps a value at the boundary whole in one of the two windows.
                yield start, end
                start = end - min(_OVERLAP_WORDS, (end - start) // 2)
