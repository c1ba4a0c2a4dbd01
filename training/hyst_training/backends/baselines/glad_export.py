"""GLAD as two int8 graphs: one encodes an act, and one scores an utterance for every pair."""

import torch
from torch import Tensor

from hyst_models.backends.baselines.glad import ACT, UTTERANCE
from hyst_models.backends.baselines.vocabulary import WordVectors
from hyst_training.backends.baselines.glad_network import Glad
from hyst_training.backends.baselines.lstms import TextBatch, prepare_for_export
from hyst_training.backends.hyst.layers import MASKED
from hyst_training.export.onnx import Graph, export_graph

_AXES = {"words": 0, "acts": 1}


class _ActGraph(Graph):
    inputs, outputs = ("words",), ("encoded",)

    def __init__(self, network: Glad) -> None:
        super().__init__()
        self.encoder = network.act

    def forward(self, words: Tensor) -> tuple[Tensor]:
        return (self.encoder(TextBatch.from_vectors(words))[1],)


class _UtteranceGraph(Graph):
    inputs, outputs = ("words", "acts"), ("logits",)

    def __init__(self, network: Glad, values: Tensor, counts: list[int]) -> None:
        super().__init__()
        self.network, self.values = network, values
        self.is_value = torch.arange(values.shape[1]) < torch.tensor(counts)[:, None]

    def forward(self, words: Tensor, acts: Tensor) -> tuple[Tensor]:
        logits = self.network(TextBatch.from_vectors(words), acts, 0.0, self.values)[:, 0]
        return (torch.where(self.is_value, logits, MASKED),)


@torch.no_grad()
def export_glad(
    network: Glad, vectors: WordVectors, pairs: list[list[list[str]]]
) -> dict[str, bytes]:
    """Return the graphs by file name. The ontology's encoding is a constant in them."""

    def embed_words(words: list[str]) -> Tensor:
        return torch.from_numpy(vectors.embed_words(words))

    network = prepare_for_export(network)
    _, values = network.value(TextBatch.from_groups(pairs, embed_words))
    counts = [*map(len, pairs[:-1]), len(pairs[-1]) - 1]
    words = [word for slot_pairs in pairs for pair in slot_pairs for word in pair] * 40
    texts = [embed_words(words[length : 2 * length]) for length in (7, 1, 2, 19, 40)]
    act = _ActGraph(network)
    acts = torch.cat([act(text)[0] for text in texts], 1)
    cases = [(text, acts[:, index:]) for index, text in enumerate(texts)]
    return {
        ACT: export_graph(act, [(text,) for text in texts], _AXES),
        UTTERANCE: export_graph(_UtteranceGraph(network, values, counts), cases, _AXES),
    }
