"""A mention: a candidate value, with where it was said."""

from msgspec import Struct

# The values of `Mention.speaker`.
SYSTEM, USER = 0, 1


class Mention(Struct, frozen=True, array_like=True):
    """Stored by field order in a session's memory, so a new field goes last, with a default."""

    value: str
    key: str
    # Which slots can take the value. Each backend has its own numbering.
    form: int
    speaker: int
    turn: int
    text: str
    features: tuple[int, ...]
    # If True, the mention is not stored in the memory.
    is_transient: bool
    # Offsets in code points into the speaker's text.
    start: int | None = None
    end: int | None = None
