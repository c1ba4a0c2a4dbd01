"""The benchmarks still run against the real service. What they measure here means nothing."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from hyst_testing.servers import TIMEOUT_SECONDS

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
TURNS = [
    {"user": "I want italian food.", "state": {"restaurant-food": "italian"}},
    {
        "system": "Which part of town?",
        "user": "The north, please.",
        "state": {"restaurant-food": "italian", "restaurant-area": "north"},
    },
]


@pytest.fixture
def run_benchmark(tmp_path):
    corpus = tmp_path / "corpus.jsonl"
    corpus.write_text(json.dumps({"id": "a", "turns": TURNS}))

    def run_benchmark(script, *options):
        command = [sys.executable, BENCHMARKS / script, corpus, "--scale", "0.005"]
        result = subprocess.run(
            [*command, *options], capture_output=True, text=True, timeout=TIMEOUT_SECONDS
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run_benchmark


def test_speed_measures_every_part(run_benchmark):
    report = json.loads(run_benchmark("speed.py", "--no-baseline", "--json"))
    figures = {figure["name"]: figure["value"] for figure in report["figures"]}
    # A renamed metric, field or graph would show as a zero or a missing figure.
    assert [name for name, value in figures.items() if value <= 0] == []
    assert {"Mean step in process: encoder", "Mean step in process: heads"} <= figures.keys()
    assert figures["Turns replayed"] == 6
    assert figures["Store round trips a turn"] == 2


def test_wide_measures_every_case(run_benchmark):
    rows = [
        line for line in run_benchmark("wide.py", "--markdown").splitlines() if line.startswith("|")
    ]
    assert {row.count("|") for row in rows} == {3}
    for case in ("SQLite", "Client", "N-best", "hints", "Undo", "history", "evaluate", "convert"):
        assert any(case in row for row in rows), case
    assert sum("A schema of" in row for row in rows) == 6
    assert sum("glad" in row for row in rows) == 6


def test_large_trains_and_serves_its_schema(run_benchmark):
    report = json.loads(run_benchmark("large.py", "--only", "schema", "--json"))
    assert [figure["unit"] for figure in report["figures"]] == ["s", "MB", "s", "ms", "MB"]


def test_large_stores_and_rotates_many_schemas(run_benchmark):
    report = json.loads(run_benchmark("large.py", "--only", "many", "--json"))
    assert [figure["unit"] for figure in report["figures"]] == ["times", "MB"]
