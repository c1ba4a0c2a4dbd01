"""Measure everything but the ordinary turn. docs/performance.md has the method.

python benchmarks/wide.py CORPUS [--json | --markdown]
"""

import json
import time
from collections.abc import Callable, Iterable
from itertools import batched, chain, count, cycle, islice, repeat
from statistics import median

import httpx
from environment import (
    HYST,
    HYST_TRAIN,
    BenchmarkEnvironment,
    Service,
    create_parser,
    get_peak_memory_mb,
    open_environment,
)
from load_client import LoadClient, build_request, build_turn_requests, create_session_id
from wide_inputs import EXAMPLE_SCHEMA, InputGenerator, rank_hypotheses, write_spreadsheet

import hyst
from hyst_models.backends.loader import load_tracker
from hyst_models.corpus.io import write_corpus
from hyst_models.dialogue.belief import Belief
from hyst_models.dialogue.turn import MAX_HYPOTHESES, MAX_UTTERANCE, Turn

TURN_COUNT = 400
CASE_SECONDS = 1.5
MANY_SLOTS = 200
BLOCK_SIZE = 8
HINT_COUNT = 10_000
PAGE_SIZE = 200
DIALOGUES_TO_SCORE = 300
ROW_COUNT = 100_000


class Cases:
    def __init__(
        self, environment: BenchmarkEnvironment, service: Service, client: LoadClient
    ) -> None:
        self._environment, self._service, self._client = environment, service, client
        self._dialogues = environment.take_dialogues(environment.scale_count(TURN_COUNT))
        self._turns = list(chain(*self._dialogues))
        self._inputs = InputGenerator(environment.artifact.schema, self._turns)
        self._characters = min(environment.scale_count(MAX_UTTERANCE), MAX_UTTERANCE)

    def measure_stores(self) -> None:
        # Each case then finds the same words cached.
        self._replay(self._client)
        self._add_median("Ordinary turn", self._replay(self._client))
        self._add_median(
            "Ordinary turn, with `Idempotency-Key`", self._replay(self._client, has_key=True)
        )
        self._environment.redis.client.config_set("appendfsync", "always")
        self._add_median(
            "Ordinary turn, Redis with `appendfsync always`", self._replay(self._client)
        )
        self._environment.redis.client.config_set("appendfsync", "everysec")
        sqlite = self._environment.start_service(sqlite=True)
        with LoadClient(sqlite.port) as client:
            self._replay(client)
            self._add_median("Ordinary turn, SQLite", self._replay(client))
        sqlite.stop()

    def measure_glad(self) -> None:
        for model in ("woz-glad", "multiwoz-glad"):
            service, tracker, steps = (
                self._environment.start_service(model=model),
                load_tracker(model),
                [],
            )
            self._environment.warm_service(service)
            with LoadClient(service.port) as client:
                self._add_median(f"`{model}`: ordinary turn", self._replay(client))
            peak = get_peak_memory_mb(service.process.pid)
            service.stop()
            with self._environment.on_server_core():
                for dialogue in self._dialogues:
                    memory, belief = b"", Belief()
                    for turn in dialogue:
                        start = time.perf_counter()
                        memory, belief = tracker.step(memory, belief, turn)
                        steps.append(time.perf_counter() - start)
            self._add_median(f"`{model}`: a step in process", steps)
            self._environment.figures.add(f"`{model}`: a worker's peak memory", peak, "MB")

    def measure_schemas(self) -> None:
        """Schemas stored with PUT, which the base model tracks."""
        example = json.loads(EXAMPLE_SCHEMA.read_bytes())
        for slot_count in (12, self._environment.scale_count(MANY_SLOTS, minimum=13)):
            slots = [
                slot | {"name": f"{slot['name']}_{index}"}
                for index, slot in enumerate(islice(cycle(example["slots"]), slot_count))
            ]
            name, model = f"A schema of {slot_count} slots", f"slots-{slot_count}"
            schema = example | {"slots": slots, "intents": [{"name": "book"}, {"name": "cancel"}]}
            seconds = self._service.http.put(
                f"/models/{model}", json=schema
            ).elapsed.total_seconds()
            requests = [
                request
                for dialogue in self._dialogues
                for request in build_turn_requests(dialogue, model=model)
            ]
            seconds += self._client.time_request(requests[0])
            self._add_median(f"{name}: PUT and the first turn", [seconds])
            self._compare_requests(f"{name}: a turn", requests[1:])

    def measure_clients(self) -> None:
        def replay(post: Callable[[str, dict[str, object]], object]) -> Iterable[float]:
            for dialogue in self._dialogues:
                session = create_session_id()
                for body in (turn.model_dump(exclude_none=True) for turn in dialogue):
                    start = time.perf_counter()
                    post(session, body)
                    yield time.perf_counter() - start

        url = self._service.url
        with httpx.Client(base_url=url, trust_env=False) as http, hyst.Client(url) as hyst_client:
            self._add_median(
                "Ordinary turn, through plain httpx",
                replay(lambda s, b: http.post(f"/sessions/{s}/turns", json=b).raise_for_status()),
            )
            self._add_median(
                "Ordinary turn, through `hyst.Client`, which sends a key",
                replay(lambda s, b: hyst_client.session(s).turn(**b)),  # type: ignore[arg-type]
            )

    def measure_n_best(self) -> None:
        for size in (10, MAX_HYPOTHESES):
            n_best_dialogues = (
                [self._inputs.create_n_best_turn(t, size) for t in d] for d in self._dialogues
            )
            self._compare_requests(
                f"N-best list of {size}",
                chain.from_iterable(map(build_turn_requests, n_best_dialogues)),
            )

    def measure_longest_turns(self) -> None:
        texts, size = (
            self._inputs.generate_texts(self._characters),
            f"{self._characters:,} characters",
        )
        for kind, each in texts.items():
            self._time_first_turns(f"{size} of {kind}", (Turn(user=text) for text in each))
        prose = texts["prose"]
        both = (Turn(system=next(prose), user=next(prose)) for _ in count())
        self._time_first_turns(f"{size} of prose from each speaker", both)
        for kind in ("prose", "numbers"):
            lists = (
                Turn(asr=rank_hypotheses(list(islice(texts[kind], MAX_HYPOTHESES))))
                for _ in count()
            )
            self._time_first_turns(f"N-best list of {MAX_HYPOTHESES}, each {size} of {kind}", lists)
        self._add_peak_memory("after the longest turns")

    def measure_hints(self) -> None:
        size = self._environment.scale_count(HINT_COUNT)
        name, first, session = f"{size:,} hints", self._turns[0], create_session_id()
        new_lists = (
            first.model_copy(update={"hints": self._inputs.generate_hints(size)}) for _ in count()
        )
        self._time_first_turns(f"{name}: first turn, with a new list", new_lists)
        given = {"hints": self._inputs.generate_hints(size)}
        opening = first.model_copy(update=given)
        self._client.time_requests(build_turn_requests([opening], session))
        self._time_first_turns(f"{name}: first turn, with another session's list", repeat(opening))
        self._time_requests(f"{name}: later turns", build_turn_requests(self._turns, session))
        resent = (
            build_turn_requests([turn.model_copy(update=given)], session)[0] for turn in self._turns
        )
        self._time_requests(f"{name}: later turns, with the list sent again", resent)
        unknown = self._inputs.generate_texts(self._characters)["unknown words"]
        self._time_requests(
            f"{name}: {self._characters:,} characters of unknown words",
            (build_turn_requests([Turn(user=text)], session)[0] for text in unknown),
        )
        self._add_peak_memory("after the hints")

    def measure_history(self) -> None:
        size, session = (
            min(self._environment.scale_count(PAGE_SIZE), PAGE_SIZE),
            create_session_id(),
        )
        path = f"/sessions/{session}"
        self._client.time_requests(
            build_turn_requests(islice(cycle(self._turns), 5 * size), session)
        )
        context = f"in a session of {5 * size:,} turns"
        self._time_requests(f"The belief, {context}", repeat(build_request("GET", path)))
        pages = [
            build_request("GET", f"{path}/turns?offset={n * size}&limit={size}") for n in range(5)
        ]
        self._time_requests(f"A history page of {size}, {context}", cycle(pages))
        undo = build_request("POST", f"{path}/undo")
        turns = build_turn_requests(self._turns[: self._environment.scale_count(30)], session)
        undos, next_turns = zip(
            *(self._client.time_requests([undo, turn]) for turn in turns), strict=True
        )
        self._add_median(f"Undo, {context}", undos)
        self._add_median("The turn after that undo", next_turns)
        ratio = median(next_turns) / median(self._client.time_requests(turns))
        self._environment.figures.add("The turn after an undo / the same turn", ratio, "times")

    def _replay(self, client: LoadClient, *, has_key: bool = False) -> list[float]:
        return client.time_requests(
            [
                request_bytes
                for each in self._dialogues
                for request_bytes in build_turn_requests(each, has_key=has_key)
            ]
        )

    def _time_first_turns(self, name: str, turns: Iterable[Turn]) -> None:
        self._time_requests(name, (build_turn_requests([turn])[0] for turn in turns))

    def _time_requests(self, name: str, requests: Iterable[bytes]) -> None:
        """Send `requests` until CASE_SECONDS have passed, and always the first."""
        deadline, times = time.perf_counter() + CASE_SECONDS * self._environment.scale, []
        for request_bytes in requests:
            times.append(self._client.time_request(request_bytes))
            if time.perf_counter() > deadline:
                break
        self._add_median(name, times)

    def _compare_requests(self, name: str, requests: Iterable[bytes]) -> None:
        """Alternate blocks of `requests` with ordinary turns, so that both see one host load."""
        ordinary = chain.from_iterable(map(build_turn_requests, self._dialogues))
        times, ratios = [], []
        for blocks in zip(
            *(batched(each, BLOCK_SIZE, strict=False) for each in (requests, ordinary)),
            strict=False,
        ):
            own, baseline = (self._client.time_requests(list(block)) for block in blocks)
            times += own
            ratios.append(median(own) / median(baseline))
        self._add_median(name, times)
        self._environment.figures.add(f"{name} / an ordinary turn", median(ratios), "times")

    def _add_median(self, name: str, seconds: Iterable[float]) -> None:
        times = list(seconds)
        self._environment.figures.add(f"{name} (n={len(times):,})", median(times) * 1000, "ms")

    def _add_peak_memory(self, phase: str) -> None:
        peak = get_peak_memory_mb(self._service.process.pid)
        self._environment.figures.add(f"A worker's peak memory, {phase}", peak, "MB")


