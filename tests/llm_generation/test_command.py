import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from itertools import count

import pytest
from typer.testing import CliRunner

from hyst_models.corpus import read_corpus
from hyst_models.errors import HystError
from hyst_testing.servers import TIMEOUT_SECONDS, create_environment, find_free_port, wait_until
from hyst_training.cli import app

API_KEY = "sk-test/0123456789"


@pytest.fixture
def output_path(tmp_path):
    return tmp_path / "corpus.jsonl"


@pytest.fixture
def arguments(endpoint, schema_path, output_path):
    options = ["--schema", schema_path, "--out", output_path, "--endpoint", endpoint.url]
    return ["generate", *map(str, options), "--model", "mock", "--dialogues", "4"]


@pytest.fixture
def run_generate(arguments):
    """Return the exit status and the output, with any `HystError`. A later option overrides."""

    def run_command(*options, api_key=None):
        environment = {"HYST_LLM_API_KEY": api_key, "OPENAI_API_KEY": "sk-other"}
        result = CliRunner().invoke(app, [*arguments, *map(str, options)], env=environment)
        assert isinstance(result.exception, HystError | SystemExit | None), result.exception
        error = result.exception if isinstance(result.exception, HystError) else ""
        return result.exit_code, " ".join(f"{result.output} {error}".replace("│", "").split())

    return run_command


def test_it_writes_reworded_dialogues_with_the_models_values(
    run_generate, endpoint, schema, output_path
):
    status, output = run_generate("--dialogues", 30)
    assert status == 0, output
    dialogues = read_corpus(output_path, schema)
    turns = [turn for dialogue in dialogues for turn in dialogue.turns]
    assert len({dialogue.id for dialogue in dialogues}) == len(dialogues) == 30
    assert all(turn.user.endswith(" (reworded)") and turn.has_intent_label for turn in turns)
    repairs = {item for turn in turns for item in turn.state.get("repairs", "").split("|")}
    assert {item.lower() for item in repairs} - {"", "dontcare"} == {
        "new chain",
        *endpoint.values["repairs"][:4],
    }
    request_count = len(endpoint.requests)
    assert f"{100 * request_count:,} prompt and {7 * request_count} completion tokens" in output
    assert f"Kept {len(turns)} turns" in output
    assert {request["path"] for request in endpoint.requests} == {"/v1/chat/completions"}
    assert not any("Authorization" in request["headers"] for request in endpoint.requests)
    assert {path.name for path in output_path.parent.iterdir()} == {"workshop.json", "corpus.jsonl"}


def test_a_slot_that_is_always_read_otherwise_is_never_labelled(
    run_generate, endpoint, output_path
):
    def respond(name, content):
        reply = json.dumps(endpoint.create_reply(name, content))
        return reply.replace('"loan_bike": "yes"', '"loan_bike": "no"')

    endpoint.respond = respond
    _, output = run_generate("--dialogues", 30)
    turns = [turn for dialogue in read_corpus(output_path) for turn in dialogue.turns]
    assert {turn.state.get("loan_bike") for turn in turns} - {"dontcare"} == {None, "no"}
    assert "loan_bike: the reading has another value" in output


def test_it_imports_a_json_schema_and_writes_gzip(run_generate, schema_path, tmp_path):
    properties = {"day": {"type": "string", "format": "date"}, "paid": {"type": "boolean"}}
    schema_path.write_text(json.dumps({"type": "object", "properties": properties}))
    path = tmp_path / "new" / "corpus.jsonl.gz"
    status, output = run_generate("--out", path, "--locale", "en-US", "--timezone", "Asia/Tokyo")
    assert status == 0, output
    assert path.read_bytes()[:2] == b"\x1f\x8b"
    turns = [turn for dialogue in read_corpus(path) for turn in dialogue.turns]
    assert {f"{turn.now:%z}" for turn in turns} == {"+0900"}


