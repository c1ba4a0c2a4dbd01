"""The training loop, with checkpoints from which an interrupted run resumes."""

import io
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from hyst_models.console.progress import Progress, print_status
from hyst_models.corpus.io import replace_file
from hyst_training.optimizer import Muon

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

WEIGHT_DECAY = 0.01

_WARMUP_FRACTION = 0.04
_SAVE_SECONDS = 60


class Trainer:
    def __init__(
        self,
        network: nn.Module,
        get_learning_rate: Callable[[str], float],
        epochs: int,
        seed: int,
        checkpoint: Path | None = None,
        weight_decay: float = 0.0,
        uses_muon: Callable[[str, Tensor], bool] = lambda *_: False,
    ) -> None:
        """`get_learning_rate` returns a parameter's peak rate, and `uses_muon` its optimizer."""
        self.epochs = epochs
        self.epoch = self._batch_index = 0
        self._network, self._seed, self._checkpoint = network, seed, checkpoint
        groups: tuple[dict[float, list[nn.Parameter]], ...] = ({}, {})
        for name, parameter in network.named_parameters():
            groups[uses_muon(name, parameter)].setdefault(get_learning_rate(name), []).append(
                parameter
            )
        adam_groups, muon_groups = (
            [{"params": parameters, "peak_rate": peak} for peak, parameters in each.items()]
            for each in groups
        )
        self._optimizers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(adam_groups, betas=(0.9, 0.98), weight_decay=weight_decay, fused=True)
        ]
        if muon_groups:
            self._optimizers.append(Muon(muon_groups, weight_decay))
        if checkpoint and checkpoint.exists():
            state = torch.load(checkpoint, map_location=DEVICE, weights_only=True)
            network.load_state_dict(state["network"])
            for optimizer, optimizer_state in zip(
                self._optimizers, state["optimizers"], strict=True
            ):
                optimizer.load_state_dict(optimizer_state)
            self.epoch, self._batch_index = state["position"]
            print_status(f"Resuming after {self.epoch} of {epochs} epochs")

    def run_epoch[T](
        self, batches: Sequence[T], compute_loss: Callable[[T], Tensor], progress: Progress
    ) -> None:
        saved_at = time.monotonic()
        while self._batch_index < len(batches):
            completed_fraction = (
                self.epoch + (self._batch_index + 0.5) / len(batches)
            ) / self.epochs
            factor = min(
                completed_fraction / _WARMUP_FRACTION,
                (1 - completed_fraction) / (1 - _WARMUP_FRACTION),
            )
            for group in (group for each in self._optimizers for group in each.param_groups):
                group["lr"] = group["peak_rate"] * factor
            # The seed depends on the step, so a resumed run equals an uninterrupted one.
            torch.manual_seed(hash((self._seed, self.epoch, self._batch_index)))
            loss = compute_loss(batches[self._batch_index])
            self._network.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(self._network.parameters(), 3.0, foreach=True)
            for optimizer in self._optimizers:
                optimizer.step()
            self._batch_index += 1
            progress.update(
                completed_fraction, f"epoch {self.epoch + 1}/{self.epochs}", loss.item()
            )
            if time.monotonic() - saved_at > _SAVE_SECONDS:
                self.save()
                saved_at = time.monotonic()
        self.epoch, self._batch_index = self.epoch + 1, 0
        self.save()

    def save(self) -> None:
        if self._checkpoint:
            state = {
                "network": self._network.state_dict(),
                "optimizers": [each.state_dict() for each in self._optimizers],
                "position": (self.epoch, self._batch_index),
            }
            torch.save(state, content := io.BytesIO())
            replace_file(self._checkpoint, content.getvalue())


def create_batches[T](
    dialogues: Iterable[T], count_turns: Callable[[T], int], min_turn_count: int
) -> Iterator[list[T]]:
    """Yield batches of whole dialogues, each with at least `min_turn_count` turns."""
    batch: list[T] = []
    is_first = True
    for dialogue in dialogues:
        batch.append(dialogue)
        if sum(map(count_turns, batch)) >= min_turn_count:
            yield batch
            batch, is_first = [], False
    # A small last batch would give a noisy gradient. Its dialogues return in the next epoch.
    if batch and is_first:
        yield batch
