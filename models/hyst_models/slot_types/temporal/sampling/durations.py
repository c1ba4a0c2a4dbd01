"""Generated durations and revisions of durations."""

from fractions import Fraction
from math import ceil, floor
from random import Random

from hyst_models.slot_types.base import Sample, SampleOptions
from hyst_models.slot_types.temporal.periods import UNITS, Period, format_period, scale_period
from hyst_models.slot_types.temporal.sampling.phrases import (
    choose_weighted,
    create_sample,
    write_amount,
    write_number,
)

_COUNTS = {
    "minute": (5, 10, 15, 15, 20, 25, 30, 30, 30, 40, 45, 45, 50, 60, 75, 90, 90, 120),
    "hour": (1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 8, 12, 24, 48),
    "day": (1, 2, 2, 3, 3, 4, 5, 5, 6, 7, 8, 10, 12, 14, 21, 28, 30, 60, 90),
    "night": (1, 2, 2, 3, 3, 4, 5, 6, 7, 10, 14),
    "week": (1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 8, 10, 12),
    "month": (1, 1, 2, 3, 3, 4, 5, 6, 6, 9, 12, 18, 24, 36),
    "year": (1, 1, 2, 2, 3, 4, 5, 10, 15, 25),
}
_UNIT_WEIGHTS = {"minute": 4, "hour": 5, "day": 5, "night": 1, "week": 4, "month": 3, "year": 1.5}


def generate_duration(random: Random, options: SampleOptions) -> Sample:
    """Use `options.units` if given. `options.value_range` bounds the count of the first unit."""
    units = [
        name for unit in options.units for name in _COUNTS if unit.lower().removesuffix("s") == name
    ]
    unit = random.choice(units) if units else choose_weighted(random, _UNIT_WEIGHTS)
    counts = list(_COUNTS[unit])
    if units and unit == units[0] and options.value_range:
        low, high = max(ceil(options.value_range[0]), 1), floor(options.value_range[1])
        counts = [count for count in counts if low <= count <= high] or [low]
    count = random.choice(counts)
    period, text = scale_period(UNITS[unit], count), write_amount(random, count, unit, options)
    draw = random.random()
    if draw < 0.15 and unit in ("hour", "year") and count < 6:
        number = write_number(random, count, options)
        forms = {
            f"{number} and a half {unit}s": 3,
            f"{count}.5 {unit}s": 0 if options.is_spoken else 2,
        }
        forms[f"{'an' if unit == 'hour' else 'a'} {unit} and a half"] = 6 if count == 1 else 0
        period = scale_period(UNITS[unit], count + Fraction(1, 2))
        text = choose_weighted(random, forms)
    elif draw < 0.25 and unit == "hour" and count < 6:
        minutes = random.choice((10, 15, 15, 20, 30, 40, 45))
        period = period.add(Period(seconds=minutes * 60))
        number = write_number(random, minutes, options)
        forms = {f"{text} and {number} minutes": 3, f"{text} {number} minutes": 2}
        forms[f"{count}h {minutes}m"] = 0 if options.is_spoken else 1
        text = choose_weighted(random, forms)
    elif draw < 0.08 and count == 3:
        text = f"a few {unit}s"
    elif draw < 0.2 and count == 1 and unit in ("day", "night"):
        text = random.choice(
            ("overnight", "just the night") if unit == "night" else ("the whole day", "a full day")
        )
    elif draw > 0.96 and not options.is_spoken:
        short_units = {"minute": "min", "hour": "h" if count < 3 else "hrs"}
        text = f"{count}{short_units[unit]}" if unit in short_units else text
    return create_sample(text, format_period(period), options)


def generate_duration_revision(random: Random, current: Period, options: SampleOptions) -> Sample:
    whole_units = current.list_units()
    unit = (
        whole_units[0]
        if whole_units
        else "minute"
        if current.seconds
        else "day"
        if current.days
        else "month"
    )
    if whole_units and random.random() < 0.2:
        count = random.choice(
            [count for count in _COUNTS[unit] if scale_period(UNITS[unit], count) != current]
        )
        text = f"{random.choice(('make it', 'make that'))} {write_number(random, count, options)}"
        return create_sample(text, format_period(scale_period(UNITS[unit], count)), options)
    if unit == "hour" and random.random() < 0.4:
        unit = "minute"
    count = random.choice((10, 15, 30, 30) if unit == "minute" else (1, 1, 1, 2, 2, 3))
    change, amount = scale_period(UNITS[unit], count), write_amount(random, count, unit, options)
    shorter = current.add(change, -1)
    if random.random() < 0.3 and min(shorter) >= 0 and any(shorter):
        text = choose_weighted(random, {"{} less": 3, "{} shorter": 2, "shorter by {}": 0.5})
        return create_sample(text.format(amount), format_period(shorter), options)
    number, plural = write_number(random, count, options), unit + ("" if count == 1 else "s")
    quantity = plural if count == 1 else f"{number} {plural}"
    forms = {
        f"another {quantity}": 5,
        f"an extra {quantity}": 3,
        f"{number} more {plural}": 4,
        f"{amount} longer": 3,
        f"{amount} more": 1,
        f"longer by {amount}": 0.5,
    }
    return create_sample(
        choose_weighted(random, forms), format_period(current.add(change)), options
    )
