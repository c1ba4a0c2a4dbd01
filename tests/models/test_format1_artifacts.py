"""Format 1 artifacts give the beliefs that hyst 0.2.0 gave. fixtures/README.md has the format."""

import base64
import json
from pathlib import Path

import pytest

from hyst_models.backends.loader import load_tracker
from hyst_models.dialogue.belief import Belief
from hyst_models.dialogue.turn import Turn
from hyst_models.matching.hints import NO_HINTS

FIXTURES = Path(__file__).parent / "fixtures"
# The int8 kernels of different CPUs round differently.
CONFIDENCE_TOLERANCE = 0.1


@pytest.mark.parametrize("uses_stored_memory", [False, True])
@pytest.mark.parametrize(
    "name", ["multiwoz-hyst", "multiwoz-glad", "woz-glad", "hyst", "glad", "hyst-lstm"]
)
def test_beliefs_equal_the_recorded_ones(name, uses_stored_memory):
    tracker = load_tracker(FIXTURES / name if (FIXTURES / name).is_dir() else name)
    for line in (FIXTURES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        memory, belief, hints = b"", Belief(), NO_HINTS
        for step in json.loads(line):
            if "edit" in step:
                belief = belief.edit(step["edit"])
                continue
            turn = Turn(**step["turn"])
            hints = tracker.update_hints(hints, turn)
            memory, belief = tracker.step(memory, belief, turn, hints)
            if uses_stored_memory and "memory" in step:
                memory = base64.b64decode(step["memory"])
            assert list(belief.requested) == step["requested"], turn
            assert {
                slot: {
                    "value": each.value,
                    "confidence": pytest.approx(each.confidence, abs=CONFIDENCE_TOLERANCE),
                    "turn": each.turn,
                    "evidence": each.evidence and each.evidence.text,
                }
                for slot, each in belief.slots.items()
            } == step["slots"], turn
