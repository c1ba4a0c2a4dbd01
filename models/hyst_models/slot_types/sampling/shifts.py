"""Sample shifts of a count, a number or an amount of money."""

from decimal import Decimal
from random import Random

from hyst_models.slot_types.base import Sample, SampleOptions
from hyst_models.slot_types.sampling.money import write_money
from hyst_models.slot_types.sampling.numbers import write_integer
from hyst_models.text.decimals import format_decimal

_INCREASES = (
    *("{} more", "{} more", "another {}", "{} extra", "an extra {}", "plus {}", "add {}"),
    *("add {} more", "add another {}", "up by {}", "increase it by {}", "an additional {}"),
)
_DECREASES = (
    *("{} less", "{} less", "minus {}", "take off {}", "take {} off", "down by {}"),
    *("reduce it by {}", "knock off {}", "drop it by {}"),
)
_COUNT_DECREASES = (*_DECREASES, "{} fewer", "{} fewer", "remove {}", "take away {}")
_AMOUNT_INCREASES = (*_INCREASES, "{} higher", "{} on top", "raise it by {}", "go up by {}")
_AMOUNT_DECREASES = (*_DECREASES, "{} lower", "lower it by {}", "cut it by {}")
_EVENTS = {
    1: ("{} more joining", "{} more coming", "{} others are joining", "{} will be joining us"),
    -1: ("{} dropped out", "{} of them cancelled", "{} can't make it", "{} of us pulled out"),
}
_DOUBLINGS = ("double it", "double that", "twice that")
_HALVINGS = ("halve it", "half that", "half of that")


def generate_count_shift(random: Random, current: int, options: SampleOptions) -> Sample:
    if scaled := _generate_scaling(random, Decimal(current)):
        return Sample(scaled[0], format_decimal(scaled[1]))
    step = random.choice((1, 1, 1, 2, 2, 3, 4) if current < 20 else (1, 2, 3, 5, 10, 15))
    sign = -1 if step < current and random.random() < 0.45 else 1
    templates = _INCREASES if sign > 0 else _COUNT_DECREASES
    template = random.choice(_EVENTS[sign] if random.random() < 0.2 else templates)
    text = template.format(write_integer(random, step, options))
    return Sample(text.replace("'", "") if options.is_spoken else text, str(current + sign * step))


def generate_number_shift(random: Random, current: Decimal, options: SampleOptions) -> Sample:
    if scaled := _generate_scaling(random, current):
        return Sample(scaled[0], format_decimal(scaled[1]))
    template, step = _draw_shift(random, current)
    text = template.format(write_integer(random, abs(step), options))
    return Sample(text, format_decimal(current + step))


def generate_money_shift(
    random: Random, current: Decimal, currency: str, options: SampleOptions
) -> tuple[str, Decimal]:
    if scaled := _generate_scaling(random, current):
        return scaled
    template, step = _draw_shift(random, current)
    is_bare = abs(step) <= 100 and random.random() < 0.2
    text = write_money(random, Decimal(abs(step)), currency, options, is_bare=is_bare)
    return template.format(text).replace("another a ", "another "), current + step


def _generate_scaling(random: Random, current: Decimal) -> tuple[str, Decimal] | None:
    if current <= 0 or random.random() > 0.08:
        return None
    if current % 2 == 0 and random.random() < 0.4:
        return random.choice(_HALVINGS), current / 2
    return random.choice(_DOUBLINGS), current * 2


def _draw_shift(random: Random, current: Decimal) -> tuple[str, int]:
    """Return a template and a signed step in proportion to `current`."""
    step = random.choice((1, 2, 5, 10)) * 10 ** max(len(str(int(current * 3))) - 2, 0)
    if step < current and random.random() < 0.45:
        return random.choice(_AMOUNT_DECREASES), -step
    return random.choice(_AMOUNT_INCREASES), step
