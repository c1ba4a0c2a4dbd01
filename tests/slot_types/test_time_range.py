"""The `time_range` slot type."""

from datetime import UTC, datetime

import pytest

from hyst_models.slot_types.base import ParseContext
from hyst_models.slot_types.time_range import TimeRangeType
from hyst_models.text.words import split_words

CONTEXT = ParseContext(datetime(2027, 1, 13, 9, tzinfo=UTC))
RANGE = TimeRangeType()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("from two till four", ["14:00/16:00", "02:00/04:00"]),
        ("from 5 to 7", ["17:00/19:00", "05:00/07:00"]),
        ("from 7 to 3", ["07:00/15:00", "19:00/03:00"]),
        ("between four thirty and six", ["16:30/18:00", "04:30/06:00"]),
        ("between 11 and 1 pm", ["11:00/13:00"]),
        ("9-11am", ["09:00/11:00"]),
        ("9am-noon", ["09:00/12:00"]),
        ("0900-1730", ["09:00/17:30"]),
        ("10pm to 6am", ["22:00/06:00"]),
        ("from 2pm for an hour and a half", ["14:00/15:30"]),
        ("any time after three", ["15:00/..", "03:00/.."]),
        ("before noon", ["../12:00"]),
        ("not before 10am", ["10:00/.."]),
        ("no later than 5pm", ["../17:00"]),
        ("no after 3pm", ["15:00/.."]),
        ("I can't make it after 3pm", ["../15:00", "15:00/.."]),
        ("I'm at work until 5pm", ["17:00/..", "../17:00"]),
        ("from 2019 to 2021", []),
        ("4pm at the earliest", ["16:00/.."]),
        ("after 2pm but before 5pm", ["14:00/17:00"]),
        ("before 10am or after 4pm", ["../10:00", "16:00/.."]),
        ("tomorrow morning", ["08:00/12:00"]),
        ("afternoons", ["12:00/17:00"]),
        ("late afternoon", ["15:00/17:00", "12:00/17:00"]),
        ("after 6 in the evening", ["18:00/.."]),
        ("the afternoon, after 3pm", ["12:00/17:00", "15:00/..", "15:00/17:00"]),
        ("Good evening, at 7 in the evening", []),
        ("between 5 and 7 euros", []),
        ("2 to 4 people", []),
        ("after 3 days", []),
        ("from 3 to 7 May", []),
        ("555-0112", []),
    ],
)
def test_readings(text, expected):
    assert [match.value for match in RANGE.parse_text(split_words(text), CONTEXT)] == expected


@pytest.mark.parametrize(
    ("text", "current", "expected"),
    [
        ("until 6 instead", "15:00/17:00", ["15:00/18:00"]),
        ("start at 2", "15:00/17:00", ["14:00/17:00", "02:00/17:00"]),
        ("but before 5", "14:00/..", ["14:00/17:00"]),
        ("an hour later", "14:00/..", ["15:00/.."]),
        ("finish an hour later", "15:00/17:00", ["16:00/18:00", "15:00/18:00"]),
        ("half an hour longer", "15:00/17:00", ["15:00/17:30"]),
        ("an hour later", "dontcare", []),
    ],
)
def test_revisions(text, current, expected):
    matches = RANGE.parse_revisions(split_words(text), current, CONTEXT)
    assert [match.value for match in matches] == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("9:30/..", "09:30/.."),
        ("9:00 - 17:00", "09:00/17:00"),
        ("22:00/06:00", "22:00/06:00"),
        ("2-4 PM", "14:00/16:00"),
        ("before 11am", "../11:00"),
        ("Morning", "08:00/12:00"),
    ],
)
def test_typed_values_are_normalized(value, expected):
    assert RANGE.normalize_value(value) == expected
    assert RANGE.get_equality_key(value) == expected


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("2 to 4", "am or pm"),
        ("9:00-5:00", "am or pm"),
        ("09:00/09:00", "same start and end"),
        ("09:00/25:00", "not a time"),
        ("15:00", "not a time range"),
    ],
)
def test_invalid_values_name_the_cause(value, cause):
    with pytest.raises(ValueError, match=cause):
        RANGE.normalize_value(value)
