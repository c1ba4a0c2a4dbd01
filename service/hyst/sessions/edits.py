"""What an edit and an undo each do to a session."""

import time
from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace

from hyst.encoding import encode_record
from hyst.errors import NothingToUndoError
from hyst.registry.resolver import ResolvedModel
from hyst.responses import compute_schema_fields
from hyst.sessions.hints import plan_restoration
from hyst.sessions.history import detach_idempotency_record
from hyst.sessions.records import EntryRecord, UndoState, format_entry_field
from hyst.sessions.transactions import SessionUpdate
from hyst.sessions.view import SessionView
from hyst_models.dialogue.belief import diff_states
from hyst_models.schema import Schema


def append_edit(
    before: UndoState, schema: Schema, changes: dict[str, str | None], timestamp: float
) -> tuple[EntryRecord, UndoState]:
    """Return the history entry for normalized `changes`, and the state after it."""
    belief = before.belief.edit(changes)
    diff = diff_states(before.belief.state, belief.state)
    return EntryRecord(timestamp, before, diff, edit=changes), replace(
        before,
        belief=belief,
        entry_count=before.entry_count + 1,
        schema_fields=compute_schema_fields(schema, belief),
    )


async def plan_edit(
    view: SessionView, changes: Mapping[str, str | None], model: ResolvedModel
) -> SessionUpdate:
    old, schema = view.snapshot, model.tracker.schema
    # A slot that an earlier model filled can be cleared even if this model's schema lacks it.
    checked = {
        slot: value
        for slot, value in changes.items()
        if value is not None or slot not in old.current.belief.slots
    }
    normalized = {**changes, **schema.normalize_edit(checked)}
    entry, current = append_edit(old.current, schema, normalized, time.time())
    return SessionUpdate(
        replace(old, current=current, last_diff=entry.diff, write_count=old.write_count + 1),
        {format_entry_field(old.current.entry_count): encode_record(entry)},
        on_commit=partial(model.metrics.count_edit, entry.diff),
    )


async def plan_undo(view: SessionView) -> SessionUpdate:
    old = view.snapshot
    if not old.current.turn_indexes:
        raise NothingToUndoError("The session has no turn left to undo. Post a turn, or delete it.")
    index = old.current.turn_indexes[-1]
    [entry] = await view.read_entries([index])
    hints = await plan_restoration(view, entry.before.hints_digest)
    snapshot = replace(
        old,
        current=replace(entry.before, hints_digest=hints.digest),
        # After a second undo in a row this is None, and the next turn rebuilds it.
        memory=old.previous_memory,
        previous_memory=None,
        last_diff=diff_states(old.current.belief.state, entry.before.belief.state),
        write_count=old.write_count + 1,
        replaced_hints=hints.replacements,
    )
    return SessionUpdate(
        snapshot,
        hints.updated_fields | await detach_idempotency_record(view, entry),
        [*map(format_entry_field, range(index, old.current.entry_count)), *hints.deleted_fields],
    )