def test_a_killed_run_resumes_to_the_same_corpus(
    run_generate, arguments, endpoint, output_path, tmp_path
):
    expected_path = tmp_path / "expected.jsonl"
    run_generate("--dialogues", 12, "--out", expected_path)
    expected_request_count = len(endpoint.requests)
    endpoint.requests.clear()
    request_numbers = count(1)

    def respond(name, content):
        if next(request_numbers) > 14:
            endpoint.is_closing.wait()
        return endpoint.create_reply(name, content)

    endpoint.respond = respond
    command = [sys.executable, "-c", "from hyst_training.cli import main; main()", *arguments]
    options = ["--dialogues", "12", "--concurrency", "2"]
    with subprocess.Popen([*command, *options], env=create_environment()) as process:
        try:
            wait_until(lambda: len(endpoint.requests) == 16, "both workers to block")
            assert "Another process is using" in run_generate()[1]
        finally:
            process.kill()
    assert not output_path.exists()
    endpoint.respond = endpoint.create_reply
    assert "an unfinished run with --seed 1" in run_generate("--seed", 2)[1]
    assert run_generate("--dialogues", 12)[0] == 0
    assert output_path.read_bytes() == expected_path.read_bytes()
    # Only the two dialogues in progress are repeated, each with at most two requests.
    assert len(endpoint.requests) - expected_request_count in (2, 3, 4)


def test_requests_are_concurrent(run_generate, endpoint):
    barrier, wording_numbers = threading.Barrier(3, timeout=TIMEOUT_SECONDS), count(1)

    def respond(name, content):
        if name == "wording" and next(wording_numbers) <= 3:
            barrier.wait()
        return endpoint.create_reply(name, content)

    endpoint.respond = respond
    assert run_generate("--concurrency", 3)[0] == 0
    assert not barrier.broken


@pytest.mark.parametrize("name", ["corpus.jsonl", "corpus.jsonl.checkpoint"])
@pytest.mark.parametrize("is_database", [False, True])
def test_an_existing_file_is_unchanged(run_generate, endpoint, tmp_path, name, is_database):
    path = tmp_path / name
    if is_database:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("CREATE TABLE orders (id)")
    else:
        path.write_text("other data")
    content = path.read_bytes()
    status, output = run_generate()
    assert (status, path.read_bytes(), endpoint.requests) == (1, content, [])
    assert "another --out" in output


def test_a_file_created_during_the_run_is_unchanged_and_the_run_is_kept(
    run_generate, endpoint, output_path
):
    def respond(name, content):
        output_path.write_text("other data")
        return endpoint.create_reply(name, content)

    endpoint.respond = respond
    assert "already exists" in run_generate()[1]
    assert output_path.read_text() == "other data"
    output_path.unlink()
    endpoint.requests.clear()
    run_generate()
    assert (len(read_corpus(output_path)), endpoint.requests) == (4, [])


def test_transient_failures_and_invalid_replies_are_retried(run_generate, endpoint):
    failures = [(429, "", {"Retry-After": "0"}), (503, "", {"Retry-After": "0"}), "Sure!"]

    def respond(name, content):
        reply = json.dumps(endpoint.create_reply(name, content))
        return failures.pop() if failures else f"<think>{{}}</think>```json\n{reply}\n```"

    endpoint.respond = respond
    status, output = run_generate("--concurrency", 1, "--retries", 3)
    assert status == 0, output
    bodies = [request["body"] for request in endpoint.requests]
    assert [body == bodies[0] for body in bodies[:5]] == [True, True, True, True, False]
    assert "invalid reply" not in output


