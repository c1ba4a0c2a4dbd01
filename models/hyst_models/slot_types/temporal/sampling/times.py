"""Generated times and revisions of times."""

from random import Random

from hyst_models.slot_types.base import Sample, SampleOptions
from hyst_models.slot_types.temporal.clock import (
    DAY_MINUTES,
    flip_half,
    format_time,
    get_business_reading,
)
from hyst_models.slot_types.temporal.sampling.phrases import (
    choose_weighted,
    create_sample,
    spell_number,
    write_amount,
    write_number,
    write_shift,
)

_HOUR_WEIGHTS = {
    **dict.fromkeys(range(24), 0.25),
    **dict.fromkeys((6, 7, 21, 22), 1.5),
    **dict.fromkeys(range(8, 21), 5),
}
_MINUTE_WEIGHTS = {
    **dict.fromkeys(range(60), 0.05),
    **dict.fromkeys(range(5, 60, 5), 1.5),
    **{0: 45, 30: 25, 15: 7, 45: 7},
}
_OFFSET_NAMES = {15: "quarter", 30: "half"}
SHIFT_MINUTES = {10: 1, 15: 3, 20: 1, 30: 6, 45: 1, 60: 10, 90: 1, 120: 3, 180: 1}


def write_length(random: Random, minutes: int, options: SampleOptions) -> str:
    if minutes % 60:
        return write_amount(random, minutes, "minute", options)
    return write_amount(random, minutes // 60, "hour", options)


def write_clock_face(random: Random, minutes: int, options: SampleOptions) -> str:
    """Return `minutes` on the 12-hour clock with no half of the day."""
    hour, minute = (minutes // 60 - 1) % 12 + 1, minutes % 60
    hour_text = write_number(random, hour, options)
    if minute == 0:
        clock = random.choice(("o'clock",) * 4 + ("oclock", "o clock"))
        forms: dict[str, float] = {
            hour_text: 6,
            f"{hour_text} {clock}": 3,
            f"{hour}:00": 0 if options.is_spoken else 1,
        }
        return choose_weighted(random, forms)
    spelled = f"{spell_number(hour)} {'oh ' if minute < 10 else ''}{spell_number(minute)}"
    forms = {spelled: 6, f"{hour}:{minute:02}": 1, f"{hour} {minute:02}": 0.5}
    if not options.is_spoken:
        forms = {f"{hour}:{minute:02}": 10, f"{hour}.{minute:02}": 1.5, spelled: 1}
    if minute % 5 == 0:
        distance = min(minute, 60 - minute)
        offset = _OFFSET_NAMES.get(distance) or write_number(random, distance, options)
        if minute <= 30:
            forms[f"{offset} past {hour_text}"] = 3
        elif hour != 11:
            forms[f"{offset} to {write_number(random, hour % 12 + 1, options)}"] = 3
        if minute == 15:
            forms[f"{random.choice(('a quarter past', 'quarter after'))} {hour_text}"] = 0.7
        if minute == 30:
            forms[f"half {hour_text}"] = 2
    return choose_weighted(random, forms)


def write_explicit_time(random: Random, minutes: int, options: SampleOptions) -> str:
    """Return `minutes` in a form that states the half of the day."""
    hour, minute = divmod(minutes, 60)
    if minute == 0 and hour % 12 == 0 and random.random() < 0.7:
        return random.choice(("noon", "noon", "midday", "12 noon")) if hour else "midnight"
    style = choose_weighted(
        random, {"letters": 6, "part": 2, "24-hour": 0.3 if options.is_spoken else 2}
    )
    if style == "24-hour":
        if not options.is_spoken:
            return format_time(minutes)
        if hour > 12 and (minute == 0 or 10 <= minute < 60) and hour != 20:
            return f"{spell_number(hour)} {spell_number(minute) if minute else 'hundred hours'}"
    face = write_clock_face(random, minutes, options)
    if style == "part" and hour >= 1:
        part = "morning" if hour < 12 else "afternoon" if hour < 17 else "evening"
        return (
            f"{face} at night" if hour >= 21 and random.random() < 0.6 else f"{face} in the {part}"
        )
    letter = "a" if hour < 12 else "p"
    if options.is_spoken:
        return face + choose_weighted(
            random, {f" {letter}m": 4, f" {letter} m": 2, f" {letter}.m.": 1}
        )
    forms = {f" {letter}m": 4, f" {letter.upper()}M": 1.5, f" {letter}.m.": 0.7}
    return face + choose_weighted(random, forms | {f"{letter}m": 6 if face[-1].isdecimal() else 0})


def choose_minutes(random: Random) -> int:
    return choose_weighted(random, _HOUR_WEIGHTS) * 60 + choose_weighted(random, _MINUTE_WEIGHTS)


def generate_time(random: Random, options: SampleOptions) -> Sample:
    if random.random() < 0.015:
        length = choose_weighted(random, SHIFT_MINUTES)
        text = random.choice(("in {}", "{} from now")).format(write_length(random, length, options))
        moment = options.now.fromtimestamp(
            options.now.timestamp() + length * 60, options.now.tzinfo
        )
        return create_sample(text, format_time(moment.hour * 60 + moment.minute), options)
    minutes = choose_minutes(random)
    is_assumed = minutes == get_business_reading(minutes)
    # People also omit "pm" for dinner and "am" for an early start.
    is_plausible = 7 * 60 <= minutes < 22 * 60
    if random.random() < (0.45 if is_assumed else 0.25 if is_plausible else 0):
        text = write_clock_face(random, minutes, options)
        if text.isdecimal() and random.random() < 0.08:
            text += "ish"
    else:
        text = write_explicit_time(random, minutes, options)
    return create_sample(text, format_time(minutes), options)


def generate_time_revision(random: Random, current: int, options: SampleOptions) -> Sample:
    draw = random.random()
    flipped = flip_half(current)
    if draw < 0.2 and 6 * 60 <= flipped < 23 * 60 and flipped // 60 != 12:
        part = "morning" if flipped < 12 * 60 else "afternoon" if flipped < 17 * 60 else "evening"
        text = random.choice((f"in the {part}", f"in the {part}", "am" if flipped < 720 else "pm"))
        return create_sample(text, format_time(flipped), options)
    if draw > 0.92 and current % 60 == 0:
        minute = random.choice((15, 30, 30))
        return create_sample(
            f"{_OFFSET_NAMES[minute]} past", format_time(current + minute), options
        )
    length, sign = choose_weighted(random, SHIFT_MINUTES), random.choice((1, 1, -1))
    if not 0 <= current + sign * length < DAY_MINUTES:
        sign = -sign
    text = write_shift(random, write_length(random, length, options), sign)
    return create_sample(text, format_time(current + sign * length), options)
