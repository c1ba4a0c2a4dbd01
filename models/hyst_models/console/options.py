"""Options that `hyst` and `hyst-train` share."""

from typing import Annotated

from typer import Option

LocaleOption = Annotated[
    str | None,
    Option(envvar="HYST_LOCALE", help="For a schema file that gives none, such as en-GB."),
]
TimezoneOption = Annotated[
    str | None,
    Option(
        envvar="HYST_TIMEZONE", help="For a schema file that gives none, such as Europe/London."
    ),
]
