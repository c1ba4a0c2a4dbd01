"""Spans of a turn's tokens, which the network points at.

A span is numbered `first_token * MAX_SPAN_TOKENS + last_token - first_token`.
"""

from bisect import bisect_right

import numpy as np
from numpy.typing import NDArray

from hyst_models.backends.hyst.candidates import CandidateSource, Match
from hyst_models.backends.hyst.tokenizer import TokenizedTurn
from hyst_models.decoding.mention import SYSTEM, USER
from hyst_models.matching.boundaries import find_continuations, include_suffix
from hyst_models.text.words import Words

MAX_SPAN_TOKENS = 20
# The bits of a token's boundary feature.
CAN_START, CAN_END = 1, 2

_OPENING_MARKS = frozenset("$£€#+(")
_CLOSING_MARKS = frozenset('.)%+#!?"')
# Between two digits, these are inside a number.
_NUMBER_MARKS = frozenset(".,:/")


def get_span_number(first_token: int, last_token: int) -> int | None:
    """Return None for a span that is too long to have a number."""
    length = last_token - first_token
    return first_token * MAX_SPAN_TOKENS + length if length < MAX_SPAN_TOKENS else None


def locate_span(tokens: TokenizedTurn, number: int) -> tuple[int, Match]:
    """Return the speaker and the words of a span."""
    first_token, length = divmod(number, MAX_SPAN_TOKENS)
    speaker = USER if first_token >= tokens.first_tokens[USER][0] else SYSTEM
    first_tokens = tokens.first_tokens[speaker]
    start, end = (
        bisect_right(first_tokens, first_token) - 1,
        bisect_right(first_tokens, first_token + length),
    )
    text = " ".join(tokens.words[speaker].span(start, end).split())
    return speaker, Match(start, end, text, CandidateSource.SPAN)


def mark_boundaries(tokens: TokenizedTurn) -> NDArray[np.int64]:
    """Return each token's boundary bits, so that no span is a part of a word or of a number."""
    bits = bytearray(len(tokens.ids))
    for words, first_tokens in zip(tokens.words, tokens.first_tokens, strict=True):
        continuations = find_continuations(words)
        is_attached = [_is_attached(words, index) for index in range(len(words.keys) + 1)]
        for index, (key, word) in enumerate(zip(words.keys, words.written, strict=True)):
            if (key or word in _OPENING_MARKS) and not (
                is_attached[index] or index in continuations
            ):
                bits[first_tokens[index]] = CAN_START
            end = index + 1
            is_last = not is_attached[end] and include_suffix(words, end) == end
            if (key or word in _CLOSING_MARKS) and is_last:
                bits[first_tokens[end] - 1] |= CAN_END
    return np.frombuffer(bits, np.uint8).astype(np.int64)


def _is_attached(words: Words, index: int) -> bool:
    """Return whether word `index` and the one before it are letters or digits with no space."""
    if not 0 < index < len(words.keys) or words.bounds[index - 1][1] < words.bounds[index][0]:
        return False
    start = words.bounds[index][0]
    before, mark = words.text[start - 1], words.text[start]
    if before.isalnum() and mark.isalnum():
        return True
    return _joins_digits(words.text, start - 1) or _joins_digits(words.text, start)


def _joins_digits(text: str, offset: int) -> bool:
    return (
        text[offset] in _NUMBER_MARKS
        and text[offset - 1 : offset].isdigit()
        and text[offset + 1 : offset + 2].isdigit()
    )
