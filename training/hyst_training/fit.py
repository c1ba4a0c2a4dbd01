"""From corpora to a servable artifact, by the method that the recipe names."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hyst_models.artifacts.artifact import METADATA, Artifact
from hyst_models.errors import HystError
from hyst_models.schema_import.options import NO_OPTIONS, ImportOptions
from hyst_training.backends.baselines.glad_run import GladRun
from hyst_training.backends.baselines.lstm_run import LstmRun
from hyst_training.backends.hyst.finetuning import FineTuningRun
from hyst_training.backends.hyst.pretraining import pretrain
from hyst_training.data.splits import Sources, read_corpora
from hyst_training.recipe import AnyRecipe, BaseRecipe, GladRecipe, Recipe
from hyst_training.summary import print_summary


def fit(sources: Sources, recipe: AnyRecipe, output_directory: Path) -> Artifact:
    if isinstance(recipe, BaseRecipe):
        raise HystError("This recipe builds a base model. Pass it to `hyst-train pretrain`.")
    corpora = read_corpora(sources, noisy=recipe.is_noisy)
    if isinstance(recipe, Recipe):
        if recipe.relabel_after and not corpora.tune:
            raise HystError(
                "This recipe relabels the corpus, which needs clean labels. Give --tune."
            )
    elif corpora.tune:
        raise HystError(f"The {recipe.method} method has no tuning stage. Leave out --tune.")
    elif not (corpora.train and corpora.dev):
        raise HystError(f"The {recipe.method} method needs both --train and --dev.")
    stage = _stage_model(recipe, sources.list_files(), output_directory, sources.import_options)
    with stage as (work_directory, staged):
        if isinstance(recipe, Recipe):
            FineTuningRun(corpora, recipe, work_directory).build(staged)
        elif isinstance(recipe, GladRecipe):
            GladRun(corpora, recipe, work_directory).build(staged)
        else:
            LstmRun(corpora, recipe, work_directory).build(staged)
    print_summary(artifact := Artifact(output_directory), corpora)
    return artifact


def fit_base_model(data_directory: Path, recipe: AnyRecipe, output_directory: Path) -> Artifact:
    if not isinstance(recipe, BaseRecipe):
        raise HystError('`hyst-train pretrain` needs a recipe with method = "hyst-base".')
    paths = [data_directory / collection.file for collection in recipe.collections]
    if missing := [path.name for path in paths if not path.is_file()]:
        raise HystError(
            f"{data_directory} lacks {', '.join(missing)}. Write each with `hyst-train convert`."
        )
    with _stage_model(recipe, paths, output_directory) as (work_directory, staged):
        pretrain(recipe, data_directory, work_directory, staged)
    return Artifact(output_directory)


@contextmanager
def _stage_model(
    recipe: AnyRecipe,
    inputs: Iterable[Path],
    output_directory: Path,
    options: ImportOptions = NO_OPTIONS,
) -> Iterator[tuple[Path, Path]]:
    """Yield a directory for checkpoints, and one for the model, which is published when whole."""
    target = output_directory.resolve()
    previous = target.with_name(f"{target.name}.previous")
    for path in (target, previous):
        if path.is_file() or (any(path.glob("*")) and not (path / METADATA).exists()):
            raise HystError(f"{path} holds something other than a model. Give another --out.")
    work_directory = _create_work_directory(recipe, inputs, target, options)
    # A model takes its directory's name.
    staged = work_directory / "staged" / target.name
    try:
        yield work_directory, staged
        if (target / METADATA).exists():
            shutil.rmtree(previous, ignore_errors=True)
            target.rename(previous)
        # A reader sees the old model or the new one, and never a mixture of their files.
        staged.replace(target)
        shutil.rmtree(work_directory)
    finally:
        for directory in (work_directory, work_directory.parent):
            if directory.exists() and not any(directory.iterdir()):
                directory.rmdir()


def _create_work_directory(
    recipe: AnyRecipe, inputs: Iterable[Path], target: Path, options: ImportOptions
) -> Path:
    """Its name is a digest, so that work done for other corpora or settings is never resumed."""
    digest = hashlib.sha256(recipe.model_dump_json(exclude={"schema_file"}).encode())
    digest.update("".join(filter(None, options)).encode())
    for path in inputs:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    directory = target.with_name(f"{target.name}.checkpoint") / digest.hexdigest()[:12]
    try:
        # Relabelled dialogues are written here.
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise HystError(
            f"Cannot write --out directory {target}: {error.strerror}. Pass a writable path."
        ) from error
    return directory
