"""The grammar of time ranges."""

import re
from enum import IntEnum
from typing import NamedTuple

from hyst_models.slot_types.temporal.clock import (
    CLOCK,
    DAY_MINUTES,
    HALF_DAY_MINUTES,
    PLAIN_CLOCK,
    ClockTime,
    Cues,
    TimeVariant,
    find_clock_times,
    flip_half,
    format_time,
    get_minutes,
    is_quantity,
    list_readings,
    read_clock,
)
from hyst_models.slot_types.temporal.line import Line
from hyst_models.slot_types.temporal.periods import find_periods
from hyst_models.slot_types.temporal.vocabulary import split_names

# The first and last minute after midnight. None is an open end.
type Bounds = tuple[int | None, int | None]


class RangeVariant(IntEnum):
    """The variants after those that ranges share with `TimeVariant`."""

    # A part of the day whose hours are a convention of this module, such as "late afternoon".
    VAGUE = 5
    # One bound limited by a part of the day: "the afternoon, after 3" as 15:00/17:00.
    LIMITED = 6
    # The hours that are ruled out: "I can't do after 3" as 15:00/.. rather than ../15:00.
    EXCLUDED = 7


class RangeMatch(NamedTuple):
    # Offsets into `Line.text`.
    start: int
    end: int
    readings: list[tuple[Bounds, int]]


PARTS_OF_DAY = {"morning": (8, 12), "afternoon": (12, 17), "evening": (17, 21)}
VAGUE_PARTS: dict[str, tuple[int | None, int | None]] = {
    "early morning": (6, 9),
    "first thing": (8, 10),
    "mid morning": (9, 11),
    "late morning": (10, 12),
    "lunchtime": (12, 14),
    "early afternoon": (12, 14),
    "mid afternoon": (14, 16),
    "late afternoon": (15, 17),
    "early evening": (17, 19),
    "late evening": (20, 23),
    "tonight": (17, 21),
    "daytime": (9, 17),
    "office hours": (9, 17),
    "business hours": (9, 17),
    "working hours": (9, 17),
    "before lunch": (None, 12),
    "after lunch": (13, None),
    "after work": (17, None),
    "before work": (None, 9),
    "after school": (16, None),
}
_PART_WORDS = frozenset(
    split_names(
        "morning mornings afternoon afternoons evening evenings thing lunch lunchtime "
        "tonight daytime hours work school"
    )
)
_PART = re.compile(
    r"(?<!\S)(?:(?P<modifier>early|mid|late) (?:(?:in |on )?(?:the )?))?"
    r"(?P<part>morning|afternoon|evening)s? "
    r"|(?<!\S)(?P<vague>1th thing(?: in the morning)?|lunch ?time|tonight|daytime"
    r"|(?:office|business|working) hours|(?:before|after) (?:lunch|work)|after school) "
)
_ABOUT = r"(?:(?:about|around|say|roughly|approximately) )?"
_OPENING = re.compile(rf" (?=((?:in )?(between|from) (?:the hours of )?{_ABOUT})$)")
_CONNECTOR = re.compile(rf"(?:(?:up )?(to|until|through|-|~|/)(?: to)? |(and) ){_ABOUT}")
_BOUND_PREFIX = re.compile(
    r" (?=((?:(?P<negation>not|nothing|never|no(?= \w+ than))(?: any)? "
    r"|(?P<unavailable>(?:cannot|cant|(?:can|won|couldn) t|not (?:free|available|home|able))"
    r"(?: \w+){0,3}?|(?:work|working|busy|out|away)(?= until)) )?(?:any ?time )?"
    r"(?:(?P<lower>after|from|later than|since|starting(?: at| from)?|earliest(?: \w+){0,4}?)"
    r"|(?P<upper>before|by|until|up (?:to|until)|earlier than|sooner than|prior to"
    rf"|latest(?: \w+){{0,4}}?)) {_ABOUT})$)"
)
_BOUND_SUFFIX = re.compile(
    r"(?:, )?(?:(?P<lower>onwards?|on(?= $| \W)|(?:or|and) (?:later|after)|at the earliest)"
    r"|(?P<upper>(?:or|and) (?:earlier|before|sooner)|at the (?:very )?latest|latest)) "
    r"(?!\d|noon |midday |about |around )"
)
_CONJUNCTION = re.compile(r"(?:, )?(?:(?:and|but) )?(?:\w+ ){0,4}")


