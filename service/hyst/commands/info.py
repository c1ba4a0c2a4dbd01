"""`hyst info`: a model's slots, intents, routes and scores."""

from typing import Annotated

from typer import Argument, BadParameter

from hyst.commands.options import JsonOption, ModelOption
from hyst_models.console.options import LocaleOption, TimezoneOption
from hyst_models.schema_import.options import ImportOptions


def info(
    name: Annotated[
        str | None, Argument(metavar="[MODEL]", help="The same as --model.", show_default=False)
    ] = None,
    model: ModelOption = None,
    locale: LocaleOption = None,
    timezone: TimezoneOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a model's slots, intents, routes, scores and credits."""
    from hyst.reports.model_card import print_json, print_tables
    from hyst_models.artifacts.artifact import DEFAULT_MODEL, find_artifact
    from hyst_models.backends.loader import load_tracker

    if name and model and name != model:
        raise BadParameter(f"Name one model, not both {name!r} and {model!r}.")
    artifact = find_artifact(name or model or DEFAULT_MODEL, ImportOptions(locale, timezone))
    byte_count = sum(
        artifact.verify_file(file).stat().st_size for file in artifact.metadata.checksums
    )
    # A model that `hyst serve` would refuse is refused here too.
    load_tracker(artifact)
    (print_json if as_json else print_tables)(artifact, byte_count)
