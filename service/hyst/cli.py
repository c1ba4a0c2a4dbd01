"""The `hyst` command."""

import typer

from hyst.commands.chat import chat
from hyst.commands.evaluate import evaluate
from hyst.commands.export import export
from hyst.commands.info import info
from hyst.commands.serve import serve
from hyst_models.console.entry_point import run_command

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def hyst() -> None:
    """An online dialogue state tracker: post a turn, get the belief state."""


app.command()(serve)
app.command()(chat)
app.command()(evaluate)
app.command()(info)
app.command()(export)


def main() -> None:
    run_command(app)
