"""The `time` slot type."""

import re
from collections.abc import Iterator, Set
from datetime import datetime
from random import Random

from hyst_models.slot_types.base import ParseContext, Sample, SampleOptions, SlotType, ValueMatch
from hyst_models.slot_types.temporal.clock import (
    CLOCK,
    PART_MINUTES,
    Cues,
    TimeVariant,
    find_clock_times,
    flip_half,
    format_time,
    get_minutes,
    get_nearest_reading,
    is_quantity,
    list_readings,
    read_clock,
)
from hyst_models.slot_types.temporal.line import Line, get_line
from hyst_models.slot_types.temporal.matches import Reading, collect_matches, get_normalized_key
from hyst_models.slot_types.temporal.periods import YEAR_RANGE, find_periods
from hyst_models.slot_types.temporal.shifts import RevisionVariant, find_shifts
from hyst_models.slot_types.temporal.vocabulary import split_names
from hyst_models.text.words import Words, split_words

_COMPOUND = re.compile(r"\d+ (?:minutes |mins? )?(?:to|until|before|after) ")
_NOW = re.compile(r"(?<!\S)(?:right now|right away|straight away|immediately) ")
_FROM_NOW = re.compile(r"(?:from now|time) |(ago) ")
_HALF_OF_DAY = re.compile(
    r"(?<!\S)(?<!good )(?<!i )(?:(?:in the |at )?(?P<part>morning|afternoon|evening|(?<=at )night)"
    r"|(?P<letter>[ap])m) "
)
_MINUTES_ONLY = re.compile(
    r"(?<!\S)(?:(?:(?P<offset>half|quarter|5|10|20|25) (?:minutes )?(?P<direction>past|to))"
    r"|on the hour) (?=$|\W|instead|then|please|would|is |if |not )"
)
_REVISION_WORDS = frozenset(split_names("morning afternoon evening night am pm past to hour"))
_MAX_NEAR_MINUTES = 3 * 60


