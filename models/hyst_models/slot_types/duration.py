"""The `duration` slot type."""

import re
from collections.abc import Iterator
from datetime import datetime
from enum import IntEnum
from fractions import Fraction
from random import Random

from hyst_models.slot_types.base import ParseContext, Sample, SampleOptions, SlotType, ValueMatch
from hyst_models.slot_types.temporal.calendar import Calendar, get_locale_rules
from hyst_models.slot_types.temporal.dates import find_dates
from hyst_models.slot_types.temporal.line import Line, get_line
from hyst_models.slot_types.temporal.matches import Reading, collect_matches
from hyst_models.slot_types.temporal.periods import (
    UNITS,
    YEAR_RANGE,
    Period,
    PeriodMatch,
    find_periods,
    format_period,
    parse_iso_period,
    scale_period,
)
from hyst_models.slot_types.temporal.shifts import RevisionVariant
from hyst_models.slot_types.temporal.vocabulary import MONTH, QUANTITY_NOUN
from hyst_models.text.words import Words, split_words


class DurationVariant(IntEnum):
    CONVENTIONAL = 0
    # The amount is a convention: "a few days", "overnight", or the first of "two or three days".
    VAGUE = 1
    # Part of a date, an age or a shift: "three days ago", "an hour later", "two more days".
    OFFSET = 2


_IMPLIED_DAYS = {"overnight": 1, "day": 1, "night": 1, "weekend": 2, "week": 7, "fortnight": 14}
_IMPLIED = re.compile(
    r"(?<!\S)(?:(overnight)|(?:all|the whole|the entire|(?<=for )the|(?<=just )the"
    r"|the (?:last|past)) (day|night|weekend|week|fortnight)) "
    r"(?!after |before |of )"
)
_RATE = re.compile(r" (?:once|twice|times|per|#|\d+ \w+s) $")
_CLOCK_SUFFIX = re.compile(r"(?:past|to|after|before) (?:\d\d?|noon|midnight|midday) (?!\w+s )")
_OFFSET_SUFFIX = re.compile(r"(?:ago|later|earlier|sooner|old|from now|time|longer|more|less) ")
_LOWER_AMOUNT = re.compile(r" (\d{1,4}) (?:to|or|-) $")
_CHANGE_SUFFIX = re.compile(r"(?:(more|longer|extra|on top)|less|shorter|fewer|off) ")
_CHANGE_PREFIX = re.compile(
    r" (?=((?:(?P<increase>add(?: on)?|plus|extend(?:ed)?|increase|lengthen|longer|up)"
    r"|shorten|reduce|cut"
    r"|shorter|minus|take off|knock off|drop) "
    r"(?:(?:it|that|(?:the|my|our) \w+) )?(?:short |down )?(?:by )?)$)"
)
_FEWER = re.compile(r"(?<!\S)(\d{1,3}) (?:less|fewer) (\w+) ")
_FACTOR = re.compile(
    r"(?<!\S)(?:(twice as long|double (?:it|that))|half as long|hal(?:f|ve) (?:it|that)) "
)
_NEW_AMOUNT = re.compile(
    rf"(?:(?<=make it )|(?<=make that )|(?<=say )|(?<=just )|(?<=actually )"
    r"|(?<=actually , )|(?<=no , )|(?<=sorry , )|(?<=meant ))"
    rf"([1-9]\d{{0,2}}) (?!{QUANTITY_NOUN} |{MONTH} |\d|[ap]m |o ?clock |and a half )"
)


class DurationType(SlotType):
    name = "duration"
    form = "a duration such as 90 minutes, PT1H30M or P14D"

    def parse_text(self, words: Words, context: ParseContext) -> list[ValueMatch]:
        line = get_line(words)
        readings = list(_read_durations(line))
        if "since" in line.vocabulary and context.now.year in YEAR_RANGE:
            calendar = Calendar(context.now.date(), -1, get_locale_rules(self.locale))
            readings += _read_elapsed_days(line, calendar)
        return collect_matches(line, readings)

    def parse_revisions(
        self, words: Words, current: str, context: ParseContext
    ) -> list[ValueMatch]:
        period = parse_iso_period(current)
        if period is None:
            return []
        line = get_line(words)
        readings = (
            (start, end, format_period(revised), variant)
            for start, end, revised, variant in _read_revisions(line, period)
            if min(revised) >= 0 and any(revised)
        )
        return collect_matches(line, readings, current)

    def format_value(self, value: str, random: Random, now: datetime) -> str:
        period, _, clock = value.partition("T")
        units = (
            {"Y": "year", "M": "month", "D": "day"},
            {"H": "hour", "M": "minute", "S": "second"},
        )
        return " ".join(
            f"{count} {names[letter]}{'' if count == '1' else 's'}"
            for part, names in zip((period, clock), units, strict=True)
            for count, letter in re.findall(r"([\d.]+)([A-Z])", part)
        )

    def normalize_value(self, value: str) -> str:
        return format_period(_parse_value(value))

    def get_equality_key(self, value: str) -> str:
        try:
            years, months, days, seconds = _parse_value(value)
        except ValueError:
            return value.casefold()
        return format_period(Period(0, years * 12 + months, 0, days * 86_400 + seconds))

    def generate_sample(self, random: Random, options: SampleOptions) -> Sample:
        from hyst_models.slot_types.temporal.sampling.durations import generate_duration

        return generate_duration(random, options)

    def generate_revision(
        self, random: Random, current: str, options: SampleOptions
    ) -> Sample | None:
        from hyst_models.slot_types.temporal.sampling.durations import generate_duration_revision

        period = parse_iso_period(current)
        return (
            generate_duration_revision(random, period, options) if period and any(period) else None
        )


