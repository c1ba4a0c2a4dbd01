"""Bidirectional LSTMs that run as one batch, since GLAD has one for each slot."""

import copy
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn


class TextBatch(NamedTuple):
    """N texts for each of G LSTMs or, with G = 1, the same N for all of them.

    Each distinct word's vector is stored once, so it is multiplied by the input weights once.
    """

    words: Tensor  # [G, U, D]
    ids: Tensor  # [G, N, T]
    lengths: Tensor  # [G, N]

    @classmethod
    def from_groups[Word: Hashable](
        cls, groups: Sequence[Sequence[Sequence[Word]]], embed: Callable[[list[Word]], Tensor]
    ) -> TextBatch:
        """A group with fewer texts than the others is padded with texts of one word."""
        longest = max(len(text) for group in groups for text in group)
        ids = np.zeros((len(groups), max(map(len, groups)), longest), np.int64)
        lengths, words = np.ones(ids.shape[:2], np.int64), []
        for index, group in enumerate(groups):
            rows: dict[Word, int] = {}
            for text_index, text in enumerate(group):
                ids[index, text_index, : len(text)] = [
                    rows.setdefault(word, len(rows)) for word in text
                ]
                lengths[index, text_index] = len(text)
            words.append(embed(list(rows)))
        table = nn.utils.rnn.pad_sequence(words, batch_first=True)
        return cls(table, *(torch.from_numpy(x).to(table.device) for x in (ids, lengths)))

    @classmethod
    def from_vectors(cls, words: Tensor) -> TextBatch:
        """Return a batch of one text, from its [T, D] vectors."""
        ids = torch.arange(words.shape[0])[None, None]
        return cls(words[None], ids, ids[..., -1] + 1)

    def merge_groups(self) -> TextBatch:
        """Return the texts of all groups as one group."""
        starts = torch.arange(len(self.words), device=self.ids.device) * self.words.shape[1]
        ids = self.ids + starts[:, None, None]
        return TextBatch(*(x.flatten(0, 1)[None] for x in (self.words, ids, self.lengths)))

    def get_word_mask(self) -> Tensor:
        """[G, N, T], false for padding."""
        return torch.arange(self.ids.shape[2], device=self.ids.device) < self.lengths[..., None]


class BiLstms(nn.Module):
    """Gates are in the order input, forget, output, cell."""

    def __init__(self, count: int, inputs: int, width: int) -> None:
        super().__init__()
        self.count, self.width = count, width
        self.from_word = nn.Parameter(torch.randn(count, 2, inputs, 4 * width) / inputs**0.5)
        self.from_state = nn.Parameter(torch.randn(count, 2, width, 4 * width) / (3 * width) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(count, 2, 1, 4 * width))
        self._torch_lstms = nn.ModuleList()

    def forward(self, texts: TextBatch) -> Tensor:
        """[count, N, T, 2 * width]. Padding repeats some word's output."""
        if torch.onnx.is_in_onnx_export():
            sequence = texts.words.transpose(0, 1)
            outputs = torch.cat([lstm(sequence)[0] for lstm in self._torch_lstms], 1)
            return outputs.transpose(0, 1)[:, None]
        count, width, device = self.count, self.width, texts.ids.device
        longest = texts.lengths.amax(0)
        order = longest.argsort(descending=True, stable=True)
        times = torch.arange(texts.ids.shape[2], device=device)
        # With the longest texts first, each step takes only those that have not ended.
        sizes = (longest > times[:, None]).sum(1)
        backwards = (texts.lengths[..., None] - 1 - times).clamp(min=0)
        forwards = times * texts.get_word_mask()
        time_indexes = torch.stack([forwards, backwards], 1)  # [G, 2, N, T]
        lstms = torch.arange(2 * count, device=device).view(count, 2, 1, 1)

        table = texts.words[:, None] @ self.from_word + self.bias  # [count, 2, U, 4 * width]
        rows = (
            texts.ids[:, None].expand_as(time_indexes).gather(3, time_indexes)
            + lstms * table.shape[2]
        )
        steps = [rows[:, :, order[:size], t].flatten() for t, size in enumerate(sizes.tolist())]
        inputs = table.flatten(0, 2).index_select(0, torch.cat(steps))
        hidden = cell = inputs.new_zeros(2 * count, len(order), width)
        from_state, states = self.from_state.flatten(0, 1), list[Tensor]()
        for step in torch.split(inputs, [len(step) for step in steps]):
            gates = step.view(2 * count, -1, 4 * width)
            if gates.shape[1] < hidden.shape[1]:
                hidden, cell = hidden[:, : gates.shape[1]], cell[:, : gates.shape[1]]
            gates = torch.baddbmm(gates, hidden, from_state) if states else gates
            gates, cell_input = torch.split(gates, [3 * width, width], -1)
            input_gate, forget_gate, output_gate = gates.sigmoid().chunk(3, -1)
            # tanh is several times slower on a view than on a copy.
            cell = torch.addcmul(forget_gate * cell, input_gate, cell_input.contiguous().tanh())
            hidden = output_gate * cell.tanh()
            states.append(hidden.flatten(0, 1))

        starts = (sizes.cumsum(0) - sizes) * 2 * count
        state_indexes = (
            starts[time_indexes] + lstms * sizes[time_indexes] + order.argsort()[:, None]
        )
        state_indexes = state_indexes.permute(0, 2, 3, 1)
        return (
            torch.cat(states)
            .index_select(0, state_indexes.flatten())
            .view(*state_indexes.shape[:3], -1)
        )

    @torch.no_grad()
    def to_torch_lstms(self) -> list[nn.LSTM]:
        """Return `nn.LSTM` modules with the same weights."""
        lstms = []
        for index in range(self.count):
            lstm = nn.LSTM(self.from_word.shape[2], self.width, bidirectional=True)
            weights = {}
            for direction, suffix in enumerate(("l0", "l0_reverse")):
                for name, weight in (
                    ("weight_ih", self.from_word[index, direction].T),
                    ("weight_hh", self.from_state[index, direction].T),
                    ("bias_ih", self.bias[index, direction, 0]),
                    ("bias_hh", torch.zeros(4 * self.width)),
                ):
                    input_gate, forget_gate, output_gate, cell_input = weight.chunk(4)
                    weights[f"{name}_{suffix}"] = torch.cat(
                        [input_gate, forget_gate, cell_input, output_gate]
                    )
            lstm.load_state_dict(weights)
            lstms.append(lstm)
        return lstms


def prepare_for_export[Module: nn.Module](network: Module) -> Module:
    """Return a copy that exports with ONNX's LSTM operator, for one text of any length."""
    network = copy.deepcopy(network).cpu().eval()
    for module in list(network.modules()):
        if isinstance(module, BiLstms):
            module._torch_lstms.extend(module.to_torch_lstms())
    return network
