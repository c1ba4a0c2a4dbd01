"""The patterns of simple date expressions, each with the function that resolves it."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from hyst_models.slot_types.temporal.calendar import (
    Calendar,
    DateReadings,
    DateVariant,
    create_date,
    get_month_end,
    get_weekday_in_week,
    list_readings,
    relabel_readings,
)
from hyst_models.slot_types.temporal.date_patterns import (
    DAY_GROUP,
    FULL_YEAR,
    MONTH_GROUP,
    MONTH_OFFSET,
    NOT_QUANTITY,
    OPTIONAL_YEAR,
    RELATIVE,
    WEEK_OFFSET,
    WEEKDAY_PREFIX,
    read_year,
)
from hyst_models.slot_types.temporal.holidays import HOLIDAY, get_holiday
from hyst_models.slot_types.temporal.vocabulary import (
    MONTH,
    MONTHS,
    WEEKDAY,
    WEEKDAYS,
)

type Groups = dict[str, str]
type Resolver = Callable[[Groups, Calendar], DateReadings]

RULES: list[tuple[re.Pattern[str], Resolver]] = []
CONVENTIONAL = DateVariant.CONVENTIONAL
OFFSETS = {
    **dict.fromkeys(("this", "the", "current"), 0),
    **dict.fromkeys(("next", "following", "coming", "upcoming"), 1),
    **dict.fromkeys(("last", "previous", "past"), -1),
}


def register_rule(*patterns: str) -> Callable[[Resolver], Resolver]:
    def register(resolver: Resolver) -> Resolver:
        RULES.extend((re.compile(pattern), resolver) for pattern in patterns)
        return resolver

    return register


def _get_year(groups: Groups, calendar: Calendar) -> str | None:
    if "year_offset" in groups:
        return str(calendar.today.year + OFFSETS[groups["year_offset"]])
    return read_year(groups.get("year") or groups.get("short_year") or "") or None


def _apply_relative(groups: Groups, calendar: Calendar) -> Calendar:
    """Let "last" or "next" override the slot's preferred direction, and exclude today."""
    direction = OFFSETS.get(groups.get("relative", "this"))
    if not direction:
        return calendar
    return calendar._replace(today=calendar.today + timedelta(direction), direction=direction)


def _add_weekday_matches(
    groups: Groups, calendar: Calendar, readings: DateReadings
) -> DateReadings:
    """If the nearest date is not on the weekday that was said, add the years in which it is."""
    if not readings or groups.get("weekday") in (None, WEEKDAYS[readings[0][0].weekday()]):
        return readings
    nearest = readings[0][0]

    def get_date(year: int) -> date | None:
        day = create_date(year, nearest.month, nearest.day)
        return day if day and WEEKDAYS[day.weekday()] == groups["weekday"] else None

    exact = [
        (day, DateVariant.OTHER_CONTEXT)
        for day, variant in calendar.resolve_yearly(get_date)
        if variant == CONVENTIONAL or abs(day.year - nearest.year) == 1
    ]
    return readings[:1] + exact + readings[1:]


@register_rule(
    rf"{WEEKDAY_PREFIX}{DAY_GROUP}(?:day )?(?:of |[/.-] )?{MONTH_GROUP}"
    rf"(?:\. (?=\d{{4}}))?{OPTIONAL_YEAR}",
    rf"{WEEKDAY_PREFIX}{DAY_GROUP}(?:of )?{MONTH_GROUP}(?P<short_year>[1-3]\d) (?=$|[.,?!] )",
    rf"{WEEKDAY_PREFIX}(?P<month>{MONTH}) (?:[./-] |, (?=\d+th))?{DAY_GROUP}"
    rf"(?:(?<=th )|{NOT_QUANTITY}){OPTIONAL_YEAR}",
    rf"(?P<year>(?:19|20)\d\d) (?:[,/.-] )?(?P<month>{MONTH}) (?:[/.-] )?{DAY_GROUP}",
)
def resolve_named_month(groups: Groups, calendar: Calendar) -> DateReadings:
    month, day = MONTHS.index(groups["month"]) + 1, int(groups["day"])
    year = _get_year(groups, calendar)
    calendar = _apply_relative(groups, calendar)
    readings = calendar.resolve_date(year, month, day)
    return readings if year else _add_weekday_matches(groups, calendar, readings)