@pytest.mark.parametrize(
    ("response", "expected_message"),
    [
        ((401, f"Bad key {API_KEY}", {}), "HTTP 401: 'Bad key [API key]'. Set HYST_LLM_API_KEY"),
        ((403, API_KEY.replace("/", "\\/"), {}), "HTTP 403: '[API key]'"),
        ((400, "\x1b[2J", {}), "HTTP 400: '\\x1b[2J'. Check --model and --request-fields"),
        ((404, "", {}), "--endpoint is the API's base URL"),
        ((307, "", {"Location": "/other"}), "Redirects are not followed"),
        ((500, "overloaded", {}), "After 1 attempt, http://127.0.0.1"),
        ((200, "<html>", {}), "returned no chat completion: '<html>'"),
        ((200, '{"choices": []}', {}), "returned no chat completion"),
        ((200, "x" * 4_000_001, {}), "returned over 4,000,000 bytes"),
        (f"I got {API_KEY}", "the wording reply is not JSON: 'I got [API key]'"),
        ({"turns": []}, "the wording reply has a turn count of 0"),
        ({"turns": [{"system": "", "user": "..."}]}, "invalid field 'turns.0.user'"),
        ({"turns": [{"system": "", "user": "\ud800"}]}, "invalid field 'turns.0.user'"),
        (
            (200, '{"choices": [{"message": {"content": null}, "finish_reason": "length"}]}', {}),
            "was truncated at the endpoint's token limit",
        ),
    ],
    ids=count(),
)
def test_a_failure_is_explained_without_the_api_key(
    run_generate, endpoint, output_path, response, expected_message
):
    endpoint.respond = lambda name, content: response
    status, output = run_generate("--retries", 0, api_key=API_KEY)
    assert (status, output_path.exists()) == (1, False)
    assert expected_message in output
    assert "0123456789" not in output
    assert b"0123456789" not in output_path.with_suffix(".jsonl.checkpoint").read_bytes()
    assert endpoint.requests[0]["headers"]["Authorization"] == f"Bearer {API_KEY}"


def test_a_timeout_and_a_refused_connection_are_explained(run_generate, endpoint):
    endpoint.respond = lambda name, content: endpoint.is_closing.wait()
    assert "did not respond within 1 s" in run_generate("--timeout", 1, "--retries", 0)[1]
    url = f"http://127.0.0.1:{find_free_port()}/v1?key=secret"
    _, output = run_generate("--endpoint", url, "--retries", 0)
    assert "that the server is running" in output
    assert "secret" not in output


def test_request_fields_are_merged_and_a_full_url_is_accepted(run_generate, endpoint):
    url = f"{endpoint.url}/chat/completions/?api-version=1"
    run_generate("--endpoint", url, "--request-fields", '{"top_p": 0.5, "response_format": null}')
    request = endpoint.requests[0]
    assert request["path"] == "/v1/chat/completions?api-version=1"
    assert request["body"] | {"messages": []} == {"model": "mock", "messages": [], "top_p": 0.5}


@pytest.mark.parametrize(
    ("option", "value", "expected_message"),
    [
        ("--endpoint", "", "must be an http:// or https:// URL"),
        ("--endpoint", "{address}", "must be an http:// or https:// URL"),
        ("--endpoint", "http://user:secret@{address}", "must not contain credentials"),
        ("--request-fields", "temperature=1", "must be a JSON object"),
        ("--request-fields", '{"top_p": NaN}', "must be a JSON object"),
        ("--request-fields", '{"stream": true}', "sets none of model, messages, stream"),
        ("--dialogues", "0", "--dialogues"),
        ("--concurrency", "0", "--concurrency"),
    ],
)
def test_a_bad_option_sends_no_request(run_generate, endpoint, option, value, expected_message):
    address = endpoint.url.removeprefix("http://")
    status, output = run_generate(option, value.replace("{address}", address))
    assert (status, endpoint.requests) == (2, [])
    assert expected_message in output
    assert "secret" not in output


def test_the_endpoint_has_no_default(arguments):
    index = arguments.index("--endpoint")
    result = CliRunner().invoke(app, arguments[:index] + arguments[index + 2 :])
    assert result.exit_code == 2
    assert "--endpoint" in result.output


def test_a_malformed_api_key_is_refused_without_being_shown(run_generate, endpoint):
    status, output = run_generate(api_key="secret\nkey")
    assert (status, endpoint.requests) == (1, [])
    assert "HYST_LLM_API_KEY contains a space" in output
    assert "secret" not in output
