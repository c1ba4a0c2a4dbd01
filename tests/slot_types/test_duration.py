"""The `duration` slot type."""

from datetime import UTC, datetime

import pytest

from hyst_models.slot_types.base import ParseContext
from hyst_models.slot_types.duration import DurationType, DurationVariant
from hyst_models.text.words import split_words

CONTEXT = ParseContext(datetime(2027, 1, 13, 9, tzinfo=UTC))
DURATION = DurationType()


def parse_durations(text):
    return {match.value: match.variant for match in DURATION.parse_text(split_words(text), CONTEXT)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("90 minutes", "PT1H30M"),
        ("an hour and a half", "PT1H30M"),
        ("one point five hours", "PT1H30M"),
        ("1½ hours", "PT1H30M"),
        ("1h 30m", "PT1H30M"),
        ("hour and a half", "PT1H30M"),
        ("3 business days", "P3D"),
        ("1h30", "PT1H30M"),
        ("two and a half hours", "PT2H30M"),
        ("three quarters of an hour", "PT45M"),
        ("a forty-five-minute session", "PT45M"),
        ("48 hours", "PT48H"),
        ("a couple of weeks", "P14D"),
        ("a fortnight", "P14D"),
        ("three nights", "P3D"),
        ("2 weeks and 3 days", "P17D"),
        ("18 months", "P18M"),
        ("a year and a half", "P1Y6M"),
        ("two hours a day", "PT2H"),
    ],
)
def test_conventional_reading(text, expected):
    assert parse_durations(text) == {expected: DurationVariant.CONVENTIONAL}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a few days", {"P3D": DurationVariant.VAGUE}),
        ("overnight", {"P1D": DurationVariant.VAGUE}),
        ("two or three days", {"P3D": 0, "P2D": DurationVariant.VAGUE}),
        ("three days ago", {"P3D": DurationVariant.OFFSET}),
        ("£30 a month", {}),
        ("since Monday", {"P2D": DurationVariant.VAGUE}),
        ("twice a week", {}),
        ("ten minutes past eight", {}),
        ("1430 hours", {}),
        ("code AB12 days", {}),
    ],
)
def test_other_readings(text, expected):
    assert parse_durations(text) == expected


@pytest.mark.parametrize(
    ("text", "current", "expected"),
    [
        ("another two weeks", "P14D", ["P28D"]),
        ("one more night", "P3D", ["P4D"]),
        ("an extra half hour", "PT1H", ["PT1H30M"]),
        ("extend it by a month", "P3M", ["P4M"]),
        ("15 minutes shorter", "PT1H", ["PT45M"]),
        ("two months less", "P1Y", ["P10M"]),
        ("two hours less", "PT1H", []),
        ("twice as long", "PT45M", ["PT1H30M"]),
        ("make it three", "P14D", ["P21D", "P3D"]),
        ("make it three people", "P14D", []),
        ("another day", "dontcare", []),
    ],
)
def test_revisions(text, current, expected):
    matches = DURATION.parse_revisions(split_words(text), current, CONTEXT)
    assert [match.value for match in matches] == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [("90 Minutes", "PT1H30M"), ("pt90m", "PT1H30M"), ("1:30", "PT1H30M"), ("P2W", "P14D")],
)
def test_typed_values_are_normalized(value, expected):
    assert DURATION.normalize_value(value) == expected


def test_equal_lengths_have_one_key():
    keys = [DURATION.get_equality_key(value) for value in ("P1Y", "12 months", "P2D", "PT48H")]
    assert keys == ["P12M", "P12M", "PT48H", "PT48H"]


@pytest.mark.parametrize(
    ("value", "cause"),
    [("90", "no unit"), ("a few days", "no exact amount"), ("P", "not a duration")],
)
def test_invalid_values_name_the_cause(value, cause):
    with pytest.raises(ValueError, match=cause):
        DURATION.normalize_value(value)
