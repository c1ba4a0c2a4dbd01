"""Calibration of confidences against the accuracy on dev data."""

import math
from collections.abc import Iterator

import torch

from hyst_models.artifacts.settings import Calibration
from hyst_models.corpus.dialogue import Dialogue
from hyst_models.dialogue.belief import Belief
from hyst_models.dialogue.labels import Label
from hyst_models.scoring.comparison import is_correct


def iterate_labelled_turns(
    dialogue: Dialogue, beliefs: list[Belief]
) -> Iterator[tuple[dict[str, Label], Belief]]:
    for turn, belief in zip(dialogue.turns, beliefs, strict=True):
        if turn.state is not None:
            yield turn.state, belief


def fit_calibration(
    dialogues: list[Dialogue], beliefs_by_dialogue: list[list[Belief]], slots: list[str]
) -> Calibration:
    """Fit by maximum likelihood, from beliefs whose confidences are uncalibrated."""
    rows = []
    for dialogue, beliefs in zip(dialogues, beliefs_by_dialogue, strict=True):
        for labels, belief in iterate_labelled_turns(dialogue, beliefs):
            for slot, slot_value in belief.slots.items():
                initial_confidence = beliefs[slot_value.turn - 1].slots[slot].confidence
                target = is_correct(slot_value.value, labels.get(slot))
                rows.append(
                    (
                        slots.index(slot),
                        initial_confidence,
                        slot_value.confidence / initial_confidence,
                        target,
                    )
                )
    if not rows:
        return Calibration()
    slot_indexes, initial_confidence, retention, targets = torch.tensor(rows, dtype=torch.float64).T
    # The logs of the scale and the decay exponent, a shared offset, and an offset for each slot.
    parameters = torch.zeros(3 + len(slots), dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([parameters], max_iter=200, line_search_fn="strong_wolfe")

    def compute_loss() -> torch.Tensor:
        optimizer.zero_grad()
        logits = (
            parameters[0].exp() * initial_confidence.logit()
            + parameters[2]
            + parameters[3:][slot_indexes.long()]
        )
        probabilities = (logits.sigmoid() * retention ** parameters[1].exp()).clamp(1e-6, 1 - 1e-6)
        total = torch.nn.functional.binary_cross_entropy(probabilities, targets, reduction="sum")
        # The prior is strong because an error repeats on later turns, so the rows are correlated.
        total = total + 2 * parameters[:3].square().sum() + 6 * parameters[3:].square().sum()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimizer.step(compute_loss)  # type: ignore[no-untyped-call]
    scale, decay_exponent, shared, *offsets = parameters.tolist()
    return Calibration(
        scale=round(math.exp(scale), 4),
        decay_exponent=round(math.exp(decay_exponent), 4),
        offsets={
            slot: round(shared + offset, 4) for slot, offset in zip(slots, offsets, strict=True)
        },
    )
