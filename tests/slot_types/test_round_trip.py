"""Properties of the non-temporal types."""

from datetime import UTC, datetime
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyst_models.slot_types.base import VARIANT_COUNT, ParseContext, SampleOptions
from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_models.text.words import split_words

NOW = datetime(2027, 1, 13, 9, tzinfo=UTC)
LOCALES = ("en-GB", "en-US", "en-AU", "en-CA", "en-IE", "en-IN")
HELD_VALUES = {
    "count": "4",
    "number": "3.5",
    "money": "10.00 GBP",
    "phone": "+447700900123",
    "email": "a.b@example.org",
    "identifier": "AB-123",
    "person": "Jo Li",
}
CASES = [(name, None) for name in HELD_VALUES] + [
    ("identifier", mask) for mask in ("AA99 AAA", "INV-9999", "XXXXXX")
]
TOKENS = """0 7 12 900 07700 ½ ٣ . , - / : ' @ + ( £ % a i o oh b k AB double hundred point and half
twenty one at dot com not last digit is more me my with spelt pounds hotel é"""


def generate_samples(type_name, mask, seed):
    random = Random(seed)
    for index in range(300):
        slot_type = SLOT_TYPES[type_name](random.choice(LOCALES), mask=mask)
        options = SampleOptions(NOW, is_spoken=index % 2 == 0)
        sample = slot_type.generate_sample(random, options)
        yield slot_type, sample, slot_type.generate_revision(random, sample.value, options)


@pytest.mark.parametrize(("type_name", "mask"), CASES)
def test_samples_and_revisions_parse_to_their_values(type_name, mask):
    revision_count = 0
    for slot_type, sample, revision in generate_samples(type_name, mask, seed=0):
        get_key = slot_type.get_equality_key
        matches = slot_type.parse_text(split_words(f"It is {sample.text}."), ParseContext(NOW))
        values = [match.value for match in matches]
        if slot_type.accepts_spans:
            values.append(slot_type.normalize_span(sample.text))
        assert get_key(sample.value) in map(get_key, values), sample
        assert slot_type.normalize_value(sample.value) == sample.value
        if revision:
            revision_count += 1
            words = split_words(f"Sorry, {revision.text}.")
            matches = slot_type.parse_revisions(words, sample.value, ParseContext(NOW))
            assert get_key(revision.value) in [get_key(each.value) for each in matches], revision
    assert revision_count >= 200


@pytest.mark.parametrize("type_name", HELD_VALUES)
def test_a_seed_determines_the_samples(type_name):
    first, second, other = (list(generate_samples(type_name, None, seed)) for seed in (1, 1, 2))
    assert first == second != other


@pytest.mark.parametrize("type_name", ["count", "number", "money"])
def test_samples_stay_in_the_value_range(type_name):
    random, options = Random(0), SampleOptions(NOW, value_range=(35, 250))
    samples = [SLOT_TYPES[type_name]("en-GB").generate_sample(random, options) for _ in range(300)]
    amounts = [float(sample.value.split()[0]) for sample in samples]
    assert 35 <= min(amounts) < 50
    assert 200 < max(amounts) <= 250


token_texts = st.lists(
    st.tuples(st.sampled_from(TOKENS.split()), st.sampled_from(["", " ", " "])).map("".join),
    max_size=12,
).map("".join)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.one_of(st.text(), token_texts), token_texts)
def test_every_match_is_in_range_and_in_normal_form(text, previous_text):
    words, context = split_words(text), ParseContext(NOW, previous_text)
    for type_name, mask in CASES[:-2]:
        slot_type = SLOT_TYPES[type_name]("en-GB", mask=mask)
        revisions = slot_type.parse_revisions(words, HELD_VALUES[type_name], context)
        for match in slot_type.parse_text(words, context) + revisions:
            assert 0 <= match.start < match.end <= len(words.keys)
            assert 0 <= match.variant < VARIANT_COUNT
            if not slot_type.accepts_spans:
                assert slot_type.normalize_value(match.value) == match.value
