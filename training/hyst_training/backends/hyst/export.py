"""The network as the files of an artifact, and back again."""

import copy
import json
from collections.abc import Sequence

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from hyst_models.artifacts.artifact import Artifact
from hyst_models.artifacts.settings import ENCODER, HEADS, SETTINGS
from hyst_models.backends.hyst.embeddings import WordEmbeddings
from hyst_models.backends.hyst.features import (
    ACCEPTS_SPANS,
    KEEP,
    MENTION_FEATURE_COUNT,
    RELATION_COUNT,
    ROW_FEATURE_COUNT,
    ROW_KIND,
    Features,
)
from hyst_models.backends.hyst.queries import KEYWORD_COUNT
from hyst_models.backends.hyst.settings import EMBEDDINGS, NetworkSettings
from hyst_models.backends.hyst.tokenizer import SHAPE_COUNT
from hyst_training.backends.hyst.encoder import Encoder, EncoderSize
from hyst_training.backends.hyst.matcher import SchemaTensors, TurnTensors, mask_logits
from hyst_training.backends.hyst.model import MENTION_WIDTH, Network
from hyst_training.backends.hyst.selector import FeatureTensors
from hyst_training.export.onnx import PARAMETER_INDEX, Graph, export_graph

WEIGHT_FILES = (EMBEDDINGS, ENCODER, HEADS)

_AXES = {
    **dict.fromkeys(("words", "token_features", "boundaries"), ("tokens",)),
    **dict.fromkeys(("row_embeddings", "row_keywords", "row_features"), ("rows",)),
    **dict.fromkeys(
        ("value_embeddings", "value_keywords", "value_rows", "value_features"), ("values",)
    ),
    **dict.fromkeys(("first_tokens", "last_tokens"), ("candidates",)),
    "hidden": (None, "tokens"),
    "keyword_vectors": ("keywords",),
    "mention_features": ("mentions",),
    "relations": ("rows", "mentions"),
    "copies": ("rows", "rows"),
    "memory": ("remembered", "columns"),
    "probabilities": ("rows", "options"),
    "requests": ("values",),
    "tags": ("spans",),
    "starts": ("tokens", "columns"),
    "ends": ("tokens", "columns"),
}


class _EncoderGraph(Graph):
    inputs = ("words", "token_features")
    outputs = ("hidden",)

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.encoder = network.encoder

    def forward(self, words: Tensor, token_features: Tensor) -> tuple[Tensor]:
        return (self.encoder(words, token_features),)


class _HeadsGraph(Graph):
    inputs = (
        *TurnTensors._fields,
        *SchemaTensors._fields,
        *Features._fields,
        *("memory", "first_tokens", "last_tokens", "keep_penalty"),
    )
    outputs = ("probabilities", "acts", "requests", "tags", "starts", "ends")

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.matcher, self.selector = network.matcher, network.selector

    def forward(self, hidden: Tensor, *others: Tensor) -> tuple[Tensor, ...]:
        *unbatched, memory, first_tokens, last_tokens, keep_penalty = others
        batched = iter([hidden, *(each[None] for each in unbatched)])
        turn = TurnTensors(*(next(batched) for _ in TurnTensors._fields))
        schema = SchemaTensors(*(next(batched) for _ in SchemaTensors._fields))
        features = FeatureTensors(*batched)
        matches = self.matcher(turn, schema, features.row_features, None)
        starts, ends = matches.starts[0], matches.ends[0]
        vectors = torch.cat([memory, torch.tanh(starts[first_tokens] + ends[last_tokens])])
        options, acts, values = self.selector(matches, schema, features, vectors[None], None)
        is_keep = torch.arange(options.shape[-1]) == KEEP
        probabilities = (options[0] - keep_penalty * is_keep).softmax(-1)
        accepts_spans = features.row_features[0, :, ROW_KIND] % 2 == ACCEPTS_SPANS
        tags = mask_logits(matches.tags[0], accepts_spans[:, None, None]).amax(0)
        tags = mask_logits(tags, matches.is_valid_span[0]).flatten()
        return probabilities, acts[0].sigmoid(), values[0].sigmoid(), tags, starts, ends


