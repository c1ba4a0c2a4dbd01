"""The inputs of the published HyST's networks, for both training and serving."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from hyst_models.backends.baselines.acts import SystemAct
from hyst_models.backends.baselines.ontology import Ontology
from hyst_models.backends.baselines.vocabulary import get_plain_words
from hyst_models.dialogue.belief import DONTCARE
from hyst_models.text.words import split_words

PADDING, UNKNOWN = 0, 1
MAX_UTTERANCE_WORDS = 30

_CONSTANT_CANDIDATES = ("yes", "no", DONTCARE)
_MAX_CANDIDATES = 64
_CANDIDATE_WORDS = 8
# Two slots take each other's values if they share this fraction of the shorter list.
_MIN_SHARED_FRACTION = 0.3

# Each candidate's key, with the turn that last mentioned it.
type Candidates = dict[str, int]


class Vocabulary(BaseModel):
    """The rows of the two embedding tables, after PADDING and UNKNOWN."""

    words: list[str]
    acts: list[str]


class Pairs(NamedTuple):
    """OVST's binary decisions, each for a candidate and a slot."""

    keys: list[str]
    words: NDArray[np.int64]  # [candidates, words]
    candidates: NDArray[np.int64]  # [pairs]
    slots: NDArray[np.int64]  # [pairs]


def get_act_name(act: SystemAct) -> str:
    return f"{act.act} {act.slot}".lower()


class Indexer:
    def __init__(self, ontology: Ontology, vocabulary: Vocabulary) -> None:
        self._ontology = ontology
        self._word_ids = {word: row for row, word in enumerate(vocabulary.words, UNKNOWN + 1)}
        self._act_ids = {act: row for row, act in enumerate(vocabulary.acts, UNKNOWN + 1)}
        self.spellings = {k: v for values in reversed(ontology.values) for k, v in values.items()}
        value_keys = [values.keys() - {DONTCARE} for values in ontology.values]
        similar_slots = [{index} for index in range(len(value_keys))]
        for first, second in combinations(range(len(value_keys)), 2):
            if len(value_keys[first] & value_keys[second]) > _MIN_SHARED_FRACTION * min(
                len(value_keys[first]), len(value_keys[second])
            ):
                similar_slots[first].add(second)
                similar_slots[second].add(first)
        self.slots_by_key = {
            key: sorted(set().union(*(similar_slots[index] for index in slots)))
            for key, slots in ontology.slots.items()
        }
        self._candidate_word_ids = {
            key: [*self._get_word_ids(value), *[PADDING] * _CANDIDATE_WORDS][:_CANDIDATE_WORDS]
            for key, value in self.spellings.items()
        }

    def _get_word_ids(self, text: str) -> list[int]:
        return [self._word_ids.get(word, UNKNOWN) for word in get_plain_words(text)] or [UNKNOWN]

    def encode_utterance(self, text: str) -> list[int]:
        return self._get_word_ids(text)[:MAX_UTTERANCE_WORDS]

    def encode_acts(self, acts: tuple[SystemAct, ...]) -> list[int]:
        return [self._act_ids.get(get_act_name(act), UNKNOWN) for act in acts] or [PADDING]

    def update_candidates(
        self, before: Candidates, system: str, user: str, turn: int
    ) -> Candidates:
        """Return the known values mentioned so far, the latest last."""
        keys = self._ontology.find_keys(split_words(system)) + self._ontology.find_keys(
            split_words(user)
        )
        keys += [key for key in _CONSTANT_CANDIDATES if key in self.slots_by_key]
        current = dict.fromkeys(keys, turn)
        earlier = [(key, last_turn) for key, last_turn in before.items() if key not in current]
        return dict([*earlier, *current.items()][-_MAX_CANDIDATES:])

    def build_pairs(self, keys: list[str]) -> Pairs:
        pairs = [(index, slot) for index, key in enumerate(keys) for slot in self.slots_by_key[key]]
        words = np.array([self._candidate_word_ids[key] for key in keys], np.int64)
        return Pairs(keys, words, *np.array(pairs, np.int64).T.copy())
