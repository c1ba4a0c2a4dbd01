"""A recipe: every setting of a training run. The defaults suit a corpus of any size."""

import math
import tomllib
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hyst_models.artifacts.artifact import Credit
from hyst_models.artifacts.settings import Calibration
from hyst_models.errors import HystError
from hyst_models.validation import convert_validation_error

RECIPES = Path(__file__).parent / "recipes"

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_FEWEST_EPOCHS, _MOST_EPOCHS = 4, 60
# Fine-tuning makes this many passes, within limits that keep it under ten minutes on two cores.
_DEFAULT_PASSES, _MIN_TURNS, _MAX_TURNS = 10, 3_000, 12_000


class _Common(BaseModel):
    model_config = ConfigDict(extra="forbid")

    # Without `epochs`, a small corpus is repeated up to about this many turns.
    turns: ClassVar[int]

    seed: int = 1
    # A schema file, relative to the recipe. `--schema` overrides it.
    schema_file: Path | None = None
    credits: list[Credit] = []
    epochs: int | None = Field(default=None, ge=1)

    def epochs_for(self, turns: int) -> int:
        return self.epochs or min(max(math.ceil(self.turns / turns), _FEWEST_EPOCHS), _MOST_EPOCHS)


class NetworkRecipe(_Common):
    """The settings that pretraining and fine-tuning share."""

    # How many of the encoder's layers to keep, from the first. All of them by default.
    layers: int | None = Field(default=None, ge=1)
    batch_turns: int = Field(default=16, ge=1)
    encoder_rate: float = Field(default=1.5e-4, gt=0)
    head_rate: float = Field(default=6e-4, gt=0)
    dropout: float = Field(default=0.0, ge=0, lt=1)
    # The encoder's first layers are not trained, which is faster and keeps what they know.
    frozen_layers: int = Field(default=0, ge=0)
    # The gradient passes through the encoding of the schema on one step in this many.
    query_gradient_interval: int = Field(default=1, ge=1)


class Recipe(NetworkRecipe):
    """Fine-tuning of the base model."""

    method: Literal["hyst"] = "hyst"
    # A model to start from in place of the bundled base model, relative to the recipe.
    base: Path | None = None
    # The number of turns to train on. Without it or `epochs`, it follows the corpus's size.
    turn_count: int | None = Field(default=None, ge=1)
    frozen_layers: int = Field(default=3, ge=0)
    query_gradient_interval: int = Field(default=4, ge=1)

    # The shares of real dialogues that get new values, and a generated ending.
    swapped: float = Field(default=0.5, ge=0, le=1)
    continued: float = Field(default=0.15, ge=0, le=1)
    # Dialogues generated from the schema, for each real one.
    generated: float = Field(default=0.4, ge=0)
    # The share of dialogues that are about the library's businesses, against forgetting.
    replay: float = Field(default=0.2, ge=0, lt=1)

    # For noisy labels: merge stray spellings, and move each label to the turn that said it.
    repair: bool = False
    # After these epochs the model, tuned on `--tune`, fills the gaps in the training labels.
    relabel_after: list[int] = []
    # By slot: the values that relabelling never adds, because their words have another meaning.
    label_only_values: dict[str, list[str]] = {}
    tune_epochs: int = Field(default=3, ge=1)
    # Dev dialogues that are also in `--tune` are scored by cross-validation in this many folds.
    folds: int = Field(default=3, ge=2)

    @property
    def is_noisy(self) -> bool:
        return self.repair

    def scale_turns(self, corpus_turns: int) -> int:
        """Return the turns in one pass over a corpus, with the generated and replayed ones."""
        return round(corpus_turns * (1 + self.generated) / (1 - self.replay))

    def plan_stages(self, corpus_turns: int) -> tuple[int, int]:
        """Return the number of stages, each of which counts as an epoch, and of turns in all."""
        if self.epochs and corpus_turns:
            return self.epochs, self.epochs * self.scale_turns(corpus_turns)
        by_size = min(max(_DEFAULT_PASSES * self.scale_turns(corpus_turns), _MIN_TURNS), _MAX_TURNS)
        return max(self.relabel_after, default=0) + 1, self.turn_count or by_size


class CollectionSource(BaseModel):
    model_config = ConfigDict(extra="forbid")

    # Relative to the `--data` directory.
    file: str
    # Its share of the dialogues, relative to the other weights.
    weight: float = Field(gt=0)
    # If True, each schema is one task, and a few are merged as the intents of one schema.
    merge_schemas: bool = False


class Pruning(BaseModel):
    """A second phase of pretraining, after the encoder's feed-forward layers are narrowed."""

    model_config = ConfigDict(extra="forbid")

    unit_count: int = Field(ge=1)
    turn_count: int = Field(ge=1)
    encoder_rate: float = Field(default=1.8e-4, gt=0)
    head_rate: float = Field(default=9e-4, gt=0)