@register_rule(
    rf"{WEEKDAY_PREFIX}(?P<first>\d\d?)(?P<mark>[/.-])(?P<second>\d\d?)"
    rf"(?:(?P=mark)(?P<year>(?:1[5-9]|2[01])?\d\d) | {NOT_QUANTITY}(?!of |an? ))",
    rf"(?:the )?(?:oh? )?(?P<first>\d\d?) (?:[/-] |slash |dash )?(?:oh? )?(?P<second>\d\d?) "
    rf"(?:[/-] |slash |dash )?(?P<year>{FULL_YEAR}|[6-9]\d) ",
    rf"(?:{RELATIVE})?(?P<weekday>{WEEKDAY}) "
    rf"(?P<first>\d\d?) (?P<mark>-) (?P<second>\d\d?) {NOT_QUANTITY}",
    rf"{WEEKDAY_PREFIX}(?:the )?(?P<day>\d\d?)th of the (?P<second>\d\d?)th {OPTIONAL_YEAR}",
)
def resolve_numeric(groups: Groups, calendar: Calendar) -> DateReadings:
    day, month = int(groups.get("first") or groups["day"]), int(groups["second"])
    year = _get_year(groups, calendar)
    calendar = _apply_relative(groups, calendar)
    if "day" in groups:
        return calendar.resolve_date(year, month, day)
    # Without a year, "9.30" is a time and "3.5" a decimal.
    if groups.get("mark") == "." and not year:
        return []
    if calendar.rules.is_month_first:
        day, month = month, day
    readings = calendar.resolve_date(year, month, day)
    swapped = calendar.resolve_date(year, day, month)
    if readings:
        readings += relabel_readings(swapped[:1], DateVariant.OTHER_ORDER)
    is_idiom = f"{groups['first']}/{groups['second']}" in ("1/2", "1/3", "1/4", "3/4", "24/7")
    is_weak = not year and (groups.get("mark") == "-" or is_idiom)
    return relabel_readings(readings or swapped, DateVariant.WEAK if is_weak else CONVENTIONAL)


@register_rule(
    r"(?P<year>(?:1[5-9]|2[01])\d\d)[/.-](?P<month>\d\d?)[/.-](?P<day>\d\d?) ",
    r"(?P<year>(?:19|20)\d\d) (?:[/-] )?(?P<month>[01]?\d) (?:[/-] )?(?P<day>[0-3]?\d) ",
    r"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)(?P<packed> )",
)
def resolve_year_first(groups: Groups, calendar: Calendar) -> DateReadings:
    readings = calendar.resolve_date(groups["year"], int(groups["month"]), int(groups["day"]))
    return relabel_readings(readings, DateVariant.WEAK) if "packed" in groups else readings


@register_rule(
    rf"{WEEKDAY_PREFIX}(?:the )?(?P<day>[0-3]?\d)th (?:(?:day )?(?:of |in )?{MONTH_OFFSET})?",
    rf"{WEEKDAY_PREFIX}{DAY_GROUP}of {MONTH_OFFSET}",
    rf"{MONTH_OFFSET}(?:, )?(?:on )?(?:the )?(?P<day>[0-3]?\d)th ",
    rf"(?P<weekday>{WEEKDAY}) the (?P<day>[0-3]?\d) {NOT_QUANTITY}(?!\d)",
    rf"(?P<weekday>{WEEKDAY}) (?P<day>1[3-9]|[23]\d) {NOT_QUANTITY}(?!\d|past |to |[-:] )",
)
def resolve_day_of_month(groups: Groups, calendar: Calendar) -> DateReadings:
    day = int(groups["day"])
    if groups.get("month_offset", "the") != "the":
        month = calendar.today + relativedelta(months=OFFSETS[groups["month_offset"]])
        return list_readings((create_date(month.year, month.month, day), CONVENTIONAL))
    calendar = _apply_relative(groups, calendar)
    readings = calendar.resolve_monthly(day)
    if not readings or "weekday" not in groups:
        return readings
    weekday = WEEKDAYS.index(groups["weekday"])
    if readings[0][0].weekday() == weekday:
        return readings[:1]
    nearest, (exact, *others) = readings[0][0], calendar.resolve_monthly(day, weekday)
    # A match that is many months away is less likely than a mistaken weekday.
    first, second = (
        (exact[0], nearest) if abs((exact[0] - nearest).days) < 70 else (nearest, exact[0])
    )
    return [(first, CONVENTIONAL), (second, DateVariant.OTHER_CONTEXT), *others]


