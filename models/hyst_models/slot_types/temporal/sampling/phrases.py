"""The wording of numbers, amounts and shifts in generated expressions."""

from collections.abc import Mapping
from functools import cache
from random import Random

from hyst_models.slot_types.base import Sample, SampleOptions


def choose_weighted[T](random: Random, weights: Mapping[T, float]) -> T:
    return random.choices(list(weights), list(weights.values()))[0]


@cache
def spell_number(number: int, form: str = "cardinal") -> str:
    """Return `number` as text. `form` is "cardinal", "ordinal", "ordinal_num" (21st) or "year"."""
    # num2words is a training dependency.
    from num2words import num2words

    return str(num2words(number, to=form)).replace("-", " ").replace(",", "")


def write_number(random: Random, number: int, options: SampleOptions) -> str:
    is_spelled = options.is_spoken or (number <= 12 and random.random() < 0.5)
    return spell_number(number) if is_spelled else str(number)


def write_ordinal(random: Random, number: int, options: SampleOptions) -> str:
    if random.random() < (0.85 if options.is_spoken else 0.06):
        return spell_number(number, "ordinal")
    return spell_number(number, "ordinal_num")


def write_amount(random: Random, count: int, unit: str, options: SampleOptions) -> str:
    """Return `count` of `unit`, which is singular: "an hour", "a couple of days", "90 mins"."""
    idioms = {
        (15, "minute"): ("a quarter of an hour", 0.1),
        (30, "minute"): (random.choice(("half an hour",) * 4 + ("a half hour",)), 0.6),
        (45, "minute"): ("three quarters of an hour", 0.08),
        (90, "minute"): ("an hour and a half", 0.6),
        (2, "week"): ("a fortnight", 0.2),
    }
    idiom, probability = idioms.get((count, unit), ("", 0))
    if random.random() < probability:
        return idiom
    if count == 1 and random.random() < 0.7:
        return "an hour" if unit == "hour" else f"a {unit}"
    if count == 2 and random.random() < 0.15:
        return f"a couple of {unit}s"
    if not options.is_spoken and random.random() < 0.2:
        unit = {"minute": "min", "hour": "hr"}.get(unit, unit)
    return f"{write_number(random, count, options)} {unit}{'' if count == 1 else 's'}"


def write_shift(random: Random, amount: str, sign: int) -> str:
    """Return a shift by `amount` as a phrase that can follow "make it"."""
    later = {"{} later": 12, "{} after that": 2, "later by {}": 1, "back {}": 1, "back by {}": 1}
    earlier: dict[str, float] = {
        "{} earlier": 12,
        "{} sooner": 2,
        "{} before that": 2,
        "earlier by {}": 1,
    }
    earlier |= {"forward {}": 0.5, "forward by {}": 1}
    return choose_weighted(random, later if sign > 0 else earlier).format(amount)


def create_sample(text: str, value: str, options: SampleOptions) -> Sample:
    """A speech recogniser writes no commas or capitals."""
    return Sample(text.lower().replace(",", "") if options.is_spoken else text, value)
