"""Sample counts and numbers."""

import math
from decimal import Decimal
from random import Random

from hyst_models.slot_types.base import Sample, SampleOptions
from hyst_models.slot_types.sampling.dictation import say_integer
from hyst_models.text.decimals import format_decimal
from hyst_models.text.symbols import DIGIT_WORDS

_NUMBER_RANGES = ((1, 20), (10, 500), (0.5, 12.0), (20.0, 120.0), (1000, 200_000))
_DOZENS = {6: "half a dozen", 12: "a dozen", 24: "two dozen"}


def draw_amount(random: Random, low: float, high: float) -> int:
    """Return an integer in the range. Small and round values are the more likely."""
    low, high = math.ceil(low), max(math.floor(high), math.ceil(low))
    if high - low < 30 or low < 0:
        return random.randint(low, high)
    value = round(math.exp(random.uniform(math.log(low + 1), math.log(high + 1)))) - 1
    if value > 20 and random.random() < 0.65:
        step = 10 ** (len(str(value)) - 2) * random.choice((1, 5, 10))
        value = round(value / step) * step
    return min(max(value, low), high)


def write_integer(random: Random, value: int, options: SampleOptions) -> str:
    """Return `value` in digits or in words."""
    word_probability = 0.85 if options.is_spoken else 0.45 if value <= 12 else 0.08
    if random.random() < word_probability:
        return say_integer(random, value, is_spoken=options.is_spoken)
    return f"{value:,}" if random.random() < 0.6 else str(value)


def generate_count(random: Random, options: SampleOptions) -> Sample:
    value = draw_amount(random, *options.value_range or (1, random.choice((4, 8, 12, 40))))
    if value in _DOZENS and random.random() < 0.1:
        return Sample(_DOZENS[value], str(value))
    return Sample(write_integer(random, value, options), str(value))


def generate_number(random: Random, options: SampleOptions) -> Sample:
    low, high = options.value_range or random.choice(_NUMBER_RANGES)
    if isinstance(low + high, float) and random.random() < 0.7:
        scale = random.choice((2, 10, 10, 10, 100))
        steps = random.randint(
            math.ceil(low * scale), max(int(high * scale), math.ceil(low * scale))
        )
        value = Decimal(steps) / scale
    else:
        value = Decimal(draw_amount(random, low, high))
    return Sample(write_number(random, value, options), format_decimal(value))


def write_number(random: Random, value: Decimal, options: SampleOptions) -> str:
    if value < 0:
        return ("minus " if options.is_spoken else "-") + (
            write_number(random, -value, options) if options.is_spoken else format_decimal(-value)
        )
    whole, _, fraction = format_decimal(value).partition(".")
    if not fraction:
        if value >= 2000 and value % 500 == 0 and value < 10**6 and random.random() < 0.15:
            return f"{format_decimal(value / 1000)}k"
        return write_integer(random, int(whole), options)
    if random.random() > (0.85 if options.is_spoken else 0.05):
        return f"{whole}.{fraction}"
    if fraction == "5" and whole != "0" and random.random() < 0.5:
        return f"{say_integer(random, int(whole))} and a half"
    names = (random.choice(("oh", "zero")), *DIGIT_WORDS[1:])
    integer = random.choice(("zero ", "nought ")) if whole == "0" else ""
    integer = integer or f"{say_integer(random, int(whole))} "
    return f"{integer}point {' '.join(names[int(digit)] for digit in fraction)}"
