"""The `category` slot type."""

from datetime import datetime
from decimal import Decimal
from functools import cached_property
from random import Random

from hyst_models.slot_types.base import ParseContext, SlotType, ValueMatch
from hyst_models.slot_types.text import get_text_key
from hyst_models.text.quantities import find_quantities
from hyst_models.text.words import Words, split_words

_MAX_LISTED_VALUES = 20
_MAX_NUMBER_LENGTH = 20
# In a longer list, only values that start with a digit are read as numbers.
_MAX_SPELLED_NUMBERS = 1000


class CategoryType(SlotType):
    name = "category"
    is_closed = True

    def describe_form(self) -> str:
        if not self.values:
            return self.form
        listed = ", ".join(map(repr, self.values[:_MAX_LISTED_VALUES]))
        omitted_count = len(self.values) - _MAX_LISTED_VALUES
        return f"one of {listed}" + (f" and {omitted_count:,} more" if omitted_count > 0 else "")

    def parse_text(self, words: Words, context: ParseContext) -> list[ValueMatch]:
        """Return the closed values that are numbers, whether said in words or in digits."""
        if not self._values_by_number:
            return []
        return [
            ValueMatch(quantity.start, quantity.end, value)
            for quantity in find_quantities(words)
            if not quantity.currencies and (value := self._values_by_number.get(quantity.value))
        ]

    def format_value(self, value: str, random: Random, now: datetime) -> str:
        return value.replace("_", " ")

    def normalize_value(self, value: str) -> str:
        if not self.values or value in self._value_set:
            return value
        found = self._values_by_key.get(get_text_key(value))
        if found is None and (number := _parse_number(value)) is not None:
            found = self._values_by_number.get(number)
        if found is None:
            raise self.create_error(value)
        return found

    def get_equality_key(self, value: str) -> str:
        return get_text_key(value)

    @cached_property
    def _value_set(self) -> frozenset[str]:
        return frozenset(self.values)

    @cached_property
    def _values_by_key(self) -> dict[str, str]:
        return {get_text_key(value): value for value in reversed(self.values)}

    @cached_property
    def _values_by_number(self) -> dict[Decimal, str]:
        return {
            number: value
            for value in reversed(self.values)
            if value[0].isdecimal() or len(self.values) <= _MAX_SPELLED_NUMBERS
            if (number := _parse_number(value)) is not None
        }


def _parse_number(value: str) -> Decimal | None:
    if len(value) > _MAX_NUMBER_LENGTH:
        return None
    words = split_words(value)
    for quantity in find_quantities(words):
        if quantity[:2] == (0, len(words.keys)) and not quantity.currencies:
            return quantity.value
    return None
