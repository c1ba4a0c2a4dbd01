"""Can one kind of client starve the others?

    python benchmarks/starvation.py [--seconds 10] [--scale 1] [SCENARIO ...]

Each scenario gets a new worker with 1,024 file descriptors, on a local Redis. One caller sends
ordinary turns, first alone and then under the scenario's load. The exit status is 1 if any of them
fails, or if their median latency grows more than MAX_SLOWDOWN times.
"""

import argparse
import itertools
import json
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from hyst_testing.clients import create_request, open_connection, post_continuously
from hyst_testing.servers import RedisServer, Service

MAX_SLOWDOWN = 5
DESCRIPTOR_LIMIT = 1024
ORDINARY_TURN = {"system": "How can I help?", "user": "I need a cheap hotel in the north."}
TEN_BEST_TURN = {
    "system": "How can I help?",
    "asr": [{"text": f"I need a hotel for {n + 1} nights", "score": 0.1} for n in range(10)],
}
LONG_TURN = {"user": ("I would like a table for two at a cheap italian place. " * 80)[:4000]}


@dataclass
class Load:
    """What a scenario uses to start its clients. They stop when `stack` closes."""

    service: Service
    stack: ExitStack
    scale: float

    def scale_count(self, count: int) -> int:
        return max(round(count * self.scale), 1)

    def open_connections(self, count: int, data: bytes) -> None:
        for _ in range(self.scale_count(count)):
            self.stack.enter_context(open_connection(self.service.port, data))

    def start_callers(self, count: int, body: Any, is_abandoned: bool = False) -> None:
        paths = [f"/sessions/load-{index}/turns" for index in range(self.scale_count(count))]
        self.stack.enter_context(post_continuously(self.service.port, paths, body, is_abandoned))

    def post_turn(self, session_id: str, body: Any) -> None:
        self.service.http.post(f"/sessions/{session_id}/turns", json=body).raise_for_status()

    def post_hints(self, session_id: str, count: int, label: str = "") -> None:
        names = [f"Hotel {spell_number(n)}{label} Inn" for n in range(self.scale_count(count))]
        self.post_turn(session_id, {"user": "", "hints": {"hotel-name": names}})


def spell_number(number: int) -> str:
    return "".join(chr(ord("a") + int(digit)) for digit in str(number))


def leave_history_unread(load: Load) -> None:
    # A control character takes six bytes in JSON, so a page has about 10 MB.
    for _ in range(load.scale_count(200)):
        load.post_turn("long", {"user": "\x1f" * 4000, "system": "\x1f" * 4000})
    load.open_connections(40, create_request("GET", "/sessions/long/turns?limit=200"))


def fill_log_pipe(load: Load) -> None:
    for _ in range(load.scale_count(12_000)):
        load.service.http.get("/sessions/absent")


def send_near_matches(load: Load) -> None:
    load.post_hints("load-0", 9_999)
    load.start_callers(1, {"user": ("hoxinn " * 140)[:940]})


def replace_hints(load: Load) -> None:
    for version in range(load.scale_count(100)):
        load.post_hints("replaced", 10_000, spell_number(version))


@dataclass(frozen=True)
class Scenario:
    start_load: Callable[[Load], None] = lambda load: None
    turn: Any = None
    # The measured turns go to this many sessions in rotation, each with its own hints.
    session_count: int = 1
    hint_count: int = 0
    is_log_unread: bool = False


SCENARIOS = {
    "silent-connections": Scenario(lambda load: load.open_connections(1050, b"")),
    "partial-bodies": Scenario(
        lambda load: load.open_connections(
            512, create_request("POST", "/sessions/slow/turns", ORDINARY_TURN)[:-20]
        )
    ),
    "unread-history": Scenario(leave_history_unread),
    "unread-log": Scenario(fill_log_pipe, is_log_unread=True),
    "long-turns": Scenario(lambda load: load.start_callers(32, LONG_TURN)),
    "long-turns-and-10-best": Scenario(
        lambda load: load.start_callers(32, LONG_TURN), TEN_BEST_TURN
    ),
    "disconnects": Scenario(
        lambda load: load.start_callers(32, LONG_TURN, is_abandoned=True), TEN_BEST_TURN
    ),
    "near-matching-hints": Scenario(send_near_matches),
    "9-sessions-of-10000-hints": Scenario(session_count=9, hint_count=10_000),
    "2-sessions-of-50000-hints": Scenario(session_count=2, hint_count=50_000),
    "replaced-hints": Scenario(replace_hints),
}


def measure_turns(
    service: Service, session_count: int, body: Any, seconds: float
) -> tuple[list[float], int]:
    """Return the latencies in milliseconds, and the number of errors."""
    latencies, error_count = [], 0
    deadline = time.monotonic() + seconds
    for index in itertools.cycle(range(session_count)):
        start_time = time.perf_counter()
        try:
            service.http.post(f"/sessions/{index}/turns", json=body).raise_for_status()
        except httpx.HTTPError:
            error_count += 1
        latencies.append((time.perf_counter() - start_time) * 1000)
        if time.monotonic() > deadline and len(latencies) > 1:
            break
    return latencies, error_count


def read_memory_megabytes(service: Service, field: str) -> int:
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) // 1024


def run_scenario(scenario: Scenario, seconds: float, scale: float) -> dict[str, float]:
    body = scenario.turn or ORDINARY_TURN
    with ExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory())
        redis = stack.enter_context(RedisServer(directory))
        service = Service(directory, "--store", redis.url, "--store-timeout", 1.5)
        service.descriptor_limit, service.is_log_unread = DESCRIPTOR_LIMIT, scenario.is_log_unread
        load = Load(stack.enter_context(service), stack, scale)
        if scenario.hint_count:
            load.post_hints("0", scenario.hint_count)
        load.post_turn("0", body)
        idle, idle_error_count = measure_turns(service, 1, body, seconds / 2)
        idle_megabytes = read_memory_megabytes(service, "VmRSS")
        for index in range(1, scenario.session_count):
            load.post_hints(str(index), scenario.hint_count, spell_number(index))
        scenario.start_load(load)
        loaded, error_count = measure_turns(service, scenario.session_count, body, seconds)
        # On a new connection, as a probe would be.
        error_count += httpx.get(f"{service.url}/healthz", trust_env=False).is_error
        return {
            "idle_median_ms": round(statistics.median(idle), 1),
            "median_ms": round(statistics.median(loaded), 1),
            "p99_ms": round(statistics.quantiles(loaded, n=100, method="inclusive")[-1], 1),
            "slowdown": round(statistics.median(loaded) / statistics.median(idle), 1),
            "errors": idle_error_count + error_count,
            "idle_mb": idle_megabytes,
            "peak_mb": read_memory_megabytes(service, "VmHWM"),
            "redis_mb": redis.client.info("memory")["used_memory"] // 2**20,
        }


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure ordinary turns beside demanding clients.")
    parser.add_argument("scenarios", nargs="*", choices=SCENARIOS, help="by default, all")
    parser.add_argument("--seconds", type=float, default=10, help="of turns under each load")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each load's counts")
    options = parser.parse_args()
    has_failed = False
    for name in options.scenarios or SCENARIOS:
        result = run_scenario(SCENARIOS[name], options.seconds, options.scale)
        print(json.dumps({"scenario": name, **result}), flush=True)
        has_failed |= result["errors"] > 0 or result["slowdown"] > MAX_SLOWDOWN
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
