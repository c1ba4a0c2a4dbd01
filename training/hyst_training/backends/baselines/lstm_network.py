"""The two networks of HyST as published.

Shapes: T turns, S slots, C candidates, P pairs of a turn's candidate and a slot.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from hyst_models.backends.baselines.lstm_inputs import PADDING
from hyst_training.backends.baselines.lstms import BiLstms, TextBatch
from hyst_training.recipe import LstmRecipe


class Context(nn.Module):
    """E, from a biLSTM over an utterance, and Z, from an LSTM over the dialogue's Es."""

    def __init__(self, recipe: LstmRecipe, words: int, utterance: int, dialogue: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(recipe.dropout)
        self.words = nn.Embedding(words, recipe.word_width, padding_idx=PADDING)
        self.utterance = BiLstms(1, recipe.word_width, utterance)
        self.dialogue = nn.LSTM(2 * utterance, dialogue)
        with torch.no_grad():
            # Only final states are used, so the input gates start nearly shut and the forget gates
            # open.
            for bias in (self.utterance.bias, self.dialogue.get_parameter("bias_hh_l0")):
                input_gate, forget_gate, _, _ = bias.chunk(4, -1)
                input_gate.fill_(-2)
                forget_gate.fill_(3)

    def encode(self, texts: TextBatch) -> Tensor:
        """E: the forward LSTM's state at the last word, and the backward one's at the first."""
        texts = texts._replace(words=self.dropout(texts.words))
        forward, backward = self.utterance(texts)[0].chunk(2, -1)
        last = forward[torch.arange(len(forward), device=forward.device), texts.lengths[0] - 1]
        encoded: Tensor = self.dropout(torch.cat([last, backward[:, 0]], -1))
        return encoded

    def forward(self, utterances: list[list[int]], lengths: list[int]) -> tuple[Tensor, Tensor]:
        """E and Z for all the turns of dialogues of these lengths."""
        device = self.words.weight.device
        encoded = self.encode(
            TextBatch.from_groups(
                [utterances], lambda ids: self.words(torch.tensor(ids, device=device))
            )
        )
        states, _ = self.dialogue(nn.utils.rnn.pad_sequence(list(torch.split(encoded, lengths))))
        is_turn = torch.arange(len(states)) < torch.tensor(lengths)[:, None]
        return encoded, states.transpose(0, 1)[is_turn.to(device)]

    def step(self, state: Tensor, words: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """E and Z for one more turn, and the dialogue LSTM's next [2, width] state."""
        encoded = self.encode(TextBatch.from_vectors(self.words(words)))
        _, (hidden, cell) = self.dialogue(encoded[None], (state[None, :1], state[None, 1:]))
        return encoded, hidden[0], torch.cat([hidden[0], cell[0]])


class Jst(nn.Module):
    def __init__(self, recipe: LstmRecipe, words: int, sizes: list[int]) -> None:
        """`sizes` counts each slot's classes: none, then its values."""
        super().__init__()
        self.sizes = sizes
        self.context = Context(recipe, words, recipe.jst_utterance, recipe.jst_dialogue)
        self.out = nn.Linear(recipe.jst_dialogue, sum(sizes))
        with torch.no_grad():
            self.out.weight.mul_(3)
            for bias in torch.split(self.out.bias, sizes):
                bias[0] = 2 + math.log(len(bias))

    def forward(self, dialogue: Tensor) -> Tensor:
        """Return the concatenated log probabilities of all slots, from Z."""
        logits = torch.split(self.out(dialogue), self.sizes, -1)
        return torch.cat([slot_logits.log_softmax(-1) for slot_logits in logits], -1)


class Ovst(nn.Module):
    def __init__(self, recipe: LstmRecipe, words: int, acts: int, slots: int) -> None:
        super().__init__()
        self.slots, self.units = slots, recipe.feed_forward
        self.context = Context(recipe, words, recipe.ovst_utterance, recipe.ovst_dialogue)
        self.acts = nn.Embedding(acts, recipe.act_width)
        self.act_lstm = nn.LSTM(recipe.act_width, recipe.act_lstm)
        # Every slot's first layer, split so that each context and candidate is projected only once.
        features = 2 * recipe.ovst_utterance + recipe.ovst_dialogue + recipe.act_lstm
        self.from_context = nn.Linear(features, slots * self.units)
        self.from_candidate = nn.Linear(recipe.word_width, slots * self.units, bias=False)
        self.out = nn.Parameter(torch.randn(slots, self.units) / self.units**0.5)
        self.bias = nn.Parameter(torch.full((slots,), -4.0))

    def compute_features(
        self, utterance: Tensor, dialogue: Tensor, acts: Tensor, counts: Tensor
    ) -> Tensor:
        """[E; Z; A], from [A, T] acts, of which each turn has `counts`."""
        states, _ = self.act_lstm(self.acts(acts))
        last = states[counts - 1, torch.arange(len(counts), device=acts.device)]
        return torch.cat([utterance, dialogue, last], -1)

    def forward(
        self, features: Tensor, words: Tensor, turns: Tensor, candidates: Tensor, slots: Tensor
    ) -> Tensor:
        """Return a logit for each of the P pairs, from [T, features] and candidates [C, words]."""
        counts = (words != PADDING).sum(1, keepdim=True)
        vectors = self.context.words(words).sum(1) / counts

        def select_rows(layers: Tensor, rows: Tensor) -> Tensor:
            return layers.view(-1, self.units).index_select(0, rows * self.slots + slots)

        hidden = select_rows(self.from_context(features), turns) + select_rows(
            self.from_candidate(vectors), candidates
        )
        return (hidden.relu() * functional.embedding(slots, self.out)).sum(-1) + self.bias[slots]
