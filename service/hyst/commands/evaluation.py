"""The steps of `hyst evaluate`. Inputs are validated before tracking starts."""

from pathlib import Path
from typing import NamedTuple

from hyst.reports.html import render_html
from hyst_models.artifacts.artifact import DEFAULT_MODEL, find_artifact
from hyst_models.backends.loader import load_tracker
from hyst_models.console.progress import Progress, print_status
from hyst_models.corpus.dialogue import Dialogue, LabelledTurn
from hyst_models.corpus.io import read_corpus, replace_file
from hyst_models.errors import CorpusError, HystError
from hyst_models.schema import Schema
from hyst_models.schema_import.options import ImportOptions
from hyst_models.scoring.report import Report
from hyst_models.scoring.scorer import evaluate

# The page quotes utterances, so only its owner may read it.
_HTML_FILE_MODE = 0o600


class Evaluation(NamedTuple):
    model_name: str
    model_version: str
    report: Report


def evaluate_locally(corpus: Path, model: str | None, options: ImportOptions) -> Evaluation:
    tracker = load_tracker(find_artifact(model or DEFAULT_MODEL, options))
    dialogues = read_labelled_corpus(corpus, tracker.schema, tracker.name)
    with Progress("Tracking dialogues", len(dialogues)) as progress:
        report = evaluate(tracker, dialogues, lambda _: progress.advance())
    return Evaluation(tracker.name, tracker.version, report)


def read_labelled_corpus(corpus: Path, schema: Schema, model_name: str) -> list[Dialogue]:
    dialogues = read_corpus(corpus, schema, strict=False)
    turns = [turn for dialogue in dialogues for turn in dialogue.turns]
    if not any(map(_has_label, turns)):
        raise CorpusError(
            f"{corpus} has no labels, so there is nothing to score. Give some turns a `state`."
        )
    labelled_slots = {slot for turn in turns for slot in turn.state or ()}
    if labelled_slots and labelled_slots.isdisjoint(schema.by_name):
        raise CorpusError(
            f"{corpus} labels slots such as {min(labelled_slots)!r}, and the model {model_name!r} "
            f"has none of them (its first is {schema.slots[0].name!r}). Pass another --model."
        )
    return dialogues


def _has_label(turn: LabelledTurn) -> bool:
    return turn.has_intent_label or (turn.state, turn.requested, turn.acts) != (None, None, None)


def check_html_path(output_path: Path, corpus: Path) -> None:
    # Requiring the suffix prevents overwriting a corpus by mistake.
    is_html = output_path.suffix.lower() in (".html", ".htm")
    if not is_html or output_path.resolve() == corpus.resolve():
        raise HystError(f"--html needs a file name that ends in .html, not {output_path}.")
    if not output_path.parent.is_dir():
        raise HystError(f"There is no directory {output_path.parent} for --html. Create it first.")


def write_html(output_path: Path, report: Report, title: str) -> None:
    content = render_html(report, title).encode(errors="replace")
    try:
        replace_file(output_path, content, _HTML_FILE_MODE)
    except OSError as error:
        raise HystError(
            f"Cannot write --html file {output_path}: {error.strerror}. Pass a writable path."
        ) from error
    print_status(f"Wrote {output_path}.")
