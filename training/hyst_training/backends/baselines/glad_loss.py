"""GLAD's loss: one binary decision for each pair of a slot and a value."""

from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hyst_models.backends.baselines.glad import SENTINEL, WINDOW_WORDS, get_act_words
from hyst_models.backends.baselines.vocabulary import (
    END_TOKEN,
    START_TOKEN,
    WordVectors,
    get_plain_words,
)
from hyst_models.schema import split_identifier
from hyst_models.text.words import split_words
from hyst_training.backends.baselines.dataset import TrainingDataset
from hyst_training.backends.baselines.glad_network import Glad
from hyst_training.backends.baselines.lstms import TextBatch
from hyst_training.backends.hyst.layers import MASKED
from hyst_training.labels.slot_groups import is_name_slot
from hyst_training.recipe import GladRecipe
from hyst_training.trainer import DEVICE

# A batch scores the values that it mentions or is labelled with, and this many more per slot.
_SAMPLED_VALUE_COUNT = 10
_PAIR_WORDS = 8

type Pair = tuple[int, int]


class EncodedTurn(NamedTuple):
    words: list[str]
    hypotheses: list[tuple[list[str], float]]
    acts: list[list[tuple[str, ...]]]
    correct: list[Pair]
    # Predicting a slot's current value changes nothing, so the loss ignores these pairs.
    current: list[Pair]
    mentioned: list[Pair]
    has_state: bool
    has_requests: bool


def list_pair_words(dataset: TrainingDataset) -> list[list[list[str]]]:
    """Return the words of each slot's pairs. The request slot's last pair is never correct."""
    names = [*dataset.ontology.names, "request"]
    values = [list(values.values()) for values in dataset.ontology.values]
    values.append([*map(split_identifier, dataset.schema.requestable), ""])
    return [
        [
            get_plain_words(f"{split_identifier(name)} {value}")[:_PAIR_WORDS] or [START_TOKEN]
            for value in items
        ]
        for name, items in zip(names, values, strict=True)
    ]


