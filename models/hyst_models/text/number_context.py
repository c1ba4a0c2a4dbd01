"""The neighbouring words that make a number a part of a code, a time or a date."""

import re
from decimal import Decimal

from hyst_models.text.currencies import MINOR_UNITS, read_currency_prefix, read_currency_suffix
from hyst_models.text.decimals import ZERO_WORDS
from hyst_models.text.scanning import create_word_set, get_token, is_attached
from hyst_models.text.words import Words

HYPHENS = frozenset("-–‑")
REPEAT_WORDS = create_word_set("double triple treble")
_MONTHS = create_word_set(
    """january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec"""
)
_ORDINALS = create_word_set("first second third fourth fifth sixth seventh eighth ninth")
_VERBS_AFTER_MAY = create_word_set("be have not need come want work do")
# Any other word of at most `_MAX_CODE_LETTERS` attached to digits makes them a code: "12B".
_UNITS = create_word_set(
    """x g mg kg kgs lb lbs oz l ml cl m mm cm km mi ft in sq sqm mph kw kwh w v cc gb mb tb h hr
    hrs min yr yrs yo ish ppl pax pp pc pcs pm day pa"""
)
_MAX_CODE_LETTERS = 3
_CLOCK_SUFFIX = re.compile(r" ?(?:[ap]\.? ?m\b|o\W?clock)", re.IGNORECASE)


def is_in_code(words: Words, start: int, end: int, value: Decimal) -> bool:
    """Return whether letters make a number a part of a code, an address or an ordinal."""
    before, after = get_token(words, start - 1), get_token(words, end)
    if before in REPEAT_WORDS and value < 10 and after in ZERO_WORDS:
        return True
    if is_attached(words, start) and not read_currency_prefix(words, start)[1]:
        if before in ("_", "@", "/") or (before.isalpha() and len(before) < 8):
            return before not in ("x", "for", "at", "of", "and", "to")
        if before in HYPHENS and is_attached(words, start - 1):
            return words.keys[start].isdecimal() and words.keys[start - 2].isalpha()
    if not is_attached(words, end):
        return False
    if after.isalpha():
        if read_currency_suffix(words, end)[1] or read_currency_prefix(words, start)[1]:
            return False
        if after in MINOR_UNITS or value != int(value):
            return False
        continues = is_attached(words, end + 1) and get_token(words, end + 1).isdecimal()
        is_code = len(after) <= _MAX_CODE_LETTERS and after not in _UNITS
        return is_code or (continues and after != "x")
    return after in ("@", "_") or (after.isdecimal() and words.keys[end - 1].isalpha())


def is_temporal(words: Words, start: int, end: int, value: Decimal) -> bool:
    """Return whether the number from `start` up to `end` is a part of a time or a date."""
    before, after = get_token(words, start - 1), get_token(words, end)
    if value < 2400 and _CLOCK_SUFFIX.match(words.text, words.bounds[end - 1][1]):
        return (value < 13 or value >= 100) and not read_currency_prefix(words, start)[1]
    if value < 13 and before in ("past", "to"):
        offset = get_token(words, start - 2)
        return offset == "quarter" or (before == "past" and offset in ("half", "ten", "five"))
    if value <= 30 and (after in _ORDINALS or (after == "past" and value % 5 == 0)):
        return value >= 20 or after == "past"
    if 1 <= value <= 31:
        index = end + (after == "of")
        if get_token(words, index) in _MONTHS:
            return get_token(words, index + 1) not in _VERBS_AFTER_MAY
    elif not 1900 <= value < 2100:
        return False
    elif before == "," or before.isdecimal() or before in ("st", "nd", "rd", "th"):
        return not _MONTHS.isdisjoint(words.keys[max(start - 4, 0) : start])
    # In "on the 3rd of May 4 people", the month already has its day.
    earlier = get_token(words, start - 2)
    has_day = earlier in ("of", "st", "nd", "rd", "th") or earlier.isdecimal()
    has_noun = after in ("people", "nights", "guests", "adults", "days", "tickets")
    return before in _MONTHS and not has_noun and (value > 31 or not has_day)
