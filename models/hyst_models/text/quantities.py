"""The whole quantities in a text. Digits in a time, a date, a code or a phone number give none."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from hyst_models.text.currencies import (
    CURRENCY_NAMES,
    MINOR_UNITS,
    Currencies,
    read_currency_prefix,
    read_currency_suffix,
)
from hyst_models.text.decimals import SCALES, ZERO_WORDS, Reading, read_digits, read_tail
from hyst_models.text.number_context import HYPHENS, REPEAT_WORDS, is_in_code, is_temporal
from hyst_models.text.numerals import Numeral, find_numerals
from hyst_models.text.scanning import cache_last_scan, create_word_set, get_token, is_attached
from hyst_models.text.words import Words

_ARTICLE_AMOUNTS = {"couple": Decimal(2), "half": Decimal("0.5"), "quarter": Decimal("0.25")}
_OTHER_STARTS = create_word_set("point nought naught oh half quarter couple grand dozen") | {
    *CURRENCY_NAMES
}
_RANGE_JOINERS = create_word_set("and to or - –")
_WORDS_AFTER_AMOUNT = create_word_set(
    "a an and at but each for i in is less more on or per please so thanks the then to extra off"
)
MAX_QUANTITY = 10**15
_COUNT_LIMIT = 10**9
_MIN_PHONE_DIGITS = 7
_SPACED_THOUSANDS = re.compile(r"[1-9]\d?(?:\s\d{3})+(?:\.\d+)?|[1-9]\d\d\s000")


class Quantity(NamedTuple):
    start: int
    end: int
    value: Decimal
    # The codes that its currency can mean. `start` and `end` then include the currency.
    currencies: Currencies = ()
    # If True, it was said in two parts, and `value` is in hundredths: 1250 for "twelve fifty".
    is_pair: bool = False
    # If True, `value` is in the currency's minor unit: "fifty pence".
    is_minor: bool = False
    is_percentage: bool = False


@cache_last_scan
def find_quantities(words: Words) -> list[Quantity]:
    """Return the quantities in `words`, in order. Only a pair overlaps others: its two parts."""
    numerals = {numeral.start: numeral for numeral in find_numerals(words)}
    has_digits = any(map(str.isdecimal, words.keys))
    if not numerals and not has_digits and _OTHER_STARTS.isdisjoint(words.keys):
        return []
    quantities = [
        _attach_unit(words, quantity)
        for group in _group_adjacent(words, numerals)
        for quantity in _read_group(words, group)
        if quantity.value < MAX_QUANTITY
        if not is_in_code(words, *quantity[:3]) and not is_temporal(words, *quantity[:3])
    ]
    for index, (first, second) in enumerate(pairwise(quantities)):
        if second.start == first.end + 1 and get_token(words, first.end) in _RANGE_JOINERS:
            if second.is_percentage or (second.currencies and not first.currencies):
                if first.value < second.value or words.keys[first.end] == "or":
                    quantities[index] = second._replace(
                        start=first.start, end=first.end, value=first.value, is_pair=first.is_pair
                    )
            elif first.currencies and not second.currencies and first.value < second.value:
                quantities[index + 1] = second._replace(currencies=first.currencies)
        elif _is_minor_part(words, first, second):
            quantities[index + 1] = second._replace(currencies=first.currencies, is_minor=True)
    return quantities


def is_count(words: Words, quantity: Quantity) -> bool:
    """Return whether `quantity` can be a number of things."""
    return (
        not (quantity.currencies or quantity.is_pair or quantity.is_percentage)
        and quantity.value < _COUNT_LIMIT
        and quantity.value == int(quantity.value)
        and words.keys[quantity.end - 1] != "grand"
    )


def find_counts(words: Words) -> list[Numeral]:
    """Return the quantities that can be a number of things."""
    return [
        Numeral(quantity.start, quantity.end, int(quantity.value))
        for quantity in find_quantities(words)
        if is_count(words, quantity)
    ]


def _is_minor_part(words: Words, major: Quantity, minor: Quantity) -> bool:
    """Return True for the "fifty" of "twelve pounds fifty", unless a noun may follow it."""
    following = get_token(words, minor.end)
    return (
        minor.start == major.end
        and words.keys[major.end - 1] in CURRENCY_NAMES
        and minor.value < 100
        and not minor.currencies
        and (not following.isalpha() or following in _WORDS_AFTER_AMOUNT)
    )


def _read_numbers(words: Words, numerals: Mapping[int, Numeral]) -> Iterator[tuple[int, Reading]]:
    """Yield the start index and the reading of each number, without overlap."""
    end = 0
    for index, key in enumerate(words.keys):
        if index < end or not (index in numerals or key in _OTHER_STARTS or key.isdecimal()):
            continue
        start = index
        if key.isdecimal():
            if words.written[index] in "½¼¾":
                continue
            if get_token(words, index - 1) == "." and is_attached(words, index):
                start -= not is_attached(words, index - 1) or get_token(words, index - 2) in "$£€"
            reading = read_digits(words, start)
        elif index in numerals and key != "zero":
            start -= key in SCALES and get_token(words, index - 1) == "a"
            reading = Reading(numerals[index].end, Decimal(numerals[index].value))
        elif key in ZERO_WORDS:
            reading = Reading(index + 1, Decimal(0))
        elif key == "point" and index + 1 in numerals:
            reading = Reading(index, Decimal(0))
        elif found := _read_article_amount(words, index):
            start, reading = found
        else:
            continue
        if reading.value is not None:
            reading = Reading(*read_tail(words, numerals, reading.end, reading.value))
        if reading.end > start:
            end = reading.end
            yield start, reading


def _read_article_amount(words: Words, index: int) -> tuple[int, Reading] | None:
    """Read the multiplier in "a grand", "a pound", "half a million" or "a couple of hundred"."""
    key = words.keys[index]
    if key in _ARTICLE_AMOUNTS:
        end = index + 1 + (get_token(words, index + 1) == "of")
        end += get_token(words, end) == "a"
        if get_token(words, end) in SCALES or get_token(words, end) in CURRENCY_NAMES:
            return index, Reading(end, _ARTICLE_AMOUNTS[key])
        if key == "half" and get_token(words, index + 1) in ("a", "an"):
            return index, Reading(index + 1, _ARTICLE_AMOUNTS[key])
    elif (key in SCALES or key in CURRENCY_NAMES) and get_token(words, index - 1) == "a":
        return index - 1, Reading(index, Decimal(1))
    return None


def _group_adjacent(
    words: Words, numerals: Mapping[int, Numeral]
) -> Iterator[list[tuple[int, Reading]]]:
    """Yield the runs of numbers that no word separates."""
    group: list[tuple[int, Reading]] = []
    for start, reading in _read_numbers(words, numerals):
        if group and start != (end := group[-1][1].end):
            gap = {get_token(words, index) for index in range(end, min(start, end + 3))}
            if start - end > 2 or not gap <= {*HYPHENS, *REPEAT_WORDS, "(", ")", "o"}:
                yield group
                group = []
        group.append((start, reading))
    if group:
        yield group


def _read_group(words: Words, group: list[tuple[int, Reading]]) -> list[Quantity]:
    # "oh" is zero only inside a number. At the start of a short run it is an interjection.
    if words.keys[group[0][0]] == "oh" and len(group) < 4 and not group[0][1].value:
        group = group[1:]
    parts = [Quantity(start, end, value) for start, (end, value) in group if value is not None]
    if len(group) < 2:
        return parts
    start, end = group[0][0], group[-1][1].end
    text = words.span(start, end)
    if _SPACED_THOUSANDS.fullmatch(text) and len(text) < 20:
        return [Quantity(start, end, Decimal("".join(text.split())))]
    if any(map(str.isdecimal, text)):
        digit_counts = [
            len(words.keys[start]) for start, reading in group if reading.end == start + 1
        ]
        is_range = (
            len(group) == len(parts) == 2
            and 0 < parts[0].value < parts[1].value
            and parts[1].value % 50 == 0
        )
        is_date = len(group) > 2 and get_token(words, group[0][1].end) in HYPHENS
        is_phone = sum(digit_counts) >= _MIN_PHONE_DIGITS - (len(group) > 2)
        return [] if is_date or (is_phone and not is_range) else parts
    if not REPEAT_WORDS.isdisjoint(words.keys[start:end]) or len(parts) > 3:
        return []
    values = [part.value for part in parts]
    if len(parts) == 3 and values[1] == 0 and values[2] < 10:
        return [Quantity(start, end, values[0] * 100 + values[2], is_pair=True)]
    if all(10 <= value < 100 for value in values[1:]) and parts[0].end == parts[1].start:
        total = sum(value * 100**power for power, value in enumerate(reversed(values)))
        pair = Quantity(start, end, Decimal(total), is_pair=True)
        # "two twelve inch pizzas" has two quantities.
        is_modifier = get_token(words, end) in ("inch", "pound", "dollar", "euro", "year", "minute")
        return [*parts, pair] if is_modifier else [pair]
    return parts if len(parts) == 2 else []


def _attach_unit(words: Words, quantity: Quantity) -> Quantity:
    start, currencies = read_currency_prefix(words, quantity.start)
    end, suffix = read_currency_suffix(words, quantity.end)
    if currencies or suffix:
        # In "$20 CAD" the suffix is the more specific.
        return quantity._replace(start=start, end=end, currencies=suffix or currencies)
    token = get_token(words, end)
    if token in MINOR_UNITS:
        return quantity._replace(end=end + 1, currencies=MINOR_UNITS[token], is_minor=True)
    if token in ("%", "％", "percent") or (token == "per" and get_token(words, end + 1) == "cent"):
        return quantity._replace(is_percentage=True)
    return quantity
