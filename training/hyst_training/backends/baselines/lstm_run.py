"""Training HyST as published: a JST and an OVST for each member, then a route for each slot."""

from collections.abc import Callable
from functools import partial
from math import ceil
from pathlib import Path
from random import Random

import torch
from torch import Tensor, nn

from hyst_models.artifacts.artifact import Artifact
from hyst_models.artifacts.settings import Settings
from hyst_models.backends.baselines.lstm import LstmTracker, Memory, NetworkOutput, get_graph_name
from hyst_models.backends.baselines.lstm_inputs import MAX_UTTERANCE_WORDS
from hyst_models.backends.baselines.tracker import ONTOLOGY_LIMITS
from hyst_models.backends.baselines.vocabulary import WORDS
from hyst_models.console.progress import Progress, print_status
from hyst_models.dialogue.turn import Turn
from hyst_training.backends.baselines.dataset import TrainingDataset
from hyst_training.backends.baselines.lstm_export import export_lstm
from hyst_training.backends.baselines.lstm_loss import Batch, LstmLoss
from hyst_training.backends.baselines.lstm_network import Jst, Ovst
from hyst_training.data.splits import Corpora
from hyst_training.export.artifact import write_model
from hyst_training.recipe import LstmRecipe
from hyst_training.selection import Selection, Trial, sample_dialogues, select_settings
from hyst_training.trainer import DEVICE, Trainer, create_batches

LIMITS = (
    *ONTOLOGY_LIMITS,
    f"Its networks read the first {MAX_UTTERANCE_WORDS} words of an utterance, and only the best "
    "hypothesis of an N-best list.",
    "It gives no requests and no evidence.",
)

_DEV_TURNS = 8000
# JST's output layer reads a state between -1 and 1, so it needs large weights.
_OUTPUT_RATE_FACTOR = 8


class CachingLstmTracker(LstmTracker):
    """Runs the networks once on each turn, however many routes are then tried."""

    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        self._outputs: dict[int, NetworkOutput | None] = {}

    def run_networks(self, memory: Memory, turn: Turn, number: int) -> NetworkOutput | None:
        if (key := hash((*memory.states.values(), repr(turn), number))) not in self._outputs:
            self._outputs[key] = super().run_networks(memory, turn, number)
        return self._outputs[key]


class LstmRun:
    def __init__(self, corpora: Corpora, recipe: LstmRecipe, work_directory: Path) -> None:
        self._dataset, self._work_directory = (
            TrainingDataset(corpora, noisy=recipe.noisy),
            work_directory,
        )
        self._loss = LstmLoss(self._dataset)
        self._epochs = recipe.epochs_for(len(self._dataset.turns))
        self._ovst_epochs = recipe.ovst_epochs or ceil(self._epochs * 0.4)
        self._recipe = recipe.model_copy(
            update={"epochs": self._epochs, "ovst_epochs": self._ovst_epochs}
        )
        self._dev = sample_dialogues(corpora.dev, _DEV_TURNS, recipe.seed)

    def build(self, output_directory: Path) -> Artifact:
        files = self._dataset.files | {WORDS: self._loss.vocabulary.model_dump_json().encode()}
        for member in range(self._recipe.members):
            files[get_graph_name("jst", member)] = export_lstm(
                self.train_jst(self._recipe.seed + member)
            )
            files[get_graph_name("ovst", member)] = export_lstm(
                self.train_ovst(self._recipe.seed + member)
            )
        write = partial(
            write_model,
            files=files,
            schema=self._dataset.schema,
            recipe=self._recipe,
            limits=LIMITS,
        )
        tracker = CachingLstmTracker(
            write(self._work_directory / "trial", selection=Selection(Settings(), {}, {}))
        )
        print_status(f"Selecting routes and calibrating on {len(self._dev):,} dev dialogues")
        # As in the paper, each slot is routed to the tracker with fewer errors, with no margin.
        selection = select_settings([Trial(tracker, self._dev)], ("ovst", "jst"))
        selection.scores.pop("requests", None)
        return write(output_directory, selection=selection)

    def train_jst(self, seed: int) -> Jst:
        torch.manual_seed(seed)
        network = Jst(self._recipe, self._loss.word_rows, self._loss.sizes)
        self._train(
            "JST",
            network,
            partial(self._loss.compute_jst_loss, network),
            self._recipe.jst_rate,
            self._epochs,
            seed,
        )
        return network

    def train_ovst(self, seed: int) -> Ovst:
        torch.manual_seed(seed)
        loss = self._loss
        network = Ovst(self._recipe, loss.word_rows, loss.act_rows, len(loss.sizes))
        self._train(
            "OVST",
            network,
            partial(loss.compute_ovst_loss, network),
            self._recipe.ovst_rate,
            self._ovst_epochs,
            seed,
        )
        return network

    def _train(
        self,
        name: str,
        network: nn.Module,
        loss: Callable[[Batch], Tensor],
        rate: float,
        epochs: int,
        seed: int,
    ) -> None:
        checkpoint, dialogues = (
            self._work_directory / f"{name.lower()}-{seed}.pt",
            self._loss.dialogues,
        )
        rates = {"out.weight": _OUTPUT_RATE_FACTOR * rate}
        trainer = Trainer(
            network.to(DEVICE), lambda name: rates.get(name, rate), epochs, seed, checkpoint
        )
        with Progress(f"Training {name} with seed {seed} on {DEVICE}") as progress:
            while trainer.epoch < epochs:
                shuffled = Random(f"{seed} {trainer.epoch}").sample(dialogues, len(dialogues))
                trainer.run_epoch(
                    [*create_batches(shuffled, len, self._recipe.batch_turns)], loss, progress
                )
