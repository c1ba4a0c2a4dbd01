"""The records of a stored session, and the names of their fields in the store.

Unknown keys are ignored when decoding, so a renamed attribute must keep its stored name.
"""

from typing import Any

from msgspec import Struct, field

from hyst.responses import ModelVersion, SchemaFields, StateDiff
from hyst_models.dialogue.belief import Belief

SNAPSHOT_FIELD = "snapshot"
DELETIONS_FIELD = "deletions"


class UndoState(Struct, frozen=True):
    """Everything that an undo restores."""

    belief: Belief = Belief()
    entry_count: int = field(default=0, name="entries")
    # The history indexes of the last REBUILD_TURN_COUNT turns.
    turn_indexes: tuple[int, ...] = field(default=(), name="recent")
    # The digest of the session's hint table, or empty.
    hints_digest: str = field(default="", name="hints")
    schema_fields: SchemaFields = SchemaFields()


class Snapshot(Struct, frozen=True):
    """Everything that the next turn needs."""

    model_name: str = field(name="model")
    model_version: str = field(name="version")
    # If True, a turn named the model. Otherwise it was the service's default.
    is_model_explicit: bool = field(name="chosen")
    current: UndoState = field(default=UndoState(), name="position")
    # In both, None means that it has to be rebuilt from the history.
    memory: bytes | None = b""
    # The memory before the last turn. Compression removes most of it, which `memory` repeats.
    previous_memory: bytes | None = None
    last_diff: StateDiff = field(default_factory=dict, name="changed")
    write_count: int = field(default=0, name="writes")
    # The digests of the hint lists that are stored only for undo, grouped by the write that
    # replaced them. The first group is deleted first.
    replaced_hints: tuple[tuple[str, ...], ...] = ()

    @property
    def model(self) -> ModelVersion:
        return ModelVersion(self.model_name, self.model_version)


class HintList(Struct, frozen=True):
    digest: str
    count: int


class EntryRecord(Struct, frozen=True, omit_defaults=True):
    """One item of the history: a turn or an edit. The next one's `before` is the state after it."""

    time: float
    before: UndoState
    diff: StateDiff = field(name="changed")
    # The turn as it was tracked, without its hints.
    turn: dict[str, Any] | None = None
    # The hint lists that the turn replaced.
    hints: dict[str, HintList] = {}
    edit: dict[str, str | None] | None = None
    # None in an edit, and in format 1.
    model: ModelVersion | None = None
    # Set if the `IdempotencyRecord` under this digest refers to this entry.
    key_digest: str = ""


class IdempotencyRecord(Struct, frozen=True, omit_defaults=True):
    """The response to a write with an Idempotency-Key: its body, or the entry that gives it."""

    request_digest: str = field(name="request")
    revision: str
    body: bytes = b""
    entry_index: int | None = None


def format_entry_field(index: int) -> str:
    return f"entry:{index}"


def format_idempotency_field(key_digest: str) -> str:
    return f"receipt:{key_digest}"


def format_hints_field(digest: str) -> str:
    return f"hints:{digest}"


def format_schema_field(model_version: str) -> str:
    return f"schema:{model_version}"
