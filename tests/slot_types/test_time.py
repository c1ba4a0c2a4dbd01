"""The `time` slot type, and the times of artifact format 1."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from hyst_models.slot_types.base import ParseContext
from hyst_models.slot_types.temporal.clock import TimeVariant
from hyst_models.slot_types.temporal.format1_times import find_times
from hyst_models.slot_types.time import TimeType
from hyst_models.text.numerals import find_numerals
from hyst_models.text.words import split_words

CONTEXT = ParseContext(datetime(2027, 1, 13, 9, tzinfo=ZoneInfo("Europe/London")))
TIME = TimeType()


def parse_times(text, context=CONTEXT):
    return {match.value: match.variant for match in TIME.parse_text(split_words(text), context)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("6:00 PM", "18:00"),
        ("7.30pm", "19:30"),
        ("seven oh five p m", "19:05"),
        ("14h30", "14:30"),
        ("０９:３０", "09:30"),
        ("oh nine thirty", "09:30"),
        ("fourteen hundred hours", "14:00"),
        ("noon", "12:00"),
        ("midnight", "00:00"),
        ("12 am", "00:00"),
        ("12:30 p.m.", "12:30"),
        ("24:00", "00:00"),
        ("quarter to midnight", "23:45"),
        ("quarter to one in the afternoon", "12:45"),
        ("quarter to twelve in the morning", "11:45"),
        ("a quarter of six in the pm", "17:45"),
        ("two at night", "02:00"),
        ("10 05 night", "22:05"),
        ("on May 3 at 10 am", "10:00"),
        ("12 Jan 2027 10:30 am", "10:30"),
    ],
)
def test_explicit_times_have_one_reading(text, expected):
    assert parse_times(text) == {expected: TimeVariant.EXPLICIT}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("half seven", {"19:30": TimeVariant.ASSUMED, "07:30": TimeVariant.OTHER_HALF}),
        ("quarter to one", {"12:45": TimeVariant.ASSUMED, "00:45": TimeVariant.OTHER_HALF}),
        ("at 9", {"09:00": TimeVariant.BARE, "21:00": TimeVariant.BARE_OTHER_HALF}),
        ("tonight at 4", {"16:00": TimeVariant.BARE, "04:00": TimeVariant.BARE_OTHER_HALF}),
        ("dinner at 8:30", {"20:30": TimeVariant.EXPLICIT, "08:30": TimeVariant.OTHER_HALF}),
        ("good morning, 3:15", {"15:15": TimeVariant.ASSUMED, "03:15": TimeVariant.OTHER_HALF}),
        ("in half an hour", {"09:30": TimeVariant.FROM_NOW}),
    ],
)
def test_readings_have_fixed_variants(text, expected):
    assert parse_times(text) == expected


def test_number_before_to_is_an_offset_unless_it_opens_a_range():
    assert parse_times("at ten to midnight") == {
        "23:50": TimeVariant.EXPLICIT,
        **dict.fromkeys(("10:00", "22:00", "00:00"), TimeVariant.UNLIKELY),
    }
    assert parse_times("from ten to midnight") == {
        "23:50": TimeVariant.UNLIKELY,
        "10:00": TimeVariant.BARE,
        "22:00": TimeVariant.BARE_OTHER_HALF,
        "00:00": TimeVariant.EXPLICIT,
    }


def test_relative_time_crosses_a_daylight_saving_change():
    now = datetime(2027, 3, 28, 0, 30, tzinfo=ZoneInfo("Europe/London"))
    assert parse_times("in an hour", ParseContext(now)) == {"02:30": TimeVariant.FROM_NOW}


@pytest.mark.parametrize(
    "text",
    [
        "£150",
        "$ 9.30",
        "10.24 pounds",
        "flight XY1430",
        "flight BA 1430",
        "AB-1230",
        "1H7KQ9ZB",
        "a 3.5 star hotel",
        "three point five",
        "1,200",
        "020 7946 0958",
        "(415) 555-0112",
        "oh seven seven double oh nine double oh one two three",
        "07/04/2027",
        "2027-01-12",
        "the third of may nineteen eighty four",
        "12 Jan 2027",
        "the 2nd",
    ],
)
def test_part_of_another_value_is_not_a_time(text):
    words = split_words(text)
    assert parse_times(text) == {}
    assert find_times(words, find_numerals(words)) == []


@pytest.mark.parametrize(
    "text", ["4 people", "2 hours", "room 12", "in 2020", "two or three days", "this one"]
)
def test_quantity_is_not_a_time(text):
    assert parse_times(text) == {}


@pytest.mark.parametrize(
    ("text", "current", "expected"),
    [
        ("an hour later", "14:00", ["15:00"]),
        ("half an hour earlier", "00:15", ["23:45"]),
        ("push it back 15 minutes", "14:00", ["14:15", "13:45"]),
        ("bring the booking forward by an hour and a half", "14:00", ["12:30", "15:30"]),
        ("no, in the evening", "08:00", ["20:00"]),
        ("I meant a.m.", "19:00", ["07:00"]),
        ("I am not sure, good morning", "19:00", []),
        ("make it half past", "19:00", ["19:30", "18:30"]),
        ("a week later", "14:00", []),
        ("an hour later", "dontcare", []),
    ],
)
def test_revisions(text, current, expected):
    matches = TIME.parse_revisions(split_words(text), current, CONTEXT)
    assert [match.value for match in matches] == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("9:30", "09:30"),
        ("2:30", "02:30"),
        ("12:15", "12:15"),
        ("0:15", "00:15"),
        ("6:00 PM", "18:00"),
        (" 6 p.m. ", "18:00"),
        ("09:30:00", "09:30"),
        ("1430", "14:30"),
        ("Noon", "12:00"),
        ("24:00", "00:00"),
    ],
)
def test_typed_values_are_normalized(value, expected):
    assert TIME.normalize_value(value) == expected
    assert TIME.get_equality_key(value) == expected


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("7", "am or pm"),
        ("half seven", "am or pm"),
        ("25:00", "not a time"),
        ("9:75", "not a time"),
        ("13:00 am", "not a time"),
        ("", "not a time"),
    ],
)
def test_invalid_values_name_the_cause(value, cause):
    with pytest.raises(ValueError, match=cause):
        TIME.normalize_value(value)