@register_rule(
    rf"(?:{RELATIVE}|the )?(?P<weekday>{WEEKDAY}) (?:(?P<far>after next|before last) "
    r"|(?P<past>last|just gone|gone) (?!week|month|year|time)|(?P<coming>coming) (?:up )?)?"
)
def resolve_weekday(groups: Groups, calendar: Calendar) -> DateReadings:
    weekday, today = WEEKDAYS.index(groups["weekday"]), calendar.today
    relative = "last" if "past" in groups else groups.get("coming") or groups.get("relative")
    following, preceding = (calendar.find_weekday(weekday, sign) for sign in (1, -1))
    if groups.get("far") == "after next":
        first, second = get_weekday_in_week(today, weekday, 2), following + timedelta(7)
    elif "far" in groups:
        first, second = preceding - timedelta(7), get_weekday_in_week(today, weekday, -2)
    elif relative in ("next", "following"):
        first, second = get_weekday_in_week(today, weekday, 1), following
    elif relative in ("last", "past", "previous"):
        first, second = preceding, get_weekday_in_week(today, weekday, -1)
    elif relative in ("coming", "upcoming"):
        first = second = following
    else:
        first, opposite = (following, preceding)[:: calendar.direction]
        if weekday == today.weekday():
            return [(first, CONVENTIONAL), (today, DateVariant.OTHER_WEEK)]
        return [(first, CONVENTIONAL), (opposite, DateVariant.OPPOSITE_DIRECTION)]
    return [(first, CONVENTIONAL), (second, DateVariant.OTHER_WEEK)]


@register_rule(
    rf"(?:the )?(?P<weekday>{WEEKDAY}) (?:(?:morning|afternoon|evening|night) )?"
    rf"(?:of |in |, )?{WEEK_OFFSET}",
    rf"{WEEK_OFFSET}(?:, )?(?:on )?(?:the )?(?P<weekday>{WEEKDAY}) (?!(?:the )?\d+th )",
    rf"(?:the )?(?P<edge>start|beginning|middle|end) of (?:{WEEK_OFFSET}|the week )",
    WEEK_OFFSET,
)
def resolve_week(groups: Groups, calendar: Calendar) -> DateReadings:
    offset = OFFSETS[groups.get("week", "this")]
    offset = {"after next": 2, "before last": -2}.get(groups.get("far", ""), offset)
    today = calendar.today
    if "weekday" in groups:
        return [
            (get_weekday_in_week(today, WEEKDAYS.index(groups["weekday"]), offset), CONVENTIONAL)
        ]
    if "edge" in groups:
        weekday = {"middle": 2, "end": 4}.get(groups["edge"], 0)
        return [(get_weekday_in_week(today, weekday, offset), DateVariant.PERIOD)]
    days = (get_weekday_in_week(today, 0, offset), today + timedelta(7 * offset))
    return [(day, DateVariant.NO_DAY) for day in days if offset]


@register_rule(rf"(?:{RELATIVE}|the )weekend ")
def resolve_weekend(groups: Groups, calendar: Calendar) -> DateReadings:
    offset = {"next": 1, "following": 1, "last": -1, "past": -1, "previous": -1}.get(
        groups.get("relative", ""), min(calendar.direction, 0)
    )
    return [(get_weekday_in_week(calendar.today, 5, offset), DateVariant.PERIOD)]


@register_rule(
    r"(?:the )?day (?P<far>after tomorrow|before yesterday) ",
    r"(?P<name>today|tomorrow|yesterday|tonight|last night|this (?:morning|afternoon|evening)) ",
    r"(?P<weak>right now|right away|straight away|asap|(?:the )?(?:same|next|following) day) ",
    r"(?P<weak>the day (?:after|before)(?= $| \W)|now(?= until | to | through )) ",
)
def resolve_relative_day(groups: Groups, calendar: Calendar) -> DateReadings:
    text = "".join(groups.values())
    offset = 1 if re.search("tomorrow|next|following|day after", text) else 0
    offset = -1 if re.search("yesterday|last|before", text) else offset
    day = calendar.today + timedelta(offset * (2 if "far" in groups else 1))
    return [(day, DateVariant.WEAK if "weak" in groups else CONVENTIONAL)]


