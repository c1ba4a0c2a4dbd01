"""Where a value can start and end, so that a part of a word or of a number is never a value."""

import re
from bisect import bisect_left

from hyst_models.text.scanning import cache_last_scan
from hyst_models.text.words import Words

# An apostrophe inside a word, or a separator inside a number.
_INNER_MARK = re.compile(r"['’](?<=[^\W_].)(?=[^\W\d_])|[.:](?<=\d.)(?=\d)")
# As in "A+" and "C#".
_SUFFIX = re.compile(r"(?<=[^\W\d_])[+#]++(?!\w)")


@cache_last_scan
def find_continuations(words: Words) -> set[int]:
    """Return the indexes of the words that continue the one before, as in "John's" and "1.50"."""
    indexes = set[int]()
    for match in _INNER_MARK.finditer(words.text):
        index = bisect_left(words.bounds, match.span())
        indexes.update((index, index + 1))
    return indexes


def splits_value(words: Words, start: int, end: int) -> bool:
    """Return whether a span starts inside a word or a number, or ends inside a number.

    A span can end before an apostrophe, since "Ely's museums" mentions Ely.
    """
    continuations = find_continuations(words)
    return start in continuations or (end in continuations and not is_apostrophe(words, end))


def is_apostrophe(words: Words, index: int) -> bool:
    return words.word(index) in ("'", "’")


def include_suffix(words: Words, end: int) -> int:
    """Return `end`, moved past any attached symbols that are part of a name."""
    suffix = _SUFFIX.match(words.text, words.bounds[end - 1][1])
    return end + len(suffix[0]) if suffix else end
