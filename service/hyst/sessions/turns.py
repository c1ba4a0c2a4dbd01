"""What a turn does to a session."""

import time
from dataclasses import dataclass, field
from functools import partial

from hyst.encoding import encode_record
from hyst.metrics import MEMORY_REBUILDS
from hyst.registry.resolver import ResolvedModel
from hyst.responses import ModelVersion, compute_schema_fields
from hyst.scheduler import InferenceScheduler, estimate_cost
from hyst.sessions.edits import append_edit
from hyst.sessions.hints import HintCache, HintSet
from hyst.sessions.history import detach_idempotency_record
from hyst.sessions.model_selection import encode_schema_field
from hyst.sessions.records import EntryRecord, HintList, Snapshot, UndoState, format_entry_field
from hyst.sessions.transactions import SessionUpdate
from hyst.sessions.view import SessionView
from hyst.tracing import start_span
from hyst_models.dialogue.belief import Belief, diff_states
from hyst_models.dialogue.turn import Turn, join_turns, stamp_turn
from hyst_models.inference.stages import Stages, create_job, time_job
from hyst_models.inference.tracker import REBUILD_TURN_COUNT, Tracker

_UNSTORED_TURN_FIELDS = {"hints", "model", "continues"}


@dataclass(frozen=True)
class TurnCommand:
    turn: Turn
    model_name: str | None = None
    # The digest of the Idempotency-Key, or empty.
    key_digest: str = ""


@dataclass(frozen=True)
class _Start:
    """The turn to track and the state to track it from."""

    turn: Turn
    before: UndoState
    memory: bytes | None
    # The rest are set if the turn continues the last one, whose entry it replaces.
    is_continuation: bool = False
    hint_lists: dict[str, HintList] = field(default_factory=dict)
    later_edits: list[EntryRecord] = field(default_factory=list)
    updated_fields: dict[str, bytes] = field(default_factory=dict)


class TurnPlanner:
    def __init__(self, scheduler: InferenceScheduler) -> None:
        self._hint_cache = HintCache()
        self._scheduler = scheduler

    async def plan_turn(
        self, view: SessionView, old: Snapshot, command: TurnCommand, model: ResolvedModel
    ) -> SessionUpdate:
        tracker = model.tracker
        schema, turn_hints = tracker.schema, command.turn.hints or {}
        if turn_hints:
            tracker.check_hints(turn_hints)
        start = await _find_start(view, old, command.turn)
        turn, before, memory = stamp_turn(start.turn, schema.timezone), start.before, start.memory
        fields = dict(start.updated_fields)
        if old.model_version != tracker.version:
            fields |= encode_schema_field(tracker)
            memory = None
        if memory is None:
            memory = await self._rebuild_memory(view, tracker, before, old.current.hints_digest)
        hint_update = await self._hint_cache.plan_update(
            view, old.current.hints_digest, old.replaced_hints, turn_hints
        )
        hints = hint_update.hints
        job = _track_turn(model, memory, before.belief, turn, hints)
        with start_span("tracker.step"):
            next_memory, belief = await self._scheduler.submit_job(
                job, estimate_cost([turn], hints.count, hints.is_indexed)
            )

        index = before.entry_count
        entry = EntryRecord(
            time.time(),
            before,
            diff_states(before.belief.state, belief.state),
            turn.model_dump(mode="json", exclude=_UNSTORED_TURN_FIELDS, exclude_none=True),
            start.hint_lists | hint_update.new_lists,
            model=ModelVersion(tracker.name, tracker.version),
            # A continuation's response has another diff than its entry, so it is stored whole.
            key_digest="" if start.is_continuation else command.key_digest,
        )
        fields[format_entry_field(index)] = encode_record(entry)
        turn_indexes = (*before.turn_indexes, index)[-REBUILD_TURN_COUNT:]
        schema_fields = compute_schema_fields(schema, belief)
        current = UndoState(belief, index + 1, turn_indexes, hints.digest, schema_fields)
        for edit in start.later_edits:
            name = format_entry_field(current.entry_count)
            edit, current = append_edit(current, schema, edit.edit or {}, edit.time)
            fields[name] = encode_record(edit)
        diff = diff_states(old.current.belief.state, current.belief.state)
        snapshot = Snapshot(
            tracker.name,
            tracker.version,
            is_model_explicit=old.is_model_explicit or command.model_name is not None,
            current=current,
            memory=next_memory,
            previous_memory=memory,
            last_diff=diff,
            write_count=old.write_count + 1,
            replaced_hints=hint_update.replacements,
        )
        return SessionUpdate(
            snapshot,
            fields | hint_update.updated_fields,
            hint_update.deleted_fields,
            entry_index=None if start.is_continuation else index,
            on_commit=partial(model.metrics.count_turn, diff, current.belief),
        )

    async def _rebuild_memory(
        self, view: SessionView, tracker: Tracker, state: UndoState, hints_digest: str
    ) -> bytes:
        if not state.turn_indexes:
            return b""
        entries = await view.read_entries(state.turn_indexes)
        turns = [Turn.model_validate(entry.turn) for entry in entries]
        hints = await self._hint_cache.load_hints(view, hints_digest)
        MEMORY_REBUILDS.inc()
        with start_span("tracker.rebuild_memory"):
            return await self._scheduler.submit_job(
                create_job(lambda: tracker.rebuild_memory(turns, state.belief, hints.get_index())),
                estimate_cost(turns, hints.count, hints.is_indexed),
            )


async def _find_start(view: SessionView, old: Snapshot, turn: Turn) -> _Start:
    current = old.current
    if not (turn.continues and current.turn_indexes):
        return _Start(turn, current, old.memory)
    first, *edits = await view.read_entries(range(current.turn_indexes[-1], current.entry_count))
    return _Start(
        join_turns(Turn.model_validate(first.turn), turn),
        first.before,
        old.previous_memory,
        is_continuation=True,
        hint_lists=first.hints,
        later_edits=edits,
        updated_fields=await detach_idempotency_record(view, first),
    )


def _track_turn(
    model: ResolvedModel, memory: bytes, belief: Belief, turn: Turn, hints: HintSet
) -> Stages[tuple[bytes, Belief]]:
    # A generator, so that the index is built wherever the scheduler runs the job.
    stages = model.tracker.run_stages(memory, belief, turn, hints.get_index())
    return (yield from time_job(stages, model.metrics.step_seconds.observe))
