"""Generated dates."""

from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

from dateutil.relativedelta import relativedelta

from hyst_models.slot_types.base import Sample, SampleOptions
from hyst_models.slot_types.temporal.calendar import Calendar, get_month_end, get_weekday_in_week
from hyst_models.slot_types.temporal.holidays import get_holiday
from hyst_models.slot_types.temporal.periods import UNITS, scale_period
from hyst_models.slot_types.temporal.sampling.phrases import (
    choose_weighted,
    create_sample,
    spell_number,
    write_amount,
    write_ordinal,
)
from hyst_models.slot_types.temporal.vocabulary import MONTHS, WEEKDAYS

_HOLIDAYS = (
    "Christmas Eve",
    "Christmas Day",
    "Boxing Day",
    "New Year's Eve",
    "New Year's Day",
    "Valentine's Day",
    "Halloween",
    "Good Friday",
    "Easter Sunday",
    "Easter Monday",
    "Thanksgiving",
)
_SHORT_WEEKDAYS = ("Mon", "Tues", "Wed", "Thurs", "Fri", "Sat", "Sun")
_OFFSET_COUNTS = {
    "day": (2, 2, 3, 3, 4, 5, 6, 10),
    "week": (1, 1, 2, 2, 2, 3, 3, 4, 6),
    "month": (1, 1, 2, 3, 6),
}


