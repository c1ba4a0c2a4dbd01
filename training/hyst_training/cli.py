"""The `hyst-train` command."""

from pathlib import Path
from typing import Annotated

import typer

from hyst_models.console.entry_point import run_command
from hyst_models.console.options import LocaleOption, TimezoneOption
from hyst_models.console.output import print_line
from hyst_models.schema_import.options import ImportOptions
from hyst_training.convert.command import convert
from hyst_training.extras import require_training_extra
from hyst_training.llm_generation.command import generate

app = typer.Typer(
    help="Train trackers, and generate and convert corpora.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


OutputOption = Annotated[Path, typer.Option(help="The model's directory, whose name it takes.")]
SeedOption = Annotated[int | None, typer.Option(help="In place of the recipe's.")]


@app.command()
def fit(
    out: OutputOption,
    schema: Annotated[
        Path | None, typer.Option(help="The slots and intents. Inferred from --train if not given.")
    ] = None,
    locale: LocaleOption = None,
    timezone: TimezoneOption = None,
    train: Annotated[
        list[Path] | None, typer.Option(help="A corpus to learn from. May be repeated.")
    ] = None,
    dev: Annotated[Path | None, typer.Option(help="A corpus to score and calibrate on.")] = None,
    tune: Annotated[Path | None, typer.Option(help="Cleaner dialogues to finish on.")] = None,
    recipe: Annotated[
        str, typer.Option(help="default, fast, glad, another name, or a TOML file.")
    ] = "default",
    seed: SeedOption = None,
) -> None:
    """Train a model and export it for `hyst serve`. If it is stopped, run it again to resume."""
    from hyst_training.recipe import load_recipe

    settings = load_recipe(recipe, seed)
    with require_training_extra():
        from hyst_training.data.splits import Sources
        from hyst_training.fit import fit as fit_model
    options = ImportOptions(locale, timezone)
    sources = Sources(train or [], dev, tune, schema or settings.schema_file, options)
    fit_model(sources, settings, out)
    print_line(f"Wrote {out}. Serve it with: hyst serve --model {out}")


@app.command()
def pretrain(
    data: Annotated[Path, typer.Option(help="The directory of the recipe's collections.")],
    out: OutputOption,
    recipe: Annotated[str, typer.Option(help="base, or a TOML file.")] = "base",
    seed: SeedOption = None,
) -> None:
    """Build a base model, which tracks any schema. If it is stopped, run it again to resume."""
    from hyst_training.recipe import load_recipe

    settings = load_recipe(recipe, seed)
    with require_training_extra():
        from hyst_training.fit import fit_base_model
    fit_base_model(data, settings, out)
    print_line(f"Wrote {out}. Start from it by setting `base` in a recipe for `hyst-train fit`.")


app.command()(generate)
app.command()(convert)


def main() -> None:
    run_command(app)
