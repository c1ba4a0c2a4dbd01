"""The negative log-likelihood losses of the published JST and OVST."""

from collections import Counter
from itertools import accumulate
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from hyst_models.backends.baselines.lstm_inputs import (
    UNKNOWN,
    Candidates,
    Indexer,
    Vocabulary,
    get_act_name,
)
from hyst_models.backends.baselines.vocabulary import get_plain_words
from hyst_models.inference.tracker import REBUILD_TURN_COUNT
from hyst_training.backends.baselines.dataset import TrainingDataset, TrainingExample
from hyst_training.backends.baselines.lstm_network import Jst, Ovst
from hyst_training.trainer import DEVICE

# A rarer word is mapped to the unknown word, which trains that embedding.
_MIN_USE_COUNT = 2
_IGNORED = -1


class EncodedTurn(NamedTuple):
    words: list[int]
    acts: list[list[int]]
    # For each slot, the index of its correct class among all JST's classes.
    classes: list[int]
    keys: list[str]
    # One row for each of OVST's decisions: the candidate, the slot, and whether it is correct.
    decisions: NDArray[np.int64]


type Batch = list[list[EncodedTurn]]


class LstmLoss:
    def __init__(self, dataset: TrainingDataset) -> None:
        self._ontology = dataset.ontology
        word_counts = Counter(
            word for source in dataset.turns for word in get_plain_words(source.user)
        )
        words = {
            word
            for values in self._ontology.values
            for value in values.values()
            for word in get_plain_words(value)
        }
        words.update(word for word in dataset.public_words if word_counts[word] >= _MIN_USE_COUNT)
        acts = {
            get_act_name(act) for source in dataset.turns for acts in source.acts for act in acts
        }
        self.vocabulary = Vocabulary(words=sorted(words), acts=sorted(acts))
        self.word_rows, self.act_rows = (UNKNOWN + 1 + len(x) for x in (words, acts))
        self.sizes = [1 + len(values) for values in self._ontology.values]
        self._starts = [0, *accumulate(self.sizes)]
        self._classes = [
            {key: start + index for index, key in enumerate(values, 1)}
            for start, values in zip(self._starts, self._ontology.values, strict=False)
        ]
        self.indexer = Indexer(self._ontology, self.vocabulary)
        self.dialogues = [
            self._encode_dialogue(dialogue[-REBUILD_TURN_COUNT:]) for dialogue in dataset.dialogues
        ]

    def _encode_dialogue(self, sources: list[TrainingExample]) -> list[EncodedTurn]:
        examples = []
        candidates: Candidates = {}
        for turn, source in enumerate(sources):
            candidates = self.indexer.update_candidates(
                candidates, source.system, source.user, turn
            )
            classes, decisions = [_IGNORED] * len(self.sizes), []
            if source.state is not None:
                classes = self._starts[:-1]
                for slot, keys in source.state.items():
                    classes[slot] = max(self._classes[slot].get(key, _IGNORED) for key in keys)
                # Predicting a slot's current value changes nothing, so the loss ignores it.
                decisions = [
                    (index, slot, is_correct)
                    for index, key in enumerate(candidates)
                    for slot in self.indexer.slots_by_key[key]
                    if (is_correct := key in source.changed.get(slot, ()))
                    or key not in source.state.get(slot, ())
                ]
            acts = [self.indexer.encode_acts(acts) for acts in source.acts]
            table = np.array(decisions, np.int64).reshape(-1, 3)
            examples.append(
                EncodedTurn(
                    self.indexer.encode_utterance(source.user), acts, classes, [*candidates], table
                )
            )
        return examples

    def compute_jst_loss(self, network: Jst, batch: Batch) -> Tensor:
        turns = [example for dialogue in batch for example in dialogue]
        _, dialogue = network.context([turn.words for turn in turns], [*map(len, batch)])
        classes = torch.tensor([turn.classes for turn in turns], device=DEVICE)
        log_probabilities: Tensor = network(dialogue).gather(1, classes.clamp(min=0))
        return -(log_probabilities * (classes != _IGNORED)).sum() / len(turns)

    def compute_ovst_loss(self, network: Ovst, batch: Batch) -> Tensor:
        turns, random = (
            [example for dialogue in batch for example in dialogue],
            Random(torch.initial_seed()),
        )
        acts = [torch.tensor(random.choice(turn.acts), device=DEVICE) for turn in turns]
        utterance, dialogue = network.context([turn.words for turn in turns], [*map(len, batch)])
        features = network.compute_features(
            utterance,
            dialogue,
            nn.utils.rnn.pad_sequence(acts),
            torch.tensor([*map(len, acts)], device=DEVICE),
        )
        rows: dict[str, int] = {}
        candidates = [
            np.array([rows.setdefault(key, len(rows)) for key in turn.keys])[turn.decisions[:, 0]]
            for turn in turns
        ]
        _, slots, is_correct = np.concatenate([turn.decisions for turn in turns]).T
        turn_indexes = np.repeat(np.arange(len(turns)), [*map(len, candidates)])
        arrays = (
            self.indexer.build_pairs(list(rows)).words,
            turn_indexes,
            np.concatenate(candidates),
            slots,
            is_correct,
        )
        *inputs, targets = (torch.tensor(array, device=DEVICE) for array in arrays)
        logits = network(features, *inputs)
        total = functional.binary_cross_entropy_with_logits(
            logits, targets.float(), reduction="sum"
        )
        return total / len(turns)
