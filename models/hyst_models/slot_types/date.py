"""The `date` slot type."""

import re
from datetime import date, datetime
from random import Random

from hyst_models.slot_types.base import ParseContext, Sample, SampleOptions, SlotType, ValueMatch
from hyst_models.slot_types.temporal.calendar import Calendar, DateVariant, get_locale_rules
from hyst_models.slot_types.temporal.date_revisions import find_date_revisions
from hyst_models.slot_types.temporal.dates import find_dates, may_contain_date
from hyst_models.slot_types.temporal.line import get_line
from hyst_models.slot_types.temporal.matches import collect_matches, get_normalized_key
from hyst_models.slot_types.temporal.periods import YEAR_RANGE
from hyst_models.text.words import Words, split_words

_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
# A spreadsheet exports a date cell with the time of midnight.
_MIDNIGHT_SUFFIX = re.compile(r"[T ]00:00(?::00(?:\.0+)?)?$")
# An expression that gives one date on both of these days does not depend on the current date.
_REFERENCE_DAYS = (date(2001, 3, 5), date(2203, 9, 21))


class DateType(SlotType):
    name = "date"
    option_names = ("prefer",)
    form = "a date such as 2027-01-12 or 12 Jan 2027"
    required_settings = ("locale", "timezone")
    is_personal = True

    def parse_text(self, words: Words, context: ParseContext) -> list[ValueMatch]:
        line = get_line(words)
        if context.now.year not in YEAR_RANGE or not may_contain_date(line):
            return []
        readings = (
            (match.start, match.end, day.isoformat(), variant)
            for match in find_dates(line, self._get_calendar(context.now.date()))
            for day, variant in match.readings
        )
        return collect_matches(line, readings)

    def parse_revisions(
        self, words: Words, current: str, context: ParseContext
    ) -> list[ValueMatch]:
        day = _parse_iso_date(current)
        if day is None or context.now.year not in YEAR_RANGE:
            return []
        line = get_line(words)
        readings = (
            (start, end, revised.isoformat(), variant)
            for start, end, revised, variant in find_date_revisions(
                line, day, self._get_calendar(context.now.date())
            )
            if revised and revised.year in YEAR_RANGE
        )
        return collect_matches(line, readings, current)

    def format_value(self, value: str, random: Random, now: datetime) -> str:
        day = date.fromisoformat(value)
        distance = (day - now.date()).days * (-1 if self.prefer == "past" else 1)
        text = random.choice((f"{day.day} {day:%B}", f"{day:%B} {day.day}"))
        # Further from `now`, a date with no year may resolve to another one.
        if not 0 < distance < 300:
            return f"{text} {day.year}"
        return random.choice((text, f"{day:%A} {text}"))

    def normalize_value(self, value: str) -> str:
        text = _MIDNIGHT_SUFFIX.sub("", value.strip())
        if _parse_iso_date(text):
            return text
        line = get_line(split_words(text))
        readings = {
            match.readings[0]
            for today in _REFERENCE_DAYS
            for match in find_dates(line, self._get_calendar(today))
            if line.is_whole(match.start, match.end)
        }
        if not readings:
            raise ValueError(f"{value!r} is not a valid date.")
        day, variant = readings.pop()
        if readings or variant == DateVariant.NO_DAY:
            raise ValueError(
                f"{value!r} is ambiguous: it needs a day, a month and a four-digit year."
            )
        return day.isoformat()

    def get_equality_key(self, value: str) -> str:
        return value if _ISO_DATE.fullmatch(value) else get_normalized_key(self, value)

    def generate_sample(self, random: Random, options: SampleOptions) -> Sample:
        from hyst_models.slot_types.temporal.sampling.dates import DateSampler

        return DateSampler(random, options, self._get_calendar(options.now.date())).generate_date()

    def generate_revision(
        self, random: Random, current: str, options: SampleOptions
    ) -> Sample | None:
        from hyst_models.slot_types.temporal.sampling.date_revisions import generate_date_revision

        day = _parse_iso_date(current)
        return generate_date_revision(random, day, options) if day else None

    def _get_calendar(self, today: date) -> Calendar:
        return Calendar(today, -1 if self.prefer == "past" else 1, get_locale_rules(self.locale))


def _parse_iso_date(value: str) -> date | None:
    try:
        day = date.fromisoformat(value) if _ISO_DATE.fullmatch(value) else None
    except ValueError:
        return None
    return day if day and day.year in YEAR_RANGE else None
