"""Measure large schemas, many schemas and large corpora. docs/performance.md has the method.

python benchmarks/large.py CORPUS [--json | --markdown]
"""

import json
import re
import subprocess
import time
from itertools import chain, cycle, islice
from random import Random
from statistics import median

from environment import (
    HYST_TRAIN,
    BenchmarkEnvironment,
    create_parser,
    get_peak_memory_mb,
    open_environment,
)
from load_client import LoadClient, build_turn_requests
from wide_inputs import EXAMPLE_SCHEMA, InputGenerator

from hyst_models.corpus.dialogue import Dialogue, LabelledTurn
from hyst_models.corpus.io import write_corpus
from hyst_models.schema import Schema, Slot

SLOTS, VALUES = 200, 100_000
SCHEMA_COUNT = 1000
DIALOGUES, TURNS = 30, 400
# Ten times MultiWOZ's training set.
LARGE_CORPUS = 78_450
PROGRESS = re.compile(r"epoch 1/\d+, loss \S+, (?:(\d+) days?, )?(\d+):(\d+):(\d+) left")


def build_fit_command(
    environment: BenchmarkEnvironment, name: str, dialogues: list[Dialogue]
) -> list[str]:
    """Return the command for one epoch on all but the first few dialogues."""
    train, dev, recipe = (
        environment.directory / f"{name}.{end}" for end in ("jsonl", "dev.jsonl", "toml")
    )
    write_corpus(train, dialogues[2:])
    write_corpus(dev, dialogues[:2])
    recipe.write_text("epochs = 1")
    options = {"train": train, "dev": dev, "recipe": recipe, "out": environment.directory / name}
    return [*HYST_TRAIN, "fit", *(f"--{option}={path}" for option, path in options.items())]


def measure_large_schema(environment: BenchmarkEnvironment) -> None:
    random, inputs = (
        Random(0),
        InputGenerator(environment.artifact.schema, environment.take_turns(1)),
    )
    count, values = environment.scale_count(SLOTS, minimum=2), environment.scale_count(VALUES)
    slots = [
        Slot(
            name=f"domain{index // 10}-slot{index % 10}",
            type="text",
            values=inputs.generate_names(values // count),
        )
        for index in range(count)
    ]
    dialogues = []
    for number, turns in enumerate(
        environment.take_dialogues(environment.scale_count(TURNS, minimum=8))
    ):
        state, labelled = {}, []
        for turn, slot in zip(turns, random.choices(slots, k=len(turns)), strict=True):
            state = state | {slot.name: random.choice(slot.values)}
            user = f"{turn.get_hypotheses()[0][0]} {state[slot.name]}."
            labelled.append(LabelledTurn(system=turn.system, user=user, state=state))
        dialogues.append(Dialogue(id=str(number), turns=labelled))
    (schema := environment.directory / "schema.json").write_text(
        Schema(slots=slots).model_dump_json()
    )
    name = f"{count} slots and {values:,} values"
    seconds, peak = environment.time_command(
        *build_fit_command(environment, "wide", dialogues[:DIALOGUES]), "--schema", schema
    )
    environment.figures.add(
        f"{name}: `fit`, one epoch of {len(dialogues[:DIALOGUES])} dialogues", seconds, "s"
    )
    environment.figures.add(f"{name}: `fit`, peak memory", peak, "MB")

    start = time.perf_counter()
    service = environment.start_service(model=environment.directory / "wide")
    environment.figures.add(f"{name}: time to ready", time.perf_counter() - start, "s")
    with LoadClient(service.port) as client:
        requests = (
            build_turn_requests(turn.remove_labels() for turn in dialogue.turns)
            for dialogue in dialogues
        )
        environment.figures.add(
            f"{name}: median turn", median(client.time_requests([*chain(*requests)])) * 1000, "ms"
        )
    environment.figures.add(
        f"{name}: a worker's peak memory", get_peak_memory_mb(service.process.pid), "MB"
    )
    service.stop()


def measure_many_schemas(environment: BenchmarkEnvironment) -> None:
    """Store schemas whose descriptions all differ, and send each turn to the next one."""
    example, service = json.loads(EXAMPLE_SCHEMA.read_bytes()), environment.start_service()
    names = [f"shop-{index}" for index in range(environment.scale_count(SCHEMA_COUNT))]
    for name in names:
        slots = [
            slot | {"description": f"{slot.get('description', '')} at {name}"}
            for slot in example["slots"]
        ]
        service.http.put(f"/models/{name}", json=example | {"slots": slots}).raise_for_status()
    single_times, rotating_times = [], []
    with LoadClient(service.port) as client:
        for name, turn in zip(names, environment.take_turns(len(names)), strict=True):
            rotating_times += client.time_requests(build_turn_requests([turn], model=name))
            single_times += client.time_requests(build_turn_requests([turn], model=names[0]))
    add, label = environment.figures.add, f"{len(names):,} schemas of 12 slots"
    add(f"{label}: a turn / one schema's", median(rotating_times) / median(single_times), "times")
    add(f"{label}: a worker's peak memory", get_peak_memory_mb(service.process.pid), "MB")
    service.stop()


def measure_large_corpus(environment: BenchmarkEnvironment) -> None:
    """Train until the first estimate of the time left, and stop there."""
    copies = enumerate(islice(cycle(environment.corpus), environment.scale_count(LARGE_CORPUS)))
    dialogues = [dialogue.model_copy(update={"id": str(number)}) for number, dialogue in copies]
    command, name = (
        build_fit_command(environment, "long", dialogues),
        f"`fit` on {len(dialogues):,} dialogues",
    )
    with environment.on_server_core():
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    start, log = time.perf_counter(), []
    with process:
        for line in process.stderr:
            log.append(line)
            if line.startswith("Training on"):
                environment.figures.add(f"{name}: reading them", time.perf_counter() - start, "s")
                start = time.perf_counter()
            if match := PROGRESS.search(line):
                days, hours, minutes, seconds = (int(part or 0) for part in match.groups())
                remaining = ((days * 24 + hours) * 60 + minutes) * 60 + seconds
                epoch_minutes = (remaining + time.perf_counter() - start) / 60
                environment.figures.add(
                    f"{name}: an epoch, by its own estimate", epoch_minutes, "min"
                )
                environment.figures.add(
                    f"{name}: peak memory", get_peak_memory_mb(process.pid), "MB"
                )
                process.terminate()
                return
    if process.returncode:
        raise RuntimeError("".join(log))


def main() -> None:
    cases = {
        "schema": measure_large_schema,
        "many": measure_many_schemas,
        "corpus": measure_large_corpus,
    }
    parser = create_parser("Time a very large schema, many schemas and a very large corpus.")
    parser.add_argument("--only", choices=cases)
    with open_environment(options := parser.parse_args()) as environment:
        for name in [options.only] if options.only else cases:
            cases[name](environment)


if __name__ == "__main__":
    main()