class TimeType(SlotType):
    name = "time"
    can_be_implied = False
    form = "a time such as 09:30 or 6:00 PM"

    def parse_text(self, words: Words, context: ParseContext) -> list[ValueMatch]:
        line = get_line(words)
        return collect_matches(
            line, (*_read_clock_times(line), *_read_relative_times(line, context))
        )

    def parse_revisions(
        self, words: Words, current: str, context: ParseContext
    ) -> list[ValueMatch]:
        minutes = get_minutes(current)
        if minutes is None:
            return []
        line = get_line(words)
        readings = [
            (start, end, format_time(minutes + sign * (period.seconds // 60)), int(variant))
            for start, end, period, sign, variant in find_shifts(line)
            if not any(period[:3])
        ]
        readings += _read_corrections(line, minutes)
        return collect_matches(line, readings, current)

    def select_reading(self, value: str, variant: int, readings: Set[str], current: str) -> str:
        """From 19:00, "make it 8" is 20:00."""
        minutes, held = get_minutes(value), get_minutes(current)
        if minutes is None or held is None or variant == TimeVariant.EXPLICIT:
            return value
        other = flip_half(minutes)
        is_near = abs(other - held) <= _MAX_NEAR_MINUTES
        return format_time(other) if is_near and format_time(other) in readings else value

    def format_value(self, value: str, random: Random, now: datetime) -> str:
        if random.random() >= 0.6 and value >= "13":
            return value
        hour = int(value[:2]) % 24
        return f"{(hour - 1) % 12 + 1}{value[2:]} {'am' if hour < 12 else 'pm'}"

    def normalize_value(self, value: str) -> str:
        line = get_line(split_words(value.strip().removesuffix(".")))
        match = CLOCK.fullmatch(line.text)
        time = match and read_clock(match)
        if not match or not time or (match["letter"] == "a" and int(match["hour"] or 0) > 12):
            raise ValueError(f"{value!r} is not a time.")
        if not time.is_ambiguous:
            return format_time(time.minutes)
        # Digits with minutes are on the 24-hour clock, as in a spreadsheet.
        if re.fullmatch(r"[\d:.]+", value.strip()) and (match["minute"] or match["packed"]):
            return format_time(get_nearest_reading(time.minutes, 7 * 60))
        raise ValueError(f"{value!r} does not say whether it is am or pm.")

    def get_equality_key(self, value: str) -> str:
        if get_minutes(value) is not None and not value.startswith("24"):
            return value
        return get_normalized_key(self, value)

    def generate_sample(self, random: Random, options: SampleOptions) -> Sample:
        from hyst_models.slot_types.temporal.sampling.times import generate_time

        return generate_time(random, options)

    def generate_revision(
        self, random: Random, current: str, options: SampleOptions
    ) -> Sample | None:
        from hyst_models.slot_types.temporal.sampling.times import generate_time_revision

        minutes = get_minutes(current)
        return None if minutes is None else generate_time_revision(random, minutes, options)


def _read_clock_times(line: Line) -> Iterator[Reading]:
    times = list(find_clock_times(line))
    cues = Cues(line) if times else None
    # The end of the last "5 to 7", and whether it is two times rather than 6:55.
    compound_end, is_range = 0, False
    for time in times:
        is_part = time.start < compound_end
        if not is_part and _COMPOUND.match(line.text, time.start, time.end):
            compound_end = time.end
            is_range = line.get_prefix(time.start, 1) in (" from ", " between ")
        if not cues or is_quantity(line, time):
            continue
        is_unlikely = time.start < compound_end and is_part != is_range
        for minutes, variant in list_readings(time, cues):
            yield (
                time.start,
                time.end,
                format_time(minutes),
                TimeVariant.UNLIKELY if is_unlikely else variant,
            )


def _read_relative_times(line: Line, context: ParseContext) -> Iterator[Reading]:
    if context.now.year not in YEAR_RANGE:
        return

    def format_offset(seconds: int) -> str:
        # Timestamps, unlike wall-clock arithmetic, are right across a daylight saving change.
        moment = context.now.fromtimestamp(context.now.timestamp() + seconds, context.now.tzinfo)
        return format_time(moment.hour * 60 + moment.minute)

    for start, end, period, _, _ in find_periods(line):
        if any(period[:3]) or period.seconds > 86_400:
            continue
        suffix = _FROM_NOW.match(line.text, end)
        lead_in = re.search(r" ((?:in|within) (?:about |around )?)$", line.get_prefix(start, 2))
        if suffix or lead_in:
            value = format_offset(-period.seconds if suffix and suffix[1] else period.seconds)
            start -= len(lead_in[1]) if lead_in else 0
            yield start, suffix.end() if suffix else end, value, TimeVariant.FROM_NOW
    if not line.vocabulary.isdisjoint(("now", "away", "immediately")):
        for match in _NOW.finditer(line.text):
            yield match.start(), match.end(), format_offset(0), TimeVariant.FROM_NOW


def _read_corrections(line: Line, current: int) -> Iterator[Reading]:
    if _REVISION_WORDS.isdisjoint(line.vocabulary):
        return
    for match in _HALF_OF_DAY.finditer(line.text):
        # After a number, it belongs to a new time.
        if re.search(r"(?:\d|clock) $", line.get_prefix(match.start(), 1)):
            continue
        if match["letter"]:
            is_same = (match["letter"] == "p") == (current >= 12 * 60)
            minutes = current if is_same else flip_half(current)
        else:
            minutes = get_nearest_reading(current, PART_MINUTES[match["part"]])
        yield match.start(), match.end(), format_time(minutes), RevisionVariant.CORRECTION
    for match in _MINUTES_ONLY.finditer(line.text):
        offset = match["offset"] or "0"
        minute = {"half": 30, "quarter": 15}.get(offset) or int(offset)
        hour = current - current % 60
        if match["direction"] == "to":
            # From 7:00 "quarter to" is 6:45, and from 7:30 it is 7:45.
            first = hour - minute + (60 if current % 60 >= 30 else 0)
            other = first + (-60 if current % 60 >= 30 else 60)
        else:
            first, other = hour + minute, hour + minute + (60 if hour + minute <= current else -60)
        yield match.start(), match.end(), format_time(first), RevisionVariant.CORRECTION
        yield match.start(), match.end(), format_time(other), RevisionVariant.OTHER_CORRECTION
