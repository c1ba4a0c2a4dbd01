"""The choice among values that differ only in what a matching key ignores."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from hyst_models.matching.boundaries import find_continuations, is_apostrophe
from hyst_models.matching.keys import get_equality_key
from hyst_models.text.words import Words

_DIGITS = re.compile(r"\d+")
# Writers often omit these accents. A combining mark of another script changes the word.
_LAST_OPTIONAL_MARK = "\u036f"


class Match(NamedTuple):
    """A value in the words from index `start` up to `end`."""

    start: int
    end: int
    value: str
    key: str
    kind: Literal["exact", "synonym", "typo"]


def select_spelling(text: str, spellings: Sequence[str]) -> str | None:
    """Return the one of `spellings` that is closest to `text`, or None if all are other values."""
    folded = text.casefold()
    for spelling in spellings:
        if spelling.casefold() == folded:
            return spelling
    key = get_equality_key(text)
    equal = (spelling for spelling in spellings if get_equality_key(spelling) == key)
    compatible = (each for each in spellings if not _is_other_value(text, each))
    return next(equal, None) or next(compatible, None)


def _is_other_value(text: str, value: str) -> bool:
    """Return whether `text` and `value`, which have one matching key, differ in meaning."""
    text_key, value_key = get_equality_key(text), get_equality_key(value)
    if text_key.endswith(("+", "#")) and text_key[-1] != value_key[-1:]:
        return True
    # An equality key has a full stop only between digits.
    if "." in text_key + value_key and _DIGITS.findall(text) != _DIGITS.findall(value):
        return True
    return _list_required_marks(text_key) != _list_required_marks(value_key)


def _list_required_marks(key: str) -> list[str]:
    return [c for c in key if c > _LAST_OPTIONAL_MARK and unicodedata.category(c)[0] == "M"]


def drop_truncated_names(words: Words, matches: list[Match]) -> list[Match]:
    """Return `matches` without "Luigi" if "Luigi's" is a match at the same index."""
    continuations = find_continuations(words)
    if not continuations:
        return matches
    last_ends: dict[int, int] = {}
    for match in matches:
        last_ends[match.start] = max(match.end, last_ends.get(match.start, 0))
    return [
        match
        for match in matches
        if match.end == last_ends[match.start]
        or not (match.end in continuations and is_apostrophe(words, match.end))
    ]
