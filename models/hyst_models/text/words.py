"""Text split into words, with the normalized keys that values are matched by."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hyst_models.text.english import SYMBOL_WORDS

# `\w` excludes combining marks, such as the vowel signs in "मुंबई". The joiners are in Persian words.
_COMBINING_MARKS = "\u200c\u200d" + "".join(
    character
    for character in map(chr, range(0x300, 0x1F000))
    if unicodedata.category(character)[0] == "M"
)
# A run of letters or of digits, so that "5pm" is two words. Any other character is one word.
# The lookahead spares Latin text the long character class.
_WORD = re.compile(rf"[^\W\d_]+(?:(?=[^\x00-\u02ff])[{_COMBINING_MARKS}][^\W\d_]*)*+|\d+|\S")
_PREFIX_LENGTH = 4


class Words(NamedTuple):
    text: str
    # Each word's start and end offset in `text`.
    bounds: list[tuple[int, int]]
    # Lower case, without combining marks. Empty for punctuation.
    keys: list[str]
    written: list[str]

    def span(self, start: int, end: int) -> str:
        """Return the text of the words from index `start` up to `end`."""
        return self.text[self.bounds[start][0] : self.bounds[end - 1][1]]

    def word(self, index: int) -> str:
        """Return a word in lower case, or "" if `index` is out of range."""
        return self.written[index].lower() if 0 <= index < len(self.keys) else ""


def _fold_word(word: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word).casefold()))


def _compute_keys(written: list[str]) -> list[str]:
    return [
        _fold_word(word)
        if not word.isascii()
        else word.lower()
        if word.isalnum()
        else SYMBOL_WORDS.get(word, "")
        for word in written
    ]


def split_words(text: str) -> Words:
    bounds = list(map(re.Match.span, _WORD.finditer(text)))
    written = [text[start:end] for start, end in bounds]
    return Words(text, bounds, _compute_keys(written), written)


def get_word_keys(text: str) -> list[str]:
    return _compute_keys(_WORD.findall(text))


def get_key(text: str) -> str:
    """Return a key that is equal for "King's Lynn" and "kings lynn", or "A 1" and "a1"."""
    return "".join(get_word_keys(text))


class KeyIndex:
    """Finds keys in a text, where each may match any run of words."""

    def __init__(self, keys: Iterable[str]) -> None:
        self.sorted_keys = sorted(keys)
        # Most runs of words are no key's prefix, and a set lookup is faster than a bisection.
        prefixes = {key[:_PREFIX_LENGTH] for key in self.sorted_keys} - {""}
        self._prefixes = {key[: size + 1] for key in prefixes for size in range(_PREFIX_LENGTH)}

    def find(self, word_keys: Sequence[str]) -> Iterator[tuple[int, int, str]]:
        """Yield (start, end, key) for each run of `word_keys` whose concatenation is a key."""
        keys, prefixes = self.sorted_keys, self._prefixes
        for start, joined in enumerate(word_keys):
            end = start + 1
            while joined[:_PREFIX_LENGTH] in prefixes:
                index = bisect_left(keys, joined)
                if index == len(keys) or not keys[index].startswith(joined):
                    break
                if keys[index] == joined:
                    yield start, end, joined
                while end < len(word_keys) and not word_keys[end]:
                    end += 1
                if end == len(word_keys):
                    break
                joined += word_keys[end]
                end += 1
