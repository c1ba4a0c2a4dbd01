"""Measure the latency and cost of an ordinary turn. docs/performance.md has the method.

python benchmarks/speed.py CORPUS [--json | --markdown]
"""

import itertools
import math
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean, median
from typing import TYPE_CHECKING

import numpy as np
from environment import (
    HYST,
    BenchmarkEnvironment,
    Service,
    create_parser,
    get_peak_memory_mb,
    open_environment,
)
from load_client import LoadClient, build_turn_requests, create_session_id
from prometheus_client.parser import text_string_to_metric_families
from rasa_bot import RasaBot, build_message_requests
from step_profile import profile_step

from hyst.sessions.records import SNAPSHOT_FIELD
from hyst.stores.redis import SESSION_KEY_PREFIX
from hyst_models.dialogue.turn import Turn

if TYPE_CHECKING:
    from bert import Baseline

type Dialogues = list[list[Turn]]
# The requests that send a dialogue to one of the servers.
type RequestBuilder = Callable[[list[Turn]], list[bytes]]

TURN_COUNT = 1000
BLOCK_COUNT = 5
# On every turn, the baseline alone would take minutes on a CPU without VNNI.
BASELINE_STRIDE = 4
CONVERSATIONS = 16
LOAD_SECONDS = 10
LOAD_TURNS = 10 * TURN_COUNT
EARLY, LATE, PAIRS = 10, 1000, 100
RASA_DIALOGUES = 150
FLEET_RATE = 10_000
# A core that is always busy has a queue that only grows.
FLEET_UTILIZATION = 0.7


def measure_startup(environment: BenchmarkEnvironment) -> Service:
    """Return the last of the services started."""
    help_times = [
        environment.time_command(*HYST, "--help")[0] for _ in range(environment.scale_count(5))
    ]
    environment.figures.add("`hyst --help`", median(help_times), "s", maximum=0.3)
    services, starts = [], []
    for _ in range(environment.scale_count(3)):
        start = time.perf_counter()
        services.append(environment.start_service())
        starts.append(time.perf_counter() - start)
    for extra_service in services[:-1]:
        extra_service.stop()
    environment.figures.add("Time to ready", median(starts), "s", maximum=2)
    return services[-1]


def measure_latency(
    environment: BenchmarkEnvironment, service: Service, baseline: Baseline | None
) -> None:
    dialogues = environment.take_dialogues(environment.scale_count(TURN_COUNT))
    hyst_times: list[float] = []
    # The baseline's tokens and seconds, and hyst's seconds for the same turn.
    compared: list[tuple[int, float, float]] = []
    before = _read_counters(service)
    for block in _split_blocks(dialogues):
        times = _replay(service.port, build_turn_requests, block)
        hyst_times += times
        if baseline:
            inputs = [ids for dialogue in block for ids in baseline.tokenize_turns(dialogue)]
            sample = list(zip(inputs, times, strict=True))[::BASELINE_STRIDE]
            with environment.on_server_core():
                baseline.time_encoding(max(inputs, key=len))
                compared += [
                    (len(ids), baseline.time_encoding(ids), paired_times)
                    for ids, paired_times in sample
                ]
    counters = _read_counters(service) - before

    add = environment.figures.add
    p50, p99 = np.percentile(hyst_times, [50, 99]) * 1000
    add("Turns replayed", len(hyst_times))
    add("Turn over HTTP with Redis, median", p50, "ms")
    add("Turn over HTTP with Redis, p99", p99, "ms")
    add("p99 / median", p99 / p50, "times", maximum=3)
    if compared:
        tokens, baseline_times, paired_times = zip(*compared, strict=True)
        baseline_p50, baseline_p99 = np.percentile(baseline_times, [50, 99]) * 1000
        hyst_p50, hyst_p99 = np.percentile(paired_times, [50, 99]) * 1000
        add("Turns also given to BERT-base", len(compared))
        add("BERT-base's input, median", median(tokens), "tokens")
        add("BERT-base, median", baseline_p50, "ms")
        add("BERT-base, p99", baseline_p99, "ms")
        add("BERT-base / hyst on those turns, median", baseline_p50 / hyst_p50, "times", minimum=15)
        add("BERT-base / hyst on those turns, p99", baseline_p99 / hyst_p99, "times")

    mean_turn = fmean(hyst_times) * 1000
    step, store = (
        counters[f"hyst_{x}_seconds_sum"] / len(hyst_times) * 1000 for x in ("step", "store")
    )
    add("Mean turn", mean_turn, "ms")
    add("Mean turn: the tracker's step", step, "ms")
    add("Mean turn: outside the step", mean_turn - step, "ms", maximum=0.7)
    add("Outside the step: calls to the store", store, "ms")
    add("Outside the step: HTTP, sessions and the load client", mean_turn - step - store, "ms")
    round_trips = counters["hyst_store_seconds_count"] + counters["hyst_store_retries_total"]
    add("Store round trips a turn", round_trips / len(hyst_times), maximum=2)
    with environment.on_server_core():
        parts = profile_step(environment.artifact, environment.warm_up_dialogues, dialogues)
    add("Mean step in process", sum(parts.values()) * 1000, "ms")
    for name, seconds in parts.items():
        add(f"Mean step in process: {name}", seconds * 1000, "ms")


