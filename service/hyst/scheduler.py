"""Inference scheduling by CPU time used, so that a long job delays neither probes nor short ones.

A job starts on the event loop, interleaved with the others that are waiting, and moves to the
background threads once it has used INLINE_BUDGET_SECONDS. There, each next stage goes to the job
that has used least. A stage cannot be interrupted, so a job whose input is large enough to make
one stage long starts in the background, charged with its estimated time.
"""

import asyncio
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from hyst.errors import ClientDisconnectedError, OverloadedError
from hyst_models.dialogue.turn import Turn
from hyst_models.inference.stages import Stages

# Costs are in input characters. An ordinary turn costs about 150.
MAX_INLINE_COST = 750
MAX_BATCH_COST = 4_000
SECONDS_PER_COST = 1e-5
INLINE_BUDGET_SECONDS = 0.010
# One thread runs only jobs under this, so that they never wait for a longer job's stage.
SHORT_JOB_SECONDS = 0.035
MAX_BACKGROUND_JOBS = 64
# About as many event loop iterations as a request needs to get from one step to its next.
_BATCH_WAIT_ITERATIONS = 8

# Set for each request: a function that tells whether its client has disconnected.
DISCONNECT_CHECK: ContextVar[Callable[[], bool]] = ContextVar(
    "disconnect_check", default=lambda: False
)


def estimate_cost(turns: Iterable[Turn], hint_count: int, is_indexed: bool) -> int:
    """Estimate the work of tracking `turns`, including building the hint index if necessary."""
    character_count = sum(
        len(text) + len(turn.get_system_text()) + 50
        for turn in turns
        for text, _ in turn.get_hypotheses()
    )
    # In the worst case, each word is compared with every hint.
    matching_cost = character_count * hint_count // 2_000
    return character_count + matching_cost + (0 if is_indexed else 2 * hint_count)


@dataclass(eq=False, slots=True)
class _Job:
    stages: Stages[Any]
    cost: int
    future: asyncio.Future[Any] | Future[Any]
    is_disconnected: Callable[[], bool]
    used_seconds: float = 0

    @property
    def charged_seconds(self) -> float:
        return max(self.used_seconds, self.cost * SECONDS_PER_COST)

    def run_stage(self) -> bool:
        """Run the next stage, and return whether any remain. An error affects no other job."""
        if self.future.cancelled():
            return False
        start_time = time.thread_time()
        try:
            if self.is_disconnected():
                raise ClientDisconnectedError
            next(self.stages)
        except StopIteration as stop:
            self.future.set_result(stop.value)
            return False
        except Exception as error:
            self.future.set_exception(error)
            return False
        self.used_seconds += time.thread_time() - start_time
        return True


# The result of an inline job that has exceeded its budget.
_PREEMPTED = object()


class InferenceScheduler:
    def __init__(self) -> None:
        self._inline_jobs: deque[_Job] = deque()
        self._is_under_load = False
        self._background_queue = _BackgroundQueue()

    async def submit_job[T](self, stages: Stages[T], cost: int) -> T:
        loop = asyncio.get_running_loop()
        future: asyncio.Future[T] = loop.create_future()
        job = _Job(stages, cost, future, DISCONNECT_CHECK.get())
        if cost <= MAX_INLINE_COST:
            if not self._inline_jobs:
                loop.call_soon(self._collect_batch, _BATCH_WAIT_ITERATIONS)
            self._inline_jobs.append(job)
            if (result := await future) is not _PREEMPTED:
                return result
        background_future: Future[T] = Future()
        # Otherwise the caller could cancel it just as a thread sets its result.
        background_future.set_running_or_notify_cancel()
        job.future = background_future
        self._background_queue.add_job(job)
        return await asyncio.wrap_future(background_future)

    def _collect_batch(self, remaining_iterations: int) -> None:
        """Under load, let the requests that have already arrived submit their jobs too.

        The loop does not sleep in these iterations, so no job waits for a future request.
        """
        if remaining_iterations and (self._is_under_load or len(self._inline_jobs) > 1):
            asyncio.get_running_loop().call_soon(self._collect_batch, remaining_iterations - 1)
        else:
            self._run_batch()

    def _run_batch(self) -> None:
        """Interleave queued jobs up to MAX_BATCH_COST, then return control to the event loop."""
        batch, total_cost = [], 0
        while self._inline_jobs and total_cost < MAX_BATCH_COST:
            batch.append(job := self._inline_jobs.popleft())
            total_cost += job.cost
        self._is_under_load = len(batch) > 1
        if self._inline_jobs:
            asyncio.get_running_loop().call_soon(self._collect_batch, _BATCH_WAIT_ITERATIONS)
        while batch := [job for job in batch if job.run_stage()]:
            for job in batch:
                if job.used_seconds > INLINE_BUDGET_SECONDS:
                    job.future.set_result(_PREEMPTED)
            batch = [job for job in batch if not job.future.done()]


class _BackgroundQueue:
    """A bounded queue, from which two threads take the least charged job for one stage."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs: list[_Job] = []
        self._executor = ThreadPoolExecutor(2, "inference")
        # The longest job that each thread accepts, for the threads that are not running.
        self._idle_limits = [SHORT_JOB_SECONDS, math.inf]

    def add_job(self, job: _Job) -> None:
        with self._lock:
            self._jobs.append(job)
            if len(self._jobs) > MAX_BACKGROUND_JOBS:
                # The longest job is rejected, so long jobs cannot keep a short one out.
                rejected = max(
                    reversed(self._jobs),
                    key=lambda each: (each.is_disconnected(), each.charged_seconds),
                )
                self._jobs.remove(rejected)
                rejected.future.set_exception(OverloadedError())
            self._start_thread(job)

    def _start_thread(self, job: _Job) -> None:
        if limits := [limit for limit in self._idle_limits if job.charged_seconds < limit]:
            self._idle_limits.remove(min(limits))
            self._executor.submit(self._run_jobs, min(limits))

    def _run_jobs(self, limit_seconds: float) -> None:
        unfinished: _Job | None = None
        while True:
            with self._lock:
                if unfinished:
                    # At the front, so that equal jobs finish one by one and not all at the end.
                    self._jobs.insert(0, unfinished)
                job = min(self._jobs, key=lambda each: each.charged_seconds, default=None)
                if job is None or job.charged_seconds >= limit_seconds:
                    self._idle_limits.append(limit_seconds)
                    if job:
                        self._start_thread(job)
                    return
                self._jobs.remove(job)
            unfinished = job if job.run_stage() else None
