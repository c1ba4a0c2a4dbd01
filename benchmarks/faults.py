"""The fault run: are turns applied exactly once during failures?

    python benchmarks/faults.py [--turns 10000] [--faults 40] [--seed 0]

Callers write concurrently to shared sessions through two replicas of the service. Meanwhile the
replicas and Redis are killed, Redis's replies are lost, the model is reloaded, and Sentinel fails
over. Every stored history is then compared with the callers' responses, and with a serial replay.
The exit status is 1 if anything differs.
"""

import argparse
import itertools
import json
import random
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import httpx
from fault_environment import FaultEnvironment

from hyst_models.backends.loader import load_tracker
from hyst_models.dialogue.belief import Belief
from hyst_models.dialogue.turn import Turn
from hyst_models.inference.tracker import REBUILD_TURN_COUNT, Tracker
from hyst_testing.servers import TIMEOUT_SECONDS

CALLER_COUNT = 8
CONCURRENT_SESSIONS = 4
# New sessions keep starting, so that faults also affect first turns.
TURNS_PER_BATCH = 200
UTTERANCES = [
    f"I want {kind} in the {area}, please."
    for kind in ("a cheap restaurant", "an expensive hotel", "italian food", "a museum")
    for area in ("north", "south", "east", "west", "centre")
]


@dataclass
class SentTurn:
    session_id: str
    # Unique, so it identifies the turn in the history.
    system_text: str
    # None if the caller never learned the outcome, which happens only without a key.
    response: dict[str, Any] | None = None
    is_replay_equal: bool = True


class Workload:
    def __init__(self, urls: list[str], turn_count: int, seed: int) -> None:
        self.turn_count = turn_count
        self.sent: list[SentTurn] = []
        self.acknowledged: list[SentTurn] = []
        self.has_pending_faults = True
        self._urls = urls
        self._seed = seed
        self._numbers = itertools.count()

    def run_caller(self) -> None:
        with httpx.Client(timeout=TIMEOUT_SECONDS, trust_env=False) as http:
            while len(self.acknowledged) < self.turn_count or self.has_pending_faults:
                self._send_turn(http, next(self._numbers))

    def _send_turn(self, http: httpx.Client, number: int) -> None:
        rng = random.Random(f"{self._seed}-{number}")
        session_id = f"{number // TURNS_PER_BATCH}-{rng.randrange(CONCURRENT_SESSIONS)}"
        sent = SentTurn(session_id, f"Message {number}.")
        self.sent.append(sent)
        body = {"system": sent.system_text, "user": rng.choice(UTTERANCES)}
        # A caller without a key cannot retry safely, and relies on the service alone.
        headers = {"Idempotency-Key": str(number)} if rng.random() < 0.75 else {}

        def post_turn() -> dict[str, Any] | None:
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while time.monotonic() < deadline:
                url = f"{rng.choice(self._urls)}/sessions/{session_id}/turns"
                try:
                    response = http.post(url, json=body, headers=headers)
                    if response.status_code not in (429, 503):
                        return dict(response.raise_for_status().json())
                except httpx.ConnectError:
                    time.sleep(0.01)
                    continue
                except httpx.TransportError:
                    pass
                if not headers:
                    return None
            raise TimeoutError(f"The service did not recover in {TIMEOUT_SECONDS} s.")

        sent.response = post_turn()
        if sent.response:
            self.acknowledged.append(sent)
        if headers and rng.random() < 0.05:
            # As if the response had been lost.
            sent.is_replay_equal = post_turn() == sent.response


def replay_history(tracker: Tracker, history: list[dict[str, Any]]) -> Iterator[Belief]:
    """Track the turns serially. As in the service, a new model version rebuilds the memory."""
    turns = [Turn(user=entry["user"], system=entry["system"]) for entry in history]
    memory, belief = b"", Belief()
    for index, turn in enumerate(turns):
        if index and history[index]["model"] != history[index - 1]["model"]:
            memory = tracker.rebuild_memory(turns[:index][-REBUILD_TURN_COUNT:], belief)
        memory, belief = tracker.step(memory, belief, turn)
        yield belief