def measure_long_dialogue(environment: BenchmarkEnvironment, service: Service) -> None:
    """The same words, after the same nine turns, early in a new session and late in a long one."""
    late, pairs, long_session = (
        environment.scale_count(LATE, minimum=EARLY),
        environment.scale_count(PAIRS),
        create_session_id(),
    )
    turns = environment.take_turns(late + pairs)
    early_times: list[float] = []
    late_times: list[float] = []
    with LoadClient(service.port) as client:
        client.time_requests(build_turn_requests(turns[: late - 1], long_session))
        for index in range(late - 1, late - 1 + pairs):
            *prefix, last = build_turn_requests(turns[index + 1 - EARLY : index + 1])
            client.time_requests(prefix)
            pair = [
                (early_times, last),
                (late_times, build_turn_requests([turns[index]], long_session)[0]),
            ]
            # The second to be sent finds its words cached, so each goes second half the time.
            for times, request_bytes in reversed(pair) if index % 2 else pair:
                times.append(client.time_request(request_bytes))
    ratio = median(b / a for a, b in zip(early_times, late_times, strict=True))
    environment.figures.add(f"Turn {late:,} / turn {EARLY}", ratio, "times", maximum=1.2)
    sizes = [
        environment.redis.client.hstrlen(key, SNAPSHOT_FIELD) / 1000
        for key in _list_session_keys(environment)
    ]
    environment.figures.add("Snapshot, median", median(sizes), "KB")
    environment.figures.add("Snapshot, largest", max(sizes), "KB", maximum=16)


def measure_throughput(environment: BenchmarkEnvironment, service: Service) -> None:
    dialogues = environment.take_dialogues(environment.scale_count(LOAD_TURNS))
    before, client_cpu = _read_redis_usage(environment), time.process_time()
    times, seconds = _run_load(environment, service.port, build_turn_requests, dialogues)
    client_cpu = time.process_time() - client_cpu
    used, turns = _read_redis_usage(environment) - before, len(times)

    add, busy = environment.figures.add, f"{CONVERSATIONS} conversations"
    add(f"{busy}, one core", turns / seconds, "turns/s", minimum=400)
    add(f"{busy}: p99, with the wait in the queue", np.percentile(times, 99) * 1000, "ms")
    add(f"{busy}: the load's core is busy", (client_cpu + used["cpu"]) / seconds * 100, "%")
    add("A worker's peak memory", get_peak_memory_mb(service.process.pid), "MB", maximum=200)
    add("Redis CPU a turn", used["cpu"] / turns * 1e6, "µs")
    add("Redis traffic a turn", used["traffic"] / turns / 1000, "KB")

    fleet, share = f"{FLEET_RATE:,} turns/s", f"{FLEET_UTILIZATION:.0%} busy"
    replicas = FLEET_RATE / (turns / seconds) / FLEET_UTILIZATION
    add(f"{fleet}: one-core replicas, {share}", math.ceil(replicas))
    shards = FLEET_RATE * used["cpu"] / turns / FLEET_UTILIZATION
    add(f"{fleet}: Redis primaries, at most {share}", math.ceil(shards))
    add(f"{fleet}: Redis traffic", FLEET_RATE * used["traffic"] / turns / 1e6, "MB/s")


