"""Responses built from a session's records."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, islice, pairwise
from typing import Any, cast

from msgspec import Raw, json
from msgspec.structs import replace

from hyst.encoding import decode_record, encode_record
from hyst.responses import Entry, HistoryPage, convert_diff, create_answer
from hyst.scheduler import InferenceScheduler
from hyst.sessions.keys import SessionKey
from hyst.sessions.records import (
    SNAPSHOT_FIELD,
    EntryRecord,
    IdempotencyRecord,
    Snapshot,
    UndoState,
    format_entry_field,
    format_idempotency_field,
)
from hyst.sessions.view import SessionView
from hyst.stores.base import Store
from hyst_models.inference.stages import Stages

# More than the largest entry takes, so that large pages are built one at a time.
_COST_PER_ENTRY = 100


@dataclass(frozen=True)
class EncodedResponse:
    revision: str
    body: bytes
    # If True, this is the response to an earlier request with the same Idempotency-Key.
    is_replayed: bool = False


def encode_answer(key: SessionKey, revision: str, snapshot: Snapshot) -> EncodedResponse:
    belief, schema_fields = snapshot.current.belief, snapshot.current.schema_fields
    answer = create_answer(
        snapshot.model, belief, schema_fields, snapshot.last_diff, key.id, revision or None
    )
    return EncodedResponse(revision, json.encode(answer))


def pair_with_results(
    entries: Sequence[EntryRecord], snapshot: Snapshot
) -> list[tuple[EntryRecord, UndoState]]:
    """Pair consecutive entries with the state after each. The last is paired with `snapshot`'s."""
    results = [*(entry.before for entry in entries[1:]), snapshot.current]
    return list(zip(entries, results, strict=False))


async def read_history_page(
    store: Store, scheduler: InferenceScheduler, key: SessionKey, offset: int, limit: int
) -> EncodedResponse:
    # One extra entry, which has the state after the page's last.
    names = list(map(format_entry_field, range(offset, offset + limit + 1)))
    view = await SessionView.open(store, key, [SNAPSHOT_FIELD, *names])
    names = names[: max(view.snapshot.current.entry_count - offset, 0)]
    # A page can have megabytes of text, so it is a job with a stage for each entry.
    cost = _COST_PER_ENTRY * len(names)
    return await scheduler.submit_job(_encode_page(view, names, offset, limit), cost)


def _encode_page(
    view: SessionView, names: list[str], offset: int, limit: int
) -> Stages[EncodedResponse]:
    records = (decode_record(view.fields[name], EntryRecord) for name in names)
    entries: list[Any] = []
    for record, following in islice(pairwise(chain(records, [None])), limit):
        result = following.before if following else view.snapshot.current
        entries.append(Raw(json.encode(_convert_entry(cast(EntryRecord, record), result))))
        yield
    total = view.snapshot.current.entry_count
    next_offset = offset + limit if offset + limit < total else None
    page = HistoryPage(view.key.id, view.revision, total, next_offset, entries)
    return EncodedResponse(view.revision, json.encode(page))


def _convert_entry(record: EntryRecord, result: UndoState) -> Entry:
    belief = result.belief
    entry = Entry(
        kind="edit" if record.turn is None else "turn",
        turn=belief.turn,
        time=datetime.fromtimestamp(record.time, UTC),
        state=belief.state,
        changed=convert_diff(record.diff),
        confidences={slot: each.confidence for slot, each in belief.slots.items()},
        intent=belief.intent,
        intent_confidence=belief.intent_confidence,
        missing=result.schema_fields.missing,
        model=record.model,
        hint_counts={slot: each.count for slot, each in record.hints.items()} or None,
        edit=record.edit,
    )
    if record.turn is None:
        return entry
    return replace(entry, **record.turn, requested=belief.requested, acts=belief.acts)


async def read_response_body(view: SessionView, record: IdempotencyRecord) -> bytes:
    """Return the body that the write with this record first got."""
    if record.entry_index is None:
        return record.body
    end = min(record.entry_index + 2, view.snapshot.current.entry_count)
    entries = await view.read_entries(range(record.entry_index, end))
    entry, result = pair_with_results(entries, view.snapshot)[0]
    model = entry.model or view.snapshot.model
    answer = create_answer(
        model, result.belief, result.schema_fields, entry.diff, view.key.id, record.revision
    )
    return json.encode(answer)


async def detach_idempotency_record(view: SessionView, entry: EntryRecord) -> dict[str, bytes]:
    """Return the fields to write so that a retry of `entry`'s turn survives the entry's removal."""
    if not entry.key_digest:
        return {}
    name = format_idempotency_field(entry.key_digest)
    [stored] = await view.read_fields([name])
    record = decode_record(stored, IdempotencyRecord)
    body = await read_response_body(view, record)
    return {name: encode_record(replace(record, body=body, entry_index=None))}
