"""Stored sessions as labelled dialogues."""

from dataclasses import dataclass

from hyst.encoding import decode_record
from hyst.sessions.history import pair_with_results
from hyst.sessions.keys import SessionKey
from hyst.sessions.model_selection import read_schema_field
from hyst.sessions.records import SNAPSHOT_FIELD, EntryRecord, format_hints_field
from hyst.sessions.view import SessionView, retry_on_conflict
from hyst.stores.base import Store
from hyst_models.corpus.dialogue import Dialogue, LabelledTurn
from hyst_models.dialogue.belief import Belief
from hyst_models.schema import Schema


@dataclass(frozen=True)
class Transcript:
    """A session's turns, each labelled with the state after any edits that followed it."""

    dialogue: Dialogue
    # The tracker's belief after each turn, before those edits.
    beliefs: list[Belief]
    # The slots of each model version that tracked a turn.
    schemas: list[Schema]

    @property
    def min_confidence(self) -> float:
        """The lowest confidence with which a turn set a value or an intent."""
        confidences, intent = [], None
        for belief in self.beliefs:
            confidences += [v.confidence for v in belief.slots.values() if v.turn == belief.turn]
            if belief.intent != intent and belief.intent_confidence is not None:
                confidences.append(belief.intent_confidence)
            intent = belief.intent
        return min(confidences, default=1.0)


async def read_transcript(
    store: Store, key: SessionKey, model_name: str | None, only_edited: bool
) -> Transcript | None:
    """Return None if the session does not exist, has no turns, or does not pass the filters."""

    async def attempt() -> Transcript | None:
        view = await SessionView.open(store, key, [SNAPSHOT_FIELD])
        if not view.revision or model_name not in (None, view.snapshot.model_name):
            return None
        entries = await view.read_entries(range(view.snapshot.current.entry_count))
        if not entries or (only_edited and not any(entry.edit for entry in entries)):
            return None
        versions = {entry.model.version for entry in entries if entry.model}
        schemas = {version: await read_schema_field(view, version) for version in versions}
        turns: list[LabelledTurn] = []
        beliefs = []
        for entry, result in pair_with_results(entries, view.snapshot):
            belief = result.belief
            if entry.turn is not None:
                hints = await _read_hints(view, entry)
                turn = LabelledTurn(**entry.turn, hints=hints, requested=[*belief.requested])
                # A model that predicts no intents or no acts must not label them as absent.
                if entry.model and (schema := schemas[entry.model.version]) and schema.intents:
                    turn.intent = belief.intent
                turns.append(turn)
                beliefs.append(belief)
            if turns:
                turns[-1].state = dict(belief.state)
        if any(belief.acts for belief in beliefs):
            for turn, belief in zip(turns, beliefs, strict=True):
                turn.acts = [*belief.acts]
        dialogue = Dialogue(id=key.id, turns=turns)
        return Transcript(dialogue, beliefs, [*filter(None, schemas.values())]) if turns else None

    return await retry_on_conflict(attempt)


async def _read_hints(view: SessionView, entry: EntryRecord) -> dict[str, list[str]] | None:
    """Return the lists that the turn sent, except those that were replaced and then deleted."""
    stored = await view.read_fields(format_hints_field(e.digest) for e in entry.hints.values())
    return {
        slot: decode_record(content, list[str]) if content else []
        for (slot, hint_list), content in zip(entry.hints.items(), stored, strict=True)
        if content or not hint_list.count
    } or None
