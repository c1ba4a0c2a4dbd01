"""Arithmetic on a held count, number or amount: "one more", "20 pounds less", "double it"."""

from collections.abc import Iterator
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple

from hyst_models.text import quantities
from hyst_models.text.quantities import Quantity
from hyst_models.text.scanning import cache_last_scan, create_word_set, get_token
from hyst_models.text.words import Words

_UP_AFTER = create_word_set("more extra additional higher further top added heavier longer bigger")
_DOWN_AFTER = create_word_set("fewer less lower cheaper off lighter shorter smaller")
_UP_BEFORE = create_word_set(
    "another add adding plus extra additional further increase raise up bump gained"
)
_DOWN_BEFORE = create_word_set(
    "minus remove subtract deduct reduce decrease lower down drop cut lose lost off away knock"
)
# These imply a change, but a negation can reverse it: "two are not coming".
_EVENTS = create_word_set(
    """dropped drop dropping pulled backed bailed cancelled canceled cancel joining join joins
    coming come bringing tagging ill sick cant cannot wont longer"""
)
_FACTORS = {
    **dict.fromkeys(("double", "doubled", "twice"), Decimal(2)),
    **dict.fromkeys(("triple", "treble", "tripled"), Decimal(3)),
    **dict.fromkeys(("halve", "half", "halved"), Decimal("0.5")),
}
_FACTOR_OBJECTS = create_word_set("it that the as my our this of")
_FILLERS = create_word_set("by it that a an about around the on of us them our my")
_PERSON_MARKERS = create_word_set("my our someone somebody friend he she his her also too well")
_TRIGGERS = _UP_AFTER | _DOWN_AFTER | _UP_BEFORE | _DOWN_BEFORE | _EVENTS | {*_FACTORS, "by", "t"}


class ShiftVariant(IntEnum):
    INCREASE = 0
    DECREASE = 1
    # The text has an amount, but only the network can tell the direction.
    POSSIBLE_INCREASE = 2
    POSSIBLE_DECREASE = 3
    # The text has no amount, and may mean one: "my sister is coming too".
    IMPLIED_INCREASE = 4
    IMPLIED_DECREASE = 5
    MULTIPLE = 6
    HALF = 7


class ShiftedValue(NamedTuple):
    start: int
    end: int
    value: Decimal
    variant: int


class _Shift(NamedTuple):
    start: int
    end: int
    variant: ShiftVariant
    # None for a factor, or for an implied amount.
    quantity: Quantity | None = None


def apply_shifts(
    words: Words, current: Decimal, *, is_count: bool = False, currency: str | None = None
) -> Iterator[ShiftedValue]:
    """Yield each value that `words` derive from `current`, an amount of `currency` if given."""
    for start, end, variant, quantity in _find_shifts(words):
        if variant >= ShiftVariant.MULTIPLE:
            yield ShiftedValue(start, end, current * _FACTORS[words.keys[start]], int(variant))
            continue
        amount = quantity.value if quantity else Decimal(1)
        if is_count:
            if quantity and not quantities.is_count(words, quantity):
                continue
        elif not quantity or (currency and currency not in (quantity.currencies or (currency,))):
            continue
        elif quantity.is_percentage:
            amount *= current / 100
        elif currency and (quantity.is_minor or quantity.is_pair):
            amount /= 100
        yield ShiftedValue(start, end, current + (-amount if variant % 2 else amount), int(variant))


@cache_last_scan
def _find_shifts(words: Words) -> list[_Shift]:
    if _TRIGGERS.isdisjoint(words.keys):
        return []
    found: list[Quantity] = []
    for quantity in quantities.find_quantities(words):
        # "twelve pounds fifty" is one amount.
        if (
            quantity.is_minor
            and found
            and found[-1].currencies
            and quantity.start <= found[-1].end + 1
        ):
            value = found[-1].value + quantity.value / 100
            found[-1] = found[-1]._replace(end=quantity.end, value=value)
        else:
            found.append(quantity)
    ends = {quantity.end for quantity in found}
    found += [
        Quantity(index, index + 1, Decimal(2))
        for index, key in enumerate(words.keys)
        if key == "couple" and index + 2 not in ends and index + 3 not in ends
    ]
    shifts = [shift for quantity in found for shift in _read_shift(words, quantity)]
    covered = {index for shift in shifts for index in range(shift.start, shift.end)}
    is_implied = bool(shifts) or _PERSON_MARKERS.isdisjoint(words.keys)
    for index, key in enumerate(words.keys):
        if key not in _TRIGGERS or index in covered:
            continue
        before, after = get_token(words, index - 1), get_token(words, index + 1)
        if key in _FACTORS:
            if after in _FACTOR_OBJECTS or (not after.isalnum() and before != "a"):
                variant = ShiftVariant.MULTIPLE if _FACTORS[key] > 1 else ShiftVariant.HALF
                shifts.append(_Shift(index, index + 1, variant))
        elif key == "another" or (
            key in ("extra", "additional", "add") and "a" in (before[:1], after)
        ):
            shifts.append(_Shift(index, index + 1, ShiftVariant.IMPLIED_INCREASE))
        elif not is_implied and _is_event(words, index):
            is_implied = True
            shifts.append(_Shift(index, index + 1, ShiftVariant.IMPLIED_INCREASE))
            shifts.append(_Shift(index, index + 1, ShiftVariant.IMPLIED_DECREASE))
    return shifts


def _is_event(words: Words, index: int) -> bool:
    key = words.keys[index]
    return key in _EVENTS or (key == "t" and get_token(words, index - 2) in ("can", "won"))


def _read_shift(words: Words, quantity: Quantity) -> list[_Shift]:
    start, end = quantity[:2]
    if get_token(words, start - 1) in ("to", "than"):
        return []
    for index in range(end, min(end + 3, len(words.keys))):
        key = words.keys[index]
        if key in ("or", "and", "no") or (not key and words.written[index] != "%"):
            break
        if key in _UP_AFTER or key in _DOWN_AFTER:
            variant = ShiftVariant.INCREASE if key in _UP_AFTER else ShiftVariant.DECREASE
            return [_Shift(start, index + 1, variant, quantity)]
    # After "by", the verb can be before its object: "raise the weekly limit by 20".
    has_by = "by" in words.keys[max(start - 2, 0) : start]
    for index in range(start - 1, max(start - 7, -1), -1):
        key = words.keys[index]
        if key in _UP_BEFORE or key in _DOWN_BEFORE:
            # In "take off another 20", the verb gives the direction.
            is_down = key in _DOWN_BEFORE or get_token(words, index - 1) in _DOWN_BEFORE
            variant = ShiftVariant.DECREASE if is_down else ShiftVariant.INCREASE
            return [_Shift(index, end, variant, quantity)]
        if not has_by and key not in _FILLERS:
            break
    events = (
        index for index in range(end, min(end + 7, len(words.keys))) if _is_event(words, index)
    )
    event = next(events, None)
    if event is None and not has_by:
        return []
    end = end if event is None else event + 1
    return [
        _Shift(start, end, ShiftVariant.POSSIBLE_INCREASE, quantity),
        _Shift(start, end, ShiftVariant.POSSIBLE_DECREASE, quantity),
    ]
