"""The input of the heads, and the layout of their output.

Both heads start with the same four columns. OVST then has one for each mention and one for each
slot's value; JST has one for each of the slot's listed values. OTHER stands for a value that the
head has no column for, and passes its probability to the other head.
"""

from array import array
from bisect import bisect
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hyst_models.backends.hyst.format1.layout import FeatureLayout
from hyst_models.backends.hyst.format1.spans import FORMS_BY_TYPE, Form
from hyst_models.decoding.mention import SYSTEM, USER, Mention
from hyst_models.decoding.options import get_cached_key
from hyst_models.dialogue.belief import DONTCARE, Belief
from hyst_models.matching.hints import NO_HINTS, Hints
from hyst_models.matching.keys import get_equality_key, split_items
from hyst_models.matching.lexicon import Lexicon, has_builtin_values
from hyst_models.schema import Schema
from hyst_models.slot_types.text import get_text_key

KEEP, CLEAR, ANY, OTHER = range(4)
FIXED_COUNT = 4

# A candidate's relation to a slot. The heads cannot choose a BARRED or a CURRENT candidate.
BARRED, CURRENT, NEW, KNOWN, HINTED = range(5)
_RELATION_COUNT = 5

_SLOT_FEATURE_COUNT = 4
_UNSET, _SET, _DONTCARE = range(3)
# A set of relations has a bit for each.
_RELATION_BITS = bytes.maketrans(
    bytes(range(_RELATION_COUNT)), bytes(1 << relation for relation in range(_RELATION_COUNT))
)
# By speaker and by the set of relations of that speaker's new mentions: the increment to a slot's
# features.
_NEW_MENTION_FEATURES = [
    (1 + speaker)
    * np.array(
        [
            (0, 0, bits >> CURRENT & 1, 4 if bits >> KNOWN else bits >> NEW)
            for bits in range(1 << _RELATION_COUNT)
        ]
    )
    for speaker in (SYSTEM, USER)
]


class Features(NamedTuple):
    """For S slots and M mentions, the last of which is padding, so that M is never 0."""

    mention_features: NDArray[np.int64]  # [M, 6]
    slot_features: NDArray[np.int64]  # [S, 4]
    relations: NDArray[np.int64]  # [S, M + S]
    current_value_indexes: NDArray[np.int64]  # [S]: the JST column of the slot's value, or -1


# The names of the fields of `Features` in heads.onnx.
INPUT_NAMES = ("mention_traits", "slot_traits", "relations", "held")


