"""The grammar of changes to a date: shifts and partial corrections."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from hyst_models.slot_types.temporal.calendar import (
    Calendar,
    DateVariant,
    create_date,
    get_weekday_in_week,
)
from hyst_models.slot_types.temporal.date_patterns import FULL_YEAR, NOT_QUANTITY, read_year
from hyst_models.slot_types.temporal.dates import find_dates, may_contain_date
from hyst_models.slot_types.temporal.line import Line
from hyst_models.slot_types.temporal.periods import UNITS
from hyst_models.slot_types.temporal.shifts import RevisionVariant, find_shifts
from hyst_models.slot_types.temporal.vocabulary import MONTH, MONTHS, WEEKDAY, WEEKDAYS

# The start and end offsets in `Line.text`, the date if it exists, and the variant.
type Revision = tuple[int, int, date | None, RevisionVariant]

_STEP = re.compile(
    rf"(?<!\S)(?:(?:the )?(?P<side>following|previous|(?<=the )next) "
    rf"(?P<unit>day|morning|night|week|month|year|{WEEKDAY}) "
    rf"|(?:the )?(?P<other_unit>day|night|week|month|year|{WEEKDAY}) (?P<other_side>after|before) "
    rf"(?:that )?(?!next |last |tomorrow |yesterday |the \d|\d"
    rf"|{WEEKDAY} |{MONTH} |christmas |easter )"
    r"|same day (?P<same>next) (?P<same_unit>week|month|year) )"
)
_STEP_WORDS = frozenset(("following", "previous", "next", "after", "before"))
_YEAR_OR_MONTH = re.compile(
    # "N for November" spells a letter.
    r"(?<!\bn for )(?<!\bn as in )"
    rf"(?<!\S)(?<![\d#] )(?:(?P<month>{MONTH}) (?:(?P<month_year>{FULL_YEAR}) )?"
    rf"|(?P<year>(?=19|20){FULL_YEAR}|' \d\d|(?:(?<=no )|(?<=, )|(?<=meant ))[4-9]\d) "
    rf"{NOT_QUANTITY})(?!\d)"
)
_MODAL_MAY = re.compile(r"may (?:i|we|be|have|not|need|want|also|as|well|just) ")
_PARTIAL_DATE = re.compile(
    rf"(?:the )?(?P<weekday>{WEEKDAY}) |(?:the )?(?P<day>\d\d?)th "
    rf"|(?:the )?(?P<first_day>\d\d?)(?:th)? (?:of )?(?P<first_month>{MONTH}) "
    rf"|(?P<month>{MONTH}) (?:the )?(?P<last_day>\d\d?)(?:th)? |(?P<next_week>next week) "
)


def find_date_revisions(line: Line, current: date, calendar: Calendar) -> Iterator[Revision]:
    for start, end, period, sign, variant in find_shifts(line):
        if not period.seconds or period.seconds >= 86_400:
            yield start, end, period.shift_date(current, sign), variant
    if not _STEP_WORDS.isdisjoint(line.vocabulary):
        yield from _find_steps(line, calendar._replace(today=current))
    matches = find_dates(line, calendar) if may_contain_date(line) else []
    for match in matches:
        partial = _PARTIAL_DATE.fullmatch(line.text, match.start, match.end)
        if partial and not _STEP.match(line.text, match.start):
            for day, variant in _complete_date(partial, current, calendar):
                yield match.start, match.end, day, variant
    if line.has_number or not line.vocabulary.isdisjoint(MONTHS):
        covered = {
            offset
            for match in matches
            if match.readings[0][1] != DateVariant.NO_DAY
            for offset in range(match.start, match.end)
        }
        for part in _YEAR_OR_MONTH.finditer(line.text):
            if part.start() not in covered and not _MODAL_MAY.match(line.text, part.start()):
                day = _replace_month_or_year(part, current, calendar)
                yield part.start(), part.end(), day, RevisionVariant.CORRECTION


def _find_steps(line: Line, calendar: Calendar) -> Iterator[Revision]:
    """Yield "the day after" and "the following Monday". `calendar.today` is the current value."""
    for match in _STEP.finditer(line.text):
        unit = match["unit"] or match["other_unit"] or match["same_unit"]
        sign = -1 if (match["side"] or match["other_side"]) in ("previous", "before") else 1
        if unit in WEEKDAYS:
            day: date | None = calendar.find_weekday(WEEKDAYS.index(unit), sign)
        else:
            day = UNITS.get(unit, UNITS["day"]).shift_date(calendar.today, sign)
        yield match.start(), match.end(), day, RevisionVariant.SHIFT


def _complete_date(
    partial: re.Match[str], current: date, calendar: Calendar
) -> Iterator[tuple[date | None, RevisionVariant]]:
    """Take the parts that `partial` omits from `current`."""
    correction = RevisionVariant.CORRECTION
    if partial["next_week"]:
        yield get_weekday_in_week(calendar.today, current.weekday(), 1), correction
    elif partial["weekday"]:
        day = get_weekday_in_week(current, WEEKDAYS.index(partial["weekday"]))
        # A booking cannot move into the past.
        is_allowed = day >= calendar.today or current < calendar.today or calendar.direction < 0
        if is_allowed:
            yield day, correction
        if day < current and calendar.direction > 0:
            yield day + timedelta(7), RevisionVariant.OTHER_CORRECTION if is_allowed else correction
    else:
        name = partial["first_month"] or partial["month"]
        month = MONTHS.index(name) + 1 if name else current.month
        number = int(partial["day"] or partial["first_day"] or partial["last_day"])
        yield create_date(current.year, month, number), correction


def _replace_month_or_year(part: re.Match[str], current: date, calendar: Calendar) -> date | None:
    month = MONTHS.index(part["month"]) + 1 if part["month"] else current.month
    year = read_year(part["year"] or part["month_year"] or str(current.year))
    readings = calendar.resolve_date(year, month, current.day)
    if not readings:
        return None
    day = readings[0][0]
    # "January", as a correction of a booking in December, is in the next year.
    if (
        not (part["year"] or part["month_year"])
        and calendar.direction > 0
        and day < calendar.today <= current
    ):
        return create_date(day.year + 1, month, day.day)
    return day
