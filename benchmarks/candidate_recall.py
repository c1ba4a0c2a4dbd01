"""Measure how often the labelled value is among the candidates that the slot types propose.

python benchmarks/candidate_recall.py DATA_DIRECTORY [--show-misses]

DATA_DIRECTORY holds open/sgd/all.jsonl.gz and open/nlupp/all.jsonl.gz (corpora whose turns have
`resolved` values), desks/ (schemas with a corpus each) and values/recognizers.jsonl.
"""

import gzip
import json
import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, NamedTuple

import typer

from hyst_models.dialogue.belief import DONTCARE
from hyst_models.schema import Schema
from hyst_models.slot_types.base import ParseContext, SlotType
from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_models.text.words import split_words

# The days that the corpora count relative dates from.
SGD_NOW = datetime(2019, 3, 1, 9, tzinfo=UTC)
NLUPP_NOW = datetime(2022, 3, 15, 9, tzinfo=UTC)


class Case(NamedTuple):
    slot_type: SlotType
    # The utterances that may contain the value, with the current one last.
    texts: list[str]
    context: ParseContext
    # Any one of these is right.
    expected: list[str]
    current: str | None = None


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        yield from (json.loads(line) for line in file if line.strip())


def list_labels(label: str | list[str]) -> list[str]:
    return [label] if isinstance(label, str) else label


def read_sgd(directory: Path) -> Iterator[Case]:
    for dialogue in read_records(directory / "open/sgd/all.jsonl.gz"):
        for turn in dialogue["turns"] if dialogue["split"] == "dev" else ():
            for value in turn.get("resolved", {}).values():
                slot_type = SLOT_TYPES["time" if ":" in value else "date"]("en-US")
                yield Case(
                    slot_type, [turn["system"], turn["user"]], ParseContext(SGD_NOW), [value]
                )


def read_nlupp(directory: Path) -> Iterator[Case]:
    for dialogue in read_records(directory / "open/nlupp/all.jsonl.gz"):
        [turn] = dialogue["turns"]
        for slot, parts in turn.get("resolved", {}).items():
            if isinstance(parts, str):
                continue
            if slot in ("time", "time_from", "time_to"):
                name, value = "time", f"{parts['hour']:02}:{parts['minute']:02}"
            elif slot in ("date", "date_from", "date_to"):
                name, value = "date", date(**parts).isoformat()
            else:
                continue
            yield Case(SLOT_TYPES[name]("en-GB"), [turn["user"]], ParseContext(NLUPP_NOW), [value])


def read_desks(directory: Path) -> Iterator[Case]:
    """Yield each new value or list item of a slot whose type has a parser."""
    for path in sorted((directory / "desks").glob("*.json")):
        slot_types = Schema.model_validate_json(path.read_bytes()).slot_types
        for dialogue in read_records(path.with_suffix(".jsonl")):
            texts: list[str] = []
            state: dict[str, str] = {}
            for turn in dialogue["turns"]:
                context = ParseContext(datetime.fromisoformat(turn["now"]), "".join(texts[-1:]))
                texts = [*texts, turn["system"], turn["user"]]
                previous = state
                state = {slot: list_labels(label)[0] for slot, label in turn["state"].items()}
                for slot, value in state.items():
                    item_type = slot_types[slot].item_type
                    if item_type.accepts_spans or item_type.is_closed or value == DONTCARE:
                        continue
                    for item in set(value.split("|")) - set(previous.get(slot, "").split("|")):
                        yield Case(item_type, texts, context, [item], previous.get(slot))


def read_recognizers(directory: Path) -> Iterator[Case]:
    for record in read_records(directory / "values/recognizers.jsonl"):
        now = datetime.fromisoformat(record["now"]) if "now" in record else SGD_NOW
        slot_type = SLOT_TYPES[record["type"]]("en-US")
        yield Case(slot_type, [record["text"]], ParseContext(now), record["expected"])


def list_candidates(case: Case) -> list[str]:
    utterances = list(map(split_words, case.texts))
    matches = [
        match for words in utterances for match in case.slot_type.parse_text(words, case.context)
    ]
    if case.current:
        matches += case.slot_type.parse_revisions(utterances[-1], case.current, case.context)
    return [match.value for match in matches]


def measure_parse_time(directory: Path) -> dict[str, float]:
    """Return each type's mean CPU milliseconds on the user utterances of the desks."""
    texts = [
        turn["user"]
        for path in sorted((directory / "desks").glob("*.jsonl"))
        for dialogue in read_records(path)
        for turn in dialogue["turns"]
    ]
    slot_types = [slot_type("en-GB") for slot_type in SLOT_TYPES.values()]
    seconds = dict.fromkeys(SLOT_TYPES, 0.0)
    for words in map(split_words, texts):
        for slot_type in slot_types:
            start = time.process_time()
            slot_type.parse_text(words, ParseContext(SGD_NOW))
            seconds[slot_type.name] += time.process_time() - start
    return {name: 1000 * total / len(texts) for name, total in seconds.items()}


def main(data_directory: Path, show_misses: bool = False) -> None:
    readers = {
        "sgd dev": read_sgd,
        "nlupp": read_nlupp,
        "desks": read_desks,
        "recognizers": read_recognizers,
    }
    print("| data | type | values | recall |\n| --- | --- | ---: | ---: |")
    for name, read_cases in readers.items():
        totals, hits = Counter[str](), Counter[str]()
        for case in read_cases(data_directory):
            candidates = list_candidates(case)
            is_hit = not set(case.expected).isdisjoint(candidates)
            for key in (case.slot_type.name, "all"):
                totals[key] += 1
                hits[key] += is_hit
            if show_misses and not is_hit:
                typer.echo(f"{case.texts[-1]!r}: {case.expected} not in {candidates}", err=True)
        for key in sorted(totals):
            print(f"| {name} | {key} | {totals[key]} | {hits[key] / totals[key]:.1%} |")
    milliseconds = measure_parse_time(data_directory)
    print("\n| parser | CPU ms per utterance |\n| --- | ---: |")
    for name, mean in (milliseconds | {"all": sum(milliseconds.values())}).items():
        print(f"| {name} | {mean:.3f} |")


if __name__ == "__main__":
    typer.run(main)