class BaseRecipe(NetworkRecipe):
    """The base model."""

    method: Literal["hyst-base"] = "hyst-base"
    # A BERT-style encoder: a name on the Hugging Face hub, or a directory.
    encoder: str = ENCODER
    width: int = Field(default=256, ge=8, multiple_of=4)
    turn_count: int = Field(default=2_000_000, ge=1)
    pruning: Pruning | None = None
    # Copied into the artifact, and into every model that is fine-tuned from it.
    limits: list[str] = []
    # Taken off the logit of keep. On schemas that it never saw, the network keeps too often.
    keep_penalty: float = 0.0
    # Maps the probability of a value to its confidence: see `Calibration`.
    calibration: Calibration = Calibration()
    library_weight: float = Field(default=1, gt=0)
    collections: list[CollectionSource] = []


class _Published(_Common):
    # Pass over labels that do not fit the schema, and values that seem to be in the wrong slot.
    noisy: bool = False

    @property
    def is_noisy(self) -> bool:
        return self.noisy


class GladRecipe(_Published):
    turns = 60_000

    method: Literal["glad"] = "glad"
    # The fixed word vectors come from a GloVe text file if given, and otherwise from the encoder.
    glove: Path | None = None
    encoder: str = ENCODER
    word_width: int = Field(default=300, ge=1)
    # The units in each direction of the global LSTMs, and of the local ones if they are narrower.
    width: int = Field(default=128, ge=1)
    local_width: int | None = Field(default=None, ge=1)
    # One of the paper's ablations.
    without: Literal["global", "local", "self-attention", "lstm"] | None = None

    batch_turns: int = Field(default=32, ge=1)
    rate: float = Field(default=3e-3, gt=0)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    word_dropout: float = Field(default=0.05, ge=0, lt=1)
    # The share of typed turns in which a name is replaced by another of its slot's values.
    swapped: float = Field(default=0.4, ge=0, le=1)
    # The share of spoken turns that are learned from their N-best list, and not their transcript.
    from_asr: float = Field(default=0.85, ge=0, le=1)


class LstmRecipe(_Published):
    """HyST as published, with the paper's sizes."""

    turns = 650_000

    method: Literal["hyst-lstm"] = "hyst-lstm"
    # More than one gives a majority vote of that many runs.
    members: int = Field(default=1, ge=1)
    # OVST needs fewer epochs than JST. Without this it gets two fifths as many.
    ovst_epochs: int | None = Field(default=None, ge=1)
    batch_turns: int = Field(default=128, ge=1)
    jst_rate: float = Field(default=3e-3, gt=0)
    dropout: float = Field(default=0.35, ge=0, lt=1)
    ovst_rate: float = Field(default=2e-3, gt=0)

    word_width: int = Field(default=300, ge=1)
    jst_utterance: int = Field(default=200, ge=1)
    jst_dialogue: int = Field(default=150, ge=1)
    ovst_utterance: int = Field(default=256, ge=1)
    ovst_dialogue: int = Field(default=512, ge=1)
    act_width: int = Field(default=50, ge=1)
    act_lstm: int = Field(default=64, ge=1)
    feed_forward: int = Field(default=256, ge=1)


AnyRecipe = Recipe | BaseRecipe | GladRecipe | LstmRecipe
_METHODS: dict[str, type[AnyRecipe]] = {
    "hyst": Recipe,
    "hyst-base": BaseRecipe,
    "glad": GladRecipe,
    "hyst-lstm": LstmRecipe,
}


def load_recipe(name: str, seed: int | None = None) -> AnyRecipe:
    """A recipe that comes with hyst, by its name, or any other by its file."""
    known = {path.stem: path for path in RECIPES.glob("*.toml")}
    path = known.get(name, Path(name))
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if (method := str(settings.get("method", "hyst"))) not in _METHODS:
            raise HystError(f"{path}: method: {method!r} is not one of {', '.join(_METHODS)}.")
        recipe = _METHODS[method].model_validate(settings)
    except OSError as error:
        raise HystError(
            f"There is no recipe {name!r}. Give a TOML file or one of: {', '.join(sorted(known))}."
        ) from error
    except ValidationError as error:
        cause = convert_validation_error(error, _METHODS[method].model_fields)
        raise HystError(f"{path}: {cause}") from error
    except (RecursionError, ValueError) as error:
        raise HystError(f"{path} is not TOML in UTF-8: {error}.") from error
    if seed is not None:
        recipe.seed = seed
    if recipe.schema_file:
        recipe.schema_file = path.parent / recipe.schema_file
    if isinstance(recipe, Recipe) and recipe.base:
        recipe.base = path.parent / recipe.base
    if isinstance(recipe, GladRecipe) and recipe.glove:
        recipe.glove = path.parent / recipe.glove
    return recipe
