"""One date expression: a simple rule, or an offset from another expression."""

import re
from datetime import date
from typing import NamedTuple

import numpy as np

from hyst_models.slot_types.temporal.calendar import (
    Calendar,
    DateReadings,
    DateVariant,
    get_weekday_in_week,
)
from hyst_models.slot_types.temporal.date_rules import RULES
from hyst_models.slot_types.temporal.line import Line
from hyst_models.slot_types.temporal.periods import UNITS, Period, match_period
from hyst_models.slot_types.temporal.vocabulary import WEEKDAY, WEEKDAYS

_MAX_DEPTH = 2
AFTER_DATE = re.compile(
    r"$|\W|(?:at|of|and|or|to|until|through|please|if|for|in|is|would|works|then|instead|from) "
)
_LEAD_IN = re.compile(r"(?:in|within) (?:about |around |exactly |just )?")
_WORKING_DAYS = re.compile(r" (?:working|business) days? ")
_UNIT_OFFSET = re.compile(r"(?:the )?(day|night|week) (?=after |before )")
_RELATION = re.compile(
    r"(?:(?P<past>ago|back)|(?P<future>(?:away )?from now|time|hence)|(?P<later>later|after that)) "
    r"|(?P<anchor>from|after|before|prior to|on"
    r"|(?=today|tomorrow|yesterday|this|next|last))(?: |(?<= ))"
)
_WEEKDAY_SUFFIX = re.compile(rf"(?:, )?on (?:a |the )?({WEEKDAY}) ")
_WEEK_SUFFIX = re.compile(r"(week|fortnight) (?!after |before )")
_WEEKDAY_RELATION = re.compile(rf"(?:the )?({WEEKDAY}) (?:(after|before|following) |(?:, )?)")


class DateMatch(NamedTuple):
    # Offsets into `Line.text`.
    start: int
    end: int
    readings: DateReadings


def match_date(
    line: Line, start: int, calendar: Calendar, previous: date | None, depth: int
) -> DateMatch | None:
    """Return the longest date at `start`. It has no readings if no such day exists."""
    best = _match_simple(line, start, calendar)
    if depth < _MAX_DEPTH:
        for match_compound in (_match_offset, _match_weekday_offset):
            match = match_compound(line, start, calendar, previous, depth + 1)
            if match and (not best or match.end > best.end):
                best = match
    return best


def _match_simple(line: Line, start: int, calendar: Calendar) -> DateMatch | None:
    matches = [
        (match, resolver) for rule, resolver in RULES if (match := rule.match(line.text, start))
    ]
    if not matches:
        return None
    match, resolver = max(matches, key=lambda pair: pair[0].end())
    groups = {name: text for name, text in match.groupdict().items() if text}
    readings = resolver(groups, calendar)
    is_day = "weekday" in groups or groups.get("name") in ("today", "tomorrow")
    # "Friday week" is a week after Friday.
    if is_day and (suffix := _WEEK_SUFFIX.match(line.text, match.end())):
        return DateMatch(start, suffix.end(), _shift_readings(readings, UNITS[suffix[1]], 1))
    return DateMatch(start, match.end(), readings)


def _shift_readings(readings: DateReadings, period: Period, sign: int) -> DateReadings:
    return [
        (moved, variant) for day, variant in readings if (moved := period.shift_date(day, sign))
    ]


def _add_weekdays(day: date, count: int) -> date:
    moved: date = np.busday_offset(day, count, "backward" if count > 0 else "forward").item()
    return moved


def _match_offset(
    line: Line, start: int, calendar: Calendar, previous: date | None, depth: int
) -> DateMatch | None:
    """Match "in two weeks", "three days ago", "a week on Friday" or "the day before Easter"."""
    lead_in = _LEAD_IN.match(line.text, start)
    variant = DateVariant.CONVENTIONAL
    if unit := _UNIT_OFFSET.match(line.text, start):
        period, end = UNITS[unit[1]], unit.end()
    elif length := match_period(line, lead_in.end() if lead_in else start):
        period, end = length.period, length.end
        variant = DateVariant.PERIOD if length.is_vague else variant
    else:
        return None
    base, sign = [(calendar.today, variant)], 1
    skips_weekends = bool(_WORKING_DAYS.search(line.text, start, end))
    relation = _RELATION.match(line.text, end)
    if relation and relation["anchor"] is not None:
        # "Three nights from Friday" and "two days on Monday" are a stay and its first day.
        is_weeks = period.days % 7 == 0
        is_stay = line.get_prefix(start, 1) == " for " or (
            not unit and " night" in line.text[start:end]
        )
        is_offset = not is_stay and (is_weeks or relation["anchor"] not in ("on", ""))
        anchor = match_date(line, relation.end(), calendar, None, depth) if is_offset else None
        if anchor and anchor.readings and not period.seconds:
            sign = -1 if relation["anchor"] in ("before", "prior to") else 1
            base, end = anchor.readings, anchor.end
            if relation["anchor"] in ("on", ""):
                base = [reading for reading in base if reading[1] != DateVariant.OPPOSITE_DIRECTION]
        elif not lead_in:
            return None
    elif relation:
        sign, end = -1 if relation["past"] else 1, relation.end()
        if relation["later"]:
            base = [(previous, variant)] if previous else [(calendar.today, DateVariant.WEAK)]
    elif not lead_in:
        return None
    if skips_weekends:
        readings = [(_add_weekdays(day, sign * period.days), variant) for day, variant in base]
    else:
        readings = _shift_readings(base, period, sign)
    # "Five days from the 6th" may also be a stay that begins on the 6th.
    if (
        relation
        and relation["anchor"] == "from"
        and period.days % 7
        and base[0][0] != calendar.today
    ):
        readings.append((base[0][0], DateVariant.OTHER_CONTEXT))
    if readings and (suffix := _WEEKDAY_SUFFIX.match(line.text, end)):
        return DateMatch(start, suffix.end(), _move_to_weekday(readings, suffix[1]))
    return DateMatch(start, end, readings) if readings else None


def _move_to_weekday(readings: DateReadings, name: str) -> DateReadings:
    return [(get_weekday_in_week(day, WEEKDAYS.index(name)), variant) for day, variant in readings]


def _match_weekday_offset(
    line: Line, start: int, calendar: Calendar, previous: date | None, depth: int
) -> DateMatch | None:
    """Match "the Monday after Easter", "the Friday after" or "Monday in two weeks"."""
    match = _WEEKDAY_RELATION.match(line.text, start)
    if not match:
        return None
    if not match[2]:
        offset = _match_offset(line, match.end(), calendar, None, depth)
        if not offset or "day" in line.text[offset.start : offset.end].replace("today", ""):
            return None
        return DateMatch(start, offset.end, _move_to_weekday(offset.readings, match[1]))
    weekday, sign = WEEKDAYS.index(match[1]), -1 if match[2] == "before" else 1
    anchor = match_date(line, match.end(), calendar, None, depth)
    if not anchor and previous and AFTER_DATE.match(line.text, match.end()):
        anchor = DateMatch(start, match.end(), [(previous, DateVariant.CONVENTIONAL)])
    if not anchor or not anchor.readings:
        return None
    readings = [
        (calendar._replace(today=day).find_weekday(weekday, sign), variant)
        for day, variant in anchor.readings
    ]
    return DateMatch(start, anchor.end, readings)
