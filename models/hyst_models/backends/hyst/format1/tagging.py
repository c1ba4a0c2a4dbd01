"""Decoding of the tagging head's output into spans."""

import re
from bisect import bisect_left

from hyst_models.matching.boundaries import find_continuations, include_suffix, is_apostrophe
from hyst_models.text.english import WORDS_AFTER_NAME
from hyst_models.text.words import Words

# The tagging head's classes.
OUTSIDE, BEGIN, INSIDE = range(3)
# A span above this probability is a name, and is stored in the memory.
NAME_PROBABILITY = 0.4

_MIN_PROBABILITY = 0.04
_MAX_SPAN_WORDS = 12
_CLOSING_MARKS = ".)%+"
_DIGIT_AFTER_LETTER = re.compile(r"\d(?<=[^\W\d_].)")

# Each span's probability, by its start and end index.
type TaggedSpans = dict[tuple[int, int], float]


def decode_spans(words: Words, tags: list[list[float]]) -> TaggedSpans:
    """Return the probable spans. `tags` has each word's class probabilities.

    A compound such as "John's", "1.50" or "B12" is several words, and has the tag of its first.
    """
    continuations = find_continuations(words) | _find_alphanumeric_continuations(words)
    starts = [index for index in range(len(tags)) if index not in continuations]
    if continuations:
        tags = [tags[index] for index in starts]
    starts.append(len(words.keys))
    spans: TaggedSpans = {}
    for first, tag in enumerate(tags):
        # A span can also start with INSIDE, if the word before it is outside.
        probability = tag[BEGIN] + tag[INSIDE] * (tags[first - 1][OUTSIDE] if first else 1)
        following = first + 1
        while probability > _MIN_PROBABILITY and following - first <= _MAX_SPAN_WORDS:
            start, end = starts[first], starts[following]
            continue_probability = tags[following][INSIDE] if following < len(tags) else 0
            span_probability = probability * (1 - continue_probability)
            can_end = words.keys[end - 1] or words.word(end - 1) in _CLOSING_MARKS
            if span_probability > _MIN_PROBABILITY and can_end and any(words.keys[start:end]):
                is_possessive = following - first > 1 and _ends_in_possessive(words, end)
                span = start, end - 2 if is_possessive else include_suffix(words, end)
                spans[span] = spans.get(span, 0) + span_probability
            probability *= continue_probability
            following += 1
    return spans


def _find_alphanumeric_continuations(words: Words) -> set[int]:
    offsets = (match.start() for match in _DIGIT_AFTER_LETTER.finditer(words.text))
    return {bisect_left(words.bounds, (offset,)) for offset in offsets}


def _ends_in_possessive(words: Words, end: int) -> bool:
    """Return True for "Marlowe Lodge's address", but not "Papa John's please"."""
    next_word = words.written[end] if end < len(words.written) else ""
    return (
        words.word(end - 1) == "s"
        and is_apostrophe(words, end - 2)
        and next_word.islower()
        and next_word not in WORDS_AFTER_NAME
    )