class FeatureBuilder:
    def __init__(self, schema: Schema, lexicon: Lexicon, layout: FeatureLayout) -> None:
        self._lexicon = lexicon
        self.slot_names = [slot.name for slot in schema.slots]
        self._slot_indexes = {name: index for index, name in enumerate(self.slot_names)}
        self._forms = [FORMS_BY_TYPE.get(slot.type) for slot in schema.slots]
        self._can_be_copied = [not has_builtin_values(slot) for slot in schema.slots]
        # Whether the slot has too many possible values for JST's list to cover.
        self.is_open = [form in (Form.TEXT, Form.TIME) for form in self._forms]
        # The schema lists the most frequent values first.
        self.jst_values = [
            [value for value in slot.values if len(split_items(value)) == 1][
                : layout.jst_value_count
            ]
            for slot in schema.slots
        ]
        # By slot, then by a value's equality key.
        self.jst_columns = [
            {get_text_key(value): column for column, value in enumerate(values, FIXED_COUNT)}
            | {DONTCARE: ANY}
            for values in self.jst_values
        ]
        self._age_bounds = layout.age_bounds
        self._age_offset = layout.slot_offsets[1]
        self._mention_offsets = np.array(layout.mention_offsets)
        self._padding_features = (-self._mention_offsets).tolist()
        self._initial_slot_features = array("q", layout.slot_offsets) * len(self.slot_names)
        self._no_current_values = array("q", [-1]) * len(self.slot_names)
        self._relations_by_form = [
            bytes(NEW if slot_form == form else BARRED for slot_form in self._forms)
            for form in Form
        ]
        self._relate_cached = lru_cache(maxsize=2_000)(partial(self._relate, hints=NO_HINTS))

    def _relate(self, key: str, form: int, hints: Hints) -> bytes:
        """Return a value's relation to each slot. Bytes are faster than arrays of this size."""
        if len(item_keys := split_items(key)) > 1:
            columns = (self._relate(item_key, form, hints) for item_key in item_keys)
            return bytes(map(min, *columns, strict=True))
        column = _set_relation(
            self._relations_by_form[form], self._lexicon.slots.get(key, ()), KNOWN
        )
        if hints.values and (slots := hints.get_slots(key)):
            hinted = [self._slot_indexes[slot] for slot in slots if slot in self._slot_indexes]
            return _set_relation(column, hinted, HINTED)
        return column

    def build(self, mentions: list[Mention], belief: Belief, hints: Hints) -> Features:
        """Return the features for the turn that follows `belief`."""
        turn_number, slot_count = belief.turn + 1, len(self.slot_names)
        first_slot_column = len(mentions) + 1
        # Setting an element of an `array` is several times faster than one of a numpy array.
        slot_features, current_indexes = self._initial_slot_features[:], self._no_current_values[:]
        candidates = [(column, m.key, m.form, m.value) for column, m in enumerate(mentions)]
        # The slots that have a value with this matching key, each with its equality key.
        slots_by_key: dict[str, list[tuple[int, str]]] = {}
        for name, current in belief.slots.items():
            if (index := self._slot_indexes.get(name)) is None:
                continue
            key, equality_key = get_cached_key(current.value), get_equality_key(current.value)
            age = max(turn_number - current.turn, 1)
            slot_features[index * _SLOT_FEATURE_COUNT] = _DONTCARE if key == DONTCARE else _SET
            age_feature = self._age_offset + bisect(self._age_bounds, age)
            slot_features[index * _SLOT_FEATURE_COUNT + 1] = age_feature
            current_indexes[index] = self.jst_columns[index].get(equality_key, -1)
            if key != DONTCARE and self._can_be_copied[index]:
                slots_by_key.setdefault(key, []).append((index, equality_key))
                form = self._forms[index] or Form.TEXT
                candidates.append((first_slot_column + index, key, form, current.value))

        # [M + S, S], the transpose of the result.
        table = bytearray((first_slot_column + slot_count) * slot_count)
        relate = partial(self._relate, hints=hints) if hints.values else self._relate_cached
        for column, key, form_number, value in candidates:
            offset = column * slot_count
            table[offset : offset + slot_count] = relate(key, form_number)
            for index, equality_key in slots_by_key.get(key, ()):
                if equality_key == get_equality_key(value):
                    table[offset + index] = CURRENT
        relations = np.frombuffer(table, np.uint8).reshape(-1, slot_count)
        for name, edit_turn in belief.edited.items():
            if (index := self._slot_indexes.get(name)) is not None:
                relations[: sum(m.turn <= edit_turn for m in mentions), index] = BARRED

        relation_sets = [0, 0]
        for column, mention in enumerate(mentions):
            if mention.turn >= turn_number:
                row = table[column * slot_count : (column + 1) * slot_count]
                relation_sets[mention.speaker] |= int.from_bytes(row.translate(_RELATION_BITS))
        slot_matrix = np.ndarray((slot_count, _SLOT_FEATURE_COUNT), np.int64, slot_features)
        for speaker, bits in enumerate(relation_sets):
            if bits:
                by_slot = np.frombuffer(bits.to_bytes(slot_count), np.uint8)
                slot_matrix += _NEW_MENTION_FEATURES[speaker].take(by_slot, 0)

        rows: list[int] = []
        for mention in mentions:
            rows += mention.features
            rows.append(2 * bisect(self._age_bounds, turn_number - mention.turn) + mention.speaker)
        rows += self._padding_features
        shape = first_slot_column, len(self._padding_features)
        return Features(
            np.ndarray(shape, np.int64, array("q", rows)) + self._mention_offsets,
            slot_matrix,
            relations.T.astype(np.int64, order="C"),
            np.frombuffer(current_indexes, np.int64),
        )


def _set_relation(column: bytes, slot_indexes: Iterable[int], relation: int) -> bytes:
    updated = bytearray(column)
    for index in slot_indexes:
        updated[index] = relation
    return bytes(updated)
