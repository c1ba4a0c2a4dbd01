"""A report's metrics as tables of text, which the terminal and the HTML page share."""

from collections.abc import Mapping
from typing import NamedTuple

from hyst_models.console.output import format_count
from hyst_models.corpus.dialogue import get_spellings
from hyst_models.dialogue.labels import Label
from hyst_models.scoring.report import F1, Accuracy, Report, SlotError

NO_VALUE = "–"


class Row(NamedTuple):
    name: str
    # The main metric, which the HTML page also draws as a bar.
    fraction: float | None
    other_cells: list[str]


class Breakdown(NamedTuple):
    title: str
    headings: tuple[str, ...]
    rows: list[Row]


def format_percent(fraction: float | None) -> str:
    return NO_VALUE if fraction is None else f"{fraction:.1%}"


def format_label(label: Label | None) -> str:
    return " or ".join(get_spellings(label)) if label else "(not set)"


def describe_corpus(report: Report) -> str:
    return (
        f"{format_count(report.dialogues, 'dialogue')}, {format_count(report.turns, 'turn')}, "
        f"{report.labelled_turns:,} with a state label"
    )


def describe_unknown_slots(report: Report) -> str:
    if not report.unknown_slots:
        return ""
    names = ", ".join(report.unknown_slots)
    return f"The model lacks these labelled slots, so they count as errors: {names}."


def format_summary(report: Report) -> dict[str, str]:
    summary = {
        "Joint goal accuracy": format_percent(report.joint_goal),
        "Slot F1": format_percent(report.slot_f1.f1),
        "Request accuracy": format_percent(report.requests),
    }
    if report.intent_turns:
        summary["Intent accuracy"] = format_percent(report.intent_accuracy)
    if report.act_turns:
        summary["Act F1"] = format_percent(report.act_f1.f1)
    for name, value in ("Calibration error (ECE)", report.ece), ("Confidence AUROC", report.auroc):
        summary[name] = NO_VALUE if value is None else f"{value:.3f}"
    return summary


def list_utterances(error: SlotError) -> list[tuple[int, str, str]]:
    """Return the error's context as (turn number, speaker, text), oldest first."""
    return [
        (each.turn, speaker, text)
        for each in error.context
        for speaker, text in (("system", each.system), ("user", each.user))
        if text
    ]


def list_breakdowns(report: Report) -> list[Breakdown]:
    # A schema without domains has only the unnamed one, which would repeat the joint goal.
    domains = report.domains if any(report.domains) else {}
    breakdowns = [
        Breakdown(
            "By domain",
            ("domain", "joint goal", "turns"),
            [_create_accuracy_row(name or "(none)", each) for name, each in domains.items()],
        ),
        _create_f1_breakdown("operation", report.operations),
        _create_f1_breakdown("intent", report.intents),
        _create_f1_breakdown("act", report.acts),
        Breakdown(
            "By value",
            ("value", "accuracy", "labels"),
            [
                _create_accuracy_row("seen", report.seen),
                _create_accuracy_row("unseen", report.unseen),
            ],
        ),
        Breakdown(
            "By slot",
            ("slot", "when set", "turns", "over all turns"),
            [
                _create_accuracy_row(name, slot.in_play, format_percent(slot.accuracy))
                for name, slot in report.slots.items()
                if slot.in_play.total
            ],
        ),
    ]
    return [each for each in breakdowns if any(row.fraction is not None for row in each.rows)]


def _create_accuracy_row(name: str, accuracy: Accuracy, *other_cells: str) -> Row:
    return Row(name, accuracy.accuracy, [f"{accuracy.total:,}", *other_cells])


def _create_f1_breakdown(noun: str, scores: Mapping[str, F1]) -> Breakdown:
    rows = [
        Row(
            name,
            each.f1,
            [*map(format_percent, (each.precision, each.recall)), f"{each.labelled:,}"],
        )
        for name, each in scores.items()
    ]
    return Breakdown(f"By {noun}", (noun, "F1", "precision", "recall", "labelled"), rows)
