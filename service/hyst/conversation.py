"""Tracking in this process, with no server: `Conversation().turn(text).state`."""

from collections.abc import Mapping
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, Unpack

from cachetools import LRUCache, cached
from pydantic import TypeAdapter, ValidationError

from hyst.responses import Answer, ModelVersion, compute_schema_fields, create_answer
from hyst.turn_fields import TurnFields
from hyst_models.artifacts.artifact import DEFAULT_MODEL, Artifact, bind_schema, find_artifact
from hyst_models.backends.loader import load_tracker
from hyst_models.dialogue.belief import Belief, diff_states
from hyst_models.dialogue.turn import Turn, join_turns, stamp_turn
from hyst_models.errors import InputError
from hyst_models.forms.form import Form
from hyst_models.forms.sources import SchemaSource, load_source
from hyst_models.inference.tracker import Tracker
from hyst_models.matching.hints import NO_HINTS, Hints
from hyst_models.schema_import.options import ImportOptions
from hyst_models.validation import convert_validation_error

# The model name of a schema that is given as an object.
_SCHEMA_MODEL_NAME = "schema"
_EDIT_ADAPTER = TypeAdapter(dict[str, str | None])


class _State(NamedTuple):
    memory: bytes
    belief: Belief
    hints: Hints


class _TurnRecord(NamedTuple):
    before: _State
    turn: Turn
    later_edits: list[dict[str, str | None]]


class Conversation:
    """One dialogue, with the methods and answers of a client's session.

    `model` is a bundled model's name, an artifact directory, a schema file, a schema or
    tool definitions as Python objects, or a pydantic model. `locale` and `timezone` apply to a
    schema that gives none. Conversations on one model share its weights.
    """

    def __init__(
        self,
        model: SchemaSource | Tracker = DEFAULT_MODEL,
        *,
        locale: str | None = None,
        timezone: str | None = None,
    ) -> None:
        options = ImportOptions(locale, timezone)
        self._form: Form[Any] | None = None
        if isinstance(model, Tracker):
            self.tracker = model
        elif isinstance(model, str | Path):
            self.tracker = _load_shared(find_artifact(model, options))
        else:
            schema, _, self._form = load_source(model, options)
            self.tracker = _load_shared(bind_schema(_SCHEMA_MODEL_NAME, schema))
        self.reset()

    def turn(
        self, user: str | None = None, *, dry_run: bool = False, **fields: Unpack[TurnFields]
    ) -> Answer:
        """Track what the user said."""
        try:
            turn = Turn.model_validate({"user": user, **fields})
        except ValidationError as error:
            raise _convert_error("turn", error) from None
        hints = self.tracker.update_hints(self._state.hints, turn)
        continued = self._history[-1] if turn.continues and self._history else None
        before, edits = self._state, []
        if continued:
            before, edits = continued.before, continued.later_edits
            turn = join_turns(continued.turn, turn)
        turn = stamp_turn(turn, self.tracker.schema.timezone)
        memory, belief = self.tracker.step(before.memory, before.belief, turn, hints)
        for changes in edits:
            belief = belief.edit(changes)
        if dry_run:
            return self._create_answer(self._state.belief, belief)
        if continued:
            self._history.pop()
        self._history.append(_TurnRecord(before, turn, edits))
        return self._set_state(_State(memory, belief, hints))

    def edit(self, changes: Mapping[str, str | None]) -> Answer:
        """Set slots to a value, or clear them with None."""
        try:
            changes = _EDIT_ADAPTER.validate_python(changes)
        except ValidationError as error:
            raise _convert_error("edit", error) from None
        changes = self.tracker.schema.normalize_edit(changes)
        if self._history:
            self._history[-1].later_edits.append(changes)
        return self._set_state(self._state._replace(belief=self._state.belief.edit(changes)))

    def undo(self) -> Answer:
        """Return to just before the last turn."""
        if not self._history:
            raise InputError("There is nothing to undo.")
        return self._set_state(self._history.pop().before)

    def get(self) -> Answer:
        """Return the current belief."""
        return self._create_answer(self._previous_belief, self._state.belief)

    def get_instance(self) -> Any:
        """Return the state as a partial instance of the pydantic model, as `Form` does."""
        return self._get_form().create_instance(self._state.belief)

    def find_invalid_values(self) -> dict[str, str]:
        """Return the reason for each slot whose value the pydantic model rejects."""
        return self._get_form().find_invalid_values(self._state.belief)

    def reset(self) -> None:
        """Start a new dialogue."""
        self._state = _State(b"", Belief(), NO_HINTS)
        self._previous_belief = self._state.belief
        self._history: list[_TurnRecord] = []

    def _get_form(self) -> Form[Any]:
        if self._form is None:
            raise InputError("This method needs a Conversation that was given a pydantic model.")
        return self._form

    def _set_state(self, state: _State) -> Answer:
        self._previous_belief, self._state = self._state.belief, state
        return self.get()

    def _create_answer(self, before: Belief, belief: Belief) -> Answer:
        return create_answer(
            ModelVersion(self.tracker.name, self.tracker.version),
            belief,
            compute_schema_fields(self.tracker.schema, belief),
            diff_states(before.state, belief.state),
        )


@cached(
    LRUCache(maxsize=8),
    key=lambda artifact: (artifact.metadata.name, artifact.metadata.version),
    lock=Lock(),
)
def _load_shared(artifact: Artifact) -> Tracker:
    return load_tracker(artifact)


def _convert_error(noun: str, error: ValidationError) -> InputError:
    cause = convert_validation_error(error, Turn.model_fields)
    return InputError(f"The {noun} is not valid: {cause}")
