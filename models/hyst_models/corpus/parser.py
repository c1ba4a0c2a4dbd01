"""Validation and normalization of a corpus's dialogues."""

import difflib
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from hyst_models.corpus.dialogue import FORMAT, Dialogue, LabelledTurn, get_spellings
from hyst_models.dialogue.belief import USER_ACTS
from hyst_models.dialogue.labels import Label, normalize_label, normalize_value
from hyst_models.dialogue.turn import MAX_VALUE, Act, Hypothesis
from hyst_models.errors import InputError
from hyst_models.schema import Schema
from hyst_models.validation import FieldError, convert_validation_error

LINE_REMEDY = 'Write one whole dialogue on each line, as {"id": "...", "turns": [...]}.'

_FIELDS = [name for each in (Dialogue, LabelledTurn, Hypothesis, Act) for name in each.model_fields]
_MAX_CACHED_LABELS = 200_000


class DialogueParser:
    """Parses one corpus, in which each slot and each intent has one spelling."""

    def __init__(self, schema: Schema | None = None, *, strict: bool = True) -> None:
        self._schema = schema
        self._strict = strict
        self._slot_names = _NameTable([*schema.requestable, *schema.by_name] if schema else [])
        self._intents = [intent.name for intent in schema.intents] if schema else []
        self._intents_by_key = {name.casefold(): name for name in self._intents}
        # A state repeats its labels on every later turn. The key is as written.
        self._label_cache: dict[tuple[str, str], tuple[str, Label]] = {}
        self._normalizers: dict[str, Callable[[Any], object]] = {
            "state": self._normalize_state,
            "hints": self._normalize_hints,
            "requested": self._normalize_requested,
            "system_acts": _normalize_system_acts,
            "intent": self._normalize_intent,
            "acts": _normalize_user_acts,
            "now": _normalize_now,
        }

    def parse(self, dialogue: object) -> Dialogue:
        """Parse decoded JSON, which is normalized in place. Raise `FieldError` if it is invalid."""
        if not isinstance(dialogue, dict):
            raise FieldError((), f"it is not a dialogue. {LINE_REMEDY}")
        _check_format(dialogue.pop("format", 1))
        if type(dialogue.get("id")) in (str, int, float):
            dialogue["id"] = str(dialogue["id"]).strip()
        turns = dialogue.get("turns")
        if turns == []:
            raise FieldError(["turns"], "it is empty. Add a turn, or remove the dialogue.")
        for index, turn in enumerate(turns if isinstance(turns, list) else ()):
            if isinstance(turn, dict):
                self._normalize_turn(turn, index)
        try:
            return Dialogue.model_validate(dialogue)
        except ValidationError as error:
            raise convert_validation_error(error, _FIELDS) from error

    def _normalize_turn(self, turn: dict[str, Any], index: int) -> None:
        """A value of the wrong JSON type is left as it is, for pydantic to report."""
        for field, value in turn.items():
            if normalize := self._normalizers.get(field):
                try:
                    turn[field] = normalize(value)
                except (ValueError, InputError) as error:
                    # `_normalize_slots` adds the slot's name as a note.
                    slot: list[str] = getattr(error, "__notes__", [])
                    location: list[str | int] = ["turns", index, field, *slot]
                    message = str(error)
                    raise FieldError(location, message + "." * (message[-1] not in ".?")) from error

    def _normalize_state(self, state: object) -> object:
        if not isinstance(state, dict):
            return state
        # A list is unhashable, and a label of any other type than `str` is never a key.
        with suppress(KeyError, TypeError):
            cached = dict(map(self._label_cache.__getitem__, state.items()))
            if len(cached) == len(state):
                return cached
        labels = self._normalize_slots(state, self._normalize_label)
        return {slot: label for slot, label in labels.items() if label}

    def _normalize_hints(self, hints: object) -> object:
        # An empty list is kept, since it removes the slot's earlier hints.
        return (
            self._normalize_slots(hints, self._normalize_hint) if isinstance(hints, dict) else hints
        )

    def _normalize_slots(
        self, values: dict[str, object], normalize: Callable[[str, object], tuple[str, Label]]
    ) -> dict[str, Label]:
        normalized = {}
        for name, value in values.items():
            try:
                slot, label = normalize(name, value)
                if slot in normalized:
                    raise ValueError(f"{slot!r} is given twice. Keep one")
            except (ValueError, InputError) as error:
                error.add_note(name)
                raise
            normalized[slot] = label
        return normalized

    def _normalize_label(self, name: str, value: object) -> tuple[str, Label]:
        if isinstance(value, str) and (cached := self._label_cache.get((name, value))):
            return cached
        slot, label = self._slot_names.resolve_name(name), normalize_label(value)
        if label and self._schema:
            if self._strict:
                label = self._schema.normalize_label(slot, label)
            else:
                label = _add_normal_form(self._schema, slot, label)
        if label and isinstance(value, str) and len(self._label_cache) < _MAX_CACHED_LABELS:
            self._label_cache[name, value] = slot, label
        return slot, label

    def _normalize_hint(self, name: str, values: object) -> tuple[str, Label]:
        slot = self._slot_names.resolve_name(name)
        if self._schema:
            self._schema.check_slots([slot])
        return slot, normalize_label(values if isinstance(values, list) else [values])

    def _normalize_requested(self, names: object) -> object:
        if not names or not isinstance(names, list):
            return names
        given = filter(None, map(normalize_value, names))
        return list(dict.fromkeys(map(self._slot_names.resolve_name, given)))

    def _normalize_intent(self, intent: object) -> str | None:
        if not (name := intent.strip() if isinstance(intent, str) else normalize_value(intent)):
            return None
        if len(name) > MAX_VALUE:
            raise ValueError(f"an intent's name has at most {MAX_VALUE} characters. Rename it")
        name = self._intents_by_key.setdefault(name.casefold(), name)
        # Training takes the intents from the labels if the schema lists none.
        if self._strict and self._intents and name not in self._intents:
            [nearest] = difflib.get_close_matches(name, self._intents, 1, 0)
            raise ValueError(f"Unknown intent {name!r}. Did you mean {nearest!r}?")
        return name


