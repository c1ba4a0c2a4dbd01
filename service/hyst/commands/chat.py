"""`hyst chat`: track a dialogue typed in the terminal, with no server."""

from hyst.commands.options import ModelOption
from hyst_models.console.options import LocaleOption, TimezoneOption
from hyst_models.schema_import.options import ImportOptions


def chat(
    model: ModelOption = None,
    locale: LocaleOption = None,
    timezone: TimezoneOption = None,
) -> None:
    """Type a dialogue and see its state after each turn."""
    from hyst.commands.chat_loop import run_chat
    from hyst_models.artifacts.artifact import DEFAULT_MODEL, find_artifact
    from hyst_models.backends.loader import load_tracker

    run_chat(load_tracker(find_artifact(model or DEFAULT_MODEL, ImportOptions(locale, timezone))))
