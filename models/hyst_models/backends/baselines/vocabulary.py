"""Word splitting for the LSTMs, and GLAD's fixed word vectors."""

import io
from collections.abc import Sequence
from functools import lru_cache
from hashlib import shake_128

import numpy as np
from numpy.typing import NDArray

from hyst_models.text.words import get_word_keys

WORDS, VECTORS = "words.json", "vectors.npy"
START_TOKEN, END_TOKEN = "<s>", "</s>"
# The standard deviation of a vector's components, as in GloVe, and their step in vectors.npy.
VECTOR_SCALE, QUANTIZATION_STEP = 0.4, 1 / 64

_MAX_WORD_LENGTH = 40
_REMOVE_APOSTROPHES = str.maketrans("", "", "'’")


def get_plain_words(text: str) -> list[str]:
    """Return the words in lower case, without punctuation or leading zeros."""
    keys = filter(None, get_word_keys(text.translate(_REMOVE_APOSTROPHES)))
    return [key.lstrip("0")[:_MAX_WORD_LENGTH] or "0" for key in keys]


class WordVectors:
    """A pretrained vector, or zeros for an unknown word, followed by a character n-gram vector."""

    def __init__(self, words: list[str], table: bytes, character_width: int) -> None:
        self._rows = {word: row for row, word in enumerate(words)}
        self._table = np.load(io.BytesIO(table))
        self._pretrained_width = self._table.shape[1]
        self.width: int = self._pretrained_width + character_width
        self._embed_cached = lru_cache(maxsize=4000)(self._embed_word)

    def _embed_word(self, word: str) -> NDArray[np.float32]:
        vector = np.zeros(self.width, np.float32)
        if not word:
            return vector
        if word in self._rows:
            vector[: self._pretrained_width] = self._table[self._rows[word]] * QUANTIZATION_STEP
        padded = f"#{word}#"
        ngrams = [padded[i : i + n] for n in (2, 3, 4) for i in range(len(padded) - n + 1)]
        # Each n-gram's vector is a row of signs derived from its hash, so none is stored.
        size = self.width - self._pretrained_width
        hashes = b"".join(shake_128(ngram.encode()).digest(size) for ngram in ngrams)
        signs = np.frombuffer(hashes, np.int8).reshape(len(ngrams), size) % 2 * 2 - 1
        vector[self._pretrained_width :] = signs.sum(0) * VECTOR_SCALE / len(ngrams) ** 0.5
        return vector

    def embed_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Return shape [words, width]. An empty word, which word dropout gives, has zeros."""
        return np.array([*map(self._embed_cached, words)])