def measure_commands(environment: BenchmarkEnvironment) -> None:
    corpus, spreadsheet = (
        environment.directory / "corpus.jsonl",
        environment.directory / "sheet.csv",
    )
    dialogues, rows = (
        environment.corpus[: environment.scale_count(DIALOGUES_TO_SCORE)],
        environment.scale_count(ROW_COUNT),
    )
    write_corpus(corpus, dialogues)
    write_spreadsheet(spreadsheet, environment.corpus, rows)
    turns = sum(len(dialogue.turns) for dialogue in dialogues)
    evaluate = [*HYST, "evaluate", corpus, *environment.model_options]
    convert = [
        *HYST_TRAIN,
        "convert",
        spreadsheet,
        "--rows",
        "state",
        "--out",
        environment.directory / "converted",
    ]
    for name, arguments in (
        (f"`hyst evaluate`, {turns:,} turns", evaluate),
        (
            f"`hyst-train convert`, {rows:,} rows ({spreadsheet.stat().st_size / 1e6:.1f} MB)",
            convert,
        ),
    ):
        seconds, peak = environment.time_command(*arguments)
        environment.figures.add(name, seconds, "s")
        environment.figures.add(f"{name}: peak memory", peak, "MB")


def main() -> None:
    with open_environment(
        create_parser("Time large and unusual requests.").parse_args()
    ) as environment:
        service = environment.start_service()
        with LoadClient(service.port) as client:
            cases = Cases(environment, service, client)
            cases.measure_stores()
            cases.measure_clients()
            cases.measure_glad()
            cases.measure_schemas()
            cases.measure_n_best()
            cases.measure_history()
            cases.measure_longest_turns()
            cases.measure_hints()
        measure_commands(environment)


if __name__ == "__main__":
    main()