class GladLoss:
    def __init__(
        self,
        dataset: TrainingDataset,
        words: list[list[list[str]]],
        vectors: WordVectors,
        recipe: GladRecipe,
    ) -> None:
        """`words` is the result of `list_pair_words(dataset)`."""
        self._vectors, self._recipe = vectors, recipe
        self._pairs = words
        ontology = dataset.ontology
        # The words of each value of each text slot.
        self._names = {
            index: [*map(get_plain_words, ontology.values[index].values())]
            for index, slot in enumerate(dataset.schema.slots)
            if is_name_slot(slot)
        }
        columns = [{key: index for index, key in enumerate(values)} for values in ontology.values]
        requests = {name: index for index, name in enumerate(dataset.schema.requestable)}

        def list_pairs(labels: dict[int, list[str]]) -> list[Pair]:
            return [
                (s, columns[s][k]) for s, keys in labels.items() for k in keys if k in columns[s]
            ]

        self.examples = []
        for source in dataset.turns:
            keys = ontology.find_keys(
                split_words(". ".join([source.user, *dict(source.hypotheses)]))
            )
            correct = list_pairs(source.changed)
            current = [pair for pair in list_pairs(source.state or {}) if pair not in correct]
            requested = [
                (len(columns), requests[r]) for r in source.requested or () if r in requests
            ]
            self.examples.append(
                EncodedTurn(
                    get_plain_words(source.user)[:WINDOW_WORDS],
                    [
                        (get_plain_words(text)[:WINDOW_WORDS], weight)
                        for text, weight in source.hypotheses
                    ],
                    [[*map(get_act_words, (SENTINEL, *acts))] for acts in source.acts],
                    correct + requested,
                    current,
                    [(slot, columns[slot][key]) for key in keys for slot in ontology.slots[key]],
                    source.state is not None,
                    source.requested is not None,
                )
            )

    def embed_words(self, words: list[str]) -> Tensor:
        return torch.from_numpy(self._vectors.embed_words(words)).to(DEVICE)

    def create_batches(self, size: int, random: Random) -> list[list[EncodedTurn]]:
        """Return shuffled batches of turns with similar lengths, which reduces padding."""
        ordered = sorted(
            self.examples, key=lambda example: (len(example.words) + 2) * random.uniform(1, 2.5)
        )
        groups = [ordered[index : index + size] for index in range(0, len(ordered), size)]
        return random.sample(groups, len(groups))

    def __call__(self, network: Glad, batch: list[EncodedTurn]) -> Tensor:
        """Return the mean loss per turn."""
        random = Random(torch.initial_seed())
        batch = [self._swap_name(example, random) for example in batch]
        texts, turn_indexes, text_weights = self._sample_utterances(batch, random)
        rows: dict[tuple[str, ...], int] = {}
        items = [
            [rows.setdefault(a, len(rows)) for a in random.choice(example.acts)]
            for example in batch
        ]
        act_mask = np.full((len(batch), len(rows)), MASKED, np.float32)
        for turn, acts in enumerate(items):
            act_mask[turn, acts] = 0
        selected, targets, weights = self._build_targets(batch, random)
        pairs = [
            [self._pairs[slot][index] for index in indexes] for slot, indexes in enumerate(selected)
        ]
        logits = network(
            TextBatch.from_groups([texts], self.embed_words),
            network.act(TextBatch.from_groups([list(rows)], self.embed_words))[1],
            torch.from_numpy(act_mask[turn_indexes]).to(DEVICE),
            network.value(TextBatch.from_groups(pairs, self.embed_words))[1],
        )
        pooling = torch.zeros(len(batch), len(texts))
        pooling[turn_indexes, torch.arange(len(texts))] = torch.tensor(text_weights)
        logits = pooling.to(DEVICE) @ logits
        total = functional.binary_cross_entropy_with_logits(
            logits, targets, weights, reduction="sum"
        )
        return total / len(batch)

    def _swap_name(self, example: EncodedTurn, random: Random) -> EncodedTurn:
        """Replace a name with another value of its slot, since most names are too rare to learn."""
        named = [(slot, value) for slot, value in example.correct if value and slot in self._names]
        if not named or example.hypotheses or random.random() >= self._recipe.swapped:
            return example
        slot, value = old = random.choice(named)
        new, words = (slot, random.randrange(1, len(self._names[slot]))), example.words
        name = self._names[slot][value]
        for index in range(len(words)):
            if words[index : index + len(name)] == name:
                return example._replace(
                    words=[*words[:index], *self._names[slot][new[1]], *words[index + len(name) :]],
                    correct=[new if pair == old else pair for pair in example.correct],
                    current=[*(pair for pair in example.current if pair != new), old],
                )
        return example

    def _sample_utterances(
        self, batch: list[EncodedTurn], random: Random
    ) -> tuple[list[list[str]], list[int], list[float]]:
        """Return each text to score, its turn's index, and its weight in that turn's logits."""
        texts, turn_indexes, text_weights, dropout = [], [], [], self._recipe.word_dropout
        for turn, example in enumerate(batch):
            uses_asr = example.hypotheses and random.random() < self._recipe.from_asr
            for words, weight in example.hypotheses if uses_asr else [(example.words, 1.0)]:
                texts.append(
                    [
                        START_TOKEN,
                        *(word * (random.random() >= dropout) for word in words),
                        END_TOKEN,
                    ]
                )
                turn_indexes.append(turn)
                text_weights.append(weight)
        return texts, turn_indexes, text_weights

    def _build_targets(
        self, batch: list[EncodedTurn], random: Random
    ) -> tuple[list[list[int]], Tensor, Tensor]:
        """Return each slot's value indexes, then the targets and weights, both [S, N, V]."""
        required: list[set[int]] = [{0} for _ in self._pairs]
        for slot, value in (
            pair for example in batch for pair in example.correct + example.mentioned
        ):
            required[slot].add(value)
        shape = len(required), len(batch), max(map(len, required)) + _SAMPLED_VALUE_COUNT
        targets, weights = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        selected = []
        for slot, pairs in enumerate(self._pairs):
            rest = [index for index in range(len(pairs)) if index not in required[slot]]
            others = random.sample(rest, min(_SAMPLED_VALUE_COUNT, len(rest)))
            selected.append(
                sorted([*required[slot], *others], key=lambda index: -len(pairs[index]))
            )
            # A sampled value is weighted to represent the values that were not sampled.
            weights[slot, :, : len(selected[-1])] = [
                1 if index in required[slot] else len(rest) / len(others) for index in selected[-1]
            ]
        columns = {
            (slot, index): c
            for slot, indexes in enumerate(selected)
            for c, index in enumerate(indexes)
        }
        for turn, example in enumerate(batch):
            for pair in example.correct:
                targets[pair[0], turn, columns[pair]] = 1
            for pair in filter(columns.__contains__, example.current):
                weights[pair[0], turn, columns[pair]] = 0
            weights[:-1, turn] *= example.has_state
            weights[-1, turn] *= example.has_requests
        max_value_count = max(map(len, selected))
        stacked = torch.from_numpy(np.stack([targets, weights])[..., :max_value_count]).to(DEVICE)
        return selected, stacked[0], stacked[1]
