"""Any text gives valid matches, and no exception other than a refused edit."""

from contextlib import suppress
from datetime import UTC, datetime
from random import Random

import pytest

from hyst_models.slot_types.base import VARIANT_COUNT, ParseContext
from hyst_models.slot_types.date import DateType
from hyst_models.slot_types.duration import DurationType
from hyst_models.slot_types.temporal.vocabulary import split_names
from hyst_models.slot_types.time import TimeType
from hyst_models.slot_types.time_range import TimeRangeType
from hyst_models.text.words import split_words

FRAGMENTS = split_names(
    "0 00 1 2 5 7 12 13 24 29 30 31 59 60 84 99 0000 1430 1984 2027 9999 99999 1,200 3.5 9:30 "
    "24:59 07/04 0th 1st 31st 39th ٣ ０９ ² ½ ⑤ : . , - / ' # £ @ ( twenty thirty hundred "
    "thousand oh point first second half quarter a an the of and or to from between until after "
    "before past ago in on at by for next last this following week weekend day days night month "
    "year years hour minutes h m am pm p noon midnight morning evening late end mid friday may "
    "february easter christmas today tomorrow later back another more less make it not twice as "
    "long double "
)
CURRENT_VALUES = {
    DateType(locale="en-GB"): ("2027-01-31", "1000-01-01", "8999-12-31", "9999-12-31"),
    DateType(locale="en-US", prefer="past"): ("1984-02-29",),
    TimeType(): ("00:00", "23:59", "24:30"),
    TimeRangeType(): ("00:00/..", "../00:00", "22:00/06:00", "09:00/10:00"),
    DurationType(): ("P1Y", "PT1S", "P1DT1H", "P0D", "P9999999D"),
}
CONTEXTS = [
    ParseContext(datetime(*day, tzinfo=UTC))
    for day in ((2027, 1, 31), (2028, 2, 29), (1, 1, 1), (9999, 12, 31, 23))
]
TEXT_COUNT = 3000


def check_text(slot_type, text, current, context):
    words = split_words(text)
    revisions = slot_type.parse_revisions(words, current, context)
    for match in slot_type.parse_text(words, context) + revisions:
        assert 0 <= match.start < match.end <= len(words.keys), text
        assert 0 <= match.variant < VARIANT_COUNT, text
        assert slot_type.normalize_value(match.value) == match.value, text
    with suppress(ValueError):
        value = slot_type.normalize_value(text)
        assert slot_type.get_equality_key(text) == slot_type.get_equality_key(value), text


@pytest.mark.parametrize("slot_type", CURRENT_VALUES, ids=repr)
def test_random_text_gives_valid_matches(slot_type):
    random = Random(16)
    separators = [" "] * 4 + [""]
    for _ in range(TEXT_COUNT):
        fragments = random.choices(FRAGMENTS, k=random.randint(1, 8))
        text = "".join(fragment + random.choice(separators) for fragment in fragments)
        current = random.choice(CURRENT_VALUES[slot_type])
        check_text(slot_type, text, current, random.choice(CONTEXTS))


@pytest.mark.parametrize("slot_type", CURRENT_VALUES, ids=repr)
@pytest.mark.parametrize("unit", ["9", "٣", "1 ", "1:", "1-", "a week on ", "5 to ", "the 3rd or "])
def test_longest_text_gives_valid_matches(slot_type, unit):
    check_text(slot_type, unit * (4000 // len(unit)), CURRENT_VALUES[slot_type][0], CONTEXTS[0])
