"""The two checks that a worded turn supports its planned labels.

Each returns the turns before the first one that fails. Later turns are dropped with it, since
their states include its changes and their text may refer to it.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from hyst_models.corpus.dialogue import LabelledTurn
from hyst_models.dialogue.belief import DONTCARE
from hyst_models.dialogue.labels import normalize_value
from hyst_models.schema import Schema
from hyst_models.slot_types.base import ParseContext, SlotType, ValueMatch
from hyst_models.text.english import ARTICLES
from hyst_models.text.words import KeyIndex, Words, get_key, split_words
from hyst_training.llm_generation.plans import get_changes, get_state
from hyst_training.llm_generation.prompts import Reading


class Verdict(NamedTuple):
    kept_turns: list[LabelledTurn]
    # Why the next turn was dropped, with no text of the language model's. Empty if none was.
    reason: str = ""


def verify_by_parsers(schema: Schema, turns: Sequence[LabelledTurn]) -> Verdict:
    """Check that each new value of an open slot was said, in its turn or an earlier one.

    A closed value, `dontcare` and a cleared slot can be implied, so only the reading checks them.
    """
    utterances: list[tuple[Words, ParseContext]] = []
    previous: dict[str, str] = {}
    # Every verified item, which a later turn can restore or copy to another slot.
    verified_items: set[str] = set()
    for index, turn in enumerate(turns):
        context = _create_context(turns, index)
        utterances += [(split_words(text or ""), context) for text in (turn.system, turn.user)]
        state = get_state(turn)
        for name, value in get_changes(previous, state).items():
            item_type = schema.slot_types[name].item_type
            if value is None or value == DONTCARE or item_type.is_closed:
                continue
            for item in set(item_type.split_items(value)) - verified_items:
                if not any(
                    _is_said(item_type, item, words, context, previous.get(name))
                    for words, context in reversed(utterances)
                ):
                    return Verdict(list(turns[:index]), f"{name}: the value is not in the text")
                verified_items.add(item)
        previous = state
    return Verdict(list(turns))


def verify_by_readings(
    schema: Schema, turns: Sequence[LabelledTurn], readings: Sequence[Reading]
) -> Verdict:
    """Check that each reading gives the planned state and intent.

    A turn on whose `acts` or `requested` the two disagree is kept without that label.
    """
    kept_turns: list[LabelledTurn] = []
    previous: dict[str, str] = {}
    for index, (turn, reading) in enumerate(zip(turns, readings, strict=True)):
        state = get_state(turn)
        if not reading.changes.keys() <= schema.by_name.keys():
            return Verdict(kept_turns, "the reading names an unknown slot")
        for name in {**get_changes(previous, state), **reading.changes}:
            if name not in reading.changes:
                return Verdict(kept_turns, f"{name}: the reading lacks the change")
            context = _create_context(turns, index)
            if not _is_equal(schema, name, state.get(name), reading.changes[name], context):
                return Verdict(kept_turns, f"{name}: the reading has another value")
        if schema.intents and (reading.intent or None) != turn.intent:
            return Verdict(kept_turns, "the reading has another intent")
        labels = {
            "acts": _get_agreed_label(turn.acts, reading.acts),
            "requested": _get_agreed_label(turn.requested, reading.requested),
        }
        kept_turns.append(turn.model_copy(update=labels))
        previous = state
    return Verdict(kept_turns)


def _get_agreed_label[T](planned: list[T] | None, read: list[str] | None) -> list[T] | None:
    return planned if read is not None and {*read} == {*(planned or ())} else None


def _create_context(turns: Sequence[LabelledTurn], index: int) -> ParseContext:
    previous_text = turns[index - 1].user if index else ""
    return ParseContext(turns[index].now or datetime.now(UTC), previous_text or "")


def _is_said(
    item_type: SlotType, item: str, words: Words, context: ParseContext, current: str | None
) -> bool:
    if item_type.accepts_spans and any(KeyIndex([get_key(item)]).find(words.keys)):
        return True
    matches = _select_conventional(item_type.parse_text(words, context))
    if current and current != DONTCARE:
        for current_item in item_type.split_items(current):
            matches += _select_conventional(item_type.parse_revisions(words, current_item, context))
    key = item_type.get_equality_key(item)
    return any(item_type.get_equality_key(match.value) == key for match in matches)


def _select_conventional(matches: Sequence[ValueMatch]) -> list[ValueMatch]:
    """Return each span's readings of its first variant: `07/04` supports only one date.

    Parsers list a span's readings in order of preference, which is not the order of variants.
    """
    first_variants: dict[tuple[int, int], int] = {}
    return [
        match
        for match in matches
        if match.variant == first_variants.setdefault((match.start, match.end), match.variant)
    ]


def _is_equal(
    schema: Schema,
    name: str,
    planned: str | None,
    read: str | bool | list[str] | None,
    context: ParseContext,
) -> bool:
    item_type = schema.slot_types[name].item_type
    try:
        text = normalize_value(item_type.join_items(read) if isinstance(read, list) else read)
        if not text or not planned or DONTCARE in (text, planned):
            return text == (planned or "")
        return _get_item_keys(schema, name, text, context) == _get_item_keys(
            schema, name, planned, context
        )
    except ValueError:
        return False


def _get_item_keys(schema: Schema, name: str, value: str, context: ParseContext) -> set[str]:
    """Return the equality keys of the items of `value`. Raise `ValueError` if one is invalid."""
    item_type = schema.slot_types[name].item_type
    keys = set()
    for item in filter(None, item_type.split_items(value)):
        first_word, _, rest = item.partition(" ")
        if item_type.accepts_spans and rest and first_word.lower() in ARTICLES:
            item = rest
        try:
            item = schema.normalizers[name].normalize_edit(item)
        except ValueError:
            # The reading may quote an expression such as "next Friday".
            matches = item_type.parse_text(split_words(item), context)
            if not matches:
                raise
            item = max(matches, key=lambda match: match.end - match.start).value
        keys.add(item_type.get_equality_key(item))
    return keys
