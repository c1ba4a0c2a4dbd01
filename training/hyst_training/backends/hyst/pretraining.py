"""Training of the base model, on generated dialogues and on collections of public corpora."""

import math
from pathlib import Path
from random import Random

import torch

from hyst_models.artifacts.artifact import Artifact
from hyst_models.artifacts.settings import TOKENIZER
from hyst_models.backends.hyst.candidates import CandidateSource
from hyst_models.backends.hyst.settings import NetworkSettings
from hyst_models.backends.hyst.tokenizer import TurnTokenizer
from hyst_models.console.progress import print_status
from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_training.backends.hyst.batches import collate
from hyst_training.backends.hyst.examples import DialogueExample, ExampleFactory
from hyst_training.backends.hyst.export import export_network
from hyst_training.backends.hyst.model import MENTION_WIDTH, Network
from hyst_training.backends.hyst.pretrained import Pretrained
from hyst_training.backends.hyst.pruning import prune_encoder
from hyst_training.backends.hyst.training import Batches, compute_mean_losses, train_network
from hyst_training.data.collection import Collection
from hyst_training.data.schema_variation import add_hints, merge_schemas, vary_schema
from hyst_training.export.artifact import write_model
from hyst_training.generation.generator import LibraryGenerator
from hyst_training.recipe import BaseRecipe
from hyst_training.selection import Selection

_HINT_RATE = 0.06
_STAGE_COUNT = 8
# Pruning measures the activations on this many turns.
_PRUNING_TURNS = 800
_DEV_BATCH_COUNT, _DEV_BATCH_DIALOGUES = 12, 24


class Mixture:
    """Draws each dialogue from the library or from a collection, by the recipe's weights."""

    def __init__(self, recipe: BaseRecipe, data_directory: Path, factory: ExampleFactory) -> None:
        self._recipe, self._factory = recipe, factory
        self._library = LibraryGenerator()
        self._collections = [Collection(data_directory / each.file) for each in recipe.collections]
        self._weights = [*(each.weight for each in recipe.collections), recipe.library_weight]

    def draw_example(self, random: Random) -> DialogueExample:
        [index] = random.choices(range(len(self._weights)), self._weights)
        if index == len(self._collections):
            schema, dialogue = self._library.generate(random)
        else:
            collection = self._collections[index]
            record, dialogue = collection.draw(random)
            if self._recipe.collections[index].merge_schemas:
                others = [collection.draw_schema(random) for _ in range(random.randint(1, 3))]
                record = merge_schemas(record, others, dialogue)
            schema = vary_schema(record, dialogue, random)
        if random.random() < _HINT_RATE:
            add_hints(schema, dialogue, random)
        return self._factory.create_example(self._factory.bind_schema(schema), dialogue, random)


def pretrain(
    recipe: BaseRecipe, data_directory: Path, checkpoint_directory: Path, output_directory: Path
) -> Artifact:
    torch.manual_seed(recipe.seed)
    source = Pretrained.fetch(recipe.encoder)
    network = Network(*source.create_encoder(), recipe.width)
    network.encoder.keep_layers(recipe.layers)
    settings = NetworkSettings(
        width=MENTION_WIDTH,
        type_names=["", *sorted(SLOT_TYPES)],
        source_count=len(CandidateSource),
        attention_head_count=source.size.head_count,
        keep_penalty=recipe.keep_penalty,
        calibration=recipe.calibration,
    )
    factory = ExampleFactory(TurnTokenizer(source.tokenizer), settings)
    mixture = Mixture(recipe, data_directory, factory)
    dev_batches = {}
    for path in sorted(data_directory.glob("dev*.jsonl*")):
        collection, random = Collection(path), Random(0)
        dev_batches[path.name] = [
            collate(
                [
                    factory.create_example(factory.bind_schema(record.definition), dialogue, None)
                    for record, dialogue in map(collection.draw, [random] * _DEV_BATCH_DIALOGUES)
                ]
            )
            for _ in range(_DEV_BATCH_COUNT)
        ]

    def train(phase: BaseRecipe, checkpoint_name: str) -> None:
        checkpoint = checkpoint_directory / checkpoint_name
        for stage in train_network(
            network, mixture.draw_example, phase, phase.turn_count, checkpoint, _STAGE_COUNT
        ):
            for name, batches in dev_batches.items():
                losses = ", ".join(f"{loss:.3f}" for loss in compute_mean_losses(network, batches))
                print_status(
                    f"  Stage {stage}, {name}: the option, tag, act and request losses are {losses}"
                )

    train(recipe, "trainer.pt")
    if pruning := recipe.pruning:
        print_status(f"Pruning each feed-forward layer to {pruning.unit_count} units")
        sample = Batches(mixture.draw_example, recipe)
        batch_count = math.ceil(min(_PRUNING_TURNS, recipe.turn_count) / recipe.batch_turns)
        prune_encoder(network, (sample[step] for step in range(batch_count)), pruning.unit_count)
        overrides = pruning.model_dump(exclude={"unit_count"}) | {"seed": recipe.seed + 1}
        train(recipe.model_copy(update=overrides), "pruned.pt")
    return write_base_model(output_directory, network, source.tokenizer, settings, recipe)


def write_base_model(
    directory: Path, network: Network, tokenizer: str, settings: NetworkSettings, recipe: BaseRecipe
) -> Artifact:
    files = export_network(network) | {TOKENIZER: tokenizer.encode()}
    return write_model(directory, files, None, Selection(settings, {}, {}), recipe, recipe.limits)
