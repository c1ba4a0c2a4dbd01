from random import Random

import pytest

from hyst_training.generation.boolean_wording import convert_question
from hyst_training.generation.surface import join_sentences, mark_value, render_text


def mark_typed(text):
    return mark_value(text, is_verbatim=False)


def mark_span(text):
    return mark_value(text, is_verbatim=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Come on {mark_typed('tomorrow')}.", "Come tomorrow."),
        (f"Come on {mark_typed('Friday')}.", "Come on Friday."),
        (f"Book it for {mark_typed('in three days')}.", "Book it in three days."),
        (f"I need a {mark_span('oil change')}.", "I need an oil change."),
        (f"I need an {mark_span('battery')}.", "I need a battery."),
        ("Plan A is a odd one.", "Plan A is an odd one."),
        (f"It is {mark_span('l a i n')}.", "It is l a i n."),
        (f"Near the {mark_span('the Friary')}.", "Near the Friary."),
        (f"For {mark_typed('1')} nights.", "For 1 night."),
        (f"For {mark_typed('one')} people.", "For one person."),
        (f"At {mark_typed('3 p.m.')}.", "At 3 p.m."),
        (f"{mark_typed('noon')}. then bye.", "Noon. Then bye."),
        (f"{mark_span('st. ives')}, please.", "st. ives, please."),
    ],
)
def test_grammar_repair(text, expected):
    assert render_text(text, Random(0)) == expected


@pytest.mark.parametrize("style", ["chat", "spoken"])
def test_noise_preserves_values(style):
    text = f"Please, I'd really like {mark_span('Mario, the Plumber')} because he's reliable."
    rendered = {render_text(text, Random(seed), style) for seed in range(200)}
    assert len(rendered) >= 5
    assert [each for each in rendered if "Mario, the Plumber" not in each] == []


def test_join_sentences():
    assert join_sentences("Well,", "That works", "", "I agree.") == "Well, that works. I agree."


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Have you moved house?", ("I have moved house.", "I haven't moved house.")),
        ("Shall we wrap your order?", ("Please wrap my order.", "Don't wrap my order.")),
        ("Is it fragile?", ("It's fragile.", "It isn't fragile.")),
        ("Do you mind waiting?", None),
        ("Is it new or used?", None),
        ("Fragile?", None),
    ],
)
def test_a_question_converts_to_statements_that_differ_by_a_negation(question, expected):
    assert convert_question(question) == expected
