"""GLAD's network, with all the slots run together. Requests are the last slot.

Shapes: S slots, N texts, T words, V values, A acts, D the width of H.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hyst_training.backends.baselines.lstms import BiLstms, TextBatch
from hyst_training.backends.hyst.layers import MASKED
from hyst_training.recipe import GladRecipe

# Without an LSTM, H is the word vectors times this. Unscaled, the attention of every food would
# saturate on the mentioned food, and their scores would be equal.
NO_LSTM_SCALE = 0.25


class HiddenStates(NamedTuple):
    """H = local + gain * shared, left apart so that the shared part is not copied for each slot.

    A local part that is narrower than D counts as padded with zeros.
    """

    local: Tensor | None  # [S, N, T, D or less]
    shared: Tensor | None  # [N, T, D]
    gain: Tensor  # [S, 1, 1]
    padding: Tensor  # [S or 1, N, T, 1], to add to logits

    def dot(self, queries: Tensor) -> Tensor:
        """H · q for each of a slot's [S, Q, D] queries: [S, N, T, Q]."""
        (slots, count, _), (_, texts, words, _) = queries.shape, self.padding.shape
        parts = []
        if self.local is not None:
            local_queries = queries[..., : self._local_width].transpose(1, 2)
            parts.append(self.local.flatten(1, 2) @ local_queries)
        if self.shared is not None:
            products = self.shared.flatten(0, 1) @ (self.gain * queries).flatten(0, 1).T
            parts.append(products.view(-1, slots, count).transpose(0, 1))
        return sum(parts[1:], parts[0]).reshape(slots, texts, words, count)

    def pool(self, weights: Tensor, width: int) -> Tensor:
        """Return the sum of H over words, weighted by `weights` [S, N, T]: shape [S, N, D]."""
        parts = []
        if self.local is not None:
            pooled = (weights[..., None] * self.local).sum(2)
            parts.append(functional.pad(pooled, (0, width - self._local_width)))
        if self.shared is not None:
            parts.append(self.gain * (weights.transpose(0, 1) @ self.shared).transpose(0, 1))
        return sum(parts[1:], parts[0])

    @property
    def _local_width(self) -> int:
        assert self.local is not None
        return int(self.local.shape[3])


class Encoder(nn.Module):
    """The global-locally self-attentive encoder."""

    def __init__(self, recipe: GladRecipe, slots: int, inputs: int) -> None:
        super().__init__()
        self.without, self.dropout = recipe.without, nn.Dropout(recipe.dropout)
        self.width = inputs if recipe.without == "lstm" else 2 * recipe.width
        local_width = min(recipe.local_width or recipe.width, recipe.width)
        self.local = self.shared = None
        if recipe.without not in ("local", "lstm"):
            self.local = BiLstms(slots, inputs, local_width)
        if recipe.without not in ("global", "lstm"):
            self.shared = BiLstms(1, inputs, recipe.width)
        self.mix = nn.Parameter(torch.zeros(slots, 1, 1))
        # The paper's bias b is left out, since a softmax cancels it.
        self.attend_local = nn.Parameter(torch.randn(slots, 1, self.width) / self.width**0.5)
        self.attend_global = nn.Parameter(torch.randn(1, 1, self.width) / self.width**0.5)

    def get_beta(self) -> Tensor:
        if self.without in ("global", "local"):
            return torch.full_like(self.mix, float(self.without == "global"))
        return self.mix.sigmoid()

    def forward(self, texts: TextBatch) -> tuple[HiddenStates, Tensor]:
        """H, and c as [S, N, D]."""
        beta = self.get_beta()
        hidden = self._compute_hidden_states(texts, beta)
        queries = torch.cat([self.attend_local, self.attend_global.expand_as(self.attend_local)], 1)
        if self.without == "self-attention":
            queries = torch.zeros_like(queries)
        local, shared = (hidden.dot(queries) + hidden.padding).softmax(2).unbind(3)
        return hidden, self.dropout(hidden.pool(beta * local + (1 - beta) * shared, self.width))

    def _compute_hidden_states(self, texts: TextBatch, beta: Tensor) -> HiddenStates:
        padding = torch.where(texts.get_word_mask(), 0.0, MASKED)[..., None]
        local = beta[..., None] * self.dropout(self.local(texts)) if self.local else None
        if self.without == "global":
            return HiddenStates(local, None, beta, padding)
        merged, gain = texts.merge_groups(), 1 - beta
        if self.shared:
            shared = self.dropout(self.shared(merged)[0])
        else:
            shared, gain = merged.words[0][merged.ids[0]], torch.full_like(beta, NO_LSTM_SCALE)
        if len(texts.words) == 1:
            return HiddenStates(local, shared, gain, padding)
        # Each slot has different texts, so no part of H is shared.
        combined = gain[..., None] * shared.view(*texts.ids.shape, -1)
        if local is not None:
            combined = combined + functional.pad(local, (0, self.width - local.shape[3]))
        return HiddenStates(combined, None, gain, padding)


class Glad(nn.Module):
    def __init__(self, recipe: GladRecipe, slots: int, inputs: int) -> None:
        super().__init__()
        self.utterance, self.act, self.value = (Encoder(recipe, slots, inputs) for _ in range(3))
        # Equal initial weights encode a word alike in all three, so a value attends to its words.
        self.act.load_state_dict(self.utterance.state_dict())
        self.value.load_state_dict(self.utterance.state_dict())
        self.score = nn.Linear(self.utterance.width, 1)
        self.act_weight = nn.Parameter(torch.tensor(0.5))
        nn.init.constant_(self.score.bias, -4.0)

    def forward(
        self, utterances: TextBatch, acts: Tensor, act_mask: Tensor | float, values: Tensor
    ) -> Tensor:
        """Logits [S, N, V], from the acts' C [S, A, D] and the values' c [S, V, D].

        `act_mask` [N, A] excludes the acts of other texts.
        """
        hidden, summary = self.utterance(utterances)
        attention = (hidden.dot(values) + hidden.padding).softmax(2)
        # W (Σ p H) = Σ p (W H), and the second is far cheaper when there are many values.
        word_scores = hidden.dot(self.score.weight.expand(len(values), 1, -1))
        by_utterance = (word_scores.transpose(2, 3) @ attention)[:, :, 0] + self.score.bias
        by_act = (
            (summary @ acts.transpose(1, 2) + act_mask).softmax(2) @ acts @ values.transpose(1, 2)
        )
        logits: Tensor = by_utterance + self.act_weight * by_act
        return logits
