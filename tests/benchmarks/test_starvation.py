"""The starvation benchmark, at a small scale. Its timings are not asserted."""

import json
import subprocess
import sys
from pathlib import Path

from hyst_testing.servers import create_environment

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "starvation.py"


def test_each_requested_scenario_is_reported_without_errors():
    names = ["partial-bodies", "near-matching-hints"]
    command = [sys.executable, SCRIPT, "--seconds", "0.3", "--scale", "0.1", *names]
    result = subprocess.run(command, capture_output=True, text=True, env=create_environment())
    rows = list(map(json.loads, result.stdout.splitlines()))
    errors = [(row["scenario"], row["errors"]) for row in rows]
    assert errors == [(name, 0) for name in names], result.stderr
    assert all(50 < row["idle_mb"] <= row["peak_mb"] < 1000 for row in rows)
