"""The progress display, on stderr: a live bar on a terminal, and a periodic line in a log."""

import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Self

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from hyst_models.console.output import create_console, escape_text

_LOG_INTERVAL_SECONDS = 30
_LOSS_SMOOTHING = 0.99

_console = create_console(stderr=True)


def print_status(message: str) -> None:
    _console.print(escape_text(message), soft_wrap=True)


class Progress:
    """Call `advance` after each of `total` items, or `update` with a fraction."""

    def __init__(self, title: str, total: int | None = None) -> None:
        self._title, self._total = title, total
        self._live = Live(console=_console, transient=True, redirect_stdout=False)
        self._count = 0
        # The time and the fraction of the first update. A resumed run does not start at 0.
        self._first_update: tuple[float, float] | None = None
        self._last_log_time = time.monotonic()
        self._mean_loss: float | None = None

    def __enter__(self) -> Self:
        print_status(self._title)
        if _console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def advance(self) -> None:
        self._count += 1
        if self._total:
            self.update(self._count / self._total, f"{self._count:,} of {self._total:,}")
        else:
            self._show(None, f"{self._count:,}")

    def update(self, fraction: float, stage: str = "", loss: float | None = None) -> None:
        now = time.monotonic()
        start_time, start_fraction = self._first_update = self._first_update or (now, fraction)
        parts = [f"{fraction:.0%}", stage]
        if loss is not None:
            mean = loss if self._mean_loss is None else self._mean_loss
            self._mean_loss = _LOSS_SMOOTHING * mean + (1 - _LOSS_SMOOTHING) * loss
            parts.append(f"loss {self._mean_loss:.3f}")
        if fraction > start_fraction:
            remaining = (now - start_time) * (1 - fraction) / (fraction - start_fraction)
            parts.append(f"{timedelta(seconds=round(remaining))} left")
        self._show(fraction, ", ".join(filter(None, parts)))

    def _show(self, fraction: float | None, status: str) -> None:
        if self._live.is_started:
            bar = ProgressBar(None if fraction is None else 1, fraction or 0, width=30)
            row = Table.grid()
            row.add_row(bar, f"  {status}")
            self._live.update(row)
        elif (now := time.monotonic()) - self._last_log_time > _LOG_INTERVAL_SECONDS:
            print_status(f"  {status}")
            self._last_log_time = now


def iterate_with_progress[T](items: Sequence[T], title: str) -> Iterator[T]:
    with Progress(title, len(items)) as progress:
        for item in items:
            yield item
            progress.advance()
