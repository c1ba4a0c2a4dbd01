"""The response types, shared by the service, the client, `Conversation` and the OpenAPI file.

A client ignores fields that a newer service adds. Fields that an older service, or a response that
it stored, lacks have defaults.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct, field

from hyst.turn_fields import Act, Hypothesis
from hyst_models.dialogue.belief import Alternative, Belief, Evidence

if TYPE_CHECKING:
    from hyst_models.schema import Schema

# Each changed slot's value before and after.
StateDiff = dict[str, tuple[str | None, str | None]]


def _describe(description: str) -> Meta:
    return Meta(description=description)


class ModelVersion(Struct, frozen=True):
    name: str
    version: str


class Change(Struct, frozen=True):
    """A slot's value before and after a write. Null means unset."""

    from_: str | None = field(name="from")
    to: str | None


class SlotBelief(Struct, frozen=True, omit_defaults=True):
    """The confidence and the origin of a slot's value."""

    confidence: float
    alternatives: list[Alternative]
    source: Annotated[str, _describe("`jst`, `ovst`, `both` or `glad`, or `edit` for the caller.")]
    turn: Annotated[int, _describe("The turn that set the value, or that its edit followed.")]
    evidence: Evidence | None
    items: Annotated[list[str] | None, _describe("The items of a `multiple` slot.")] = None


class Answer(Struct, frozen=True):
    """A session's belief."""

    session_id: str
    turn: Annotated[int, _describe("The number of turns taken.")]
    revision: Annotated[
        str | None,
        _describe(
            "New on every write, and never reused. A dry run gives the current one, "
            "which is null if the session does not exist."
        ),
    ]
    model: ModelVersion
    state: Annotated[dict[str, str], _describe("The slots that are set.")]
    changed: Annotated[dict[str, Change], _describe("What the latest write changed.")]
    requested: Annotated[list[str], _describe("What the user asked for in the last turn.")]
    slots: dict[str, SlotBelief]
    intent: Annotated[str | None, _describe("The active intent.")] = None
    intent_confidence: float | None = None
    missing: Annotated[list[str], _describe("The active intent's unset required slots.")] = []
    acts: Annotated[list[str], _describe("What the user did in the last turn.")] = []


class Entry(Struct, frozen=True, omit_defaults=True):
    """A turn or an edit in the history, with the belief after it."""

    kind: Annotated[str, _describe("`turn` or `edit`.")]
    turn: Annotated[int, _describe("The number of turns taken, including this one.")]
    time: Annotated[datetime, Meta(tz=True)]
    state: dict[str, str]
    changed: dict[str, Change]
    # `omit_defaults` never omits a field whose default comes from a lambda.
    confidences: dict[str, float] = field(default_factory=lambda: {})
    intent: str | None = field(default_factory=lambda: None)
    intent_confidence: float | None = field(default_factory=lambda: None)
    missing: list[str] = field(default_factory=lambda: [])
    model: ModelVersion | None = None
    user: str | None = None
    asr: list[Hypothesis] | None = None
    system: str | None = None
    system_acts: list[Act] | None = None
    now: Annotated[datetime, Meta(tz=True)] | None = None
    hint_counts: Annotated[
        dict[str, int] | None, _describe("The length of each list of hints that the turn replaced.")
    ] = None
    # The service gives a turn's as tuples, which are not omitted even when empty.
    requested: Sequence[str] = []
    acts: Sequence[str] = []
    edit: dict[str, str | None] | None = None


class HistoryPage(Struct, frozen=True):
    session_id: str
    revision: str
    total: Annotated[int, _describe("The number of entries in the whole history.")]
    next: Annotated[int | None, _describe("The `offset` of the next page, or null on the last.")]
    turns: Annotated[list[Entry], _describe("Turns and edits, oldest first.")]


class SlotInfo(Struct, frozen=True):
    name: str
    description: str
    type: str
    multiple: bool = False


class IntentInfo(Struct, frozen=True):
    name: str
    description: str
    required: list[str]


class ModelInfo(ModelVersion, frozen=True, omit_defaults=True):
    default: Annotated[bool, _describe("Whether a session that names no model gets this one.")]
    backend: str
    slots: list[SlotInfo]
    requestable: Annotated[list[str], _describe("What can appear in `requested`.")]
    routes: Annotated[dict[str, str], _describe("Each slot's head, if the backend has two.")]
    scores: dict[str, float]
    limits: Annotated[list[str], _describe("What the model cannot do.")]
    credits: Annotated[list[dict[str, str]], _describe("The data and models that it learned from.")]
    intents: list[IntentInfo] = field(default_factory=lambda: [])
    stored: Annotated[bool, _describe("Whether it was made by PUT.")] = field(
        default_factory=lambda: False
    )
    values: Annotated[
        dict[str, list[str]] | None, _describe("Each slot's known values. Absent in a list.")
    ] = None
    notes: Annotated[list[str], _describe("After a PUT, what the import did not convert.")] = []


class ModelList(Struct, frozen=True):
    default: str
    models: Annotated[list[ModelInfo], _describe("The default one first.")]


class Problem(Struct, frozen=True):
    """An error, as in RFC 9457."""

    type: str
    title: str
    status: int
    detail: Annotated[str, _describe("The cause and the remedy.")]
    request_id: Annotated[str, _describe("Also in the X-Request-ID header and in the log.")]


class SchemaFields(Struct, frozen=True, omit_defaults=True):
    """The fields of an answer that are computed from the schema as well as the belief.

    Sessions store them, so that reading a session needs no model.
    """

    missing: list[str] = []
    items: dict[str, list[str]] = {}


def compute_schema_fields(schema: Schema, belief: Belief) -> SchemaFields:
    state = belief.state
    return SchemaFields(
        schema.get_missing_slots(belief.intent, state) if belief.intent else [],
        {
            name: schema.slot_types[name].split_items(value)
            for name, value in state.items()
            if (slot := schema.by_name.get(name)) and slot.multiple
        },
    )


def convert_diff(diff: Mapping[str, tuple[str | None, str | None]]) -> dict[str, Change]:
    return {slot: Change(*values) for slot, values in diff.items()}


def create_answer(
    model: ModelVersion,
    belief: Belief,
    schema_fields: SchemaFields,
    diff: StateDiff,
    session_id: str = "",
    revision: str | None = None,
) -> Answer:
    slots = {
        name: SlotBelief(
            each.confidence,
            list(each.alternatives),
            each.source,
            each.turn,
            each.evidence,
            schema_fields.items.get(name),
        )
        for name, each in belief.slots.items()
    }
    return Answer(
        session_id=session_id,
        turn=belief.turn,
        revision=revision,
        model=model,
        state=belief.state,
        changed=convert_diff(diff),
        requested=list(belief.requested),
        slots=slots,
        intent=belief.intent,
        intent_confidence=belief.intent_confidence,
        missing=schema_fields.missing,
        acts=list(belief.acts),
    )
