"""A tracker's step in this process, split between its ONNX graphs and the Python around them."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from hyst_models.artifacts.artifact import Artifact
from hyst_models.backends.loader import load_tracker
from hyst_models.dialogue.turn import Turn

type Dialogues = Sequence[Sequence[Turn]]


class _TimedGraph:
    def __init__(self, graph: Any, name: str, seconds: defaultdict[str, float]) -> None:
        self._graph, self._name, self._seconds = graph, name, seconds

    def run(self, *arguments: Any) -> Any:
        start = time.perf_counter()
        outputs = self._graph.run(*arguments)
        self._seconds[self._name] += time.perf_counter() - start
        return outputs


def profile_step(artifact: Artifact, warm_up: Dialogues, dialogues: Dialogues) -> dict[str, float]:
    """Return a step's mean seconds in each graph, by attribute name, and in "Python"."""
    tracker = load_tracker(artifact)
    seconds: defaultdict[str, float] = defaultdict(float)
    # A format 2 tracker shares its graphs with other schemas.
    owner = getattr(tracker, "_network", tracker)
    for name, attribute in list(vars(owner).items()):
        if type(attribute).__name__ == "InferenceSession":
            setattr(owner, name, _TimedGraph(attribute, name.strip("_"), seconds))
    for dialogue in warm_up:
        tracker.track(dialogue)
    seconds.clear()
    start = time.perf_counter()
    steps = sum(len(tracker.track(dialogue)) for dialogue in dialogues)
    seconds["Python"] = time.perf_counter() - start - sum(seconds.values())
    return {name: total / steps for name, total in seconds.items()}
