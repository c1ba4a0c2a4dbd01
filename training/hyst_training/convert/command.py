"""`hyst-train convert`. Its imports are lazy, so that `--help` is quick."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from hyst_models.console.output import format_count, print_line
from hyst_models.errors import CorpusError

if TYPE_CHECKING:
    from hyst_training.convert.conversion import Conversion


def convert(
    source: Annotated[
        Path,
        Argument(help="A CSV file, a Rasa project, or a public corpus: a directory or archive."),
    ],
    out: Annotated[Path, Option(help="The directory for the converted files.")],
    dev_share: Annotated[
        float, Option(min=0, max=0.5, help="Hold out this fraction of dialogues as dev.jsonl.")
    ] = 0,
    rows: Annotated[
        Literal["state", "changes"] | None,
        Option(help="Whether a spreadsheet's row holds the whole state, or only what changed."),
    ] = None,
    schema: Annotated[
        Path | None, Option(help="Validate and normalize a spreadsheet's cells by this schema.")
    ] = None,
    locale: Annotated[str | None, Option(help="For a source that has none: en-GB.")] = None,
    timezone: Annotated[
        str | None, Option(help="For a source that has none: Europe/London.")
    ] = None,
    service: Annotated[
        str | None, Option(help="Keep one Schema-Guided service, such as Flights_1.")
    ] = None,
    collection: Annotated[
        bool, Option("--collection", help="Write a collection, for `hyst-train pretrain`.")
    ] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace files that are already in the directory.")
    ] = False,
) -> None:
    """Convert a spreadsheet, a Rasa project or a public corpus."""
    from hyst_models.console.progress import Progress
    from hyst_models.corpus.parser import DialogueParser
    from hyst_models.schema_file import read_schema
    from hyst_models.schema_import.options import ImportOptions
    from hyst_models.slot_types.locales import normalize_locale, normalize_timezone
    from hyst_training.convert.conversion import Conversion
    from hyst_training.convert.layouts import convert_source

    if collection:
        if any((dev_share, rows, schema, locale, timezone, service)):
            raise CorpusError("--collection takes only --out and --overwrite. Remove the others.")
        _write_collection(source, out, overwrite)
        return
    try:
        options = ImportOptions(
            locale and normalize_locale(locale), timezone and normalize_timezone(timezone)
        )
    except ValueError as error:
        raise CorpusError(f"Invalid --locale or --timezone: {error}.") from error
    given = read_schema(schema, options) if schema else None
    with Progress("Converting dialogues") as progress:
        conversion = Conversion(
            rows, service, options, progress.advance, schema=given, parser=DialogueParser(given)
        )
        layout = convert_source(source, conversion)
    if dev_share:
        conversion.hold_out(dev_share)
    conversion.write(out, overwrite=overwrite)
    print_line(f"Read {source} as {layout.name}.")
    _print_summary(conversion, out)


def _write_collection(source: Path, output_directory: Path, overwrite: bool) -> None:
    from hyst_models.console.progress import Progress
    from hyst_training.convert.collections.layouts import convert_collection
    from hyst_training.convert.conversion import write_files

    with Progress("Converting dialogues") as progress:
        builder = convert_collection(source, progress.advance)
    path = output_directory / f"{builder.name}.jsonl.gz"
    write_files(output_directory, {path: builder.dump()}, overwrite=overwrite)
    for description, count in builder.omitted.items():
        print_line(f"Left out: {description}: {count:,}.")
    print_line(f"Wrote {path}: {builder.format_counts()}.")


def _print_summary(conversion: Conversion, output_directory: Path) -> None:
    for note in conversion.notes:
        print_line(note)
    for description, count in conversion.omitted.items():
        print_line(f"Left out: {description}: {count:,}.")
    paths = {split: output_directory / f"{split}.jsonl" for split in conversion.splits}
    for split, dialogues in conversion.splits.items():
        turns = format_count(sum(len(dialogue.turns) for dialogue in dialogues), "turn")
        print_line(f"Wrote {paths[split]}: {format_count(len(dialogues), 'dialogue')}, {turns}.")
    arguments = []
    if conversion.schema:
        schema_path = output_directory / "schema.json"
        print_line(f"Wrote {schema_path}: {format_count(len(conversion.schema.slots), 'slot')}.")
        arguments += ["--schema", str(schema_path)]
    if train_path := paths.get("train") or paths.get("dialogues"):
        arguments += ["--train", str(train_path)]
        arguments += ["--dev", str(paths["dev"])] if "dev" in paths else []
        print_line(f"Next: hyst-train fit {shlex.join(arguments)} --out model")