@register_rule(
    rf"(?:the )?(?:(?P<edge>end|last day|1th day|start|beginning|middle) of |(?P<mid>mid) "
    rf"|(?P<rank>[1-5]th|last) (?P<weekday>{WEEKDAY}) (?:of|in) )"
    rf"(?:{MONTH_OFFSET}|(?P<month>{MONTH}) {OPTIONAL_YEAR}"
    r"|(?:the )?(?P<whole_year>the|this|next|last) year |month )"
)
def resolve_part_of_month(groups: Groups, calendar: Calendar) -> DateReadings:
    edge = groups.get("edge") or groups.get("mid", "")
    is_end = edge in ("end", "last day")

    def select_day(month: date) -> date | None:
        if "rank" not in groups:
            return get_month_end(month) if is_end else month.replace(day=15 if "mid" in edge else 1)
        weekday = WEEKDAYS.index(groups["weekday"])
        if groups["rank"] == "last":
            first_day = get_month_end(month) - timedelta(6)
        else:
            first_day = month.replace(day=1) + timedelta(weeks=int(groups["rank"][0]) - 1)
        day = first_day + relativedelta(weekday=weekday)
        return day if day.month == month.month else None

    today = calendar.today
    if "month" in groups:
        month, year = MONTHS.index(groups["month"]) + 1, _get_year(groups, calendar)
        readings = (
            list_readings((select_day(calendar.resolve_date(year, month, 1)[0][0]), CONVENTIONAL))
            if year
            else calendar.resolve_yearly(lambda year: select_day(date(year, month, 1)))
        )
    elif "whole_year" in groups:
        month = 12 if is_end else 6 if "mid" in edge else 1
        first = date(today.year + OFFSETS[groups["whole_year"]], month, 1)
        readings = list_readings((select_day(first), CONVENTIONAL))
    else:
        name = groups.get("month_offset", "the")
        day = select_day(today + relativedelta(months=OFFSETS[name]))
        if name == "the" and day and (day - today).days * calendar.direction < 0:
            day = select_day(today + relativedelta(months=calendar.direction))
        readings = list_readings((day, CONVENTIONAL))
    return relabel_readings(readings, DateVariant.PERIOD) if "mid" in edge else readings


@register_rule(
    rf"(?P<month>{MONTH}) (?:of )?(?P<year>(?:19|20)\d\d) ",
    # "May" and "march" are also verbs, and several months are also first names.
    rf"(?:(?<=\bin )|(?<=\bof )|(?<=from )|(?<=since )|(?<=until )|(?<=early )|{RELATIVE})"
    rf"(?P<month>{MONTH}) (?!\d)",
    r"(?P<month_offset>next|last) month ",
)
def resolve_month(groups: Groups, calendar: Calendar) -> DateReadings:
    if "month" in groups:
        month = MONTHS.index(groups["month"]) + 1
        readings = _apply_relative(groups, calendar).resolve_date(groups.get("year"), month, 1)
        return [(day, DateVariant.NO_DAY) for day, _ in readings]
    delta = relativedelta(months=OFFSETS[groups["month_offset"]], day=1)
    return [(calendar.today + delta, DateVariant.NO_DAY)]


@register_rule(rf"(?:{RELATIVE})?(?:(?:st|saint) (?:\. )?)?(?P<holiday>{HOLIDAY}) {OPTIONAL_YEAR}")
def resolve_holiday(groups: Groups, calendar: Calendar) -> DateReadings:
    def get_date(year: int) -> date:
        return get_holiday(groups["holiday"], year, calendar.rules.territory)

    if year := _get_year(groups, calendar):
        return [(get_date(calendar.resolve_date(year, 1, 1)[0][0].year), CONVENTIONAL)]
    return _apply_relative(groups, calendar).resolve_yearly(get_date)
