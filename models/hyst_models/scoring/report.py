"""The result of scoring. Every metric is a fraction, or None if there is nothing to measure.

The serialized keys are those of `hyst evaluate --json`, and are public.
"""

from collections import Counter
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from hyst_models.dialogue.belief import Source
from hyst_models.dialogue.labels import Label


def compute_ratio(numerator: float, denominator: float) -> float | None:
    return numerator / denominator if denominator else None


class Accuracy(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    accuracy: float | None
    correct: int = Field(validation_alias="right", serialization_alias="right")
    total: int

    @classmethod
    def from_outcomes(cls, outcomes: Counter[bool]) -> Self:
        """`outcomes` counts True for a correct prediction and False for an incorrect one."""
        correct, total = outcomes[True], outcomes.total()
        return cls(accuracy=compute_ratio(correct, total), correct=correct, total=total)


class SlotScore(BaseModel):
    # Over all labelled turns, as papers report it. On most of them the slot is correctly unset.
    accuracy: float | None
    # Over the turns on which the label or the tracker sets the slot.
    in_play: Accuracy


class F1(BaseModel):
    f1: float | None
    precision: float | None
    recall: float | None
    predicted: int
    labelled: int

    @classmethod
    def from_counts(cls, matched: int, predicted: int, labelled: int) -> Self:
        return cls(
            f1=compute_ratio(2 * matched, predicted + labelled),
            precision=compute_ratio(matched, predicted),
            recall=compute_ratio(matched, labelled),
            predicted=predicted,
            labelled=labelled,
        )


class Bin(BaseModel):
    """The values whose confidence is at least `low` and under `high`. The last bin includes 1."""

    low: float
    high: float
    count: int
    confidence: float | None
    accuracy: float | None


class ContextTurn(BaseModel):
    turn: int
    system: str
    user: str


class SlotError(BaseModel):
    """An incorrect slot, on the turn where it first appears. `value` is None for a missed label."""

    dialogue: str
    turn: int
    slot: str
    label: Label | None
    value: str | None
    confidence: float | None
    source: Source | None
    context: list[ContextTurn] = []


class Report(BaseModel):
    dialogues: int
    turns: int
    labelled_turns: int
    request_turns: int
    intent_turns: int
    act_turns: int
    joint_goal: float | None
    slot_f1: F1
    requests: float | None
    intent_accuracy: float | None
    act_f1: F1
    ece: float | None
    auroc: float | None
    domains: dict[str, Accuracy]
    slots: dict[str, SlotScore]
    # Labelled, but not in the model's schema, and so always incorrect.
    unknown_slots: list[str]
    operations: dict[str, F1]
    intents: dict[str, F1]
    acts: dict[str, F1]
    seen: Accuracy
    unseen: Accuracy
    calibration: list[Bin]
    error_count: int
    errors: list[SlotError]
