"""The search for dates in a line, and their dependence on the words and dates around them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from hyst_models.slot_types.temporal.calendar import (
    Calendar,
    DateReadings,
    DateVariant,
    relabel_readings,
)
from hyst_models.slot_types.temporal.date_expressions import AFTER_DATE, DateMatch, match_date
from hyst_models.slot_types.temporal.date_patterns import NOT_QUANTITY
from hyst_models.slot_types.temporal.holidays import HOLIDAY_NAMES
from hyst_models.slot_types.temporal.line import Line
from hyst_models.slot_types.temporal.periods import UNITS
from hyst_models.slot_types.temporal.vocabulary import MONTH, MONTHS, WEEKDAY, WEEKDAYS, split_names

_HOLIDAY_WORDS = {name.split()[0] + suffix for name in HOLIDAY_NAMES for suffix in ("", "s")}
# A date contains one of these words, or a match of `_NUMERIC_DATE`.
_KEYWORDS = frozenset(
    (
        *MONTHS,
        *WEEKDAYS,
        *(name for name, unit in UNITS.items() if unit.seconds in (0, 3600)),
        *(name.split()[-1] + suffix for name in HOLIDAY_NAMES for suffix in ("", "s")),
        *split_names(
            "today tomorrow yesterday tonight morning afternoon evening weekend right away now asap"
        ),
    )
)
_NUMERIC_DATE = re.compile(r"\d(?:th|[/.-]\d|\d{7}| (?:\S+ ){1,4}\d\d)")
_FIRST_WORDS = frozenset(
    (
        *MONTHS,
        *WEEKDAYS,
        *_HOLIDAY_WORDS,
        *split_names(
            "the this next last coming upcoming past previous following today tomorrow "
            "yesterday tonight right now straight asap same day week end start beginning "
            "middle mid st saint oh o in within a an couple few half fortnight"
        ),
    )
)
_ABBREVIATED_WORDS = frozenset(("sat", "sun", "wed", "mon", "first", "second", "third", "forth"))
_LONE_ORDINAL = re.compile(r"(the )?(\d+)th ")
_LONE_WEEKDAY = re.compile(rf"(?:the )?(?:following )?({WEEKDAY}) ")
_RANKED_NOUN = re.compile(
    r"(?:1|ones?|option|choice|time|floor|class|name|line|street|st|avenue|ave|road|birthday|place"
    r"|thing|digit|letter|number|available|appointment|slot|visit|hand|aid|party|anniversary|grade"
    r"|row|year|week|month|half|of all|opinion|flight|bus|train|car|child) "
)
_DAY_BEFORE_RANGE = re.compile(
    rf"(\d\d?) (?=(?:-|to|until|through|and|or) (?:the )?\d\d?(?:th)? (?:of )?{MONTH} )"
)
_DAY_AFTER_RANGE = re.compile(rf"(?:-|to|until|through) (\d\d?) {NOT_QUANTITY}(?!{MONTH} |\d)")
_CONNECTOR = re.compile(r"(?:\S+ ){0,4}?(?:-|to|until|through|and|or|back|returning|out) (?:on )?")


def may_contain_date(line: Line) -> bool:
    return not _KEYWORDS.isdisjoint(line.vocabulary) or bool(
        line.has_number and _NUMERIC_DATE.search(line.text)
    )


def find_dates(line: Line, calendar: Calendar) -> list[DateMatch]:
    """Return the maximal date expressions in `line`, without overlap."""
    found: list[DateMatch] = []
    position = 0
    for offset, token in zip(line.indices, line.tokens, strict=False):
        if offset < position or not (token.text in _FIRST_WORDS or token.text[0].isdecimal()):
            continue
        previous = found[-1].readings[0][0] if found else None
        match = match_date(line, offset, calendar, previous, 0)
        if not match and (day := _DAY_BEFORE_RANGE.match(line.text, offset)):
            match = DateMatch(offset, day.end(), calendar.resolve_monthly(int(day[1])))
        if not match:
            continue
        position = match.end
        if readings := _check_context(line, match):
            found.append(match._replace(readings=readings))
            if last := _match_range_end(line, match, calendar):
                found.append(last)
                position = last.end
    return list(_resolve_pairs(line, found, calendar))


def _match_range_end(line: Line, first: DateMatch, calendar: Calendar) -> DateMatch | None:
    """Match the "7" of "May 3 to 7"."""
    day = _DAY_AFTER_RANGE.match(line.text, first.end)
    if not day or not re.search(rf"{MONTH} \d+ $", line.text[first.start : first.end]):
        return None
    readings = calendar.resolve_monthly(int(day[1]))
    return DateMatch(day.start(1), day.end(), readings) if readings else None


def _check_context(line: Line, match: DateMatch) -> DateReadings:
    """Drop or weaken a lone ordinal or abbreviation that is likely to be an ordinary word."""
    ordinal = _LONE_ORDINAL.fullmatch(line.text, match.start, match.end)
    if not ordinal:
        is_word = line.indices[match.end] - line.indices[match.start] == 1
        is_weak = is_word and line.get_written_key(match.start) in _ABBREVIATED_WORDS
    else:
        key = line.get_written_key(ordinal.start(2))
        if _RANKED_NOUN.match(line.text, match.end):
            return []
        if (
            key in _ABBREVIATED_WORDS
            and not ordinal[1]
            and not line.is_whole(match.start, match.end)
        ):
            return []
        is_weak = key in _ABBREVIATED_WORDS or not AFTER_DATE.match(line.text, match.end)
    return relabel_readings(match.readings, DateVariant.WEAK) if is_weak else match.readings


def _resolve_pairs(line: Line, matches: list[DateMatch], calendar: Calendar) -> Iterator[DateMatch]:
    """Complete a date from its neighbour, as in "the 3rd to the 7th of May"."""
    resolved = list(matches)
    for index, (first, second) in enumerate(pairwise(matches)):
        if not _CONNECTOR.fullmatch(line.text, first.end, second.start):
            continue
        first_day, second_day = (_read_lone_day(line, match) for match in (first, second))
        weekday = _LONE_WEEKDAY.fullmatch(line.text, second.start, second.end)
        anchor = calendar._replace(today=resolved[index].readings[0][0], direction=1)
        is_alternative = "or " in line.text[first.end : second.start]
        if second_day and not (is_alternative and first_day):
            index, readings = index + 1, anchor.resolve_monthly(second_day)
        elif weekday and not is_alternative and calendar.direction > 0:
            day = anchor.find_weekday(WEEKDAYS.index(weekday[1]), 1)
            index, readings = index + 1, [(day, DateVariant.CONVENTIONAL)]
        elif first_day and re.search(f"{MONTH} |month ", line.text[second.start : second.end]):
            anchor = calendar._replace(today=second.readings[0][0], direction=-1)
            readings = anchor.resolve_monthly(first_day)
        else:
            continue
        others = relabel_readings(matches[index].readings, DateVariant.OTHER_CONTEXT)
        resolved[index] = matches[index]._replace(readings=readings[:1] + others)
    return iter(resolved)


def _read_lone_day(line: Line, match: DateMatch) -> int | None:
    day = re.fullmatch(r"(?:the )?(\d\d?)(?:th)? ", line.text[match.start : match.end])
    return int(day[1]) if day else None
