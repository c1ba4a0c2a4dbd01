"""The `money` slot type."""

import re
from collections.abc import Iterator
from decimal import Decimal
from enum import IntEnum
from functools import lru_cache
from random import Random

from hyst_models.slot_types.base import ParseContext, Sample, SampleOptions, SlotType, ValueMatch
from hyst_models.slot_types.locales import get_currency
from hyst_models.slot_types.number import MILLION_SUFFIXES, get_local_value
from hyst_models.slot_types.shifts import apply_shifts
from hyst_models.text.currencies import CURRENCY_NAMES, Currencies, read_currency_suffix
from hyst_models.text.quantities import MAX_QUANTITY, Quantity, find_quantities
from hyst_models.text.scanning import get_token
from hyst_models.text.words import Words

_NORMAL_FORM = re.compile(r"([0-9]{1,20}(?:\.[0-9]{1,4})?) ([A-Z]{3})")
_BANKNOTES = {"fiver": Decimal(5), "tenner": Decimal(10)}


class MoneyVariant(IntEnum):
    WITH_CURRENCY = 0
    BARE_INTEGER = 1
    BARE_DECIMAL = 2  # "12.50", and "twelve fifty"
    PAIR_AS_HUNDREDS = 3  # 250 for "two fifty"
    WITHOUT_MINOR = 4  # 12 for "twelve pounds fifty", where "fifty" may start another phrase
    BARE_THOUSANDS = 5  # "2k", "two grand", "1.5m"


class MoneyType(SlotType):
    name = "money"
    form = 'an amount and an ISO 4217 currency code, such as "67.50 GBP"'
    required_settings = ("locale",)
    requires_region = True

    def parse_text(self, words: Words, context: ParseContext) -> list[ValueMatch]:
        matches = [
            ValueMatch(start, end, value, int(variant))
            for (start, end, amount, currencies, *_), variant in self._read_amounts(words)
            if (value := format_money(amount, self._resolve_currency(currencies)))
        ]
        if not _BANKNOTES.keys().isdisjoint(words.keys):
            currency = get_currency(self.locale)
            matches += [
                ValueMatch(index, index + 1, format_money(_BANKNOTES[key], currency))
                for index, key in enumerate(words.keys)
                if key in _BANKNOTES
            ]
        return matches

    def parse_revisions(
        self, words: Words, current: str, context: ParseContext
    ) -> list[ValueMatch]:
        if not (match := _NORMAL_FORM.fullmatch(current)):
            return []
        shifts = apply_shifts(words, Decimal(match[1]), currency=match[2])
        return [
            ValueMatch(start, end, value, variant)
            for start, end, amount, variant in shifts
            if 0 < amount < MAX_QUANTITY
            and (value := format_money(round(amount, get_minor_digits(match[2])), match[2]))
        ]

    def normalize_value(self, value: str) -> str:
        from babel.numbers import is_currency

        match = _NORMAL_FORM.fullmatch(value.upper())
        if match and is_currency(match[2]) and (text := format_money(Decimal(match[1]), match[2])):
            return text
        return self.parse_whole_value(value)

    def generate_sample(self, random: Random, options: SampleOptions) -> Sample:
        from hyst_models.slot_types.sampling.money import generate_money

        amount, text, currency = generate_money(random, options, get_currency(self.locale))
        return Sample(text, format_money(amount, currency))

    def generate_revision(
        self, random: Random, current: str, options: SampleOptions
    ) -> Sample | None:
        from hyst_models.slot_types.sampling.shifts import generate_money_shift

        if not (match := _NORMAL_FORM.fullmatch(current)):
            return None
        text, amount = generate_money_shift(random, Decimal(match[1]), match[2], options)
        return Sample(text, format_money(amount, match[2]))

    def _resolve_currency(self, currencies: Currencies) -> str:
        local = get_currency(self.locale)
        return local if not currencies or local in currencies else currencies[0]

    def _read_amounts(self, words: Words) -> Iterator[tuple[Quantity, MoneyVariant]]:
        """Yield each reading, with its `value` in major units."""
        quantities = find_quantities(words)
        minor = None
        for index, quantity in enumerate(quantities):
            if quantity is minor or quantity.is_percentage:
                continue
            value = get_local_value(words, quantity, self.locale)
            has_currency = bool(quantity.currencies)
            if quantity.is_minor:
                value /= 100
            elif quantity.is_pair:
                variant = MoneyVariant.WITH_CURRENCY if has_currency else MoneyVariant.BARE_DECIMAL
                yield quantity._replace(value=value / 100), variant
                yield quantity, MoneyVariant.PAIR_AS_HUNDREDS
                continue
            elif get_token(words, quantity.end) in MILLION_SUFFIXES:
                end, currencies = read_currency_suffix(words, quantity.end + 1)
                quantity = quantity._replace(end=end, currencies=currencies or quantity.currencies)
                value *= 10**6
            elif minor := _get_minor_part(words, quantity, quantities[index + 1 : index + 2]):
                total = quantity._replace(end=minor.end, value=value + minor.value / 100)
                yield total, MoneyVariant.WITH_CURRENCY
                if not minor.is_minor and get_token(words, minor.end).isalpha():
                    yield quantity, MoneyVariant.WITHOUT_MINOR
                continue
            if quantity.currencies:
                variant = MoneyVariant.WITH_CURRENCY
            elif words.keys[quantity.end - 1] in ("k", "grand", "mil", *MILLION_SUFFIXES):
                variant = MoneyVariant.BARE_THOUSANDS
            elif "." in words.written[quantity.start : quantity.end] or value != int(value):
                variant = MoneyVariant.BARE_DECIMAL
            else:
                variant = MoneyVariant.BARE_INTEGER
            yield quantity._replace(value=value), variant


def _get_minor_part(words: Words, major: Quantity, following: list[Quantity]) -> Quantity | None:
    """Return the "fifty" of "twelve pounds fifty" or of "twelve dollars and fifty cents"."""
    if not following or words.keys[major.end - 1] not in CURRENCY_NAMES:
        return None
    [minor] = following
    if minor.value >= 100 or (minor.currencies and not minor.is_minor):
        return None
    gap = [get_token(words, index) for index in range(major.end, minor.start)]
    return minor if not gap or (gap in (["and"], [","]) and minor.is_minor) else None


@lru_cache(maxsize=256)
def get_minor_digits(currency: str) -> int:
    from babel.numbers import get_currency_precision

    return get_currency_precision(currency)


def format_money(amount: Decimal, currency: str) -> str:
    """Return the normal form, or "" if `amount` has more decimals than `currency` allows."""
    text = f"{amount:.{get_minor_digits(currency)}f}"
    return f"{text} {currency}" if Decimal(text) == amount else ""
