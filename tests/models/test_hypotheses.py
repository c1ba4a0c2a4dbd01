import pytest

from hyst_models.decoding.hypotheses import merge_hypotheses


def find_numbers(words):
    return [key for key in words.keys if key.isdigit()]


def test_a_later_hypothesis_is_tracked_only_if_it_has_other_candidates():
    hypotheses = [
        ("yes for 2", 0.3),
        ("no not for 2", 0.2),
        ("yes for 3", 0.2),
        ("no not four 2", 0.1),
        ("yes for 4", 0.1),
        ("yeah for 4", 0.06),
        ("yes four 2", 0.04),
    ]
    expected = {"yes for 2": 0.34, "no not for 2": 0.3, "yes for 3": 0.2, "yes for 4": 0.16}
    merged = merge_hypotheses(hypotheses, find_numbers)
    assert [text for text, _ in merged] == list(expected)
    assert dict(merged) == pytest.approx(expected)


def test_the_best_three_are_tracked_whatever_their_candidates():
    hypotheses = [("Zorba", 0.4), ("Sorba", 0.3), ("Zorbas", 0.2), ("Zorba please", 0.1)]
    expected = {"Zorba": 0.5, "Sorba": 0.3, "Zorbas": 0.2}
    assert dict(merge_hypotheses(hypotheses, find_numbers)) == pytest.approx(expected)
