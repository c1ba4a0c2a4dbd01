"""From the network's probabilities to each slot's options."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hyst_models.backends.hyst.binding import SchemaBinding
from hyst_models.backends.hyst.candidates import CandidateSource, TurnText
from hyst_models.backends.hyst.features import ANY, CLEAR, FIXED_COUNT, KEEP, REVERT
from hyst_models.backends.hyst.queries import DIALOGUE_ROW
from hyst_models.backends.hyst.spans import locate_span
from hyst_models.decoding.mention import Mention
from hyst_models.decoding.options import (
    CLEARED,
    KEPT,
    NEGLIGIBLE,
    Option,
    Options,
    reweight_options,
    select_best,
)
from hyst_models.dialogue.belief import DONTCARE, Belief
from hyst_models.dialogue.turn import MAX_VALUE

# A list's operations are each compared with KEEP, so one can win with a very low probability.
_MAX_LIST_OPTIONS = 48
_SHARED_MENTION_WEIGHT = 0.1
_WHOLE_LIST_MARGIN = 4.0
_MIN_OPPOSITE_ODDS = 4.0


class Outcome(NamedTuple):
    """What one option does. A value of None keeps or clears the slot."""

    key: str
    value: str | None = None
    mention: Mention | None = None
    is_closed_value: bool = False
    # True for the operations that replace a whole list.
    is_whole_value: bool = False


class Router:
    """Decodes one window of one hypothesis."""

    def __init__(
        self, binding: SchemaBinding, turn: TurnText, mentions: list[Mention], belief: Belief
    ) -> None:
        self._binding, self._queries = binding, binding.queries
        self._turn, self._mentions, self._belief = turn, mentions, belief

    def route(self, probabilities: NDArray[np.float32]) -> dict[str, Options]:
        """Return the options of each row that might change. The intent's key is the empty name.

        `probabilities` has shape [rows, options].
        """
        routed = {}
        for row in np.flatnonzero(probabilities[:, KEEP] < 1 - NEGLIGIBLE).tolist():
            decode = self._decode_list if self._queries.is_list[row] else self._decode_single
            routed[self._queries.names[row]] = decode(row, probabilities[row])
        _penalize_shared_mentions(routed)
        return routed

    def _get_held_value(self, row: int) -> str | None:
        if row == DIALOGUE_ROW:
            return self._belief.intent
        held = self._belief.slots.get(self._queries.names[row])
        return held.value if held else None

    def _decode_single(self, row: int, probabilities: NDArray[np.float32]) -> Options:
        held = self._get_held_value(row)
        held_key = CLEARED if held is None else self._queries.key_functions[row](held)
        options: Options = {KEPT: Option(None, by_ovst=1e-9)}
        columns = np.flatnonzero(probabilities > NEGLIGIBLE / 4)
        for column in columns[np.argsort(-probabilities[columns])].tolist():
            outcome = self._get_outcome(row, column)
            key = KEPT if outcome.key == held_key else outcome.key
            _add_probability(options, key, outcome, float(probabilities[column]))
        _drop_close_opposites(options, self._queries.item_types[row].opposite_values)
        return options

    def _decode_list(self, row: int, probabilities: NDArray[np.float32]) -> Options:
        """Apply every operation that is more probable than KEEP, and return the resulting list."""
        queries, keep = self._queries, float(probabilities[KEEP]) + 1e-30
        operations: Options = {}
        whole_keys = set()
        columns = np.flatnonzero(probabilities > keep * NEGLIGIBLE)
        for column in columns[np.argsort(-probabilities[columns])][:_MAX_LIST_OPTIONS].tolist():
            outcome = self._get_outcome(row, column)
            is_span = column >= self._span_offset
            # Pointing at an item that the list has repeats it. Only a mention removes it.
            if outcome.key != KEPT and not (is_span and outcome.key in self._get_items(row)):
                _add_probability(operations, outcome.key, outcome, float(probabilities[column]))
                if outcome.is_whole_value:
                    whole_keys.add(outcome.key)

        held = self._get_items(row)
        items, added, certainty = dict(held), list[tuple[str, Option]](), 1.0
        applied = [Option(None, by_ovst=1.0)]
        removals = sum(operations[key].probability for key in held.keys() & operations.keys())
        for key, option in operations.items():
            # Replacing the whole list loses the most if wrong, and also competes with removals.
            competitor = _WHOLE_LIST_MARGIN * keep + removals if key in whole_keys else keep
            share = option.probability / (option.probability + competitor)
            if any(_overlaps(option.mention, other.mention) for other in applied):
                continue
            certainty *= max(share, 1 - share)
            if share <= 0.5:
                continue
            applied.append(option)
            if key in whole_keys:
                items = self._split_items(row, option.value)
            elif key in held:
                items.pop(key, None)
            else:
                added.append((key, option))
        last = applied[-1]
        if added:
            items.pop(DONTCARE, None)
            added.sort(key=lambda pair: _get_position(pair[1].mention))
            items |= {key: option.value or "" for key, option in added}
            last = added[-1][1]
        # The result must win the update, whatever the product of its operations' probabilities.
        certainty = max(certainty, 0.501)
        if items == held:
            return {KEPT: Option(None, by_ovst=certainty)}
        value = queries.slot_types[row].join_items(list(items.values()))
        jst_share = last.by_jst / last.probability
        result = Option(value or None, last.mention, certainty * jst_share)
        result.by_ovst = certainty - result.by_jst
        return {KEPT: Option(None, by_ovst=1 - certainty), " ".join(items) or CLEARED: result}

    def _get_items(self, row: int) -> dict[str, str]:
        return self._split_items(row, self._get_held_value(row))

    def _split_items(self, row: int, value: str | None) -> dict[str, str]:
        items = self._queries.slot_types[row].split_items(value) if value else []
        return {self._queries.key_functions[row](item): item for item in items}

    @property
    def _span_offset(self) -> int:
        queries = self._queries
        return FIXED_COUNT + queries.value_count + len(self._mentions) + len(queries.names)

    def _get_outcome(self, row: int, column: int) -> Outcome:
        queries = self._queries
        get_key = queries.key_functions[row]
        if column == KEEP:
            return Outcome(KEPT)
        if column == CLEAR:
            return Outcome(CLEARED, is_whole_value=True)
        if column in (ANY, REVERT):
            previous = DONTCARE if column == ANY else self._belief.previous[queries.names[row]]
            return Outcome(get_key(previous), previous, is_whole_value=True)
        if (index := column - FIXED_COUNT) < queries.value_count:
            return Outcome(queries.values[index].key, queries.values[index].value, None, True)
        mention = None
        if (index := index - queries.value_count) < len(self._mentions):
            mention = self._mentions[index]
        elif column >= self._span_offset:
            speaker, match = locate_span(self._turn.tokens, column - self._span_offset)
            mention = self._binding.extractor.create_candidate(self._turn, speaker, match).mention
        value = mention.value if mention else self._get_held_value(index - len(self._mentions))
        value = self._binding.normalize_value(row, value or "", mention)
        if mention and mention.features[0] == CandidateSource.PARSED:
            value = self._select_reading(row, value, mention)
        if not 0 < len(value) <= MAX_VALUE:
            return Outcome(KEPT)
        return Outcome(get_key(value), value, mention)

    def _select_reading(self, row: int, value: str, mention: Mention) -> str:
        """The network does no arithmetic, so cannot tell which reading is near the held value."""
        if (held := self._get_held_value(row)) is None:
            return value
        readings = {
            each.value
            for each in self._mentions
            if each.form == mention.form and _get_position(each) == _get_position(mention)
        }
        return self._queries.slot_types[row].select_reading(
            value, mention.features[2], readings, held
        )


def _drop_close_opposites(options: Options, keys: tuple[str, ...]) -> None:
    """Keep the slot unless one opposite is far more probable: asking again is the lesser harm."""
    probabilities = [options[key].probability for key in keys if key in options]
    if len(probabilities) > 1 and max(probabilities) < _MIN_OPPOSITE_ODDS * min(probabilities):
        options[KEPT].by_jst += sum(options.pop(key).probability for key in keys)


def _penalize_shared_mentions(routed: dict[str, Options]) -> None:
    """Where slots choose the same words, penalize that choice in all but the most probable."""
    choices = [(options, select_best(options)) for options in routed.values()]
    choices.sort(key=lambda choice: -choice[0][choice[1]].probability)
    taken: list[Mention | None] = []
    for options, key in choices:
        if key != KEPT and any(_overlaps(options[key].mention, each) for each in taken):
            shared = [
                key
                for key, option in options.items()
                if any(_overlaps(option.mention, each) for each in taken)
            ]
            reweight_options(options, dict.fromkeys(shared, _SHARED_MENTION_WEIGHT))
        if (key := select_best(options)) != KEPT:
            taken.append(options[key].mention)


def _add_probability(options: Options, key: str, outcome: Outcome, probability: float) -> None:
    option = options.setdefault(key, Option(outcome.value))
    option.mention = option.mention or outcome.mention
    if outcome.is_closed_value:
        option.by_jst += probability
    else:
        option.by_ovst += probability


def _get_position(mention: Mention | None) -> tuple[float, int, int]:
    return (mention.turn, mention.speaker, mention.start or 0) if mention else (np.inf, 0, 0)


def _overlaps(first: Mention | None, second: Mention | None) -> bool:
    if not first or not second or (first.turn, first.speaker) != (second.turn, second.speaker):
        return False
    return (first.start or 0) < (second.end or 0) and (second.start or 0) < (first.end or 0)
