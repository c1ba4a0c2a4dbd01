"""Integers in digits or in English words, and the counts that a text derives from them.

A numeral can be a part of a larger value. `quantities.find_counts` returns only whole counts.
"""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from text_to_num import text2num

from hyst_models.text.scanning import cache_last_scan
from hyst_models.text.words import Words

_AMOUNTS = {"single": 1, "couple": 2, "pair": 2, "week": 7, "dozen": 12, "fortnight": 14}
_MULTIPLES = {"couples": 2, "week": 7, "weeks": 7, "dozen": 12}
_SPEAKER = {"me", "myself", "i"}
_JOINERS = {"and", "plus", "with"}
_MAX_DIGITS = 9
_MAX_WORDS = 16


class Numeral(NamedTuple):
    start: int
    end: int
    value: int


@lru_cache(maxsize=20_000)
def _parse_number_words(phrase: str) -> int | None:
    try:
        return int(text2num(phrase, "en"))
    except ValueError:
        return None


def _read_number_words(words: Words, start: int) -> Numeral | None:
    """Return the longest number at `start`: "forty five" is one, and "five thirty" is two."""
    longest, phrase = None, ""
    for end in range(start, min(start + _MAX_WORDS, len(words.keys))):
        key = words.keys[end]
        phrase += f" {key}"
        if longest and (key == "and" or words.word(end) == "-"):
            continue
        if not 2 < len(key) < 12:
            break
        if (value := _parse_number_words(" ".join(phrase.split()))) is None:
            break
        longest = Numeral(start, end + 1, value)
        # text2num would read "zero five" as 5.
        if not value:
            break
    return longest


@cache_last_scan
def find_numerals(words: Words) -> list[Numeral]:
    """Return the integers in `words`, in order and without overlap."""
    numerals: list[Numeral] = []
    for start, key in enumerate(words.keys):
        if key.isdecimal():
            if len(key) <= _MAX_DIGITS:
                numerals.append(Numeral(start, start + 1, int(key)))
        elif (
            2 < len(key) < 12
            and _parse_number_words(key) is not None
            and (not numerals or start >= numerals[-1].end)
            and (numeral := _read_number_words(words, start))
        ):
            numerals.append(numeral)
    return numerals


def find_amounts(words: Words, numerals: list[Numeral]) -> list[Numeral]:
    """Return the counts that a noun implies: "a couple", "half a dozen", "two weeks"."""
    amounts = {}
    for index, key in enumerate(words.keys):
        if key in _AMOUNTS:
            is_halved = key == "dozen" and "half" in words.keys[max(index - 2, 0) : index]
            amounts[index] = Numeral(index, index + 1, _AMOUNTS[key] // (2 if is_halved else 1))
    for start, end, value in numerals:
        if (factor := _MULTIPLES.get(words.word(end))) and value > 1:
            amounts.pop(end, None)
            amounts[start] = Numeral(start, end + 1, value * factor)
        # "two dozen" is already one count.
        if words.keys[end - 1] == "dozen":
            amounts.pop(end - 1, None)
    return list(amounts.values())


def find_totals(words: Words, numerals: list[Numeral]) -> list[Numeral]:
    """Return the counts that add the speaker, then those that add two numerals."""
    return find_speaker_totals(words, numerals) + find_sums(words, numerals)


def find_speaker_totals(words: Words, numerals: list[Numeral]) -> list[Numeral]:
    """Return 4 for "me and three friends"."""
    totals = []
    for start, end, value in numerals:
        neighbours = set(words.keys[max(start - 5, 0) : end + 5])
        if neighbours & _SPEAKER and neighbours & _JOINERS:
            totals.append(Numeral(start, end, value + 1))
    return totals


def find_sums(words: Words, numerals: list[Numeral]) -> list[Numeral]:
    """Return 3 for "two adults and one child"."""
    return [
        Numeral(first.start, second.end, first.value + second.value)
        for first, second in pairwise(numerals)
        if second.start - first.end == 2 and words.word(first.end + 1) in (",", *_JOINERS)
    ]
