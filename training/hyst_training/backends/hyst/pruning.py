"""Structured pruning of the encoder's feed-forward layers, which are two thirds of its work."""

from collections.abc import Iterable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from hyst_training.backends.hyst.batches import Array, Batch
from hyst_training.backends.hyst.encoder import EncoderLayer
from hyst_training.backends.hyst.layers import Linear
from hyst_training.backends.hyst.model import Network
from hyst_training.backends.hyst.training import run_batch

# The ridge term of the regression, relative to a unit's mean squared activation.
_DAMPING = 0.02
# The output weights are solved again after each removal of this many units.
_REMOVAL_COUNT = 64


@torch.no_grad()
def prune_encoder(network: Network, batches: Iterable[Batch[Array]], unit_count: int) -> None:
    """Keep `unit_count` units in each feed-forward layer, chosen by their outputs on `batches`."""
    encoder = network.eval().encoder
    layers = [layer for layer in encoder.layers if isinstance(layer, EncoderLayer)]
    size = encoder.size.feed_forward_width + 1
    grams = [layer.down.weight.new_zeros(size, size).double() for layer in layers]
    for layer, gram in zip(layers, grams, strict=True):
        # The hook ends with the module, which is replaced below.
        layer.down.register_forward_pre_hook(partial(_accumulate_gram, gram))
    for batch in batches:
        run_batch(network, batch)
    for layer, gram in zip(layers, grams, strict=True):
        weights = torch.cat([layer.down.weight, layer.down.bias[:, None]], 1)
        units, weights = select_units(gram, weights.double(), unit_count)
        layer.up = _create_linear(layer.up.weight[units], layer.up.bias[units])
        layer.down = _create_linear(weights[:, :-1], weights[:, -1])
    encoder.size = encoder.size._replace(feed_forward_width=layers[0].up.out_features)


def select_units(gram: Tensor, weights: Tensor, unit_count: int) -> tuple[Tensor, Tensor]:
    """Return the units that best reproduce a layer's output, and their least-squares weights.

    This is Optimal Brain Surgeon (Hassibi and Stork 1993), applied to whole columns. `gram` is the
    sum of the activations' outer products. Its last unit is the constant of the bias.
    """
    indexes = torch.arange(len(gram), device=gram.device)
    gram = gram + torch.diag(torch.ones_like(indexes) * _DAMPING * gram.diag()[:-1].mean())
    while True:
        inverse = torch.linalg.inv(gram[indexes][:, indexes])
        solution = weights @ gram[:, indexes] @ inverse
        if (excess := len(indexes) - 1 - unit_count) <= 0:
            return indexes[:-1], solution
        costs = solution.square().sum(0) / inverse.diag()
        costs[-1] = torch.inf
        indexes = indexes[costs.argsort()[min(excess, _REMOVAL_COUNT) :].sort().values]


def _accumulate_gram(gram: Tensor, _: nn.Module, inputs: tuple[Tensor]) -> None:
    activations = functional.pad(inputs[0][0].float(), (0, 1), value=1.0)
    gram += (activations.T @ activations).double()


def _create_linear(weight: Tensor, bias: Tensor) -> Linear:
    linear = Linear(weight.shape[1], weight.shape[0], device=weight.device)
    linear.load_state_dict({"weight": weight, "bias": bias})
    return linear
