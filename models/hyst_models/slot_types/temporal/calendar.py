"""The resolution of incomplete dates against a reference day."""

from collections.abc import Callable, Iterable
from datetime import date, timedelta
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from dateutil.relativedelta import relativedelta


class DateVariant(IntEnum):
    CONVENTIONAL = 0
    # The nearest match in the direction that `prefer` does not name, or the other century.
    OPPOSITE_DIRECTION = 1
    # "Next Friday" as the coming Friday, or "Friday" as today.
    OTHER_WEEK = 2
    # Day and month in the order that the locale does not use.
    OTHER_ORDER = 3
    # Often not a date: "the second", "sat", "5.12".
    WEAK = 4
    # One day that stands for a period: "this weekend", "mid August".
    PERIOD = 5
    # The weekday and the day of the month disagree, or another date nearby was not applied.
    OTHER_CONTEXT = 6
    # A week or a month with no day: "next week", "in March".
    NO_DAY = 7


type DateReadings = list[tuple[date, DateVariant]]


class LocaleRules(NamedTuple):
    is_month_first: bool
    territory: str


@lru_cache(maxsize=64)
def get_locale_rules(locale: str | None) -> LocaleRules:
    # Babel loads CLDR data on import, which a schema without dates should not pay for.
    from babel import Locale

    parsed = Locale.parse((locale or "en-US").replace("-", "_"))
    pattern = parsed.date_formats["short"].pattern
    return LocaleRules(pattern.index("M") < pattern.index("d"), parsed.territory or "")


def create_date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def list_readings(*readings: tuple[date | None, DateVariant]) -> DateReadings:
    return [(day, variant) for day, variant in readings if day]


def relabel_readings(readings: DateReadings, variant: DateVariant) -> DateReadings:
    """Give the first reading `variant`, and keep the others as they are."""
    return [(day, variant) for day, _ in readings[:1]] + readings[1:]


def get_weekday_in_week(day: date, weekday: int, week_offset: int = 0) -> date:
    """Return `weekday` in the Monday-to-Sunday week that is `week_offset` weeks from `day`."""
    return day + timedelta(weekday - day.weekday() + 7 * week_offset)


def get_month_end(day: date) -> date:
    return day + relativedelta(day=31)


class Calendar(NamedTuple):
    today: date
    # 1 if a missing part resolves to the future, and -1 if to the past.
    direction: int
    rules: LocaleRules

    def find_weekday(self, weekday: int, direction: int) -> date:
        """Return the nearest `weekday` in `direction`, excluding today."""
        distance = ((weekday - self.today.weekday()) * direction - 1) % 7 + 1
        return self.today + timedelta(distance * direction)

    def resolve_yearly(self, get_date: Callable[[int], date | None]) -> DateReadings:
        """Return the nearest `get_date(year)` in each direction."""
        # Leap days are at most 8 years apart.
        return self._resolve_both(
            lambda direction: (get_date(self.today.year + step * direction) for step in range(9))
        )

    def resolve_monthly(self, day: int, weekday: int | None = None) -> DateReadings:
        """Return the nearest `day` of a month in each direction, on `weekday` if given."""

        def list_dates(direction: int) -> Iterable[date | None]:
            for step in range(24):
                year, month = divmod(
                    self.today.year * 12 + self.today.month - 1 + step * direction, 12
                )
                found = create_date(year, month + 1, day)
                yield found if found and weekday in (None, found.weekday()) else None

        return self._resolve_both(list_dates)

    def _resolve_both(self, list_dates: Callable[[int], Iterable[date | None]]) -> DateReadings:
        preferred, opposite = (
            next(
                (day for day in list_dates(sign) if day and (day - self.today).days * sign >= 0),
                None,
            )
            for sign in (self.direction, -self.direction)
        )
        return list_readings(
            (preferred, DateVariant.CONVENTIONAL), (opposite, DateVariant.OPPOSITE_DIRECTION)
        )

    def resolve_date(self, year: str | None, month: int, day: int) -> DateReadings:
        """Resolve a day and month with `year`, which has two or four digits or is missing."""
        if not year:
            return self.resolve_yearly(lambda candidate: create_date(candidate, month, day))
        if len(year) > 2:
            return list_readings((create_date(int(year), month, day), DateVariant.CONVENTIONAL))
        latest = self.today.year + (20 if self.direction > 0 else 0)
        full_year = latest - (latest - int(year)) % 100
        other_year = full_year + (100 if full_year < 2000 else -100)
        return list_readings(
            (create_date(full_year, month, day), DateVariant.CONVENTIONAL),
            (create_date(other_year, month, day), DateVariant.OPPOSITE_DIRECTION),
        )
