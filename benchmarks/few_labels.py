"""Fit each of many schemas on a few dialogues, and score the rest. See docs/accuracy.md."""

import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from random import Random
from statistics import fmean

import typer
from unseen_schemas import read_schemas

from hyst_models.artifacts.artifact import bind_schema
from hyst_models.backends.loader import load_tracker
from hyst_models.corpus.io import write_corpus
from hyst_models.scoring.scorer import evaluate
from hyst_training.data.splits import Sources
from hyst_training.fit import fit
from hyst_training.recipe import Recipe


def print_row(name: str, shares: list[float]) -> None:
    print(f"| {name} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |", flush=True)


def main(path: Path, dialogue_count: int, only: list[str] | None = None) -> None:
    """PATH is as for unseen_schemas.py. A DIALOGUE_COUNT of 0 fits the schema alone."""
    print("| schema | joint goal before | after | slot F1 before | after |")
    rows = []
    for name, schema, dialogues in read_schemas(path):
        if only and name not in only:
            continue
        Random(0).shuffle(dialogues)
        for turn in (turn for dialogue in dialogues for turn in dialogue.turns):
            turn.system_acts = None
        with tempfile.TemporaryDirectory() as directory:
            schema_path, train_path = Path(directory, "schema.json"), Path(directory, "train.jsonl")
            schema_path.write_text(schema.model_dump_json(exclude_unset=True), encoding="utf-8")
            write_corpus(train_path, dialogues[:dialogue_count])
            sources = Sources([train_path] if dialogue_count else [], None, None, schema_path)
            with redirect_stdout(sys.stderr):
                fitted = fit(sources, Recipe(), Path(directory, name))
            reports = [
                evaluate(load_tracker(artifact), dialogues[dialogue_count:])
                for artifact in (bind_schema(name, schema), fitted)
            ]
        rows.append([each.joint_goal for each in reports] + [each.slot_f1.f1 for each in reports])
        print_row(name, rows[-1])
    print_row("mean", list(map(fmean, zip(*rows, strict=True))))


if __name__ == "__main__":
    typer.run(main)
