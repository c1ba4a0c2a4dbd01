"""Where a worker runs its jobs, and in what order."""

import asyncio
import threading
import time

import pytest

from hyst import scheduler
from hyst.errors import ClientDisconnectedError, OverloadedError
from hyst_models.dialogue.turn import MAX_HINTS, MAX_UTTERANCE, Turn
from hyst_models.inference.stages import create_job
from hyst_testing.servers import TIMEOUT_SECONDS

# Too long for the event loop and for the thread of short jobs.
LONG_COST = 100_000


def divide(number, events):
    events.append(f"read {number}")
    yield
    quotient = 6 // number
    events.append(f"divided {number}")
    yield
    return quotient


def use_cpu(seconds):
    deadline = time.thread_time() + seconds
    while time.thread_time() < deadline:
        pass


async def submit_blocking_job(job_scheduler):
    """Occupy the thread for long jobs. Return the job's task, and the event that ends it."""
    has_started, release = threading.Event(), threading.Event()
    job = create_job(lambda: (has_started.set(), release.wait(TIMEOUT_SECONDS)))
    task = asyncio.create_task(job_scheduler.submit_job(job, LONG_COST))
    await asyncio.to_thread(has_started.wait)
    return task, release


@pytest.mark.parametrize(
    ("user", "hint_count", "is_indexed", "is_inline"),
    [
        ("A cheap hotel in the north, please.", 0, True, True),
        ("A cheap hotel in the north, please.", 10_000, True, True),
        ("hoxinn " * 134, 9_999, True, False),
        ("hoxinn " * 20, 9_999, True, False),
        ("", MAX_HINTS, False, False),
        ("a" * MAX_UTTERANCE, 0, True, False),
    ],
    ids=range(6),
)
def test_only_jobs_with_short_stages_start_inline(user, hint_count, is_indexed, is_inline):
    turn = Turn(user=user, system="How can I help?")
    cost = scheduler.estimate_cost([turn], hint_count, is_indexed)
    assert (cost <= scheduler.MAX_INLINE_COST) == is_inline


def test_short_jobs_take_each_stage_together_and_each_gets_its_own_outcome():
    events = []

    async def run_scenario():
        job_scheduler = scheduler.InferenceScheduler()
        tasks = [
            asyncio.create_task(job_scheduler.submit_job(divide(n, events), 1))
            for n in (1, 0, 2, 3)
        ]
        await asyncio.sleep(0)
        tasks[2].cancel()
        return await asyncio.gather(*tasks, return_exceptions=True)

    first, failed, cancelled, last = asyncio.run(run_scenario())
    assert (first, last) == (6, 2)
    assert isinstance(failed, ZeroDivisionError)
    assert isinstance(cancelled, asyncio.CancelledError)
    assert events == ["read 1", "read 0", "read 3", "divided 1", "divided 3"]


def test_a_job_that_is_a_few_iterations_late_joins_a_batch_only_under_load():
    async def run_scenario(*numbers):
        job_scheduler, events = scheduler.InferenceScheduler(), []
        tasks = [
            asyncio.create_task(job_scheduler.submit_job(divide(n, events), 1)) for n in numbers
        ]
        for _ in range(4):
            await asyncio.sleep(0)
        await asyncio.gather(job_scheduler.submit_job(divide(6, events), 1), *tasks)
        return events

    assert asyncio.run(run_scenario(1, 2))[:3] == ["read 1", "read 2", "read 6"]
    assert asyncio.run(run_scenario(1)) == ["read 1", "divided 1", "read 6", "divided 6"]


def test_a_batch_is_bounded_and_its_callers_resume_before_the_next():
    size, events = scheduler.MAX_BATCH_COST // 500, []

    async def submit_and_record(job_scheduler):
        await job_scheduler.submit_job(create_job(lambda: events.append("ran")), 500)
        events.append("answered")

    async def run_scenario():
        job_scheduler = scheduler.InferenceScheduler()
        await asyncio.gather(*(submit_and_record(job_scheduler) for _ in range(3 * size)))

    asyncio.run(run_scenario())
    assert events == (["ran"] * size + ["answered"] * size) * 3


def test_an_underestimated_job_leaves_the_event_loop():
    def record_threads():
        is_main_thread = []
        for _ in range(3):
            is_main_thread.append(threading.current_thread() is threading.main_thread())
            use_cpu(scheduler.INLINE_BUDGET_SECONDS * 1.1)
            yield
        return is_main_thread

    async def run_scenario():
        return await scheduler.InferenceScheduler().submit_job(record_threads(), 1)

    assert asyncio.run(run_scenario()) == [True, False, False]


def test_the_job_that_has_used_least_time_runs_next():
    events, cost = [], round(scheduler.SHORT_JOB_SECONDS * 1.1 / scheduler.SECONDS_PER_COST)

    def run_stages(name, seconds):
        for _ in range(2):
            events.append(name)
            use_cpu(seconds)
            yield

    async def run_scenario():
        job_scheduler = scheduler.InferenceScheduler()
        blocker, release = await submit_blocking_job(job_scheduler)
        jobs = [run_stages("slow", scheduler.SHORT_JOB_SECONDS * 1.5), run_stages("quick", 0)]
        tasks = [asyncio.create_task(job_scheduler.submit_job(job, cost)) for job in jobs]
        await asyncio.sleep(0)
        release.set()
        await asyncio.gather(blocker, *tasks)

    asyncio.run(run_scenario())
    assert events == ["slow", "quick", "quick", "slow"]


def test_a_full_queue_rejects_a_long_job_and_still_runs_short_ones():
    async def run_scenario():
        job_scheduler = scheduler.InferenceScheduler()
        blocker, release = await submit_blocking_job(job_scheduler)

        def submit(result, cost):
            return asyncio.create_task(job_scheduler.submit_job(create_job(lambda: result), cost))

        tasks = [submit("long", LONG_COST) for _ in range(scheduler.MAX_BACKGROUND_JOBS + 1)]
        assert await submit("inline", scheduler.MAX_INLINE_COST) == "inline"
        assert await submit("short", scheduler.MAX_INLINE_COST + 1) == "short"
        release.set()
        await blocker
        return await asyncio.gather(*tasks, return_exceptions=True)

    results = asyncio.run(run_scenario())
    assert results[:-2] == ["long"] * (scheduler.MAX_BACKGROUND_JOBS - 1)
    assert list(map(type, results[-2:])) == [OverloadedError] * 2


@pytest.mark.parametrize("cost", [1, LONG_COST])
def test_a_job_stops_once_its_client_has_disconnected(cost):
    events = []

    async def run_scenario():
        scheduler.DISCONNECT_CHECK.set(lambda: events == ["read 1"])
        await scheduler.InferenceScheduler().submit_job(divide(1, events), cost)

    with pytest.raises(ClientDisconnectedError):
        asyncio.run(run_scenario())
    assert events == ["read 1"]
