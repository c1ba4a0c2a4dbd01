"""From the two heads' probabilities to one distribution over each slot's next value."""

import numpy as np
from numpy.typing import NDArray

from hyst_models.artifacts.artifact import Route
from hyst_models.backends.hyst.format1.features import (
    ANY,
    CLEAR,
    FIXED_COUNT,
    KEEP,
    OTHER,
    FeatureBuilder,
)
from hyst_models.decoding.mention import Mention
from hyst_models.decoding.options import CLEARED, KEPT, NEGLIGIBLE, Option, Options
from hyst_models.dialogue.belief import DONTCARE, Belief
from hyst_models.matching.keys import get_equality_key

_OVST_WEIGHTS: dict[Route, float] = {"jst": 0.0, "both": 0.5, "ovst": 1.0}
_FIXED_OPTIONS = ((KEEP, KEPT, None), (CLEAR, CLEARED, None), (ANY, DONTCARE, DONTCARE))
# From this probability of values outside JST's list, JST cannot propose an unmentioned value.
_MAX_UNLISTED_PROBABILITY = 0.2


class Router:
    def __init__(self, features: FeatureBuilder, routes: dict[str, Route]) -> None:
        self._features = features
        weights = [_OVST_WEIGHTS[routes[name]] for name in features.slot_names]
        self._ovst_weights = np.array(weights, np.float32)

    def route(
        self,
        jst: NDArray[np.float32],
        ovst: NDArray[np.float32],
        mentions: list[Mention],
        belief: Belief,
    ) -> dict[str, Options]:
        """Return the options of each slot that might change. Each head gives [slots, columns]."""
        keep = self._ovst_weights * ovst[:, KEEP] + (1 - self._ovst_weights) * jst[:, KEEP]
        return {
            self._features.slot_names[index]: self._route_slot(
                index, jst[index].tolist(), ovst[index].tolist(), mentions, belief
            )
            for index in (keep < 1 - NEGLIGIBLE).nonzero()[0].tolist()
        }

    def _route_slot(
        self,
        index: int,
        jst: list[float],
        ovst: list[float],
        mentions: list[Mention],
        belief: Belief,
    ) -> Options:
        features, ovst_weight = self._features, float(self._ovst_weights[index])
        jst_weight = 1 - ovst_weight
        fixed = {
            key: Option(value, None, jst_weight * jst[column], ovst_weight * ovst[column])
            for column, key, value in _FIXED_OPTIONS
        }

        # Each head's probabilities of the values, before the route weights them.
        values: Options = {}
        for column, probability in _rank_value_columns(ovst):
            if column < len(mentions):
                mention, value = mentions[column], mentions[column].value
            else:
                mention = None
                value = belief.slots[features.slot_names[column - len(mentions) - 1]].value
            values.setdefault(
                get_equality_key(value), Option(value, mention)
            ).by_ovst += probability
        ovst_keys, jst_keys = set(values), features.jst_columns[index]
        only_ovst = sum(option.by_ovst for key, option in values.items() if key not in jst_keys)
        # JST maps a new name to a similar known one. So on an open slot it only votes among
        # OVST's values, unless the route is JST and OVST proposes no unlisted value.
        can_propose = not features.is_open[index] or (
            not ovst_weight and only_ovst < _MAX_UNLISTED_PROBABILITY
        )
        for column, probability in _rank_value_columns(jst):
            key = get_equality_key(value := features.jst_values[index][column])
            if can_propose or key in ovst_keys:
                values.setdefault(key, Option(value)).by_jst += probability

        # A head's OTHER is shared among the values that only the other head has.
        only_jst = sum(option.by_jst for key, option in values.items() if key not in ovst_keys)
        to_ovst = jst_weight * jst[OTHER] / (only_ovst + _compute_damping(ovst, only_ovst))
        to_jst = ovst_weight * ovst[OTHER] / (only_jst + _compute_damping(jst, only_jst))
        for key, option in values.items():
            option.by_ovst *= ovst_weight + to_ovst * (key not in jst_keys)
            option.by_jst *= jst_weight + to_jst * (key not in ovst_keys)
        return fixed | values


def _rank_value_columns(head: list[float]) -> list[tuple[int, float]]:
    """Return the probable columns after the fixed ones, numbered from 0, most probable first."""
    columns = [pair for pair in enumerate(head[FIXED_COUNT:]) if pair[1] > NEGLIGIBLE]
    return sorted(columns, key=lambda pair: -pair[1])


def _compute_damping(head: list[float], exclusive_probability: float) -> float:
    """Return the term that keeps a tiny `exclusive_probability` from receiving all of OTHER."""
    return head[OTHER] + 0.1 * (1 - exclusive_probability)