def format_range(bounds: Bounds) -> str:
    return "/".join(".." if bound is None else format_time(bound) for bound in bounds)


def get_bounds(value: str) -> Bounds | None:
    """Return the bounds of a range in normal form, or None for any other string."""
    first, _, last = value.partition("/")
    lower, upper = get_minutes(first), get_minutes(last)
    is_valid = (lower is not None or first == "..") and (upper is not None or last == "..")
    return (lower, upper) if is_valid and lower != upper else None


def find_ranges(line: Line) -> list[RangeMatch]:
    """Return the ranges in `line`, in order of their start."""
    cues = Cues(line)
    times = list(find_clock_times(line))
    found: list[RangeMatch] = []
    lengths = {match.start: match for match in find_periods(line) if not any(match.period[:3])}
    lengths_by_end = {match.end: match for match in lengths.values()}
    position = 0
    for time in times:
        if time.start < position:
            continue
        match = _match_closed_range(line, time.start, cues)
        if not match and not is_quantity(line, time):
            # "From 2 for an hour" and "for an hour from 2".
            after = lengths.get(time.end + 4) if line.text.startswith("for ", time.end) else None
            is_from = line.get_prefix(time.start, 1) == " from "
            before = lengths_by_end.get(time.start - 5) if is_from else None
            if length := after or before:
                readings: list[tuple[Bounds, int]] = [
                    ((first, (first + length.period.seconds // 60) % DAY_MINUTES), variant)
                    for first, variant in list_readings(time._replace(is_bare=False), cues)
                ]
                match = RangeMatch(
                    min(time.start, length.start), max(time.end, length.end), readings
                )
            else:
                match = _match_open_range(line, time, cues)
        if match:
            position = match.end
            joined = _join_open_ranges(line, found[-1], match) if found else None
            found[len(found) - bool(joined) :] = [joined or match]
    found = _add_parts_of_day(line, found, times)
    return [
        match._replace(readings=[pair for pair in match.readings if pair[0][0] != pair[0][1]])
        for match in found
    ]


def _match_closed_range(line: Line, start: int, cues: Cues) -> RangeMatch | None:
    opening = _OPENING.search(line.get_prefix(start, 5))
    for pattern in (CLOCK, PLAIN_CLOCK):
        first_match = pattern.match(line.text, start)
        connector = first_match and _CONNECTOR.match(line.text, first_match.end())
        if not first_match or not connector:
            continue
        if connector[2] and not (opening and opening[2] == "between"):
            continue
        last_match = CLOCK.match(line.text, connector.end())
        first, last = read_clock(first_match), last_match and read_clock(last_match)
        if not first or not last or is_quantity(line, last):
            continue
        is_bare = first.is_bare and last.is_bare and not opening
        readings = _list_range_readings(first._replace(is_bare=is_bare), last, cues)
        return RangeMatch(start - len(opening[1] if opening else ""), last.end, readings)
    return None


def _list_range_readings(first: ClockTime, last: ClockTime, cues: Cues) -> list[tuple[Bounds, int]]:
    """Resolve an ambiguous bound so that the range is at most 12 hours long."""

    def get_length(lower: int, upper: int) -> int:
        return (upper - lower - 1) % HALF_DAY_MINUTES + 1

    if not last.is_ambiguous:
        upper = last.minutes % DAY_MINUTES
        if not first.is_ambiguous:
            return [((first.minutes % DAY_MINUTES, upper), TimeVariant.EXPLICIT)]
        lower = (upper - get_length(first.minutes, upper)) % DAY_MINUTES
        readings: list[tuple[Bounds, int]] = [((lower, upper), TimeVariant.EXPLICIT)]
        # "7 to 9 pm" may begin in the morning.
        if HALF_DAY_MINUTES + 6 * 60 <= lower < upper:
            readings.append(((flip_half(lower), upper), TimeVariant.OTHER_HALF))
        return readings
    length = get_length(first.minutes, last.minutes)
    lowers = list_readings(first, cues)
    # "7 to 3" is a working day, although "7" alone is in the evening.
    is_assumed = lowers[0][1] != TimeVariant.EXPLICIT
    if is_assumed and len(lowers) == 2 and lowers[0][0] + length > 22 * 60 and length > 4 * 60:
        lowers = [(lowers[1][0], lowers[0][1]), (lowers[0][0], lowers[1][1])]
    return [((lower, (lower + length) % DAY_MINUTES), variant) for lower, variant in lowers]


def _match_open_range(line: Line, time: ClockTime, cues: Cues) -> RangeMatch | None:
    prefix = _BOUND_PREFIX.search(line.get_prefix(time.start, 8))
    suffix = _BOUND_SUFFIX.match(line.text, time.end)
    if not (marker := suffix or prefix):
        return None
    is_lower = bool(marker["lower"])
    is_unavailable = bool(prefix and not suffix and prefix["unavailable"])
    if is_unavailable or (prefix and not suffix and prefix["negation"]):
        is_lower = not is_lower
    start = time.start - len(prefix[1] if prefix else "")
    readings: list[tuple[Bounds, int]] = [
        ((minutes, None) if is_lower else (None, minutes), variant)
        for minutes, variant in list_readings(time._replace(is_bare=False), cues)
    ]
    if is_unavailable:
        lower, upper = readings[0][0]
        readings.append(((upper, lower), RangeVariant.EXCLUDED))
    return RangeMatch(start, suffix.end() if suffix else time.end, readings)


def _join_open_ranges(line: Line, first: RangeMatch, second: RangeMatch) -> RangeMatch | None:
    """Join "after 2" and "but before 5"."""
    gap = line.text[first.end : second.start]
    if not _CONJUNCTION.fullmatch(gap) or "or" in gap.split():
        return None
    readings: list[tuple[Bounds, int]] = []
    for one, variant in first.readings:
        for other, other_variant in second.readings:
            (lower, no_upper), (no_lower, upper) = (other, one) if one[0] is None else (one, other)
            is_pair = no_upper is None and no_lower is None
            if is_pair and lower is not None and upper is not None and lower < upper:
                readings.append(((lower, upper), max(variant, other_variant)))
    readings.sort(key=lambda reading: reading[1])
    return RangeMatch(first.start, second.end, readings) if readings else None


def _add_parts_of_day(
    line: Line, found: list[RangeMatch], times: list[ClockTime]
) -> list[RangeMatch]:
    if _PART_WORDS.isdisjoint(line.vocabulary):
        return found
    # The "evening" of "7 in the evening" belongs to the time.
    taken_ends = {match.end for match in found} | {time.end for time in times}
    parts = []
    limits = None
    for match in _PART.finditer(line.text):
        if match.end() in taken_ends or line.get_prefix(match.start(), 1) == " good ":
            continue
        name = (match["vague"] or f"{match['modifier']} {match['part']}").replace("h time", "htime")
        hours = [
            (VAGUE_PARTS.get("first thing" if name[0] == "1" else name), int(RangeVariant.VAGUE))
        ]
        if match["part"]:
            limits = PARTS_OF_DAY[match["part"]]
            hours.append((limits, RangeVariant.LIMITED if hours[0][0] else TimeVariant.EXPLICIT))
        readings: list[tuple[Bounds, int]] = [
            ((pair[0] and pair[0] * 60, pair[1] and pair[1] * 60), variant)
            for pair, variant in hours
            if pair
        ]
        parts.append(RangeMatch(match.start(), match.end(), readings))
    for range_match in found if limits else ():
        lower, upper = range_match.readings[0][0]
        bound = upper if lower is None else lower if upper is None else None
        if limits and bound is not None and limits[0] * 60 < bound < limits[1] * 60:
            bounds = (lower or limits[0] * 60, upper or limits[1] * 60)
            range_match.readings.append((bounds, RangeVariant.LIMITED))
    return sorted(found + parts)
