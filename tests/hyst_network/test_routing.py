"""Routing and the update, on probabilities that the tests choose."""

import numpy as np
import pytest

from hyst_models.artifacts.settings import Calibration
from hyst_models.backends.hyst.features import ANY, CLEAR, FIXED_COUNT, KEEP, REVERT
from hyst_models.backends.hyst.routing import Router
from hyst_models.backends.hyst.spans import MAX_SPAN_TOKENS, get_span_number
from hyst_models.decoding.update import update_belief
from hyst_models.matching.hints import NO_HINTS
from hyst_training.backends.hyst.targets import SpanFinder


@pytest.fixture
def route(binding, prepare_turn):
    """Return the belief after a turn. An option is a fixed column, or a (section, name) pair."""
    queries = binding.queries

    def apply(user, choices, **fields):
        text, mentions, _, belief = prepare_turn(user, **fields)
        mention_offset = FIXED_COUNT + queries.value_count
        span_offset = mention_offset + len(mentions) + len(queries.names)

        def find_column(row, option):
            match option:
                case "value", value:
                    return FIXED_COUNT + queries.value_indexes[row, value]
                case "mention", value:
                    return mention_offset + [each.value for each in mentions].index(value)
                case "copy", name:
                    return mention_offset + len(mentions) + queries.rows[name]
                case "span", words:
                    [span] = SpanFinder(text.tokens).find([words])
                    return span_offset + get_span_number(span.first_token, span.last_token)
            return option

        column_count = span_offset + len(text.tokens.ids) * MAX_SPAN_TOKENS
        probabilities = np.zeros((len(queries.names), column_count), np.float32)
        for name, options in choices.items():
            for option, probability in options.items():
                row = queries.rows[name]
                probabilities[row, find_column(row, option)] = probability
        probabilities[:, KEEP] = 1 - probabilities.sum(1)
        options = Router(binding, text, mentions, belief).route(probabilities)
        return update_belief(belief, options, NO_HINTS, Calibration())

    return apply


def test_the_heads_add_up_for_one_value(route):
    choices = {("value", "expert"): 0.3, ("mention", "expert"): 0.3, ("value", "beginner"): 0.35}
    level = route("I am an expert", {"level": choices}).slots["level"]
    assert (level.value, level.source, level.confidence) == ("expert", "both", pytest.approx(0.6))
    assert (level.evidence.start, level.evidence.end) == (8, 14)
    assert [each.value for each in level.alternatives] == ["beginner"]


@pytest.mark.parametrize(
    ("yes", "no", "expected"),
    [(0.9, 0.05, {"guide": "yes"}), (0.05, 0.6, {"guide": "no"}), (0.6, 0.35, {}), (0.3, 0.65, {})],
)
def test_a_boolean_stays_unset_if_both_answers_are_probable(route, yes, no, expected):
    choices = {"guide": {("value", "yes"): yes, ("value", "no"): no}}
    assert route("yeah no", choices).state == expected


@pytest.mark.parametrize(
    ("user", "held", "expected"),
    [
        ("make it 8:30", "19:00", "20:30"),
        ("make it 8:30", "14:00", "08:30"),
        ("make it 8:30am", "19:00", "08:30"),
        ("breakfast at 8:30", "19:00", "08:30"),
    ],
)
def test_an_ambiguous_time_is_read_near_the_held_one(route, user, held, expected):
    choices = {"start_time": {("mention", "08:30"): 0.9}}
    assert route(user, choices, state={"start_time": held}).state == {"start_time": expected}


def test_every_reading_of_words_that_another_slot_took_is_penalized(route):
    times = {("mention", "08:00"): 0.4, ("mention", "20:00"): 0.35}
    belief = route("no, 8", {"paddlers": {("mention", "8"): 0.9}, "start_time": times})
    assert belief.state == {"paddlers": "8"}


def test_choosing_the_held_value_keeps_it(route):
    choices = {"river": {("mention", "Wye"): 0.3, ("span", "Usk"): 0.45}}
    river = route("the Wye not the Usk", choices, state={"river": "Wye"}).slots["river"]
    assert (river.value, river.turn) == ("Wye", 1)


def test_a_span_is_normalized_by_the_slots_type(route):
    belief = route("It's Dr Ada Quill", {"paddler_name": {("span", "Dr Ada Quill"): 0.9}})
    assert belief.state == {"paddler_name": "Ada Quill"}


@pytest.mark.parametrize(
    ("option", "expected"), [(CLEAR, None), (ANY, "dontcare"), (REVERT, "Usk")]
)
def test_a_fixed_operation(route, option, expected):
    belief = route(
        "hm", {"river": {option: 0.9}}, state={"river": "Wye"}, previous={"river": "Usk"}
    )
    assert belief.state.get("river") == expected


def test_two_copies_swap_two_slots(route):
    choices = {"river": {("copy", "paddler_name"): 0.9}, "paddler_name": {("copy", "river"): 0.9}}
    belief = route("swap them", choices, state={"river": "Ada", "paddler_name": "Wye"})
    assert belief.state == {"river": "Wye", "paddler_name": "Ada"}


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        # Each operation is compared with KEEP alone, and items are in the order said.
        ({("span", "rope"): 0.9, ("span", "dry bag"): 0.09}, "paddle|helmet|dry bag|rope"),
        ({("span", "dry bag"): 0.7, ("span", "bag"): 0.29}, "paddle|helmet|dry bag"),
        ({("mention", "helmet"): 0.5, ("span", "rope"): 0.49}, "paddle|rope"),
        ({("span", "helmet"): 0.99}, "paddle|helmet"),
        ({CLEAR: 0.5, ("span", "rope"): 0.49}, "rope"),
        ({CLEAR: 0.9}, None),
        ({CLEAR: 0.09, ("mention", "helmet"): 0.9}, "paddle"),
        ({("span", "rope"): 0.4}, "paddle|helmet"),
    ],
)
def test_a_lists_operations(route, choices, expected):
    belief = route("helmet, dry bag and rope", {"gear": choices}, state={"gear": "paddle|helmet"})
    assert belief.state.get("gear") == expected
