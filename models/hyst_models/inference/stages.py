"""Jobs that pause between their stages, so that several can run each stage consecutively.

A step's code and weights are several times the size of a core's own cache. A stage's are not, so
it is much faster when it has just run for another turn. Jobs share no data, so each gives the
same result as it would alone.
"""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import batched

type Stages[T] = Generator[None, None, T]

_BATCH_SIZE = 32


def run_job[T](job: Stages[T]) -> T:
    try:
        while True:
            next(job)
    except StopIteration as stop:
        result: T = stop.value
        return result


def interleave_jobs[T](jobs: Sequence[Stages[T]]) -> Stages[list[T]]:
    """Advance `jobs` round-robin, a stage at a time, and return their results in order."""
    results: dict[int, T] = {}
    while True:
        for index, job in enumerate(jobs):
            if index not in results:
                try:
                    next(job)
                except StopIteration as stop:
                    results[index] = stop.value
        if len(results) == len(jobs):
            return [results[index] for index in range(len(jobs))]
        yield


def run_batches[T](jobs: Iterable[Stages[T]]) -> Iterator[T]:
    """Yield the results of `jobs` in order, interleaving `_BATCH_SIZE` of them at a time."""
    for batch in batched(jobs, _BATCH_SIZE, strict=False):
        yield from run_job(interleave_jobs(batch))


def time_job[T](job: Stages[T], report: Callable[[float], object]) -> Stages[T]:
    """Call `report` with the seconds spent in the job's stages, excluding its pauses."""
    elapsed = 0.0
    while True:
        start = time.perf_counter()
        try:
            next(job)
        except StopIteration as stop:
            report(elapsed + time.perf_counter() - start)
            result: T = stop.value
            return result
        elapsed += time.perf_counter() - start
        yield


def create_job[T](work: Callable[[], T]) -> Stages[T]:
    """Return a job with one stage."""
    yield from ()
    return work()
