"""The OpenAPI file is current, and the service keeps to it."""

import json
import subprocess
import sys
from pathlib import Path

from calls import SessionCaller, assert_ok

OPENAPI_PATH = Path(__file__).parents[2] / "openapi" / "openapi.json"
SCHEMATHESIS_CONFIG = """
[checks]
enabled = false
not_a_server_error.enabled = true
status_code_conformance.enabled = true
content_type_conformance.enabled = true
response_headers_conformance.enabled = true
response_schema_conformance.enabled = true
negative_data_rejection.enabled = true
unsupported_method.enabled = true

# The schema reader accepts more than its description does, such as nulls and numbers as text.
[[operations]]
include-method = "PUT"
checks.negative_data_rejection.enabled = false
"""


def test_the_file_is_current(server):
    assert json.loads(OPENAPI_PATH.read_text()) == assert_ok(server.http.get("/openapi.json")), (
        "Run: python scripts/openapi.py > openapi/openapi.json"
    )


def test_schemathesis_finds_no_5xx_and_no_answer_off_the_schema(redis_replicas, tmp_path):
    service = redis_replicas[0]
    # The file's example id, so that the calls which need a session find one.
    assert_ok(SessionCaller("demo", service).post_turn("I need a hotel in the north."))
    (tmp_path / "schemathesis.toml").write_text(SCHEMATHESIS_CONFIG)
    options = f"--url {service.url} --max-examples 25 --seed 1"
    program = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"]
    timeout = ["--suppress-health-check", "all", "--request-timeout", "120"]
    run = subprocess.run(
        [*program, "run", OPENAPI_PATH, *options.split(), *timeout],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr
    assert "Tested: 13" in run.stdout
