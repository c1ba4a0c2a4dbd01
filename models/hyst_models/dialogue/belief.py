"""The belief: a dialogue's state, with the confidence and the origin of each value."""

from collections.abc import Mapping
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

DONTCARE = "dontcare"

Source = Literal["jst", "ovst", "both", "glad", "edit"]
Speaker = Literal["user", "system"]
UserAct = Literal[
    "affirm", "negate", "request_alternative", "repeat", "handoff", "thank", "goodbye"
]
USER_ACTS: tuple[UserAct, ...] = get_args(UserAct)


class Alternative(Struct, frozen=True):
    value: str
    confidence: float


class Evidence(Struct, frozen=True):
    speaker: Speaker
    text: str
    # Offsets in code points into the speaker's text. None in a session stored without them.
    start: int | None = None
    end: int | None = None


class SlotValue(Struct, frozen=True):
    """A slot's value, with the turn that set it."""

    value: str
    confidence: float
    source: Source
    turn: int
    evidence: Evidence | None = None
    alternatives: tuple[Alternative, ...] = ()


class Belief(Struct, frozen=True):
    """The belief after `turn` turns. Its dictionaries are never changed in place."""

    turn: int = 0
    slots: dict[str, SlotValue] = {}
    requested: tuple[str, ...] = ()
    # Slots that the caller set or cleared and the dialogue has not changed since, each with the
    # number of turns taken before the edit. What those turns said can no longer change the slot.
    edited: dict[str, int] = {}
    intent: str | None = None
    intent_confidence: float | None = None
    # What the user did on the last turn.
    acts: tuple[UserAct, ...] = ()
    # Each slot's value before its last change, which a turn can restore.
    previous: dict[str, str] = {}

    @property
    def state(self) -> dict[str, str]:
        return {slot: each.value for slot, each in self.slots.items()}

    def record_previous(self, state: Mapping[str, str]) -> dict[str, str]:
        """Return `previous` as it is once this belief has changed to `state`."""
        changes = diff_states(self.state, state)
        previous = self.previous | {slot: before for slot, (before, _) in changes.items()}
        return {slot: value for slot, value in previous.items() if value is not None}

    def edit(self, changes: Mapping[str, str | None]) -> Belief:
        """Return the belief with `changes`, which `Schema.normalize_edit` has checked, applied."""
        slots = dict(self.slots)
        for slot, value in changes.items():
            if value is None:
                slots.pop(slot, None)
            else:
                slots[slot] = SlotValue(value, 1.0, "edit", self.turn)
        edited = self.edited | dict.fromkeys(changes, self.turn)
        previous = self.record_previous({slot: each.value for slot, each in slots.items()})
        return replace(self, slots=slots, edited=edited, previous=previous)


def diff_states(
    before: Mapping[str, str], after: Mapping[str, str]
) -> dict[str, tuple[str | None, str | None]]:
    """Return the slots that differ between two states, each as (from, to)."""
    return {
        slot: (before.get(slot), after.get(slot))
        for slot in {**before, **after}
        if before.get(slot) != after.get(slot)
    }
