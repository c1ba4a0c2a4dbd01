"""Fine-tuning of the base model on one schema, with or without labelled dialogues."""

import copy
from pathlib import Path
from random import Random

import torch

from hyst_models.artifacts.artifact import BASE_MODEL, BUNDLED, Artifact
from hyst_models.artifacts.settings import SETTINGS, TOKENIZER
from hyst_models.backends.hyst.queries import infer_type
from hyst_models.backends.hyst.settings import NetworkSettings
from hyst_models.backends.hyst.tokenizer import TurnTokenizer
from hyst_models.backends.hyst.tracker import HystTracker
from hyst_models.console.progress import iterate_with_progress, print_status
from hyst_models.corpus.dialogue import Dialogue
from hyst_models.corpus.io import read_corpus, write_corpus
from hyst_models.errors import HystError
from hyst_models.inference.stages import run_batches
from hyst_models.schema import Schema
from hyst_models.scoring.scorer import evaluate
from hyst_training.augmentation.augmenter import Augmenter
from hyst_training.backends.hyst.examples import DialogueExample, ExampleFactory
from hyst_training.backends.hyst.export import WEIGHT_FILES, export_network, import_network
from hyst_training.backends.hyst.model import Network
from hyst_training.backends.hyst.training import interpolate_weights, train_network
from hyst_training.data.splits import Corpora, prepare_corpora, sample_for_statistics
from hyst_training.export.artifact import write_model
from hyst_training.generation.generator import LibraryGenerator, SchemaGenerator
from hyst_training.labels.alignment import LabelAligner
from hyst_training.labels.label_diff import get_dialogue_key
from hyst_training.labels.privacy import remove_private_values
from hyst_training.labels.relabel import relabel_dialogue
from hyst_training.labels.schema import count_values, find_distinct_slots, replace_fields
from hyst_training.recipe import Recipe
from hyst_training.selection import Selection, Trial, sample_dialogues, select_settings

# Selection replays dev several times, so it takes about this many turns or hypotheses of it.
_MAX_DEV_PASSES = 2000
# The learning rates of the tuning stage, relative to the recipe's.
_TUNING_RATE = 0.3
# While tuning, this many other training dialogues are drawn for each clean one.
_TUNING_REPLAY = 0.25
_TEACHER_KEEP_PENALTY = 0.5
# With fewer real dialogues than this, the generated ones outnumber them all the more.
_AMPLE_DIALOGUES = 50
# Generated dialogues teach their own stilted wording, so the result is averaged with the base
# model. Its share falls from the first of these to none at _AMPLE_DIALOGUES real dialogues.
_MAX_BASE_SHARE, _SCHEMA_ALONE_BASE_SHARE = 0.5, 0.75
# The share of dialogues in which open slots have no known values, so that new ones are still found.
_BARE_RATE = 0.4

type WeightFiles = dict[str, bytes]


def _close_listed_slots(corpora: Corpora) -> Schema | None:
    """Type an untyped slot as it is served with no training, unless a label is not on its list."""
    if corpora.given is None:
        return None
    counts = count_values(corpora.train + corpora.tune)
    slots = [
        infer_type(slot) if counts[slot.name].keys() <= {*slot.values} else slot
        for slot in corpora.given.slots
    ]
    return replace_fields(corpora.given, slots=slots)


def _remove_known_values(schema: Schema) -> Schema:
    slots = [
        slot.model_copy(update={"values": [], "synonyms": {}})
        if slot.type and schema.slot_types[slot.name].item_type.accepts_spans
        else slot
        for slot in schema.slots
    ]
    return replace_fields(schema, slots=slots)


