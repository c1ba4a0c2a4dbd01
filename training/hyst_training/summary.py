"""What `hyst-train fit` prints at the end: scores by slot, the worst errors, and the next steps."""

from collections import Counter
from collections.abc import Iterator

from rich.table import Table

from hyst_models.artifacts.artifact import Artifact
from hyst_models.backends.loader import load_tracker
from hyst_models.console.output import create_console, escape_text, print_line
from hyst_models.schema import Schema
from hyst_models.scoring.report import Report
from hyst_models.scoring.scorer import evaluate
from hyst_training.data.splits import Corpora
from hyst_training.labels.schema import count_values
from hyst_training.selection import sample_dialogues

_MAX_SCORED_TURNS = 1000
_MAX_ERRORS, _MAX_NAMED_SLOTS = 5, 8
# A slot needs attention below this accuracy, and more labels below this many.
_MIN_ACCURACY, _MIN_LABELS = 0.9, 10


def print_summary(artifact: Artifact, corpora: Corpora) -> None:
    label_counts = Counter(
        {slot: each.total() for slot, each in count_values(corpora.train).items()}
    )
    report = None
    if corpora.dev:
        report = evaluate(
            load_tracker(artifact), sample_dialogues(corpora.dev, _MAX_SCORED_TURNS, 0)
        )
    table = Table("slot", "type", "training labels", *["dev accuracy"] * bool(report), box=None)
    for slot in artifact.schema.slots:
        cells = [escape_text(slot.name), slot.type or "text", f"{label_counts[slot.name]:,}"]
        if report:
            accuracy = _get_accuracy(report, slot.name)
            cells.append("not in dev" if accuracy is None else f"{accuracy:.1%}")
        table.add_row(*cells)
    create_console().print(table)
    for name, value in artifact.metadata.scores.items():
        print_line(f"dev {name}: {value:.4f}")
    if report and report.errors:
        print_line("The most confident errors on dev:")
        for error in sorted(report.errors, key=lambda each: -(each.confidence or 0))[:_MAX_ERRORS]:
            utterance = error.context[-1].user if error.context else ""
            print_line(
                f"  {error.dialogue}, turn {error.turn}: {error.slot} is {error.value!r}, "
                f"expected {error.label!r}, after {utterance[:100]!r}"
            )
    for step in _list_next_steps(artifact.schema, label_counts, report):
        print_line(f"Next: {step}")


def _get_accuracy(report: Report, slot: str) -> float | None:
    return report.slots[slot].in_play.accuracy if slot in report.slots else None


def _list_next_steps(
    schema: Schema, label_counts: Counter[str], report: Report | None
) -> Iterator[str]:
    """Without a dev score for a slot, assume that it needs attention."""
    accuracies = {name: (report and _get_accuracy(report, name)) or 0 for name in schema.by_name}
    weak = [slot for slot in schema.slots if accuracies[slot.name] < _MIN_ACCURACY]
    weak.sort(key=lambda slot: (accuracies[slot.name], label_counts[slot.name]))
    steps = {
        "add a `description` to": [slot for slot in weak if not slot.description],
        "add `examples` to": [
            slot
            for slot in weak
            if (item_type := schema.slot_types[slot.name].item_type).accepts_spans
            and not (item_type.is_personal or slot.examples or slot.values)
        ],
        "label dialogues that set": [
            slot for slot in weak if label_counts[slot.name] < _MIN_LABELS
        ],
        "check the labels, and add more like the errors, for": [
            slot for slot in weak if report and label_counts[slot.name] >= _MIN_LABELS
        ],
    }
    for step, slots in steps.items():
        if names := [slot.name for slot in slots]:
            more = len(names) - _MAX_NAMED_SLOTS
            yield f"{step} {', '.join(names[:_MAX_NAMED_SLOTS])}{f' and {more} more' * (more > 0)}."
    if not report:
        yield "give --dev some labelled dialogues, to measure and calibrate the model."
