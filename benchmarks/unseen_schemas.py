"""Score the base model on many schemas at once, with no training. See docs/base-model.md."""

from collections.abc import Iterator
from pathlib import Path

import typer

from hyst_models.artifacts.artifact import bind_schema
from hyst_models.backends.loader import load_tracker
from hyst_models.corpus.io import Dialogue, read_corpus
from hyst_models.inference.stages import run_batches
from hyst_models.schema import Schema
from hyst_models.schema_file import read_schema
from hyst_models.scoring.report import Report
from hyst_models.scoring.scorer import score_beliefs
from hyst_training.data.collection import Collection


def read_schemas(path: Path) -> Iterator[tuple[str, Schema, list[Dialogue]]]:
    if path.is_dir():
        for schema_path in sorted(path.glob("*.json")):
            schema = read_schema(schema_path)
            yield schema_path.stem, schema, read_corpus(schema_path.with_suffix(".jsonl"), schema)
    else:
        for record, dialogues in Collection(path):
            yield record.id, record.definition, dialogues


def print_row(name: str, report: Report) -> None:
    shares = (report.joint_goal, report.slot_f1.f1, report.intent_accuracy, report.act_f1.f1)
    cells = ["" if share is None else f"{100 * share:.1f}" for share in shares]
    print(f"| {name} | {report.labelled_turns} | {' | '.join(cells)} | {report.ece or 0:.3f} |")


def main(path: Path, system_acts: bool = False) -> None:
    """PATH is a collection, or a directory with NAME.json and NAME.jsonl for each schema."""
    print("| schema | turns | joint goal | slot F1 | intent | acts F1 | ECE |")
    hidden = {} if system_acts else {"system_acts": None}
    all_dialogues, all_beliefs = [], []
    for name, schema, dialogues in read_schemas(path):
        tracker = load_tracker(bind_schema(name, schema))
        jobs = (
            tracker.track_dialogue(turn.remove_labels().model_copy(update=hidden) for turn in turns)
            for turns in (dialogue.turns for dialogue in dialogues)
        )
        beliefs = list(run_batches(jobs))
        print_row(name, score_beliefs(dialogues, beliefs, schema))
        all_dialogues += dialogues
        all_beliefs += beliefs
    # The schema affects only figures that are not printed.
    print_row("all", score_beliefs(all_dialogues, all_beliefs, schema))


if __name__ == "__main__":
    typer.run(main)
