"""The lexicon: a schema's known values and their synonyms, found in text."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from hyst_models.matching.boundaries import include_suffix, splits_value
from hyst_models.matching.keys import split_items
from hyst_models.matching.spellings import Match, drop_truncated_names, select_spelling
from hyst_models.schema import Schema, Slot
from hyst_models.text.english import VOWELS
from hyst_models.text.words import KeyIndex, Words, get_key, get_word_keys

_REPEATED_LETTER = re.compile(r"(.)\1{2,}")
# A shorter word of a name is never corrected.
_MIN_NAME_WORD_LENGTH = 6
# A word of at least this length, in a closed value, is matched in spite of two edits.
_MIN_LENGTH_FOR_TWO_EDITS = 8


def has_builtin_values(slot: Slot) -> bool:
    """Return whether the slot's type fixes its values. Such a value is inferred, not quoted."""
    return bool(slot.type_class().get_closed_values())


class Lexicon:
    def __init__(self, schema: Schema, is_word: Callable[[str], bool]) -> None:
        """`is_word` identifies a common word, which is never corrected as a typo."""
        self._is_word = is_word
        # Slot indexes by a value's key. Tuples take a third of the memory of lists.
        self.slots: dict[str, tuple[int, ...]] = {}
        self._spellings: dict[str, tuple[str, ...]] = {}
        # By a synonym's key, then by the value's key.
        self._values_by_synonym: dict[str, dict[str, str]] = {}
        # Each word of a value, and whether it occurs only in open slots' values.
        self._is_name_word: dict[str, bool] = {}
        for index, slot in enumerate(schema.slots):
            if not has_builtin_values(slot):
                self._add_slot(index, slot)
        self._index = KeyIndex(self._spellings | self._values_by_synonym)
        # By initial and length.
        self._word_groups: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
        for word in self._is_name_word:
            self._word_groups[word[0], len(word)].append(word)
        self._correct_cached = lru_cache(maxsize=20_000)(self._correct_word)

    def _add_slot(self, index: int, slot: Slot) -> None:
        slot_type, indexes = slot.type_class, (index,)
        # The values of any other type are found by its parser.
        for value in slot.values if slot_type.accepts_spans or slot_type.is_closed else ():
            if len(split_items(value)) == 1 and (key := self._add_words(value, slot)):
                self.slots[key] = self.slots.get(key, ()) + indexes
                if value not in (spellings := self._spellings.get(key, ())):
                    self._spellings[key] = (*spellings, value)
        for value, synonyms in slot.synonyms.items():
            for synonym in synonyms:
                key = self._add_words(synonym, slot)
                self._values_by_synonym.setdefault(key, {})[get_key(value)] = value

    def _add_words(self, value: str, slot: Slot) -> str:
        """Add the words of `value` as targets of typo correction, and return its key."""
        keys, is_name = get_word_keys(value), not slot.type_class.is_closed
        for word in filter(str.isalpha, keys):
            self._is_name_word[word] = is_name and self._is_name_word.get(word, True)
        return "".join(keys)

    def find(self, words: Words) -> list[Match]:
        """Return every known value in `words`, nested ones included."""
        return drop_truncated_names(words, list(self._find_all(words)))

    def _find_all(self, words: Words) -> Iterator[Match]:
        exact = list(self._index.find(words.keys))
        for start, end, key in exact:
            if splits_value(words, start, end):
                continue
            if spellings := self._spellings.get(key):
                full_end = include_suffix(words, end)
                if value := select_spelling(words.span(start, full_end), spellings):
                    yield Match(start, full_end, value, key, "exact")
            for value_key, value in self._values_by_synonym.get(key, {}).items():
                if value_key != key:
                    yield Match(start, end, value, value_key, "synonym")
        corrected = [self._correct_cached(key) if 3 < len(key) < 30 else key for key in words.keys]
        if corrected == words.keys:
            return
        exact_spans = {(start, end) for start, end, _ in exact}
        for start, end, key in self._index.find(corrected):
            if (start, end) not in exact_spans and not splits_value(words, start, end):
                known = {key: self._spellings[key][0]} if key in self._spellings else None
                for value_key, value in (known or self._values_by_synonym[key]).items():
                    yield Match(start, end, value, value_key, "typo")

    def _correct_word(self, word: str) -> str:
        if word in self._is_name_word or not word.isalpha() or self._is_word(word):
            return word
        word = _REPEATED_LETTER.sub(r"\1\1", word)
        targets = [
            target
            for length in range(len(word) - 2, len(word) + 3)
            for target in self._word_groups.get((word[0], length), ())
        ]
        for target, edits, _ in process.extract(word, targets, scorer=OSA.distance, score_cutoff=2):
            if self._is_name_word[target]:
                if edits <= 1 and _is_typo_of_name(word, target):
                    return target
            elif edits <= 1 or len(target) >= _MIN_LENGTH_FOR_TWO_EDITS:
                return target
        return word


def _is_typo_of_name(word: str, name: str) -> bool:
    """For a `word` one edit from `name`. A substituted consonant makes another name."""
    if len(name) < _MIN_NAME_WORD_LENGTH:
        return False
    if len(word) != len(name) or sorted(word) == sorted(name):
        return True
    return all(a == b or {a, b} <= VOWELS for a, b in zip(word, name, strict=True))
