"""Training of the network on a stream of dialogues, for the base model and for fine-tuning."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from hyst_models.console.progress import Progress
from hyst_training.backends.hyst.batches import Array, Batch, collate, map_arrays
from hyst_training.backends.hyst.examples import DialogueExample
from hyst_training.backends.hyst.loss import Losses, compute_losses
from hyst_training.backends.hyst.model import Network
from hyst_training.recipe import NetworkRecipe
from hyst_training.trainer import DEVICE, WEIGHT_DECAY, Trainer

type ExampleSource = Callable[[Random], DialogueExample]

# Each encoder layer learns at this fraction of the rate of the one above it.
_LAYER_RATE_DECAY = 0.8
_MIN_MUON_SIZE = 64
GROUP_COUNT = 3 if DEVICE.type == "cpu" else 1


class Batches(Dataset[Batch[Array]]):
    """Each step's batch depends only on the seed and the step, so a resumed run repeats none."""

    def __init__(self, draw_example: ExampleSource, recipe: NetworkRecipe) -> None:
        self._draw_example, self._recipe = draw_example, recipe

    def __getitem__(self, step: int) -> Batch[Array]:
        random = Random(f"{self._recipe.seed} {step}")
        examples, turn_count = [], 0
        while turn_count < self._recipe.batch_turns:
            examples.append(self._draw_example(random))
            turn_count += len(examples[-1].turns)
        return collate(examples, GROUP_COUNT)


def run_batch(network: Network, arrays: Batch[Array], *, trains_queries: bool = True) -> Losses:
    batch = map_arrays(arrays, lambda array: torch.from_numpy(array).to(DEVICE, non_blocking=True))
    with torch.autocast("cuda", torch.bfloat16, enabled=DEVICE.type == "cuda"):
        output = network(batch, trains_queries=trains_queries)
    return compute_losses(output, batch)


@torch.no_grad()
def compute_mean_losses(network: Network, batches: Sequence[Batch[Array]]) -> list[float]:
    """Return each of `Losses` without dropout, as a mean over `batches`."""
    network.eval()
    losses = torch.stack([torch.stack(run_batch(network, batch)) for batch in batches])
    return losses.mean(0).tolist()


def train_network(
    network: Network,
    draw_example: ExampleSource,
    recipe: NetworkRecipe,
    turn_count: int,
    checkpoint: Path | None,
    stage_count: int = 1,
) -> Iterator[int]:
    """Train on about `turn_count` turns, and yield each stage's number when it has ended."""
    layer_count = len(network.encoder.layers)

    def get_rate(name: str) -> float:
        if not name.startswith("encoder."):
            return recipe.head_rate
        index = int(name.split(".")[2]) if name.startswith("encoder.layers.") else 0
        return recipe.encoder_rate * _LAYER_RATE_DECAY ** (layer_count - 1 - index)

    network.encoder.freeze_layers(recipe.frozen_layers)
    network.set_dropout(recipe.dropout)
    trainer = Trainer(
        network.to(DEVICE), get_rate, stage_count, recipe.seed, checkpoint, WEIGHT_DECAY, _uses_muon
    )
    stage_steps = max(turn_count // (recipe.batch_turns * stage_count), 1)
    stream: Iterator[Batch[Array]] | None = None

    def compute_loss(step: int) -> Tensor:
        nonlocal stream
        stream = stream or _stream_batches(
            Batches(draw_example, recipe), range(step, (trainer.epoch + 1) * stage_steps)
        )
        trains_queries = step % recipe.query_gradient_interval == 0
        return run_batch(network, next(stream), trains_queries=trains_queries).total

    with Progress(f"Training on {DEVICE}") as progress:
        while trainer.epoch < stage_count:
            # The source of examples may have changed since the last stage.
            stream = None
            network.train()
            first_step = trainer.epoch * stage_steps
            trainer.run_epoch(range(first_step, first_step + stage_steps), compute_loss, progress)
            yield trainer.epoch


def interpolate_weights(
    network: torch.nn.Module, other: Mapping[str, Tensor], share: float
) -> None:
    """Move each of the network's weights by the fraction `share` towards that in `other`."""
    for name, weight in network.state_dict().items():
        weight.lerp_(other[name].to(weight.device), share)


def _uses_muon(name: str, parameter: Tensor) -> bool:
    """Muon trains the heads' large matrices in far fewer steps than AdamW does."""
    is_large = parameter.dim() == 2 and min(parameter.shape) >= _MIN_MUON_SIZE
    return is_large and name.endswith(".weight") and not name.startswith("encoder.")


def _stream_batches(batches: Batches, steps: range) -> Iterator[Batch[Array]]:
    """With a GPU, the spare cores build batches. Without one, the network needs every core."""
    if DEVICE.type == "cpu":
        return map(batches.__getitem__, steps)
    loader = DataLoader(
        batches,
        batch_size=None,
        sampler=steps,
        num_workers=max(len(os.sched_getaffinity(0)) - 2, 1),
        collate_fn=_return_unchanged,
        multiprocessing_context="fork",
    )
    return iter(loader)


def _return_unchanged(batch: Any) -> Any:
    return batch
