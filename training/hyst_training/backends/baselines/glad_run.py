"""Training GLAD."""

import json
from functools import cache, partial
from math import ceil
from pathlib import Path
from random import Random

import torch

from hyst_models.artifacts.artifact import METADATA, Artifact
from hyst_models.artifacts.settings import Settings
from hyst_models.backends.baselines.glad import CHARACTER_WIDTH, GladTracker
from hyst_models.backends.baselines.tracker import ONTOLOGY_LIMITS
from hyst_models.backends.baselines.vocabulary import VECTORS, WORDS, WordVectors, get_plain_words
from hyst_models.console.progress import Progress, print_status
from hyst_models.scoring.scorer import evaluate
from hyst_training.backends.baselines.dataset import TrainingDataset
from hyst_training.backends.baselines.glad_export import export_glad
from hyst_training.backends.baselines.glad_loss import GladLoss, list_pair_words
from hyst_training.backends.baselines.glad_network import Glad
from hyst_training.backends.baselines.vectors import create_vector_files
from hyst_training.data.splits import Corpora
from hyst_training.export.artifact import write_model
from hyst_training.recipe import GladRecipe
from hyst_training.selection import Selection, Trial, sample_dialogues, select_settings
from hyst_training.trainer import DEVICE, Trainer

LIMITS = (
    *ONTOLOGY_LIMITS,
    "It never clears a slot, and gives a slot one value at most.",
    'It reads one turn at a time, so it cannot follow a reference such as "the same day".',
    "It gives no evidence for a value.",
)

# The model is scored on dev after these fractions of the epochs, and the best is kept.
_CHECKPOINT_FRACTIONS = (0.7, 0.85, 1.0)
_DEV_TURNS = 4000


class GladRun:
    def __init__(self, corpora: Corpora, recipe: GladRecipe, work_directory: Path) -> None:
        self._dataset, self._work_directory = (
            TrainingDataset(corpora, noisy=recipe.noisy),
            work_directory,
        )
        turns = self._dataset.turns
        self._recipe = recipe.model_copy(update={"epochs": recipe.epochs_for(len(turns))})
        self._pairs = list_pair_words(self._dataset)
        vocabulary = {word for source in turns for word in get_plain_words(source.user)}
        vocabulary &= self._dataset.public_words
        vocabulary.update(
            word for slot_pairs in self._pairs for pair in slot_pairs for word in pair
        )
        self._files = self._dataset.files | create_vector_files(recipe, vocabulary)
        words = json.loads(self._files[WORDS])
        self._vectors = WordVectors(words, self._files[VECTORS], CHARACTER_WIDTH)
        hypotheses = max(len(turn.get_hypotheses()) for d in corpora.dev for turn in d.turns)
        self._dev = sample_dialogues(corpora.dev, _DEV_TURNS * hypotheses, recipe.seed)

    def build(self, output_directory: Path) -> Artifact:
        # The latest comes first, and so wins a tie.
        checkpoints = map(_load_caching_tracker, reversed(self.train()))
        print_status(f"Selecting a checkpoint on {len(self._dev):,} dev dialogues")
        tracker, artifact = max(
            checkpoints, key=lambda checkpoint: evaluate(checkpoint[0], self._dev).joint_goal or 0
        )
        graphs = {
            name: artifact.read(name)
            for name in artifact.metadata.checksums
            if name.endswith(".onnx")
        }
        return self._write(
            output_directory, graphs, select_settings([Trial(tracker, self._dev)], routes=())
        )

    def train(self) -> list[Artifact]:
        """Train, and return an artifact for each of _CHECKPOINT_FRACTIONS."""
        recipe, epochs = self._recipe, self._recipe.epochs or 1
        torch.manual_seed(recipe.seed)
        network = Glad(recipe, len(self._pairs), self._vectors.width).to(DEVICE)
        loss = GladLoss(self._dataset, self._pairs, self._vectors, recipe)
        trainer = Trainer(
            network, lambda _: recipe.rate, epochs, recipe.seed, self._work_directory / "trainer.pt"
        )
        checkpoints = []
        with Progress(f"Training on {DEVICE}") as progress:
            for last_epoch in sorted(
                {ceil(fraction * epochs) for fraction in _CHECKPOINT_FRACTIONS}
            ):
                while trainer.epoch < last_epoch:
                    batches = loss.create_batches(
                        recipe.batch_turns, Random(f"{recipe.seed} {trainer.epoch}")
                    )
                    trainer.run_epoch(batches, partial(loss, network), progress)
                if (
                    not (directory := self._work_directory / f"epoch-{last_epoch}")
                    .joinpath(METADATA)
                    .exists()
                ):
                    graphs = export_glad(network, self._vectors, self._pairs)
                    self._write(directory, graphs, Selection(Settings(), {}, {}))
                checkpoints.append(Artifact(directory))
        return checkpoints

    def _write(self, directory: Path, graphs: dict[str, bytes], selection: Selection) -> Artifact:
        schema = self._dataset.schema
        return write_model(directory, self._files | graphs, schema, selection, self._recipe, LIMITS)


def _load_caching_tracker(artifact: Artifact) -> tuple[GladTracker, Artifact]:
    """Return a tracker that scores each utterance once, however often dev is replayed."""
    tracker = GladTracker(artifact)
    tracker.compute_logits = cache(tracker.compute_logits)  # type: ignore[method-assign]
    return tracker, artifact
