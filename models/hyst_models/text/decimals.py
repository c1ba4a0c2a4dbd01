"""The grammar of one decimal number, in digits or in English words."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from hyst_models.text.numerals import Numeral
from hyst_models.text.scanning import create_word_set, get_token, is_attached
from hyst_models.text.words import Words

ZERO_WORDS = create_word_set("oh o zero nought naught")
SCALES = {
    **{"hundred": 100, "thousand": 1000, "k": 1000, "grand": 1000, "lakh": 10**5, "lakhs": 10**5},
    **{"million": 10**6, "mil": 10**6, "mn": 10**6, "crore": 10**7, "crores": 10**7},
    **{"billion": 10**9, "bn": 10**9, "dozen": 12, "dozens": 12},
}
_FRACTIONS = {
    ("and", "a", "half"): Decimal("0.5"),
    ("and", "a", "quarter"): Decimal("0.25"),
    ("and", "three", "quarters"): Decimal("0.75"),
    ("and", "half"): Decimal("0.5"),
}
_TYPED_FRACTIONS = {"1/2": Decimal("0.5"), "1/4": Decimal("0.25"), "3/4": Decimal("0.75")}
_GLYPHS = {"½": "1/2", "¼": "1/4", "¾": "3/4"}
_DIGIT_SEPARATORS = frozenset(".,:/．，：／")
_MAX_CHARACTERS = 20
_POINT_DECIMAL = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d\d\d?)*,\d{3})(?:\.\d+)?")
_COMMA_DECIMAL = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+),\d\d?|[1-9]\d{0,2}(?:\.\d{3}){2,}")


class Reading(NamedTuple):
    """A number that ends at index `end`. `value` is None for a time, a date or a code."""

    end: int
    value: Decimal | None


def format_decimal(value: Decimal) -> str:
    """Return `value` with no exponent and no trailing zeros."""
    return f"{value.normalize():f}" if value else "0"


def read_digits(words: Words, start: int) -> Reading:
    """Read the digit groups from `start`, with the separators between them."""
    end = start + 1 + (words.written[start] == ".")
    while (
        get_token(words, end) in _DIGIT_SEPARATORS
        and get_token(words, end + 1).isdecimal()
        and is_attached(words, end)
        and is_attached(words, end + 1)
    ):
        end += 2
    text = unicodedata.normalize("NFKC", words.span(start, end))
    if len(text) > _MAX_CHARACTERS or (text[0] == "0" and len(text) > 3 and text[1] not in ".,"):
        return Reading(end, None)
    if _POINT_DECIMAL.fullmatch(text):
        return Reading(end, Decimal(text.replace(",", "")))
    if _COMMA_DECIMAL.fullmatch(text):
        return Reading(end, Decimal(text.replace(".", "").replace(",", ".")))
    return Reading(end, _TYPED_FRACTIONS.get(text))


def read_tail(
    words: Words, numerals: Mapping[int, Numeral], end: int, value: Decimal
) -> tuple[int, Decimal]:
    """Extend a number that ends at `end` by its fraction and scale: "and a half thousand"."""
    end, value = _read_fraction(words, numerals, end, value)
    last_scale = 1
    while (scale := SCALES.get(get_token(words, end), 0)) > last_scale:
        # A separate "k" can start spelled letters, and "grand" can be an adjective.
        following = get_token(words, end + 1)
        if words.keys[end] == "k" and len(following) == 1 and following.isalnum():
            break
        end, value, last_scale = end + 1, value * scale, scale
    if last_scale >= 1000:
        rest = numerals.get(end + (get_token(words, end) == "and"))
        if rest and 100 <= rest.value < last_scale:
            end, value = rest.end, value + rest.value
    return end, value


def _read_fraction(
    words: Words, numerals: Mapping[int, Numeral], end: int, value: Decimal
) -> tuple[int, Decimal]:
    token = get_token(words, end)
    if token == "and":
        for phrase, fraction in _FRACTIONS.items():
            if tuple(words.keys[end : end + len(phrase)]) == phrase:
                return end + len(phrase), value + fraction
    elif token == "point":
        index, digits = end + 1, ""
        while len(digits) < 8:
            if get_token(words, index) in ZERO_WORDS:
                index, digits = index + 1, digits + "0"
            elif (numeral := numerals.get(index)) and words.keys[index] not in SCALES:
                # "point five million" is one numeral to `find_numerals`.
                last = numeral.end - 1
                if scale := SCALES.get(words.keys[last]):
                    return last, value + Decimal(f"0.{digits}{numeral.value // scale}")
                is_typed = words.keys[index].isdecimal()
                digits += words.keys[index] if is_typed else str(numeral.value)
                index = numeral.end
            else:
                break
        if digits:
            return index, value + Decimal(f"0.{digits}")
    elif token and (glyph := _GLYPHS.get(words.written[end])):
        return end + 1, value + _TYPED_FRACTIONS[glyph]
    elif token in ("1", "3") and get_token(words, end + 1) == "/":
        reading = read_digits(words, end)
        if reading.value is not None and 0 < reading.value < 1:
            return reading.end, value + reading.value
    return end, value
