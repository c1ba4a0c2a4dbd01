"""Error handling for the `hyst` and `hyst-train` commands: a message, never a traceback."""

import sys
from collections.abc import Callable

from hyst_models.errors import HystError

# What a shell reports for a program that SIGINT ended.
INTERRUPTED = 130


def run_command(app: Callable[[], object]) -> None:
    """Run a typer app. A `HystError` becomes its message and exit status 1."""
    try:
        app()
    except HystError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
