import pytest

from hyst_models.console import progress
from hyst_models.console.progress import Progress


@pytest.fixture
def clock(monkeypatch):
    seconds = [0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: seconds[0])
    return seconds


def test_a_log_gets_a_line_with_the_remaining_time_at_each_interval(clock, capsys):
    with Progress("Reading [a]\x1b", 10) as display:
        for _ in range(5):
            clock[0] += 20
            display.advance()
    assert capsys.readouterr() == (
        "",
        "Reading [a]\\x1b\n  20%, 2 of 10, 0:02:40 left\n  40%, 4 of 10, 0:02:00 left\n",
    )


def test_the_remaining_time_of_a_resumed_run_counts_from_its_first_update(clock, capsys):
    with Progress("Training") as display:
        display.update(0.5, "epoch 3", loss=1)
        clock[0] += 60
        display.update(0.75, "epoch 4", loss=2)
    assert capsys.readouterr().err == "Training\n  75%, epoch 4, loss 1.010, 0:01:00 left\n"
