"""A training dialogue whose text is split at its values, so that they can be replaced."""

from dataclasses import dataclass, field
from typing import NamedTuple

from hyst_models.corpus.dialogue import Dialogue, LabelledTurn
from hyst_training.labels.label_diff import State


class Segment(NamedTuple):
    text: str
    # If `text` mentions a value: the value, and a slot that takes it.
    value: str = ""
    slot: str = ""
    # If True, the value is free text, which can be hinted.
    is_name: bool = False
    # If True, no perturbation changes the value or its text.
    is_fixed: bool = False


@dataclass(slots=True)
class AnnotatedTurn:
    system: list[Segment]
    user: list[Segment]
    state: State | None
    # The corpus's turn, for the fields and labels that no perturbation changes.
    source: LabelledTurn
    # The slots whose labels depend on words of this turn that are in no value's segment.
    derived_slots: set[str] = field(default_factory=set)

    def to_turn(self) -> LabelledTurn:
        system, acts = join_segments(self.system), self.source.system_acts
        if acts and system != self.source.get_system_text():
            # The acts' values may no longer be in the text.
            acts = [act.model_copy(update={"value": None}) for act in acts]
        fields = {"system": system, "system_acts": acts, "user": join_segments(self.user)}
        return self.source.model_copy(
            update=fields | {"state": self.state, "asr": None, "transcript": None}
        )


@dataclass(slots=True)
class AnnotatedDialogue:
    turns: list[AnnotatedTurn]
    hints: dict[str, list[str]] = field(default_factory=dict)

    def to_dialogue(self, dialogue_id: str) -> Dialogue:
        turns = [turn.to_turn() for turn in self.turns]
        if self.hints:
            turns[0].hints = (turns[0].hints or {}) | self.hints
        return Dialogue(id=dialogue_id, turns=turns)


def join_segments(segments: list[Segment]) -> str:
    return "".join(segment.text for segment in segments)
