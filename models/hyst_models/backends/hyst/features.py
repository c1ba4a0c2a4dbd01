"""The discrete inputs of the heads: the belief so far, and how each mention relates to each row.

A row's options are, in order: the FIXED_COUNT operations, the closed values (JST), and then the
mentions, the other rows' values and the spans (OVST).
"""

from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hyst_models.backends.hyst.candidates import TEXT_FORM, CandidateSource
from hyst_models.backends.hyst.queries import DIALOGUE_ROW, SchemaQueries, get_text_key
from hyst_models.decoding.mention import Mention
from hyst_models.dialogue.belief import DONTCARE, Belief
from hyst_models.dialogue.turn import Act
from hyst_models.matching.hints import Hints
from hyst_models.text.words import get_key

KEEP, CLEAR, ANY, REVERT = range(4)
FIXED_COUNT = 4

# A mention's relation to a row. HELD means that the row has the value: choosing it keeps a single
# value, and removes an item from a list.
BARRED, HELD, NEW, KNOWN, HINTED, NAMED_BY_ACT = range(6)
RELATION_COUNT = 6

# The values of `Features.values`.
OTHER_VALUE, HELD_VALUE, ACT_VALUE, REQUEST, UNUSED = range(5)

# Each column of a feature matrix has its own block of embeddings, with room for new values.
BLOCK_SIZE = 24
ROW_TYPE, ROW_KIND, ROW_STATUS, ROW_AGE, ROW_PREVIOUS, ROW_ACT, ROW_REQUIRED = range(7)
ROW_FEATURE_COUNT, MENTION_FEATURE_COUNT = 7, 4
# The bits of ROW_KIND.
ACCEPTS_SPANS, IS_LIST, IS_DIALOGUE = 1, 2, 4

_AGE_STEPS = (1, 2, 3, 4, 6, 9)
_ACT_NUMBERS = {"request": 2, "confirm": 3, "offer": 4}


class Features(NamedTuple):
    """For R rows, M mentions and V closed values."""

    row_features: NDArray[np.int64]  # [R, ROW_FEATURE_COUNT]
    mention_features: NDArray[np.int64]  # [M, MENTION_FEATURE_COUNT]
    value_features: NDArray[np.int64]  # [V]
    relations: NDArray[np.int64]  # [R, M]
    copies: NDArray[np.int64]  # [R, R]: 1 if the first row can take the second's value


