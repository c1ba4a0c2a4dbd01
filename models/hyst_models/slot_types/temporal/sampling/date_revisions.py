"""Generated revisions of dates."""

from datetime import date, timedelta
from random import Random

from hyst_models.slot_types.base import Sample, SampleOptions
from hyst_models.slot_types.temporal.calendar import create_date, get_weekday_in_week
from hyst_models.slot_types.temporal.periods import UNITS, scale_period
from hyst_models.slot_types.temporal.sampling.phrases import (
    choose_weighted,
    create_sample,
    spell_number,
    write_amount,
    write_ordinal,
    write_shift,
)
from hyst_models.slot_types.temporal.vocabulary import MONTHS, WEEKDAYS

_STEPS = {
    ("the day after", 1): 6,
    ("the day after that", 1): 2,
    ("the next day", 1): 2,
    ("the following day", 1): 2,
    ("the day before", -1): 5,
    ("the previous day", -1): 0.5,
    ("the week after", 7): 4,
    ("the following week", 7): 4,
    ("the week before", -7): 1.5,
}


def generate_date_revision(random: Random, current: date, options: SampleOptions) -> Sample | None:
    """Return a revision that stays on the same side of `options.now` as `current`."""
    today = options.now.date()
    # A date years ago, such as a birth date, is corrected rather than shifted.
    is_distant = (today - current).days > 365
    for _ in range(20):
        generate = _generate_correction if is_distant or random.random() < 0.3 else _generate_shift
        text, day = generate(random, current, options)
        if day and day != current and (day >= today if current >= today else day <= today):
            return create_sample(text, day.isoformat(), options)
    return None


def _generate_shift(
    random: Random, current: date, options: SampleOptions
) -> tuple[str, date | None]:
    draw = random.random()
    if draw < 0.45:
        text, days = choose_weighted(random, _STEPS)
        return text, current + timedelta(days)
    if draw < 0.55:
        day = current + timedelta(random.randint(1, 7))
        form = random.choice(("the following {}", "the {} after", "the {} after that"))
        return form.format(WEEKDAYS[day.weekday()].title()), day
    unit = choose_weighted(random, {"day": 5, "week": 5, "month": 0.7})
    count, sign = random.choice((1, 1, 1, 2, 2, 3)), random.choice((1, 1, -1))
    text = write_shift(random, write_amount(random, count, unit, options), sign)
    return text, scale_period(UNITS[unit], count).shift_date(current, sign)


def _generate_correction(
    random: Random, current: date, options: SampleOptions
) -> tuple[str, date | None]:
    is_distant = (options.now.date() - current).days > 365
    part = choose_weighted(random, {"day": 5, "month": 2, "year" if is_distant else "weekday": 4})
    step = random.choice((-3, -2, -1, -1, 1, 1, 2, 3, 10))
    if part == "year":
        year = current.year + step
        text = spell_number(year, "year") if options.is_spoken else str(year)
        return text, create_date(year, current.month, current.day) if year >= 1900 else None
    if part == "month":
        month = (current.month + step - 1) % 12 + 1
        return MONTHS[month - 1].title(), create_date(current.year, month, current.day)
    if part == "weekday":
        weekday = random.randrange(7)
        return f"the {WEEKDAYS[weekday].title()}", get_weekday_in_week(current, weekday)
    number = max(current.day + step, 1)
    text = f"the {write_ordinal(random, number, options)}"
    return text, create_date(current.year, current.month, number)
