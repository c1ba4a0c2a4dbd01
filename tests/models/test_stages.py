"""Interleaved steps."""

import itertools

import pytest

from hyst_models.backends.loader import load_tracker
from hyst_models.dialogue.belief import Belief
from hyst_models.dialogue.turn import Turn
from hyst_models.inference import stages
from hyst_models.inference.stages import interleave_jobs, run_batches, run_job, time_job
from hyst_models.matching.hints import NO_HINTS, Hints

TURNS = [
    Turn(user="Somewhere cheap that serves Thai food."),
    Turn(user=""),
    Turn(system="Which part of town? " * 40, user="The north, and what is the phone number?"),
    Turn(user="Let me think. " * 40 + "An expensive restaurant in the west."),
    Turn(asr=[{"text": "indian food", "score": 0.6}, {"text": "italian food", "score": 0.3}]),
]


@pytest.mark.parametrize("model", ["multiwoz-hyst", "multiwoz-glad"])
def test_a_step_gives_the_same_result_interleaved_as_alone(model):
    tracker = load_tracker(model)
    memory, belief = tracker.step(b"", Belief(), Turn(user="A Chinese restaurant, please."))
    edited = belief.edit({"restaurant-food": "greek"})
    starts = [(b"", Belief()), (memory, belief), (memory, edited)]
    hints = [NO_HINTS, Hints({"restaurant-food": ["THAI"]})]
    steps = [(*start, *rest) for start, *rest in itertools.product(starts, TURNS, hints)]
    expected = [tracker.step(*step) for step in steps]
    assert len({repr(belief.state) for _, belief in expected}) > len(TURNS)
    assert run_job(interleave_jobs([tracker.run_stages(*step) for step in steps])) == expected


def test_results_keep_their_order_across_batches_whichever_job_ends_first():
    def create_job(number):
        yield from [None] * (-number % 7)
        return number

    assert list(run_batches(map(create_job, range(100)))) == list(range(100))


def test_a_jobs_time_excludes_the_stages_of_other_jobs(monkeypatch):
    clock, reported = [0], []
    monkeypatch.setattr(stages.time, "perf_counter", lambda: clock[0])

    def create_job(*costs):
        for cost in costs:
            yield
            clock[0] += cost
        return len(costs)

    jobs = [time_job(each, reported.append) for each in (create_job(1, 2, 3), create_job(100))]
    assert run_job(interleave_jobs(jobs)) == [3, 1]
    assert reported == [100, 6]


def test_every_hypothesis_of_a_long_n_best_list_is_pooled():
    foods = [("indian", 0.032)] * 10 + [("italian", 0.03)] * 22
    asr = [
        {"text": f"a restaurant with{' ' * gap}{food} food", "score": score}
        for gap, (food, score) in enumerate(foods, 1)
    ]
    assert len((turn := Turn(asr=asr)).get_hypotheses()) == len(foods)
    assert load_tracker().track([turn])[0].state == {"restaurant-food": "italian"}