class FeatureBuilder:
    def __init__(self, queries: SchemaQueries, forms: list[int], type_names: list[str]) -> None:
        """`forms` is `CandidateExtractor.forms`, and `type_names` comes from the artifact."""
        self._queries = queries
        numbers = {name: number for number, name in enumerate(type_names)}
        self._type_numbers = [0] + [numbers.get(each.name, 0) for each in queries.item_types[1:]]
        self._row_features = np.zeros((len(forms), ROW_FEATURE_COUNT), np.int64)
        self._row_features[:, ROW_TYPE] = self._type_numbers
        self._row_features[:, ROW_KIND] = (
            np.array(queries.accepts_spans) * ACCEPTS_SPANS + np.array(queries.is_list) * IS_LIST
        )
        self._row_features[DIALOGUE_ROW, ROW_KIND] = IS_DIALOGUE
        self._value_features = np.full(queries.value_count, REQUEST)
        self._value_features[: queries.request_offset] = OTHER_VALUE
        self._value_features[-1] = UNUSED

        self._barred = bytes(len(forms))
        self._by_form = {
            form: bytes(NEW if each == form else BARRED for each in forms) for form in set(forms)
        }
        self._by_form[TEXT_FORM] = bytes(NEW * accepts for accepts in queries.accepts_spans)
        self._known_rows: dict[str, tuple[int, ...]] = {}
        for row, slot in enumerate(queries.schema.slots, 1):
            is_text = queries.accepts_spans[row] or queries.item_types[row].is_closed
            if is_text and queries.accepts_mentions[row]:
                for key in dict.fromkeys(map(get_text_key, [*slot.values, *slot.synonyms])):
                    self._known_rows[key] = (*self._known_rows.get(key, ()), row)
        self._required_rows = {
            intent.name: [queries.rows[name] for name in intent.required]
            for intent in queries.schema.intents
        }
        # By row: the rows that can copy any value of it. A closed row copies known values only.
        type_numbers = np.array(self._type_numbers)
        is_single = ~np.array(queries.is_list)
        is_open = np.array([not each.is_closed for each in queries.item_types]) & is_single
        spans = np.array(queries.accepts_spans)
        self._copy_targets = (
            (type_numbers[:, None] == type_numbers) | (spans[:, None] & spans)
        ) & is_open
        self._copy_targets[~is_single] = False

    def build(
        self, mentions: Sequence[Mention], belief: Belief, hints: Hints, acts: Sequence[Act]
    ) -> Features:
        """Return the features of the turn after `belief`."""
        queries, turn = self._queries, belief.turn + 1
        rows, values = self._row_features.copy(), self._value_features.copy()
        copies = np.zeros((len(rows), len(rows)), np.int64)
        # By a value's key: the relations that replace the default ones.
        overrides: dict[str, list[tuple[int, int]]] = {}

        def mark_value(row: int, value: str, relation: int, value_feature: int) -> str:
            key = queries.key_functions[row](value)
            overrides.setdefault(key, []).append((row, relation))
            if (index := queries.value_indexes.get((row, key))) is not None:
                values[index] = value_feature
            return key

        for act in acts:
            if row := queries.rows.get(act.slot or ""):
                rows[row, ROW_ACT] = _ACT_NUMBERS.get(act.act.lower(), 1)
                if act.value:
                    mark_value(row, act.value, NAMED_BY_ACT, ACT_VALUE)
        if belief.intent in self._required_rows:
            mark_value(DIALOGUE_ROW, belief.intent, BARRED, HELD_VALUE)
            rows[DIALOGUE_ROW, ROW_STATUS] = 1
            rows[self._required_rows[belief.intent], ROW_REQUIRED] = 1
        for name in belief.previous.keys() & queries.rows.keys():
            rows[queries.rows[name], ROW_PREVIOUS] = 1
        for name, held in belief.slots.items():
            if not (row := queries.rows.get(name)):
                continue
            rows[row, ROW_STATUS] = 2 if held.value == DONTCARE else 1
            rows[row, ROW_AGE] = bisect(_AGE_STEPS, max(turn - held.turn, 1))
            if held.value == DONTCARE:
                continue
            items = queries.slot_types[row].split_items(held.value)
            keys = [mark_value(row, item, HELD, HELD_VALUE) for item in items]
            copies[:, row] = self._copy_targets[row]
            for target in self._known_rows.get(keys[0], ()) if len(keys) == 1 else ():
                copies[target, row] = not queries.is_list[target]
            copies[row, row] = 0

        table = b"".join(self._relate(mention, overrides, hints) for mention in mentions)
        relations = np.frombuffer(table, np.uint8).reshape(-1, len(rows)).T.astype(np.int64, "C")
        for name, edit_turn in belief.edited.items():
            if row := queries.rows.get(name):
                relations[row, : sum(mention.turn <= edit_turn for mention in mentions)] = BARRED
        mention_features = [
            (
                mention.features[0],
                self._type_numbers[mention.features[1]],
                mention.features[2],
                2 * bisect(_AGE_STEPS, turn - mention.turn) + mention.speaker,
            )
            for mention in mentions
        ]
        return Features(rows, np.array(mention_features), values, relations, copies)

    def _relate(
        self, mention: Mention, overrides: dict[str, list[tuple[int, int]]], hints: Hints
    ) -> bytes | bytearray:
        """Return the mention's relation to each row. Bytes are faster than arrays of this size."""
        source = mention.features[0]
        if source == CandidateSource.SUMMARY:
            return self._barred
        column = bytearray(self._by_form.get(mention.form, self._barred))
        if mention.form < 0:
            column[-mention.form] = NEW
        elif source == CandidateSource.HELD_WORD:
            column = bytearray(self._barred)
        elif mention.form == TEXT_FORM:
            for row in self._known_rows.get(mention.key, ()):
                column[row] = KNOWN
        for name in hints.get_slots(get_key(mention.value)) if hints.values else ():
            row = self._queries.rows.get(name, DIALOGUE_ROW)
            is_closed = self._queries.item_types[row].is_closed
            if row and (column[row] or (is_closed and mention.form == TEXT_FORM)):
                column[row] = HINTED
        for row, relation in overrides.get(mention.key, ()):
            if column[row] or (source == CandidateSource.HELD_WORD and relation == HELD):
                column[row] = relation
        return column
