import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyst_models.backends.hyst.format1.spans import Form, find_typed_spans
from hyst_models.decoding.mention import USER
from hyst_models.text.words import split_words


def find_values(text, form):
    return {span.value for span in find_typed_spans(split_words(text), USER) if span.form == form}


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("at 17:05", {"17:05"}),
        ("09:15", {"09:15"}),
        ("9:15", {"09:15", "21:15"}),
        ("5pm", {"17:00"}),
        ("6.30 P.M.", {"18:30"}),
        ("12:40 am", {"00:40"}),
        ("12 pm", {"12:00"}),
        ("at 1730", {"17:30"}),
        ("quarter to one in the afternoon", {"12:45"}),
        ("twenty-five past nine in the morning", {"09:25"}),
        ("quarter to midnight", {"23:45"}),
        ("from 5 to 7 tonight", {"17:00", "19:00", "18:55"}),
        ("half eight", {"08:30", "20:30"}),
        ("eight oh five am", {"08:05"}),
        ("seven forty-five this evening", {"19:45"}),
        ("11 at night", {"23:00"}),
        ("1 at night", {"01:00"}),
        ("supper at 8", {"20:00"}),
        ("good evening, a train at 8", {"08:00", "20:00"}),
        ("midday", {"12:00"}),
        ("room 99", set()),
    ],
)
def test_times_are_normalized(text, times):
    assert find_values(text, Form.TIME) == times


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("007", {"7"}),
        ("twenty-one guests", {"21"}),
        ("one hundred and five", {"105"}),
        ("four and five", {"4", "5"}),
        ("half a dozen", {"6"}),
        ("two weeks", {"2", "14"}),
        ("me and 3 friends", {"3", "4"}),
        ("at 17:30", set()),
    ],
)
def test_counts_are_normalized(text, counts):
    assert find_values(text, Form.COUNT) == counts


WORDS = "0 00 7 12 24 25 59 60 1200 2460 ٣ ² : . - to past half quarter min am pm oh noon twenty"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.one_of(st.text(), st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join)))
def test_every_span_has_its_normal_form(text):
    assert all(
        re.fullmatch(r"([01]\d|2[0-4]):[0-5]\d", time) for time in find_values(text, Form.TIME)
    )
    assert all(re.fullmatch(r"[0-9]+", count) for count in find_values(text, Form.COUNT))
