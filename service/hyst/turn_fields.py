"""A turn's fields other than `user`, as plain dictionaries that a type checker understands."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NotRequired, TypedDict


class Hypothesis(TypedDict):
    text: str
    score: float


class Act(TypedDict):
    act: str
    slot: NotRequired[str | None]
    value: NotRequired[str | None]


class TurnFields(TypedDict, total=False):
    asr: Sequence[Hypothesis] | None
    system: str | None
    system_acts: Sequence[Act] | None
    hints: Mapping[str, Sequence[str]] | None
    now: datetime | str | None
    continues: bool | None