@dataclass(frozen=True)
class DateSampler:
    random: Random
    options: SampleOptions
    calendar: Calendar

    def generate_date(self) -> Sample:
        is_past = self.calendar.direction < 0
        weights = {
            self._generate_named_day: 14,
            self._generate_weekday: 16,
            self._generate_other_week: 13,
            self._generate_day_of_month: 13,
            self._generate_day_and_month: 26,
            self._generate_offset: 12 if is_past else 6,
            self._generate_landmark: 1 if is_past else 4,
            self._generate_full_date: 60 if is_past else 6,
        }
        years = self.options.value_range
        if is_past and years:
            # A range that excludes the last year, as for a birth date, needs the year stated.
            weights[self._generate_full_date] = 10 if years[1] <= 2 else 30
            weights = weights if years[0] < 1 else {self._generate_full_date: 1}
        text, day = choose_weighted(self.random, weights)()
        return create_sample(text, day.isoformat(), self.options)

    def _choose_day(self, min_days: int, max_days: int) -> date:
        """Return a day in the preferred direction, with near days more likely."""
        distance = round(self.random.triangular(min_days, max_days, min_days))
        return self.calendar.today + timedelta(distance * self.calendar.direction)

    def _write_weekday(self, day: date) -> str:
        name = WEEKDAYS[day.weekday()]
        if self.options.is_spoken:
            return name
        return choose_weighted(
            self.random, {name.title(): 14, name: 5, _SHORT_WEEKDAYS[day.weekday()]: 1.5}
        )

    def _write_day_and_month(self, day: date) -> str:
        name = MONTHS[day.month - 1]
        month = name
        if not self.options.is_spoken:
            month = choose_weighted(self.random, {name.title(): 7, name: 1.5, name[:3].title(): 2})
        ordinal = write_ordinal(self.random, day.day, self.options)
        is_spoken = self.options.is_spoken
        day_first = {
            f"the {ordinal} of {month}": 6,
            f"{ordinal} of {month}": 2,
            f"{ordinal} {month}": 3,
        }
        day_first[f"{day.day} {month}"] = 0 if is_spoken else 3
        month_first = {f"{month} {ordinal}": 8, f"{month} the {ordinal}": 2}
        month_first[f"{month} {day.day}"] = 0 if is_spoken else 4
        is_month_first = (self.random.random() < 0.78) == self.calendar.rules.is_month_first
        return choose_weighted(self.random, month_first if is_month_first else day_first)

    def _write_digits(self, day: date) -> list[str]:
        parts = (day.month, day.day) if self.calendar.rules.is_month_first else (day.day, day.month)
        width = self.random.choice((1, 2, 2))
        return [f"{part:0{width}}" for part in parts]

    def _generate_named_day(self) -> tuple[str, date]:
        names: dict[tuple[str, int], float] = {("today", 0): 5}
        if self.calendar.direction < 0:
            names |= {("yesterday", -1): 10, ("the day before yesterday", -2): 2}
            names |= {("last night", -1): 2, ("this morning", 0): 2}
        else:
            names |= {("tomorrow", 1): 12, ("the day after tomorrow", 2): 2.5, ("tonight", 0): 1}
            names |= {("day after tomorrow", 2): 0.7, ("this afternoon", 0): 0.5}
            names[("tmrw", 1)] = 0 if self.options.is_spoken else 0.4
        text, offset = choose_weighted(self.random, names)
        return text, self.calendar.today + timedelta(offset)

    def _generate_weekday(self) -> tuple[str, date]:
        day = self.calendar.find_weekday(self.random.randrange(7), self.calendar.direction)
        forms: dict[str, float] = {"{}": 6, "last {}": 6, "this past {}": 1, "{} just gone": 0.3}
        if self.calendar.direction > 0:
            forms = {"{}": 12, "this coming {}": 1.5}
            if get_weekday_in_week(self.calendar.today, day.weekday()) == day:
                forms |= {"this {}": 5, "{} this week": 1}
        return choose_weighted(self.random, forms).format(self._write_weekday(day)), day

    def _generate_other_week(self) -> tuple[str, date]:
        weekday, today = self.random.randrange(7), self.calendar.today
        day = get_weekday_in_week(today, weekday, self.calendar.direction)
        name = self._write_weekday(day)
        if self.calendar.direction < 0:
            return self.random.choice(
                (f"{name} last week", f"{name} of last week", f"last week on {name}")
            ), day
        coming = self.calendar.find_weekday(weekday, 1)
        forms = {
            (f"next {name}", day): 14,
            (f"{name} next week", day): 4,
            (f"{name} of next week", day): 1,
            (f"next week on {name}", day): 1,
            (f"next week {name}", day): 0.5,
            (f"the {name} after next", day + timedelta(7)): 1,
            (f"a week on {name}", coming + timedelta(7)): 2,
            (f"a week from {name}", coming + timedelta(7)): 1,
            (f"{name} week", coming + timedelta(7)): 0.3,
            (f"two weeks on {name}", coming + timedelta(14)): 0.5,
            ("a week today", today + timedelta(7)): 0.5,
            ("a week tomorrow", today + timedelta(8)): 0.5,
        }
        return choose_weighted(self.random, forms)

    def _generate_day_of_month(self) -> tuple[str, date]:
        day, today = self._choose_day(1, 27), self.calendar.today
        ordinal = write_ordinal(self.random, day.day, self.options)
        month = "this" if day.month == today.month else "next" if day > today else "last"
        weekday = self._write_weekday(day)
        forms = {f"the {ordinal}": 10, f"{weekday} the {ordinal}": 5, f"{weekday} {ordinal}": 1}
        forms[f"the {ordinal} of {month} month"] = 2
        return choose_weighted(self.random, forms), day

    def _generate_day_and_month(self) -> tuple[str, date]:
        day = self._choose_day(1, self.random.choice((45, 120, 360)))
        draw = self.random.random()
        if draw < 0.08 and not self.options.is_spoken:
            return "/".join(self._write_digits(day)), day
        text = self._write_day_and_month(day)
        if draw > 0.82:
            text = f"{self._write_weekday(day)}{self.random.choice(('', '', ','))} {text}"
        return text, day

    def _generate_offset(self) -> tuple[str, date]:
        unit = self.random.choice(("day", "day", "week", "week", "week", "month"))
        count = self.random.choice(_OFFSET_COUNTS[unit])
        amount = write_amount(self.random, count, unit, self.options)
        forms: dict[str, float] = {"{} ago": 10, "{} back": 0.5}
        if self.calendar.direction > 0:
            possessive = "in {}' time" if amount.endswith("s") else "in {}'s time"
            forms = {"in {}": 5, possessive: 2, "{} from now": 3, "{} from today": 2}
        day = scale_period(UNITS[unit], count).shift_date(
            self.calendar.today, self.calendar.direction
        )
        assert day is not None
        return choose_weighted(self.random, forms).format(amount), day

    def _generate_landmark(self) -> tuple[str, date]:
        today, direction = self.calendar.today, self.calendar.direction
        if self.random.random() < 0.4:
            name = self.random.choice(_HOLIDAYS)
            key, territory = name.lower().replace("'s", ""), self.calendar.rules.territory
            return name, self.calendar.resolve_yearly(
                lambda year: get_holiday(key, year, territory)
            )[0][0]
        month = today + relativedelta(months=direction, day=1)
        name = self.random.choice(
            ("next month" if direction > 0 else "last month", MONTHS[month.month - 1].title())
        )
        forms = {(f"the end of {name}", get_month_end(month)): 2.0}
        forms[f"the {self.random.choice(('start', 'beginning', 'first'))} of {name}", month] = 3
        if direction > 0:
            forms[
                self.random.choice(
                    ("the end of the month", "end of the month", "the end of this month")
                ),
                get_month_end(today),
            ] = 5
            monday = month + relativedelta(weekday=0)
            forms[f"the first Monday {self.random.choice(('of', 'in'))} {name}", monday] = 1
            if today.weekday() < 5:
                forms["this weekend", get_weekday_in_week(today, 5)] = 1
        return choose_weighted(self.random, forms)

    def _generate_full_date(self) -> tuple[str, date]:
        day = self._choose_day(1, 700)
        if self.calendar.direction < 0:
            low, high = self.options.value_range or self.random.choice(((0, 5), (18, 85), (1, 60)))
            day = self.calendar.today - timedelta(
                max(round(self.random.uniform(low, high) * 365.25), 1)
            )
        draw = self.random.random()
        has_short_year = abs(day.year - self.calendar.today.year) < 100
        if not self.options.is_spoken:
            if draw < 0.04:
                return day.isoformat(), day
            if draw < 0.35:
                year = f"{day.year % 100:02}" if has_short_year and draw < 0.1 else str(day.year)
                return self.random.choice("////-.").join((*self._write_digits(day), year)), day
            text = self._write_day_and_month(day)
            return f"{text}{',' if text[-1].isdecimal() or draw > 0.9 else ''} {day.year}", day
        year = spell_number(day.year, "cardinal" if day.year >= 2000 and draw > 0.7 else "year")
        if draw < 0.08:
            numbers = (spell_number(int(part)) for part in self._write_digits(day))
            # "Twenty three nineteen eighty" would be read as 23, so round tens are excluded.
            if day.day % 10:
                return f"{' '.join(numbers)} {year}", day
        if 0.08 < draw < 0.16 and has_short_year and 1940 <= day.year < 2000:
            year = spell_number(day.year % 100)
        elif 0.16 < draw < 0.3:
            year = str(day.year)
        return f"{self._write_day_and_month(day)} {year}", day
