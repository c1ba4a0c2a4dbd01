"""The published JST and OVST as int8 graphs that take one turn and the dialogue LSTM's state."""

import torch
from torch import Tensor

from hyst_training.backends.baselines.lstm_network import Jst, Ovst
from hyst_training.backends.baselines.lstms import prepare_for_export
from hyst_training.export.onnx import Graph, export_graph

_AXES = dict.fromkeys(("words", "acts", "candidate_words", "candidates", "slots", "logits"), 0)


class _JstGraph(Graph):
    inputs, outputs = ("state", "words"), ("log_chances", "next_state")

    def __init__(self, network: Jst) -> None:
        super().__init__()
        self.network = network

    def forward(self, state: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        _, dialogue, state = self.network.context.step(state, words)
        return self.network(dialogue)[0], state


class _OvstGraph(Graph):
    inputs = ("state", "words", "acts", "candidate_words", "candidates", "slots")
    outputs = ("logits", "next_state")

    def __init__(self, network: Ovst) -> None:
        super().__init__()
        self.network = network

    def forward(
        self,
        state: Tensor,
        words: Tensor,
        acts: Tensor,
        candidate_words: Tensor,
        candidates: Tensor,
        slots: Tensor,
    ) -> tuple[Tensor, Tensor]:
        utterance, dialogue, state = self.network.context.step(state, words)
        count = torch.ones_like(acts).sum(0, keepdim=True)
        features = self.network.compute_features(utterance, dialogue, acts[:, None], count)
        return self.network(features, candidate_words, slots * 0, candidates, slots), state


def export_lstm(network: Jst | Ovst) -> bytes:
    network, random = prepare_for_export(network), torch.Generator().manual_seed(0)

    def sample_indexes(limit: int, *shape: int) -> Tensor:
        return torch.randint(limit, shape, generator=random)

    cases, words = [], network.context.words.num_embeddings
    for size in (7, 1, 2, 30):
        state = torch.rand(2, network.context.dialogue.hidden_size, generator=random) - 0.5
        case = [state, sample_indexes(words, size)]
        if isinstance(network, Ovst):
            case += [
                sample_indexes(network.acts.num_embeddings, 1 + size // 3),
                1 + sample_indexes(words - 1, size, 8),
            ]
            case += [sample_indexes(size, 3 * size), sample_indexes(network.slots, 3 * size)]
        cases.append(tuple(case))
    graph = _OvstGraph(network) if isinstance(network, Ovst) else _JstGraph(network)
    return export_graph(graph, cases, _AXES)
