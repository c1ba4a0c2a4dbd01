"""The grammar of lengths of time, and their ISO 8601 form."""

import re
from collections.abc import Iterator
from datetime import date
from fractions import Fraction
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from hyst_models.slot_types.temporal.line import Line

# The years of a date. The margin to the limits of `date` keeps later arithmetic from overflowing.
YEAR_RANGE = range(1000, 9000)


class Period(NamedTuple):
    years: int = 0
    months: int = 0
    days: int = 0
    seconds: int = 0

    def add(self, other: Period, sign: int = 1) -> Period:
        return Period(*(left + sign * right for left, right in zip(self, other, strict=True)))

    def list_units(self) -> list[str]:
        """Return the units in which this period is a whole amount, the largest first."""
        if sum(map(bool, self)) != 1:
            return []
        index = self.index(sum(self))
        names = ("year", "month", "week", "day", "hour", "minute")
        return [
            name for name in names if UNITS[name][index] and not self[index] % UNITS[name][index]
        ]

    def shift_date(self, day: date, sign: int = 1) -> date | None:
        """Return `day` moved by this period, or None if that is no whole day or out of range."""
        extra_days, seconds = divmod(self.seconds, 86_400)
        delta = relativedelta(years=self.years, months=self.months, days=self.days + extra_days)
        try:
            shifted = day + delta if sign > 0 else day - delta
        except OverflowError, ValueError:
            return None
        return shifted if not seconds and shifted.year in YEAR_RANGE else None


class PeriodMatch(NamedTuple):
    # Offsets into `Line.text`.
    start: int
    end: int
    period: Period
    # If True, the amount is a convention, as with "a few".
    is_vague: bool = False
    # If True, the expression contains "more" or "extra", as in "two more days".
    is_increment: bool = False


UNITS = {
    name: period
    for names, period in (
        ("seconds secs sec", Period(seconds=1)),
        ("minutes minute mins min m", Period(seconds=60)),
        ("hours hour hrs hr h", Period(seconds=3600)),
        ("days day nights night d", Period(days=1)),
        ("weeks week", Period(days=7)),
        ("fortnights fortnight", Period(days=14)),
        ("months month mths mth mos mo", Period(months=1)),
        ("years year yrs yr", Period(years=1)),
        ("decades decade", Period(years=10)),
    )
    for name in names.split()
}
_AMOUNTS = {"a": 1, "an": 1, "another": 1, "single": 1, "couple": 2, "few": 3, "several": 3}
_FRACTION = r"(?:and (?:a |1 )?(?:half|quarter|1/2) |and 3 quarters |1/2 )"
_TERM = re.compile(
    r"(?:(?P<part>(?:a )?half|(?:a )?quarter(?= of| hour| an)|3 quarters?|1/2|1/4|3/4) "
    r"(?:of )?(?:an? )?"
    r"|(?P<amount>\d{1,3},\d{3}|\d{1,5}(?:\.\d{1,3})?"
    r"|(?:a )?(?:couple|few|single)|several|another|an?) "
    rf"(?:of )?(?P<fraction>{_FRACTION})?|(?=fortnight |(?:hour|day|week|month|year) and a half ))"
    r"(?P<increment>(?:more|extra|additional|further) )?"
    r"(?:(?:full|whole|good|calendar|business|working) )?"
    rf"(?P<unit>{'|'.join(UNITS)}) (?P<tail>{_FRACTION}(?!hour|an hour))?"
)
_TERM_START = re.compile(
    r"(?<!\S)(?:\d|(?:an?|another|half|quarter|couple|few|several|single|fortnight) "
    r"|(?:hour|day|week|month|year) and a half )"
)
_SEPARATOR = re.compile(r"(?:, )?(?:and )?")
_TRAILING_MINUTES = re.compile(
    r"(?:and )?([1-5][05]) (?=$|[^\w:]|min|please|or |long|later|earlier|then|should|would|is )"
)
_ISO_PERIOD = re.compile(
    r"P(?:(\d{1,9})Y)?(?:(\d{1,9})M)?(?:(\d{1,9})W)?(?:(\d{1,9})D)?"
    r"(?:T(?=\d)(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9})S)?)?",
    re.IGNORECASE | re.ASCII,
)


def format_period(period: Period) -> str:
    minutes, seconds = divmod(period.seconds, 60)
    hours, minutes = divmod(minutes, 60)
    date_part, time_part = (
        "".join(f"{count}{unit}" for count, unit in zip(counts, units, strict=True) if count)
        for counts, units in ((period[:3], "YMD"), ((hours, minutes, seconds), "HMS"))
    )
    return f"P{date_part}T{time_part}" if time_part else f"P{date_part or '0D'}"


def parse_iso_period(value: str) -> Period | None:
    match = _ISO_PERIOD.fullmatch(value)
    if not match or not any(match.groups()):
        return None
    years, months, weeks, days, hours, minutes, seconds = map(int, match.groups("0"))
    return Period(years, months, weeks * 7 + days, hours * 3600 + minutes * 60 + seconds)


def scale_period(unit: Period, amount: Fraction | int) -> Period:
    """Multiply `unit` by `amount`, carrying each fraction into the next smaller unit."""
    years, rest = divmod(unit.years * amount, 1)
    months, rest = divmod(unit.months * amount + rest * 12, 1)
    days, rest = divmod(unit.days * amount + rest * 30, 1)
    # "A week and a half" is a number of whole days.
    seconds = unit.seconds * amount + (rest * 86_400 if unit.days == 1 else 0)
    return Period(years, months, days, round(seconds))


def _read_fraction(text: str | None) -> Fraction | int:
    if not text:
        return 0
    if "3" in text:
        return Fraction(3, 4)
    return Fraction(1, 4 if "quarter" in text or "4" in text else 2)


def _read_term(match: re.Match[str]) -> Period | None:
    word = (match["amount"] or "a").split()[-1].replace(",", "")
    if len(match["unit"]) == 1 and not word[0].isdecimal():
        return None
    if match["part"]:
        amount = _read_fraction(match["part"])
    else:
        amount = _AMOUNTS.get(word) or (int(word) if word.isdecimal() else Fraction(word))
    amount += _read_fraction(match["fraction"]) + _read_fraction(match["tail"])
    return scale_period(UNITS[match["unit"]], amount)


def match_period(line: Line, start: int) -> PeriodMatch | None:
    """Return the longest period at offset `start`: terms in decreasing order of unit."""
    first = _TERM.match(line.text, start)
    if not first or not (period := _read_term(first)) or not any(period):
        return None
    last = first
    while separator := _SEPARATOR.match(line.text, last.end()):
        term = _TERM.match(line.text, separator.end())
        # "Two hours a day" is a rate.
        if not term or UNITS[term["unit"]] >= UNITS[last["unit"]] or not (part := _read_term(term)):
            break
        period, last = period.add(part), term
    end = last.end()
    is_hours = UNITS[last["unit"]].seconds == 3600
    if is_hours and (minutes := _TRAILING_MINUTES.match(line.text, end)):
        period, end = period.add(Period(seconds=int(minutes[1]) * 60)), minutes.end()
    amount = first["amount"] or ""
    is_increment = bool(first["increment"]) or amount == "another"
    return PeriodMatch(start, end, period, amount.endswith(("few", "several")), is_increment)


def find_periods(line: Line) -> Iterator[PeriodMatch]:
    if line.vocabulary.isdisjoint(UNITS):
        return
    position = 0
    while start := _TERM_START.search(line.text, position):
        match = match_period(line, start.start())
        position = match.end if match else start.end()
        if match:
            yield match