class _NameTable:
    """Resolves names to the schema's letter case. Any other name must be spelt consistently."""

    def __init__(self, schema_names: list[str]) -> None:
        self._schema_names = {name.casefold(): name for name in schema_names}
        self._other_names: dict[str, str] = {}

    def resolve_name(self, written: str) -> str:
        name = written.strip()
        if schema_name := self._schema_names.get(key := name.casefold()):
            return schema_name
        if not 0 < len(name) <= MAX_VALUE:
            raise ValueError(f"a name has 1 to {MAX_VALUE} characters. Rename it")
        if (earlier := self._other_names.setdefault(key, name)) != name:
            raise ValueError(
                f"{name!r} and the earlier {earlier!r} differ only by letter case. Use one spelling"
            )
        return earlier


def _check_format(version: object) -> None:
    if type(version) is not int or version < 1:
        raise FieldError(["format"], f"write it as a number from 1 to {FORMAT}, or omit it.")
    if version > FORMAT:
        raise FieldError(
            ["format"],
            f"it is {version}, and this hyst reads corpus formats up to {FORMAT}. Upgrade hyst.",
        )


def _add_normal_form(schema: Schema, slot: str, label: Label) -> Label:
    """Scoring accepts a label as written, and also in its normal form if it has one."""
    spellings = get_spellings(label)
    if slot in schema.by_name:
        with suppress(ValueError):
            spellings = [*spellings, *get_spellings(schema.normalize_label(slot, label))]
    spellings = list(dict.fromkeys(spellings))
    return label if spellings == get_spellings(label) else spellings


def _normalize_system_acts(acts: object) -> object:
    for act in acts if isinstance(acts, list) else ():
        if isinstance(act, dict) and isinstance(act.get("value"), int | float):
            act["value"] = normalize_value(act["value"])
    return acts


def _normalize_user_acts(acts: object) -> object:
    if not isinstance(acts, list):
        return acts
    names = [re.sub("[ -]", "_", act.lower()) for act in map(normalize_value, acts) if act]
    for name in names:
        if name not in USER_ACTS:
            raise ValueError(f"{name!r} is not an act. Use any of {', '.join(USER_ACTS)}")
    return list(dict.fromkeys(names))


def _normalize_now(now: object) -> object:
    if isinstance(now, int | float):
        # pydantic would read it as a Unix time in UTC, whose date may not be the user's.
        raise ValueError('write it in ISO 8601 with an offset, as "2027-01-12T09:30:00+01:00"')
    return now.strip() or None if isinstance(now, str) else now
