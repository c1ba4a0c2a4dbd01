"""Options that several commands share."""

from typing import Annotated

from typer import Option

ModelOption = Annotated[
    str | None,
    Option(
        "--model",
        metavar="NAME_OR_PATH",
        help="A bundled model, a directory from `hyst-train fit`, or a schema file. "
        "Default: multiwoz-hyst.",
    ),
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]
