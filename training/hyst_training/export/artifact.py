"""Writing of a trained model's artifact and metadata."""

from collections.abc import Sequence
from pathlib import Path

from hyst_models.artifacts.artifact import (
    FORMAT,
    ROUTES,
    SCHEMA,
    Artifact,
    Credit,
    dump_routes,
    write_artifact,
)
from hyst_models.artifacts.settings import SETTINGS
from hyst_models.schema import Schema
from hyst_training.recipe import AnyRecipe, NetworkRecipe
from hyst_training.selection import Selection


def write_model(
    directory: Path,
    files: dict[str, bytes],
    schema: Schema | None,
    selection: Selection,
    recipe: AnyRecipe,
    limits: Sequence[str] = (),
) -> Artifact:
    files = files | {
        SETTINGS: selection.settings.model_dump_json(indent=1).encode(),
    }
    if schema:
        files[SCHEMA] = schema.model_dump_json(indent=1, exclude_defaults=True).encode()
    if selection.routes:
        files[ROUTES] = dump_routes(selection.routes)
    settings = recipe.model_dump(
        mode="json", exclude={"schema_file", "credits", "limits", "base"}, exclude_none=True
    )
    if "glove" in settings:
        del settings["encoder"]
    credits = list(recipe.credits)
    for key in settings.keys() & {"encoder", "glove"}:
        # A local file is recorded by its name, without its directory.
        source = Path(settings[key])
        settings[key] = source.name if source.exists() else settings[key]
        if all(credit.name != settings[key] for credit in credits):
            credits.append(Credit(name=settings[key]))
    is_network = isinstance(recipe, NetworkRecipe)
    return write_artifact(
        directory,
        files,
        name=directory.resolve().name,
        format=FORMAT if is_network else 1,
        backend="hyst" if is_network else recipe.method,
        credits=credits,
        scores=selection.scores,
        limits=limits,
        recipe=settings,
    )