@torch.no_grad()
def export_network(network: Network) -> dict[str, bytes]:
    """Return the weight files by name. Each graph is checked against torch at several sizes."""
    network = copy.deepcopy(network).cpu().eval()
    encoder, generator = _EncoderGraph(network), torch.Generator().manual_seed(0)
    sizes = [(23, 5, 7, 3), (5, 2, 1, 0), (70, 13, 30, 20)]
    cases = [_create_inputs(network, generator, *size) for size in sizes]
    return {
        EMBEDDINGS: network.embeddings.dump(),
        ENCODER: export_graph(encoder, [case[1:3] for case in cases], _AXES),
        HEADS: export_graph(_HeadsGraph(network), cases, _AXES),
    }


def _create_inputs(
    network: Network,
    generator: torch.Generator,
    token_count: int,
    row_count: int,
    value_count: int,
    memory_count: int,
) -> tuple[Tensor, ...]:
    """Return random inputs for the heads, in the order of `_HeadsGraph.inputs`."""

    def draw(limit: int, *shape: int) -> Tensor:
        return torch.randint(limit, shape, generator=generator)

    words = network.words[draw(len(network.words), token_count)]
    token_features = (torch.arange(token_count) > token_count // 2) * SHAPE_COUNT
    hidden = network.encoder(words, token_features)
    candidate_count, keyword_count = 1 + memory_count // 2, token_count - 1
    mention_count = memory_count + candidate_count
    return (
        *(hidden, words, token_features, draw(4, token_count)),
        (draw(50, keyword_count, words.shape[1]) - 25).to(torch.int8),
        hidden[0, draw(token_count, row_count)].half(),
        draw(keyword_count, row_count, 2, KEYWORD_COUNT).int(),
        hidden[0, draw(token_count, value_count)].half(),
        draw(keyword_count, value_count, 2, KEYWORD_COUNT).int(),
        draw(row_count, value_count),
        draw(2, row_count, ROW_FEATURE_COUNT),
        draw(2, mention_count, MENTION_FEATURE_COUNT),
        draw(4, value_count),
        draw(RELATION_COUNT, row_count, mention_count),
        draw(2, row_count, row_count),
        draw(200, memory_count, MENTION_WIDTH + row_count) / 100 - 1,
        *[draw(token_count, candidate_count)] * 2,
        torch.ones(1),
    )


def import_network(artifact: Artifact) -> Network:
    """Return the network of a format 2 artifact, with its weights converted back from int8."""
    settings = NetworkSettings.model_validate_json(artifact.read(SETTINGS))
    state = _read_parameters([onnx.load(artifact.verify_file(name)) for name in (ENCODER, HEADS)])
    feed_forward_width, width = state["encoder.layers.0.up.weight"].shape
    layer_count = sum(name.endswith(".up.weight") for name in state)
    size = EncoderSize(width, feed_forward_width, layer_count, settings.attention_head_count)
    embeddings = WordEmbeddings.load(artifact.read(EMBEDDINGS))
    network = Network(Encoder(size), embeddings, len(state["matcher.projection.weight"]))
    nn.Module.load_state_dict(network, state)
    return network


def _read_parameters(models: Sequence[onnx.ModelProto]) -> dict[str, Tensor]:
    state = {}
    for model in models:
        arrays = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
        [index] = (each.value for each in model.metadata_props if each.key == PARAMETER_INDEX)
        for parameter, (name, is_transposed) in json.loads(index).items():
            if (array := arrays.get(name)) is None:
                array = arrays[f"{name}_quantized"] * arrays[f"{name}_scale"]
            state[parameter] = torch.from_numpy(np.array(array.T if is_transposed else array))
    return state
