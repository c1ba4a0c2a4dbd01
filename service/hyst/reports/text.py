"""An evaluation report in the terminal."""

from hyst.reports import tables
from hyst.reports.tables import format_label, format_percent
from hyst.reports.terminal import create_table, create_text
from hyst_models.console.output import create_console
from hyst_models.scoring.report import Report, SlotError

_CONTEXT_UTTERANCE_COUNT = 3


def print_report(report: Report, title: str, max_errors: int) -> None:
    console = create_console()
    header = create_text(title, "bold"), create_text(tables.describe_corpus(report)), ""
    console.print(*header, sep="\n", soft_wrap=True)
    console.print(create_table(("", ""), tables.format_summary(report).items(), [1]))
    if warning := tables.describe_unknown_slots(report):
        console.print("", create_text(warning, "yellow"), sep="\n")
    for _, headings, rows in tables.list_breakdowns(report):
        cells = ((row.name, format_percent(row.fraction), *row.other_cells) for row in rows)
        console.print()
        console.print(create_table(headings, cells, range(1, len(headings))))
    if errors := report.errors[:max_errors]:
        console.print(f"\nWorst errors: {len(errors)} of {report.error_count:,}", style="bold")
    for error in errors:
        console.print()
        console.print(create_text(_describe_error(error)))
        utterances = tables.list_utterances(error)[-_CONTEXT_UTTERANCE_COUNT:]
        lines = ((f"  {speaker}", text) for _, speaker, text in utterances)
        console.print(create_table(("", ""), lines), style="dim")


def _describe_error(error: SlotError) -> str:
    confidence = "" if error.confidence is None else f" (confidence {error.confidence:.0%})"
    return (
        f"{error.dialogue}, turn {error.turn}: {error.slot} is {format_label(error.value)}"
        f"{confidence}, labelled {format_label(error.label)}"
    )