def _parse_value(value: str) -> Period:
    text = value.strip()
    if (period := parse_iso_period(text)) is not None:
        return period
    if clock := re.fullmatch(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d))?", text):
        hours, minutes, seconds = map(int, clock.groups("0"))
        return Period(seconds=hours * 3600 + minutes * 60 + seconds)
    line = get_line(split_words(text.removesuffix(".")))
    for match in find_periods(line):
        if (match.start, match.end) == (0, len(line.text)):
            if match.is_vague:
                raise ValueError(f"{value!r} has no exact amount.")
            return match.period
    if re.fullmatch(r"[\d.]+ ", line.text):
        raise ValueError(f"{value!r} has no unit, such as minutes or days.")
    raise ValueError(f"{value!r} is not a duration.")


def _read_durations(line: Line) -> Iterator[Reading]:
    for start, end, period, is_vague, is_increment in find_periods(line):
        text, prefix = line.text[start:end], line.get_prefix(start, 2)
        if text.startswith(("a ", "an ")) and _RATE.search(prefix):
            continue
        # "10 minutes past 8" and "1430 hours" are times.
        if ("min" in text and _CLOCK_SUFFIX.match(line.text, end)) or re.match(
            r"(?:0\d|1\d|2[0-3])[0-5]\d h|(?:[7-9]|\d\d) h [0-5]\d $", text
        ):
            continue
        variant = DurationVariant.VAGUE if is_vague else DurationVariant.CONVENTIONAL
        if is_increment or prefix.endswith(" in ") or _OFFSET_SUFFIX.match(line.text, end):
            variant = DurationVariant.OFFSET
        yield start, end, format_period(period), variant
        term = re.fullmatch(r"(\d+) (\w+) ", text)
        if term and (lower := _LOWER_AMOUNT.search(prefix)) and 0 < int(lower[1]) < int(term[1]):
            value = format_period(scale_period(UNITS[term[2]], int(lower[1])))
            yield start - len(lower[0]) + 1, end, value, DurationVariant.VAGUE
    if not line.vocabulary.isdisjoint(_IMPLIED_DAYS):
        for match in _IMPLIED.finditer(line.text):
            value = format_period(Period(days=_IMPLIED_DAYS[match[1] or match[2]]))
            yield match.start(), match.end(), value, DurationVariant.VAGUE


def _read_elapsed_days(line: Line, calendar: Calendar) -> Iterator[Reading]:
    """Read "since Monday" as the days from then to today."""
    for match in find_dates(line, calendar):
        days = (calendar.today - match.readings[0][0]).days
        if days > 0 and line.get_prefix(match.start, 1) == " since ":
            value = format_period(Period(days=days))
            yield match.start - len("since "), match.end, value, DurationVariant.VAGUE


def _read_revisions(line: Line, current: Period) -> Iterator[tuple[int, int, Period, int]]:
    for match in find_periods(line):
        if change := _read_change(line, match):
            start, end, sign = change
            yield start, end, _add_periods(current, match.period, sign), RevisionVariant.SHIFT
    if not line.vocabulary.isdisjoint(("twice", "double", "half", "halve")):
        for factor in _FACTOR.finditer(line.text):
            scaled = scale_period(current, 2 if factor[1] else Fraction(1, 2))
            yield factor.start(), factor.end(), scaled, RevisionVariant.SHIFT
    if not line.has_number:
        return
    for fewer in _FEWER.finditer(line.text):
        if fewer[2] in UNITS:
            revised = _add_periods(current, scale_period(UNITS[fewer[2]], int(fewer[1])), -1)
            yield fewer.start(), fewer.end(), revised, RevisionVariant.SHIFT
    # "Make it three" keeps the unit. P14D may have been said in weeks or in days.
    for amount in _NEW_AMOUNT.finditer(line.text):
        variants = (RevisionVariant.CORRECTION, RevisionVariant.OTHER_CORRECTION)
        for unit, variant in zip(current.list_units(), variants, strict=False):
            yield amount.start(), amount.end(), scale_period(UNITS[unit], int(amount[1])), variant


def _read_change(line: Line, match: PeriodMatch) -> tuple[int, int, int] | None:
    """Return the offsets and sign of a change by `match`, such as "a week longer"."""
    if suffix := _CHANGE_SUFFIX.match(line.text, match.end):
        return match.start, suffix.end(), 1 if suffix[1] else -1
    if prefix := _CHANGE_PREFIX.search(line.get_prefix(match.start, 5)):
        return match.start - len(prefix[1]), match.end, 1 if prefix["increase"] else -1
    is_increment = match.is_increment or line.get_prefix(match.start, 1) in (
        " another ",
        " extra ",
        " further ",
        " additional ",
    )
    return (match.start, match.end, 1) if is_increment else None


def _add_periods(current: Period, change: Period, sign: int) -> Period:
    """Add `change`, borrowing months from years and hours from days where a part turns negative."""
    years, months, days, seconds = current.add(change, sign)
    if months < 0 or years < 0:
        years, months = divmod(years * 12 + months, 12)
    if seconds < 0 or days < 0:
        days, seconds = divmod(days * 86_400 + seconds, 86_400)
    return Period(years, months, days, seconds)