class FineTuningRun:
    """One run's stages. `work_directory` holds what is needed to resume it."""

    def __init__(self, corpora: Corpora, recipe: Recipe, work_directory: Path) -> None:
        self._recipe, self._work_directory = recipe, work_directory
        self._base = Artifact(recipe.base or BUNDLED / BASE_MODEL)
        if self._base.metadata.format < 2:
            raise HystError(
                f"The model in {self._base.directory} has artifact format 1, which cannot be "
                "fine-tuned. Leave `base` out, or name a model that this hyst trained."
            )
        self._settings = NetworkSettings.model_validate_json(self._base.read(SETTINGS))
        tokenizer = TurnTokenizer(self._base.read(TOKENIZER).decode())
        if corpora.train:
            print_status(f"Reading {len(corpora.train):,} training dialogues")
        corpora = corpora._replace(given=_close_listed_slots(corpora))
        self._full_schema, self.corpora = prepare_corpora(corpora, tokenizer, repair=recipe.repair)
        labelled = self.corpora.train + self.corpora.tune
        self._schema = remove_private_values(self._full_schema, corpora.given, labelled)
        self._settings.distinct = find_distinct_slots(self._full_schema, self.corpora.train)
        self._aligner = LabelAligner(self._full_schema, tokenizer)
        self._train = self.corpora.train
        self._real_weight = min(len(self._train) / _AMPLE_DIALOGUES, 1) ** 0.5
        self._names = self._aligner.find_names(sample_for_statistics(labelled))
        self._augmenter = Augmenter(self._full_schema, self._schema, self._train, recipe.swapped)
        self._factory = ExampleFactory(tokenizer, self._settings)
        self._binding = self._factory.bind_schema(self._schema)
        self._bare_binding = self._factory.bind_schema(_remove_known_values(self._schema))
        self._generator = SchemaGenerator(
            self._binding.queries.schema, self._augmenter.values_by_slot
        )
        self._library = LibraryGenerator()

    def build(self, output_directory: Path) -> Artifact:
        network = self.train()
        files = export_network(self._tune(network, self.corpora.tune))
        selection = Selection(self._settings, {}, {})
        if self.corpora.dev:
            selection = self._select_settings(network, files)
            base_files = {name: self._base.read(name) for name in WEIGHT_FILES}
            base_score = evaluate(self._load_tracker(base_files), self._sample_dev()).joint_goal
            if (base_score or 0) > selection.scores["joint_goal"]:
                print_status(
                    f"The dev joint goal is {selection.scores['joint_goal']:.1%} after training, "
                    f"and {base_score:.1%} before it, so the base model's weights are kept."
                )
                files = base_files
                selection = select_settings(
                    [Trial(self._load_tracker(files), self._sample_dev())], routes=()
                )
            selection.scores["base_joint_goal"] = round(base_score or 0, 4)
        return self._write(output_directory, files, selection)

    def train(self) -> Network:
        recipe = self._recipe
        torch.manual_seed(recipe.seed)
        network = import_network(self._base)
        network.encoder.keep_layers(recipe.layers)
        initial = copy.deepcopy(network.state_dict())
        corpus_turns = sum(len(dialogue.turns) for dialogue in self._train)
        stage_count, turn_count = recipe.plan_stages(corpus_turns)
        if turn_count < corpus_turns:
            print_status(
                f"This run draws {turn_count:,} turns, fewer than the corpus's {corpus_turns:,}. "
                "To use them all, set `epochs` in a recipe."
            )
        # A resumed run goes on with the labels that it had.
        for path in sorted(self._work_directory.glob("labels-*.jsonl.gz"))[-1:]:
            self._train = read_corpus(path)
        checkpoint = self._work_directory / "trainer.pt"
        for stage in train_network(
            network,
            lambda random: self._draw_example(self._train, random),
            recipe,
            turn_count,
            checkpoint,
            stage_count,
        ):
            if stage in recipe.relabel_after and stage < stage_count:
                self._relabel(network, self._work_directory / f"labels-{stage:03}.jsonl.gz")
        share = _MAX_BASE_SHARE * (1 - self._real_weight)
        interpolate_weights(network, initial, share if self._train else _SCHEMA_ALONE_BASE_SHARE)
        return network

    def _draw_example(self, dialogues: list[Dialogue], random: Random) -> DialogueExample:
        recipe = self._recipe
        if random.random() < recipe.replay:
            schema, dialogue = self._library.generate(random)
            return self._factory.create_example(self._factory.bind_schema(schema), dialogue, random)
        if random.random() * (self._real_weight + recipe.generated) >= self._real_weight:
            dialogue = self._generator.generate(random)
        else:
            annotations = self._aligner.annotate_dialogue(random.choice(dialogues), self._names)
            dialogue = self._augmenter.augment(random.choice(annotations), random.random())
            if random.random() < recipe.continued:
                del dialogue.turns[random.randint(1, len(dialogue.turns)) :]
                if dialogue.turns[-1].state is not None:
                    dialogue = self._generator.extend(dialogue, random)
        binding = self._bare_binding if random.random() < _BARE_RATE else self._binding
        return self._factory.create_example(binding, dialogue, random)

    def _relabel(self, network: Network, path: Path) -> None:
        if not path.exists():
            teacher = self._load_tracker(export_network(self._tune(network, self.corpora.tune)))
            teacher.settings.keep_penalty = _TEACHER_KEEP_PENALTY
            jobs = (
                relabel_dialogue(each, teacher, self._recipe.label_only_values)
                for each in iterate_with_progress(self.corpora.train, "Relabelling")
            )
            write_corpus(path, list(run_batches(jobs)))
        self._train = read_corpus(path)

    def _tune(self, network: Network, dialogues: list[Dialogue]) -> Network:
        """Return a copy that has also learned from the clean `dialogues`."""
        if not dialogues:
            return network
        print_status(f"Tuning on {len(dialogues):,} dialogues")
        recipe = self._recipe
        rates = {
            name: _TUNING_RATE * getattr(recipe, name) for name in ("encoder_rate", "head_rate")
        }

        def draw_example(random: Random) -> DialogueExample:
            is_clean = random.random() * (1 + _TUNING_REPLAY) < 1
            return self._draw_example(dialogues if is_clean else self._train, random)

        network = copy.deepcopy(network)
        turn_count = recipe.tune_epochs * recipe.scale_turns(
            sum(len(each.turns) for each in dialogues)
        )
        list(
            train_network(network, draw_example, recipe.model_copy(update=rates), turn_count, None)
        )
        return network

    def _sample_dev(self) -> list[Dialogue]:
        return sample_dialogues(self.corpora.dev, _MAX_DEV_PASSES, self._recipe.seed)

    def _select_settings(self, network: Network, files: WeightFiles) -> Selection:
        """Score each dev dialogue with a model that was not tuned on it."""
        dev, tune, fold_count = self._sample_dev(), self.corpora.tune, self._recipe.folds
        tuned_on = {*map(get_dialogue_key, tune)}
        shared = [dialogue for dialogue in dev if get_dialogue_key(dialogue) in tuned_on]
        parts = [
            (files, [dialogue for dialogue in dev if get_dialogue_key(dialogue) not in tuned_on])
        ]
        for held_out in filter(None, (shared[fold::fold_count] for fold in range(fold_count))):
            excluded = {*map(get_dialogue_key, held_out)}
            rest = [dialogue for dialogue in tune if get_dialogue_key(dialogue) not in excluded]
            parts.append((export_network(self._tune(network, rest)), held_out))
        print_status(f"Calibrating on {len(dev):,} dev dialogues")
        trials = [Trial(self._load_tracker(each), part) for each, part in parts if part]
        return select_settings(trials, routes=())

    def _load_tracker(self, files: WeightFiles) -> HystTracker:
        selection = Selection(self._settings, {}, {})
        return HystTracker(self._write(self._work_directory / "trial", files, selection))

    def _write(self, directory: Path, files: WeightFiles, selection: Selection) -> Artifact:
        recipe = self._recipe.model_copy(deep=True)
        recipe.credits += self._base.metadata.credits
        files = files | {TOKENIZER: self._base.read(TOKENIZER)}
        selection = selection._replace(routes=self._binding.queries.get_routes())
        return write_model(
            directory, files, self._schema, selection, recipe, self._base.metadata.limits
        )