def count_errors(workload: Workload, http: httpx.Client) -> dict[str, int]:
    tracker = load_tracker()
    stored: defaultdict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
    misnumbered_count = mismatch_count = 0
    for session_id in {sent.session_id for sent in workload.sent}:
        history = _read_history(http, session_id)
        beliefs = replay_history(tracker, history)
        for number, (turn, belief) in enumerate(zip(history, beliefs, strict=True), 1):
            stored[session_id, turn["system"]].append(turn)
            misnumbered_count += turn["turn"] != number
            mismatch_count += turn["state"] != belief.state
    return {
        "acknowledged turns lost": sum(
            not stored[sent.session_id, sent.system_text] for sent in workload.acknowledged
        ),
        "turns doubled": sum(len(copies) > 1 for copies in stored.values()),
        "turns misnumbered": misnumbered_count,
        "states unlike a serial replay": mismatch_count,
        "answers unlike the history": sum(
            (turn["turn"], turn["state"]) != (sent.response["turn"], sent.response["state"])
            for sent in workload.sent
            if sent.response
            for turn in stored[sent.session_id, sent.system_text]
        ),
        "repeats unlike the first answer": sum(not sent.is_replay_equal for sent in workload.sent),
    }


def _read_history(http: httpx.Client, session_id: str) -> list[dict[str, Any]]:
    turns, offset = [], 0
    while offset is not None:
        response = http.get(f"/sessions/{session_id}/turns", params={"offset": offset})
        if response.status_code == 404:
            break
        page = response.raise_for_status().json()
        turns += page["turns"]
        offset = page["next"]
    return turns


def inject_faults(environment: FaultEnvironment, workload: Workload, count: int) -> Counter[str]:
    """Run the callers, with `count` faults spread evenly. One of them is the planned failover."""
    recurring_faults = itertools.cycle(
        [
            ("replica kills", environment.kill_service),
            ("model reloads", environment.reload_model),
            ("Redis kills", environment.kill_redis),
            ("replica kills", environment.kill_service),
        ]
    )
    faults = list(itertools.islice(recurring_faults, count - 1))
    faults.insert(count * 3 // 4, ("planned failovers", environment.fail_over))
    with ThreadPoolExecutor(CALLER_COUNT) as pool:
        callers = [pool.submit(workload.run_caller) for _ in range(CALLER_COUNT)]
        try:
            for number, (_, inject_fault) in enumerate(faults, 1):
                due_count = workload.turn_count * number // (count + 1)
                while len(workload.acknowledged) < due_count and not any(c.done() for c in callers):
                    time.sleep(0.01)
                inject_fault()
        except BaseException:
            workload.turn_count = 0
            raise
        finally:
            workload.has_pending_faults = False
        for caller in callers:
            caller.result()
    return Counter(name for name, _ in faults)


def main() -> int:
    parser = argparse.ArgumentParser(description="Check exactly-once turns under faults.")
    parser.add_argument("--turns", type=int, default=10_000, help="acknowledged turns, at least")
    parser.add_argument("--faults", type=int, default=40, help="kills, reloads and one failover")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with ExitStack() as stack:
        environment = FaultEnvironment(stack, options.seed)
        urls = [service.url for service in environment.services]
        workload = Workload(urls, options.turns, options.seed)
        faults = inject_faults(environment, workload, options.faults)
        errors = count_errors(workload, environment.start_reader().http)
    load = {
        "turns acknowledged": len(workload.acknowledged),
        "keyless turns left unanswered": len(workload.sent) - len(workload.acknowledged),
        "Redis replies lost": environment.proxy.lost_count,
    }
    print(json.dumps({"load": load, "faults": faults, "errors": errors}, indent=2))
    return int(any(errors.values()))


if __name__ == "__main__":
    sys.exit(main())
