"""Generated time ranges and revisions of time ranges."""

from random import Random

from hyst_models.slot_types.base import Sample, SampleOptions
from hyst_models.slot_types.temporal.clock import DAY_MINUTES, get_business_reading
from hyst_models.slot_types.temporal.ranges import PARTS_OF_DAY, VAGUE_PARTS, Bounds, format_range
from hyst_models.slot_types.temporal.sampling.phrases import (
    choose_weighted,
    create_sample,
    write_shift,
)
from hyst_models.slot_types.temporal.sampling.times import (
    SHIFT_MINUTES,
    write_clock_face,
    write_explicit_time,
    write_length,
)

_CLOSED = {
    "between {} and {}": 10,
    "from {} to {}": 5,
    "from {} until {}": 2,
    "from {} till {}": 2,
    "{} to {}": 3,
    "{} till {}": 1,
    "{} until {}": 0.5,
    "after {} but before {}": 0.7,
    "any time between {} and {}": 1,
}
_LOWER = {
    "after {}": 10,
    "any time after {}": 4,
    "from {}": 1,
    "from {} onwards": 3,
    "{} onwards": 1,
    "{} or later": 1.5,
    "not before {}": 1.5,
    "no earlier than {}": 1,
    "{} at the earliest": 1,
}
_UPPER = {
    "before {}": 10,
    "any time before {}": 3,
    "by {}": 3,
    "until {}": 1,
    "up to {}": 0.5,
    "no later than {}": 2,
    "{} at the latest": 1.5,
    "{} or earlier": 1,
}


def _write_bound(random: Random, minutes: int, options: SampleOptions, is_explicit: bool) -> str:
    """Return a bound without "ten to", which is confusing next to the "to" of a range."""
    is_explicit |= minutes != get_business_reading(minutes)
    writer = write_explicit_time if is_explicit else write_clock_face
    while " to " in (text := writer(random, minutes, options)):
        pass
    return text


def generate_range(random: Random, options: SampleOptions) -> Sample:
    kind = choose_weighted(random, {"closed": 36, "lower": 21, "upper": 14, "part": 22, "vague": 7})
    if kind in ("part", "vague"):
        name = random.choice(list(PARTS_OF_DAY if kind == "part" else VAGUE_PARTS))
        first, last = PARTS_OF_DAY.get(name) or VAGUE_PARTS[name]
        forms: dict[str, float] = {
            "in the {}": 6,
            "the {}": 2,
            "{}": 2,
            "{}s": 1,
            "sometime in the {}": 1,
        }
        text = choose_weighted(random, forms).format(name) if kind == "part" else name
        return create_sample(
            text, format_range((first and first * 60, last and last * 60)), options
        )
    lower = random.randint(7, 19) * 60 + choose_weighted(random, {0: 16, 30: 4, 15: 0.5, 45: 0.5})
    is_explicit = random.random() < 0.45
    first_text = _write_bound(random, lower, options, is_explicit)
    if kind != "closed":
        text = choose_weighted(random, _LOWER if kind == "lower" else _UPPER).format(first_text)
        return create_sample(
            text, format_range((lower, None) if kind == "lower" else (None, lower)), options
        )
    length = choose_weighted(random, {30: 1, 60: 5, 90: 1, 120: 8, 180: 4, 240: 3, 300: 1, 480: 1})
    upper = min(lower + length, 23 * 60)
    if is_explicit and random.random() < 0.5:
        first_text = _write_bound(random, lower, options, False)
    last_text = _write_bound(random, upper, options, is_explicit)
    forms = dict(_CLOSED)
    if not options.is_spoken and first_text[0].isdecimal() and last_text[0].isdecimal():
        forms |= {"{}-{}": 4, "{} - {}": 1}
    text = choose_weighted(random, forms).format(first_text, last_text)
    return create_sample(text, format_range((lower, upper)), options)


def generate_range_revision(random: Random, current: Bounds, options: SampleOptions) -> Sample:
    lower, upper = current
    if lower is not None and upper is not None and random.random() < 0.6:
        step = random.choice((-120, -60, -60, -30, 30, 60, 60, 120))
        if random.random() < 0.6 and lower < upper + step < DAY_MINUTES:
            bound = _write_bound(random, upper + step, options, random.random() < 0.3)
            text = random.choice(("until {}", "till {}", "until {} instead", "finishing at {}"))
            return create_sample(text.format(bound), format_range((lower, upper + step)), options)
        if 0 <= lower + step < upper:
            bound = _write_bound(random, lower + step, options, random.random() < 0.3)
            text = random.choice(("from {}", "from {} instead", "starting at {}"))
            return create_sample(text.format(bound), format_range((lower + step, upper)), options)
    length, sign = choose_weighted(random, SHIFT_MINUTES), random.choice((1, -1))
    lower, upper = (None if end is None else (end + sign * length) % DAY_MINUTES for end in current)
    text = write_shift(random, write_length(random, length, options), sign)
    return create_sample(text, format_range((lower, upper)), options)
