"""The `time_range` slot type."""

import re
from collections.abc import Iterator
from datetime import datetime
from random import Random

from hyst_models.slot_types.base import ParseContext, Sample, SampleOptions, SlotType, ValueMatch
from hyst_models.slot_types.temporal.clock import (
    DAY_MINUTES,
    TimeVariant,
    find_clock_times,
    flip_half,
    get_nearest_reading,
    is_quantity,
)
from hyst_models.slot_types.temporal.line import Line, get_line
from hyst_models.slot_types.temporal.matches import Reading, collect_matches, get_normalized_key
from hyst_models.slot_types.temporal.periods import find_periods
from hyst_models.slot_types.temporal.ranges import (
    Bounds,
    RangeVariant,
    find_ranges,
    format_range,
    get_bounds,
)
from hyst_models.slot_types.temporal.shifts import RevisionVariant, find_shifts
from hyst_models.slot_types.time import TimeType
from hyst_models.text.words import Words, split_words

_BOUND_VERB = re.compile(
    r" (?=((?:(?P<lower>start|starting|begin|beginning|from|after)"
    r"|finish|finishing|end|ending|until"
    r"|before|by|to) (?:it )?(?:at |by )?)$)"
)
_DIGITAL_RANGE = re.compile(r"([\d:]+|\.\.) ?(?:[/–-]|to) ?([\d:]+|\.\.)")


class TimeRangeType(SlotType):
    name = "time_range"
    form = "a time range such as 15:00/17:00, 14:00/.. or ../11:00"

    def parse_text(self, words: Words, context: ParseContext) -> list[ValueMatch]:
        line = get_line(words)
        readings = (
            (match.start, match.end, format_range(bounds), variant)
            for match in find_ranges(line)
            for bounds, variant in match.readings
        )
        return collect_matches(line, readings)

    def parse_revisions(
        self, words: Words, current: str, context: ParseContext
    ) -> list[ValueMatch]:
        bounds = get_bounds(current)
        if bounds is None:
            return []
        line = get_line(words)
        readings = (*_read_shifts(line, bounds), *_read_new_bounds(line, bounds))
        return collect_matches(line, readings, current)

    def format_value(self, value: str, random: Random, now: datetime) -> str:
        start, end = value.split("/")
        if ".." in (start, end):
            return f"before {end}" if start == ".." else f"after {start}"
        return f"between {start} and {end}"

    def normalize_value(self, value: str) -> str:
        text = value.strip()
        digital = _DIGITAL_RANGE.fullmatch(text)
        if digital and all(part == ".." or ":" in part for part in digital.groups()):
            first, last = (
                part if part == ".." else TimeType().normalize_value(part)
                for part in digital.groups()
            )
            # "9:00-5:00" is a working day or runs overnight. Two-digit hours settle it.
            is_padded = all(part.find(":") != 1 for part in digital.groups())
            if ".." not in (first, last) and last < first < "13" and not is_padded:
                raise ValueError(f"{value!r} does not say whether its times are am or pm.")
            if first == last:
                raise ValueError(f"{value!r} has the same start and end.")
            return f"{first}/{last}"
        line = get_line(split_words(text.removesuffix(".")))
        for match in find_ranges(line):
            if match.readings and line.is_whole(match.start, match.end):
                bounds, variant = match.readings[0]
                if variant not in (TimeVariant.EXPLICIT, RangeVariant.VAGUE):
                    raise ValueError(f"{value!r} does not say whether its times are am or pm.")
                return format_range(bounds)
        raise ValueError(f"{value!r} is not a time range.")

    def get_equality_key(self, value: str) -> str:
        bounds = get_bounds(value)
        return format_range(bounds) if bounds else get_normalized_key(self, value)

    def generate_sample(self, random: Random, options: SampleOptions) -> Sample:
        from hyst_models.slot_types.temporal.sampling.ranges import generate_range

        return generate_range(random, options)

    def generate_revision(
        self, random: Random, current: str, options: SampleOptions
    ) -> Sample | None:
        from hyst_models.slot_types.temporal.sampling.ranges import generate_range_revision

        bounds = get_bounds(current)
        return generate_range_revision(random, bounds, options) if bounds else None


def _read_shifts(line: Line, current: Bounds) -> Iterator[Reading]:
    for start, end, period, sign, variant in find_shifts(line):
        if any(period[:3]):
            continue
        lower, upper = (
            None if bound is None else (bound + sign * (period.seconds // 60)) % DAY_MINUTES
            for bound in current
        )
        yield start, end, format_range((lower, upper)), variant
        # "Finish an hour later" moves one bound.
        verb = _BOUND_VERB.search(line.get_prefix(start, 2))
        bounds = (lower, current[1]) if verb and verb["lower"] else (current[0], upper)
        if verb and bounds[0] != bounds[1]:
            yield start - len(verb[1]), end, format_range(bounds), RevisionVariant.CORRECTION
    for start, end, period, _, is_increment in find_periods(line):
        suffix = "longer " if line.text.startswith("longer ", end) else ""
        if (is_increment or suffix) and current[1] is not None and not any(period[:3]):
            upper = (current[1] + period.seconds // 60) % DAY_MINUTES
            if upper != current[0]:
                yield (
                    start,
                    end + len(suffix),
                    format_range((current[0], upper)),
                    RevisionVariant.SHIFT,
                )


def _read_new_bounds(line: Line, current: Bounds) -> Iterator[Reading]:
    """Replace one bound and keep the other: "until 6 instead"."""
    for time in find_clock_times(line):
        verb = _BOUND_VERB.search(line.get_prefix(time.start, 3))
        if not verb or is_quantity(line, time):
            continue
        index = 0 if verb["lower"] else 1
        replaced, kept = current[index], current[1 - index]
        readings = [time.minutes % DAY_MINUTES]
        if time.is_ambiguous:
            nearest = get_nearest_reading(time.minutes, replaced or kept or 0)
            readings = [nearest, flip_half(nearest)]
        candidates: list[Bounds] = [
            (kept, minutes) if index else (minutes, kept)
            for minutes in readings
            if kept is None or (minutes > kept if index else minutes < kept)
        ]
        variants = (RevisionVariant.CORRECTION, RevisionVariant.OTHER_CORRECTION)
        for bounds, variant in zip(candidates, variants, strict=False):
            yield time.start - len(verb[1]), time.end, format_range(bounds), variant
