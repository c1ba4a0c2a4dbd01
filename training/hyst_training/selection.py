"""Selection of the keep penalty, routes and calibration on dev data, with the serving code."""

import math
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from hyst_models.artifacts.artifact import Route
from hyst_models.artifacts.settings import Calibration, Settings
from hyst_models.backends.baselines.tracker import BaselineTracker
from hyst_models.backends.hyst.tracker import HystTracker
from hyst_models.corpus.dialogue import Dialogue
from hyst_models.dialogue.belief import Belief
from hyst_models.inference.stages import run_batches
from hyst_models.scoring.comparison import is_correct
from hyst_models.scoring.scorer import score_beliefs
from hyst_training.calibration import fit_calibration, iterate_labelled_turns

type Routes = dict[str, Route]
type BeliefsByDialogue = list[list[Belief]]

# The first option of each tuple is the default.
_KEEP_PENALTIES = (0.0, -0.75, 0.75, 1.5, 2.25)
_ASR_SHARPNESSES = (1.0, 0.5, 0.25)
# An option replaces the default only if it is better by this many standard errors.
_SETTING_MARGIN = 0.5


class Trial(NamedTuple):
    """Dev dialogues, and a tracker that was not trained on them."""

    tracker: HystTracker | BaselineTracker
    dialogues: list[Dialogue]


class Selection(NamedTuple):
    settings: Settings
    routes: Routes
    scores: dict[str, float]


def sample_dialogues(dev: list[Dialogue], hypothesis_count: int, seed: int) -> list[Dialogue]:
    """Return a sample of `dev` with about `hypothesis_count` hypotheses. A typed turn has one."""
    total = sum(len(turn.get_hypotheses()) for dialogue in dev for turn in dialogue.turns)
    return Random(seed).sample(dev, math.ceil(len(dev) * min(hypothesis_count / total, 1)))


def select_settings(
    trials: list[Trial],
    routes: Sequence[Route],
) -> Selection:
    """`routes` is empty for a model with one head."""
    schema, settings = trials[0].tracker.schema, trials[0].tracker.settings
    dialogues = [dialogue for trial in trials for dialogue in trial.dialogues]
    cache: dict[str, BeliefsByDialogue] = {}

    def route_all_slots(route: Route) -> Routes:
        return dict.fromkeys(schema.by_name, route)

    def track_dialogues(settings: Settings, routes: Routes) -> BeliefsByDialogue:
        if (key := repr((settings, routes))) not in cache:
            for trial in trials:
                trial.tracker.configure(settings, routes)
            jobs = (
                trial.tracker.track_dialogue(turn.remove_labels() for turn in dialogue.turns)
                for trial in trials
                for dialogue in trial.dialogues
            )
            cache[key] = list(run_batches(jobs))
        return cache[key]

    def select_option(settings: Settings, field: str, options: Sequence[float]) -> Settings:
        candidates = [settings.model_copy(update={field: option}) for option in options]
        runs = (track_dialogues(candidate, selected_routes) for candidate in candidates)
        errors = [
            [counts.total() for counts in _count_errors(dialogues, beliefs)] for beliefs in runs
        ]
        return candidates[_select_index(errors, _SETTING_MARGIN)]

    # Calibration is fitted to uncalibrated probabilities.
    settings = settings.model_copy(update={"calibration": Calibration()})
    selected_routes = route_all_slots(routes[0]) if routes else {}
    if any(turn.asr for dialogue in dialogues for turn in dialogue.turns):
        settings = select_option(settings, "asr_sharpness", _ASR_SHARPNESSES)
    settings = select_option(settings, "keep_penalty", _KEEP_PENALTIES)

    errors_by_route, scores = [], {}
    for route in routes:
        beliefs = track_dialogues(settings, route_all_slots(route))
        errors_by_route.append(_count_errors(dialogues, beliefs))
        scores[f"joint_goal_{route}_only"] = score_beliefs(dialogues, beliefs, schema).joint_goal
    selected_routes = {
        slot: routes[
            _select_index([[counts[slot] for counts in errors] for errors in errors_by_route], 0)
        ]
        for slot in selected_routes
    }

    calibration = fit_calibration(
        dialogues, track_dialogues(settings, selected_routes), list(schema.by_name)
    )
    settings = settings.model_copy(update={"calibration": calibration})
    report = score_beliefs(dialogues, track_dialogues(settings, selected_routes), schema)
    scores = {
        "joint_goal": report.joint_goal,
        "requests": report.requests,
        "ece": report.ece,
        "auroc": report.auroc,
    } | scores
    return Selection(
        settings,
        selected_routes,
        {name: round(score, 4) for name, score in scores.items() if score is not None},
    )


def _count_errors(dialogues: list[Dialogue], runs: list[list[Belief]]) -> list[Counter[str]]:
    """Return, for each dialogue, the number of turns on which each slot is incorrect."""
    return [
        Counter(
            slot
            for labels, belief in iterate_labelled_turns(dialogue, beliefs)
            for slot in {**belief.slots, **labels}
            if not is_correct(belief.state.get(slot), labels.get(slot))
        )
        for dialogue, beliefs in zip(dialogues, runs, strict=True)
    ]


def _select_index(errors: list[list[int]], margin: float) -> int:
    """Return the best option that beats the first by `margin` standard errors, or else 0."""

    def compute_gain(option: int) -> float:
        differences = [a - b for a, b in zip(errors[0], errors[option], strict=True)]
        return sum(differences) - margin * math.hypot(*differences)

    return max(range(len(errors)), key=compute_gain)
