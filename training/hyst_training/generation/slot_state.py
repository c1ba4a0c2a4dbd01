"""A slot within one generated dialogue: its name in the schema and its values."""

from dataclasses import dataclass, field
from typing import NamedTuple

from hyst_models.dialogue.belief import DONTCARE
from hyst_models.slot_types.base import SlotType
from hyst_training.generation import traits
from hyst_training.generation.business import SlotSpec


class Value(NamedTuple):
    """An expression, and the label that it gives. `text` is empty if the value was implied."""

    text: str
    label: str


DONTCARE_VALUE = Value("", DONTCARE)


@dataclass(eq=False, slots=True)
class SlotState:
    spec: SlotSpec
    # The name in the schema. None for a slot that is talked about but never labelled.
    name: str | None
    # The type that generates expressions: for a list, the type of an item.
    item_type: SlotType
    # If True, the label is the text as said, whatever the type of the expression.
    is_span: bool
    # If True, only wording that identifies the slot is used, as another could be meant.
    needs_specific_wording: bool = False
    items: tuple[Value, ...] = ()
    # `items` before each change, oldest first.
    history: list[tuple[Value, ...]] = field(default_factory=list)
    # Case-folded labels that either speaker has mentioned.
    mentioned: set[str] = field(default_factory=set)

    @property
    def type(self) -> str:
        return self.spec.type

    @property
    def has_value(self) -> bool:
        """Whether the slot is set to something other than `dontcare`."""
        return bool(self.items) and self.items[0] is not DONTCARE_VALUE

    @property
    def is_scalar(self) -> bool:
        """Whether the slot holds one value that can be said: neither a list nor a boolean."""
        return not self.spec.multiple and self.spec.type not in traits.POLAR

    @property
    def is_preference(self) -> bool:
        """Whether the value is plausibly a choice, which can be offered or left open."""
        return self.spec.prefer != "past" and self.spec.type not in traits.FACT
