"""The base class of the two baselines: the ontology, the acts and the settings."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hyst_models.artifacts.artifact import Artifact, Route
from hyst_models.artifacts.settings import SETTINGS, Settings
from hyst_models.backends.baselines.acts import CUES, ActExtractor, Cues
from hyst_models.backends.baselines.ontology import Ontology
from hyst_models.decoding.options import CLEARED, KEPT, Option, Options
from hyst_models.dialogue.belief import Belief
from hyst_models.errors import InputError
from hyst_models.inference.tracker import Tracker
from hyst_models.matching.keys import get_equality_key, get_value_key

ONTOLOGY_LIMITS = (
    "It chooses among the values seen in training, and cannot fill a slot with any other.",
    "A hint must be one of those values, and sets only how it is spelt. Any other is refused.",
)


def normalize_with_keep(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return one distribution for binary decisions: [..., n] to [..., 1 + n].

    The first entry keeps the slot, and is the largest exactly when no logit is positive.
    """
    rows = np.concatenate([np.zeros((*logits.shape[:-1], 1), np.float32), logits], -1)
    probabilities: NDArray[np.float32] = np.exp(rows - rows.max(-1, keepdims=True))
    probabilities /= probabilities.sum(-1, keepdims=True)
    return probabilities


def index_options(keep: Option, changes: Iterable[Option], slot: str, belief: Belief) -> Options:
    """Return the options by equality key. One for the slot's current value is added to `keep`."""
    options = {KEPT: keep}
    options |= {get_equality_key(each.value) if each.value else CLEARED: each for each in changes}
    current = belief.slots.get(slot)
    if current and (unchanged := options.pop(get_equality_key(current.value), None)):
        keep.by_jst += unchanged.by_jst
        keep.by_ovst += unchanged.by_ovst
    return options


class BaselineTracker(Tracker):
    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        self.ontology = Ontology(self.schema)
        cues = artifact.parse_file(CUES, Cues.model_validate_json)
        self._act_extractor = ActExtractor(self.ontology, cues)
        self.configure(artifact.parse_file(SETTINGS, Settings.model_validate_json), artifact.routes)

    def configure(self, settings: Settings, routes: dict[str, Route]) -> None:
        """Replace the settings and the routes. Training compares them through the serving code."""
        self.settings = settings
        self.routes = routes

    def check_hints(self, hints: dict[str, list[str]]) -> None:
        super().check_hints(hints)
        for slot, values in zip(self.ontology.names, self.ontology.values, strict=True):
            for hint in hints.get(slot, ()):
                if get_value_key(hint) not in values:
                    raise InputError(
                        f"The model {self.name!r} can only choose among the values that it was "
                        f"trained on, and {hint!r} is not one of them for {slot!r}. Leave that "
                        "hint out, or use a model from the default recipe, such as multiwoz-hyst."
                    )