def measure_redis_memory(environment: BenchmarkEnvironment, service: Service) -> None:
    dialogues, redis = (
        environment.take_dialogues(environment.scale_count(TURN_COUNT // 2)),
        environment.redis.client,
    )
    for has_key in (False, True):
        redis.flushall()
        with LoadClient(service.port) as client:
            turns = sum(
                len(client.time_requests(build_turn_requests(dialogue, has_key=has_key)))
                for dialogue in dialogues
            )
        bytes_per_turn = (
            sum(redis.memory_usage(key, samples=0) for key in _list_session_keys(environment))
            / turns
        )
        keys = ", with `Idempotency-Key`" * has_key
        environment.figures.add(f"Redis memory a turn{keys}", bytes_per_turn / 1000, "KB")
        name = f"{FLEET_RATE:,} turns/s: Redis memory an hour of TTL{keys}"
        environment.figures.add(name, bytes_per_turn * FLEET_RATE * 3600 / 1e9, "GB")


def compare_with_rasa(environment: BenchmarkEnvironment, service: Service, program: Path) -> None:
    add, bot = (
        environment.figures.add,
        RasaBot(environment.directory, program, environment.redis.port),
    )
    bot.train(environment.corpus[-environment.scale_count(RASA_DIALOGUES) :])
    start = time.perf_counter()
    environment.start_server(bot)
    add("Rasa: time to ready", time.perf_counter() - start, "s")
    servers = ((service.port, build_turn_requests), (bot.port, build_message_requests))
    for port, requests in servers:
        _replay(port, requests, environment.warm_up_dialogues)
    times: dict[int, list[float]] = {port: [] for port, _ in servers}
    for block in _split_blocks(environment.take_dialogues(environment.scale_count(TURN_COUNT))):
        for port, requests in servers:
            times[port] += _replay(port, requests, block)
    hyst_median, rasa_median = map(median, times.values())
    add("Rasa: median turn", rasa_median * 1000, "ms")
    add("Rasa / hyst, median turn", rasa_median / hyst_median, "times")
    dialogues = environment.take_dialogues(environment.scale_count(LOAD_TURNS))
    loads = (_run_load(environment, port, requests, dialogues) for port, requests in servers)
    hyst_rate, rasa_rate = (len(durations) / seconds for durations, seconds in loads)
    add(f"Rasa: {CONVERSATIONS} conversations, one core", rasa_rate, "turns/s")
    add("hyst / Rasa, turns a second", hyst_rate / rasa_rate, "times", minimum=4)
    add("Rasa: peak memory", get_peak_memory_mb(bot.process.pid), "MB")


def _split_blocks(dialogues: Dialogues) -> list[Dialogues]:
    """hyst and a baseline alternate between blocks, so that the host's load affects both."""
    return [dialogues[first::BLOCK_COUNT] for first in range(min(BLOCK_COUNT, len(dialogues)))]


def _replay(port: int, requests: RequestBuilder, dialogues: Dialogues) -> list[float]:
    """Return each turn's seconds, with one request at a time."""
    prepared = [request_bytes for dialogue in dialogues for request_bytes in requests(dialogue)]
    with LoadClient(port) as client:
        return client.time_requests(prepared)


def _run_load(
    environment: BenchmarkEnvironment, port: int, requests: RequestBuilder, dialogues: Dialogues
) -> tuple[list[float], float]:
    """Return each turn's seconds and the total seconds, in a closed-loop load."""
    queue = itertools.cycle(dialogues)

    def run_conversation(deadline: float) -> list[float]:
        times = []
        with LoadClient(port) as client:
            while True:
                for request_bytes in requests(next(queue)):
                    times.append(client.time_request(request_bytes))
                    if time.perf_counter() > deadline:
                        return times

    start = time.perf_counter()
    with ThreadPoolExecutor(CONVERSATIONS) as pool:
        deadlines = [start + LOAD_SECONDS * environment.scale] * CONVERSATIONS
        times = list(itertools.chain(*pool.map(run_conversation, deadlines)))
    return times, time.perf_counter() - start


def _read_counters(service: Service) -> Counter[str]:
    """Return the service's own metrics, summed over their labels."""
    totals: Counter[str] = Counter()
    for family in text_string_to_metric_families(service.http.get("/metrics").text):
        for sample in family.samples:
            totals.update({sample.name: sample.value})
    return totals


def _read_redis_usage(environment: BenchmarkEnvironment) -> Counter[str]:
    info = environment.redis.client.info()
    # The children rewrite the append-only file.
    cpu = sum(info[f"used_cpu_{x}"] for x in ("user", "sys", "user_children", "sys_children"))
    return Counter(cpu=cpu, traffic=info["total_net_input_bytes"] + info["total_net_output_bytes"])


def _list_session_keys(environment: BenchmarkEnvironment) -> list[bytes]:
    return list(environment.redis.client.keys(f"{SESSION_KEY_PREFIX}*"))


def main() -> None:
    arguments = create_parser("Time ordinary turns against a real service and Redis.")
    arguments.add_argument("--no-baseline", action="store_true", help="leave out BERT-base")
    arguments.add_argument("--rasa", type=Path, help="also time this `rasa` program, of Rasa 3.6")
    options = arguments.parse_args()
    baseline = None
    if not options.no_baseline:
        # Only the baseline needs the `train` extra.
        from bert import Baseline

        baseline = Baseline()
    with open_environment(options) as environment:
        service = measure_startup(environment)
        environment.warm_service(service)
        measure_latency(environment, service, baseline)
        measure_long_dialogue(environment, service)
        measure_throughput(environment, service)
        measure_redis_memory(environment, service)
        if options.rasa:
            compare_with_rasa(environment, service, options.rasa.absolute())


if __name__ == "__main__":
    main()
