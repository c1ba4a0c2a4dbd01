"""Which model a write uses, and when a session may move to another."""

from collections.abc import Awaitable, Callable, Iterable
from weakref import WeakKeyDictionary

from hyst.encoding import decode_record, encode_record
from hyst.errors import ModelConflictError, ModelNotFoundError
from hyst.registry.resolver import ModelResolver, ResolvedModel
from hyst.sessions.records import Snapshot, format_schema_field
from hyst.sessions.view import SessionView
from hyst_models.artifacts.artifact import find_artifact, list_bundled_models
from hyst_models.errors import InputError
from hyst_models.inference.tracker import Tracker
from hyst_models.schema import Schema

# What a session stores of a schema: enough to check a move, and to export typed values.
_STORED_SETTINGS = {"version", "locale", "timezone"}
_STORED_SLOT_FIELDS = {"name", "type", "multiple", "mask", "prefer"}
_schema_records = WeakKeyDictionary[Tracker, bytes]()


async def run_with_session_model[T](
    models: ModelResolver,
    view: SessionView,
    snapshot: Snapshot,
    requested_name: str | None,
    operation: Callable[[ResolvedModel], Awaitable[T]],
) -> T:
    """Run `operation`, which must have no side effect, with the model that the session uses."""
    tenant, name = view.key.tenant, snapshot.model_name
    required_slots = set(snapshot.current.belief.slots)
    try:
        if requested_name in (None, name) or not snapshot.current.entry_count:
            return await models.run_with_model(tenant, requested_name or name, operation)
        model = await models.resolve_model(tenant, requested_name)
    except ModelNotFoundError as error:
        if requested_name:
            raise InputError(str(error)) from None
        if snapshot.is_model_explicit:
            raise ModelConflictError(
                f"This session uses the model {name!r}, which this service does not offer. "
                "Serve that model or, to move the session, post a turn with `model` set to one "
                f"that has its slots. Configured: {', '.join(models.registry.artifacts)}."
            ) from None
        model = await models.resolve_model(tenant, models.registry.default_name)
        # Nobody asked for this move, so it must not lose even a slot that is still unset.
        required_slots.update(await _read_slot_names(view, snapshot))
    else:
        if await models.has_model(tenant, name):
            raise ModelConflictError(
                f"This session began with the model {name!r}. Omit `model`, or start another "
                f"session for {requested_name!r}."
            )
    if absent_slots := sorted(required_slots - model.tracker.schema.by_name.keys()):
        raise ModelConflictError(
            f"This session uses the model {name!r}, which this service does not offer, and "
            f"{model.tracker.name!r} lacks {len(absent_slots)} of its slots, such as "
            f"{absent_slots[0]!r}. Serve {name!r}, or start another session."
        )
    return await operation(model)


def encode_schema_field(tracker: Tracker) -> dict[str, bytes]:
    """Return the field that records the slots of `tracker` in a session."""
    if tracker not in _schema_records:
        content = tracker.schema.model_dump(include=_STORED_SETTINGS, exclude_defaults=True)
        content["slots"] = [
            slot.model_dump(include=_STORED_SLOT_FIELDS, exclude_defaults=True)
            for slot in tracker.schema.slots
        ]
        content["intents"] = [{"name": intent.name} for intent in tracker.schema.intents]
        _schema_records[tracker] = encode_record(content)
    return {format_schema_field(tracker.version): _schema_records[tracker]}


async def read_schema_field(view: SessionView, model_version: str) -> Schema | None:
    """Return the slots of a model that the session has used. Format 1 did not record them."""
    [stored] = await view.read_fields([format_schema_field(model_version)])
    return Schema.model_validate(decode_record(stored, dict)) if stored else None


async def _read_slot_names(view: SessionView, snapshot: Snapshot) -> Iterable[str]:
    if schema := await read_schema_field(view, snapshot.model_version):
        return schema.by_name
    is_bundled = snapshot.model_name in list_bundled_models()
    return find_artifact(snapshot.model_name).schema.by_name if is_bundled else ()
