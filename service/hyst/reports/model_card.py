"""What `hyst info` prints about an artifact."""

import json

from hyst.reports.schema_warnings import list_schema_warnings
from hyst.reports.tables import NO_VALUE
from hyst.reports.terminal import create_table, create_text
from hyst_models.artifacts.artifact import Artifact, list_bundled_models
from hyst_models.console.output import create_console
from hyst_models.schema import Slot

_LISTED_VALUE_COUNT = 3


def print_json(artifact: Artifact, byte_count: int) -> None:
    description = artifact.metadata.model_dump(exclude={"checksums"}) | {
        "folder": str(artifact.directory),
        "bytes": byte_count,
        "routes": artifact.routes,
        "schema": artifact.schema.model_dump(),
        "warnings": _list_warnings(artifact),
    }
    print(json.dumps(description, indent=2))


def print_tables(artifact: Artifact, byte_count: int) -> None:
    metadata, schema = artifact.metadata, artifact.schema
    console = create_console()
    console.print(create_text(f"{metadata.name}, version {metadata.version}", "bold"))
    location = f"{metadata.backend} backend, {byte_count / 1e6:.1f} MB in {artifact.directory}"
    console.print(create_text(location), soft_wrap=True)
    slots = [
        (
            slot.name,
            _format_type(slot),
            artifact.routes.get(slot.name, NO_VALUE),
            _format_values(slot),
        )
        for slot in schema.slots
    ]
    intents = [(each.name, ", ".join(each.required), each.description) for each in schema.intents]
    scores = [(name, f"{value:.4g}") for name, value in metadata.scores.items()]
    credits = [(credit.name, credit.authors, credit.licence) for credit in metadata.credits]
    for headings, rows in (
        (("slot", "type", "route", "known values"), slots),
        (("intent", "required slots", "description"), intents),
        (("requestable",), [(", ".join(schema.requestable),)] if schema.requestable else []),
        (("base model's score" if artifact.is_base else "score", "value"), scores),
        (("learned from", "authors", "licence"), credits),
        (("limits",), [(limit,) for limit in metadata.limits]),
    ):
        if rows:
            console.print()
            console.print(create_table(headings, rows))
    for warning in _list_warnings(artifact):
        console.print("", create_text(f"Warning: {warning}", "yellow"), sep="\n")
    console.print(f"\nBundled models: {', '.join(list_bundled_models())}", style="dim")


def _list_warnings(artifact: Artifact) -> list[str]:
    # A trained model has learned its slots from labels, whatever their descriptions.
    return list_schema_warnings(artifact.schema) if artifact.is_base else []


def _format_type(slot: Slot) -> str:
    return slot.type_class.name + (", multiple" if slot.multiple else "")


def _format_values(slot: Slot) -> str:
    omitted_count = len(slot.values) - _LISTED_VALUE_COUNT
    if omitted_count <= 1:
        return ", ".join(slot.values)
    return f"{', '.join(slot.values[:_LISTED_VALUE_COUNT])} and {omitted_count:,} more"
