"""A labelled dialogue."""

from pydantic import BaseModel, ConfigDict

from hyst_models.dialogue.belief import UserAct
from hyst_models.dialogue.labels import Label
from hyst_models.dialogue.turn import Turn

# Format 2 adds a turn's `now`, `continues`, `intent` and `acts`.
FORMAT = 2


class LabelledTurn(Turn):
    """A turn with its labels. A missing label means "not labelled", never "empty"."""

    # A list means that any of its spellings is correct.
    state: dict[str, Label] | None = None
    requested: list[str] | None = None
    transcript: str | None = None
    # Null is a label, "no intent", so `has_intent_label` tells whether the field was given.
    intent: str | None = None
    acts: list[UserAct] | None = None

    @property
    def has_intent_label(self) -> bool:
        return "intent" in self.model_fields_set

    def remove_labels(self) -> Turn:
        """Return the turn as a caller would send it, which is all that a tracker may see."""
        return Turn(**{field: getattr(self, field) for field in Turn.model_fields})


class Dialogue(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str
    turns: list[LabelledTurn]

    @property
    def required_format(self) -> int:
        """The lowest corpus format that holds this dialogue, which the most releases can read."""
        uses_format_2 = any(
            turn.now or turn.continues or turn.has_intent_label or turn.acts is not None
            for turn in self.turns
        )
        return 2 if uses_format_2 else 1


def get_spellings(label: Label) -> list[str]:
    return [label] if isinstance(label, str) else label
