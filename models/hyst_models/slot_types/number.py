"""The `number` slot type."""

import re
from decimal import Decimal
from enum import IntEnum
from functools import lru_cache
from random import Random

from hyst_models.slot_types.base import ParseContext, Sample, SampleOptions, SlotType, ValueMatch
from hyst_models.slot_types.shifts import apply_shifts
from hyst_models.text.decimals import format_decimal
from hyst_models.text.quantities import Quantity, find_quantities
from hyst_models.text.scanning import get_token, is_attached
from hyst_models.text.words import Words

MILLION_SUFFIXES = ("m", "mm")
_NORMAL_FORM = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]{1,8})?")
_AMBIGUOUS_SEPARATOR = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?!\d|[.,]\d)")


class NumberVariant(IntEnum):
    PLAIN = 0
    WITH_CURRENCY = 1  # "$20", but also "8 pounds"
    PERCENTAGE = 2
    PAIR_AS_HUNDREDS = 3  # 250 for "two fifty"
    PAIR_AS_DECIMAL = 4  # 2.5 for "two fifty"
    MILLIONS = 5  # 1500000 for "1.5m"
    BEFORE_M = 6  # 1.5 for "1.5m"
    UNSIGNED = 7  # 5 for "minus five"


class NumberType(SlotType):
    name = "number"
    form = "a decimal number, such as 3.5 or 12000"

    def parse_text(self, words: Words, context: ParseContext) -> list[ValueMatch]:
        matches = []
        for quantity in find_quantities(words):
            start, end = quantity[:2]
            value = get_local_value(words, quantity, self.locale)
            sign = get_token(words, start - 1)
            is_dash = sign in ("-", "−") and is_attached(words, start)
            if sign in ("minus", "negative") or (is_dash and not is_attached(words, start - 1)):
                readings = [(start - 1, end, -value, NumberVariant.PLAIN)]
                readings += [(start, end, value, NumberVariant.UNSIGNED)] * (not is_dash)
            elif get_token(words, end) in ("quarter", "quarters") and value in (1, 3):
                readings = [(start, end + 1, value / 4, NumberVariant.PLAIN)]
            elif quantity.is_pair:
                readings = [
                    (start, end, value, NumberVariant.PAIR_AS_HUNDREDS),
                    (start, end, value / 100, NumberVariant.PAIR_AS_DECIMAL),
                ]
            elif get_token(words, end) in MILLION_SUFFIXES:
                readings = [
                    (start, end + 1, value * 10**6, NumberVariant.MILLIONS),
                    (start, end, value, NumberVariant.BEFORE_M),
                ]
            elif quantity.currencies:
                readings = [(start, end, value, NumberVariant.WITH_CURRENCY)]
            elif quantity.is_percentage:
                readings = [(start, end, value, NumberVariant.PERCENTAGE)]
            else:
                readings = [(start, end, value, NumberVariant.PLAIN)]
            matches += [
                ValueMatch(start, end, format_decimal(value), int(variant))
                for start, end, value, variant in readings
            ]
        return matches

    def parse_revisions(
        self, words: Words, current: str, context: ParseContext
    ) -> list[ValueMatch]:
        if not _NORMAL_FORM.fullmatch(current):
            return []
        return [
            ValueMatch(start, end, format_decimal(value), variant)
            for start, end, value, variant in apply_shifts(words, Decimal(current))
        ]

    def normalize_value(self, value: str) -> str:
        if _NORMAL_FORM.fullmatch(value):
            return format_decimal(Decimal(value))
        return self.parse_whole_value(value)

    def generate_sample(self, random: Random, options: SampleOptions) -> Sample:
        from hyst_models.slot_types.sampling.numbers import generate_number

        return generate_number(random, options)

    def generate_revision(
        self, random: Random, current: str, options: SampleOptions
    ) -> Sample | None:
        from hyst_models.slot_types.sampling.shifts import generate_number_shift

        if not _NORMAL_FORM.fullmatch(current):
            return None
        return generate_number_shift(random, Decimal(current), options)


def get_local_value(words: Words, quantity: Quantity, locale: str | None) -> Decimal:
    """Return the quantity's value, with "1.500" and "1,500" read by the separators of `locale`."""
    if locale and not locale.startswith("en") and _has_decimal_comma(locale):
        match = _AMBIGUOUS_SEPARATOR.search(words.span(quantity.start, quantity.end))
        if match and quantity.value == Decimal(match[0].replace(",", "")):
            return quantity.value * 1000 if match[1] == "." else quantity.value / 1000
    return quantity.value


@lru_cache(maxsize=64)
def _has_decimal_comma(locale: str) -> bool:
    from babel.numbers import get_decimal_symbol

    return get_decimal_symbol(locale.replace("-", "_")) == ","
