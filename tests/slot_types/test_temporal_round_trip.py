"""Generated temporal expressions parse back to their values."""

from datetime import datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest

from hyst_models.slot_types.base import ParseContext, SampleOptions
from hyst_models.slot_types.date import DateType
from hyst_models.slot_types.duration import DurationType
from hyst_models.slot_types.time import TimeType
from hyst_models.slot_types.time_range import TimeRangeType
from hyst_models.text.words import split_words

SLOT_TYPES = [
    DateType(locale="en-GB"),
    DateType(locale="en-US"),
    DateType(locale="en-GB", prefer="past"),
    DateType(locale="en-US", prefer="past"),
    TimeType(),
    TimeRangeType(),
    DurationType(),
]
TEMPLATES = ("{}", "I think {} would be best", "ok, {}, please", "Could we do {}?")
SAMPLE_COUNT = 1500


def generate_cases(slot_type):
    random = Random(16)
    for _ in range(SAMPLE_COUNT):
        now = datetime(2026, 1, 1, tzinfo=ZoneInfo("Europe/London"))
        now += timedelta(minutes=random.randrange(4 * 365 * 24 * 60))
        options = SampleOptions(now, is_spoken=random.random() < 0.4)
        yield random, options, slot_type.generate_sample(random, options)


@pytest.mark.parametrize("slot_type", SLOT_TYPES, ids=repr)
def test_samples_parse_to_their_values(slot_type):
    failures = []
    for random, options, sample in generate_cases(slot_type):
        text = random.choice(TEMPLATES).format(sample.text)
        matches = slot_type.parse_text(split_words(text), ParseContext(options.now))
        if sample.value not in [match.value for match in matches]:
            failures.append((text, sample.value, str(options.now), matches))
        assert slot_type.normalize_value(sample.value) == sample.value
    assert failures == []


@pytest.mark.parametrize("slot_type", SLOT_TYPES, ids=repr)
def test_revisions_parse_to_their_values(slot_type):
    failures, revision_count = [], 0
    for random, options, sample in generate_cases(slot_type):
        if revision := slot_type.generate_revision(random, sample.value, options):
            revision_count += 1
            text = random.choice(TEMPLATES).format(revision.text)
            context = ParseContext(options.now)
            matches = slot_type.parse_revisions(split_words(text), sample.value, context)
            if revision.value not in [match.value for match in matches]:
                failures.append((text, sample.value, revision.value, matches))
    assert failures == []
    assert revision_count >= SAMPLE_COUNT * 0.95
