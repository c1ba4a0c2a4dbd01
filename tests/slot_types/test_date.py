"""The `date` slot type."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from hyst_models.slot_types.base import ParseContext
from hyst_models.slot_types.date import DateType
from hyst_models.slot_types.temporal.calendar import DateVariant
from hyst_models.text.words import split_words

# A Wednesday.
CONTEXT = ParseContext(datetime(2027, 1, 13, 9, tzinfo=ZoneInfo("Europe/London")))
BRITISH, AMERICAN = DateType(locale="en-GB"), DateType(locale="en-US")
PAST = DateType(locale="en-GB", prefer="past")


def parse_dates(text, slot_type=BRITISH):
    return slot_type.parse_text(split_words(text), CONTEXT)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("today", "2027-01-13"),
        ("the day after tomorrow", "2027-01-15"),
        ("Friday", "2027-01-15"),
        ("Wednesday", "2027-01-20"),
        ("this coming tues", "2027-01-19"),
        ("next Friday", "2027-01-22"),
        ("next Monday", "2027-01-18"),
        ("last Monday", "2027-01-11"),
        ("Friday next week", "2027-01-22"),
        ("the Friday after next", "2027-01-29"),
        ("a week on Friday", "2027-01-22"),
        ("Friday week", "2027-01-22"),
        ("a fortnight from today", "2027-01-27"),
        ("a week tomorrow", "2027-01-21"),
        ("in a fortnight", "2027-01-27"),
        ("in 3 working days", "2027-01-18"),
        ("five business days ago", "2027-01-06"),
        ("two working days after Saturday", "2027-01-19"),
        ("in two weeks' time", "2027-01-27"),
        ("three weeks ago", "2026-12-23"),
        ("the 13th", "2027-01-13"),
        ("the 12th", "2027-02-12"),
        ("the 30th of next month", None),
        ("Friday the 15th", "2027-01-15"),
        ("june twenty first", "2027-06-21"),
        ("Monday the 3rd of May", "2027-05-03"),
        ("the third of may nineteen eighty four", "1984-05-03"),
        ("may twentieth two thousand and five", "2005-05-20"),
        ("twelve oh three nineteen eighty four", "1984-03-12"),
        ("the third of the fifth nineteen oh nine", "1909-05-03"),
        ("3 May '84", "1984-05-03"),
        ("last March 4th", "2026-03-04"),
        ("February 29th", "2028-02-29"),
        ("February 29th 2027", None),
        ("31 April", None),
        ("07/04", "2027-04-07"),
        ("23-Sep-2027", "2027-09-23"),
        ("2027-02-03", "2027-02-03"),
        ("０７/０４/２０２７", "2027-04-07"),
        ("end of the month", "2027-01-31"),
        ("the last Friday of February", "2027-02-26"),
        ("Christmas Eve", "2027-12-24"),
        ("New Year's Day", "2028-01-01"),
        ("the Tuesday after Easter", "2027-03-30"),
        ("Mother's Day", "2027-03-07"),
    ],
)
def test_conventional_reading_spans_the_whole_expression(text, expected):
    words = split_words(f"Maybe {text}, thanks")
    matches = BRITISH.parse_text(words, CONTEXT)
    assert {words.span(match.start, match.end) for match in matches} <= {text}
    conventional = [match.value for match in matches if match.variant == 0]
    assert conventional == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("slot_type", "text", "expected"),
    [
        (BRITISH, "next Friday", {"2027-01-22": 0, "2027-01-15": DateVariant.OTHER_WEEK}),
        (AMERICAN, "07/04/2027", {"2027-07-04": 0, "2027-04-07": DateVariant.OTHER_ORDER}),
        (AMERICAN, "22/04/2027", {"2027-04-22": 0}),
        (PAST, "Friday", {"2027-01-08": 0, "2027-01-15": DateVariant.OPPOSITE_DIRECTION}),
        (PAST, "3 May", {"2026-05-03": 0, "2027-05-03": DateVariant.OPPOSITE_DIRECTION}),
        (PAST, "3 May 35", {"1935-05-03": 0, "2035-05-03": DateVariant.OPPOSITE_DIRECTION}),
        (BRITISH, "this weekend", {"2027-01-16": DateVariant.PERIOD}),
        (BRITISH, "next month", {"2027-02-01": DateVariant.NO_DAY}),
    ],
)
def test_readings_have_fixed_variants(slot_type, text, expected):
    assert {match.value: match.variant for match in parse_dates(text, slot_type)} == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("from the 3rd to the 7th of May", ["2027-05-03", "2027-05-07"]),
        ("3-7 May", ["2027-05-03", "2027-05-07"]),
        ("May 3 to 7", ["2027-05-03", "2027-05-07"]),
        ("28 May until the 2nd", ["2027-05-28", "2027-06-02"]),
        ("from Monday to Friday", ["2027-01-18", "2027-01-22"]),
        ("Monday or Friday", ["2027-01-18", "2027-01-15"]),
        ("out on 3 May and back two days later", ["2027-05-03", "2027-05-05"]),
        ("for a week from Friday", ["2027-01-15"]),
        ("three nights from Friday", ["2027-01-15"]),
        ("February 4 in the afternoon", ["2027-02-04"]),
        ("the 3rd of May 10 am", ["2027-05-03"]),
    ],
)
def test_dates_in_context(text, expected):
    assert [match.value for match in parse_dates(text) if match.variant == 0] == expected


@pytest.mark.parametrize(
    "text",
    [
        "we may be late",
        "2 may be enough",
        "may 3 people come",
        "a 3.5 star hotel at 9.30",
        "it costs £15.12",
        "call 020 7946 0958 or 415-555-0112",
        "reference AB-12-03-2027",
        "the first one on the 2nd floor",
        "first, wait a second",
        "1/2 an hour",
        "in 99999 years",
    ],
)
def test_text_without_a_date(text):
    assert parse_dates(text) == []


@pytest.mark.parametrize(
    ("text", "current", "expected"),
    [
        ("the day after", "2027-03-10", ["2027-03-11"]),
        ("the day after tomorrow", "2027-03-10", []),
        ("the following week", "2027-03-10", ["2027-03-17"]),
        ("the Monday after", "2027-03-10", ["2027-03-15"]),
        ("two days earlier", "2027-03-10", ["2027-03-08"]),
        ("a month later", "2027-01-31", ["2027-02-28"]),
        ("push it back a week", "2027-03-10", ["2027-03-17", "2027-03-03"]),
        ("make it the 16th", "2027-03-10", ["2027-03-16"]),
        ("make it the 31st", "2027-04-10", []),
        ("the Thursday instead", "2027-03-10", ["2027-03-11"]),
        ("no, 1985", "1984-05-03", ["1985-05-03"]),
        ("no it's nineteen eighty five", "1984-05-03", ["1985-05-03"]),
        ("sorry, in June", "1984-05-03", ["1984-06-03"]),
        ("sorry, the 4th of June", "1984-05-03", ["1984-06-04"]),
        ("an hour later", "2027-03-10", []),
        ("may I ask something", "2027-03-10", []),
        ("the day after", "dontcare", []),
    ],
)
def test_revisions(text, current, expected):
    matches = BRITISH.parse_revisions(split_words(text), current, CONTEXT)
    assert [match.value for match in matches] == expected


@pytest.mark.parametrize(
    ("slot_type", "value", "expected"),
    [
        (BRITISH, " 12 Jan 2027 ", "2027-01-12"),
        (BRITISH, "Tuesday, January 12th, 2027", "2027-01-12"),
        (BRITISH, "07/04/2027", "2027-04-07"),
        (AMERICAN, "07/04/2027", "2027-07-04"),
        (AMERICAN, "2027/7/4", "2027-07-04"),
        (BRITISH, "2027-01-12 00:00:00", "2027-01-12"),
    ],
)
def test_typed_values_are_normalized(slot_type, value, expected):
    assert slot_type.normalize_value(value) == expected
    assert slot_type.get_equality_key(value) == expected


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("banana", "not a valid date"),
        ("", "not a valid date"),
        ("2027-02-30", "not a valid date"),
        ("12 Jan 2027 or so", "not a valid date"),
        ("12 Jan", "four-digit year"),
        ("07/04/27", "four-digit year"),
        ("March 2027", "a day"),
        ("tomorrow", "four-digit year"),
    ],
)
def test_invalid_values_name_the_cause(value, cause):
    with pytest.raises(ValueError, match=cause):
        BRITISH.normalize_value(value)


@pytest.mark.parametrize("text", ["No, N for November at the end", "n as in november"])
def test_a_spelled_letter_is_no_month(text):
    assert BRITISH.parse_revisions(split_words(text), "2027-07-19", CONTEXT) == []
