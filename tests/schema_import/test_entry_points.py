"""Every interface that takes a schema takes the imported formats and their options."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from pydantic import BaseModel

import hyst
from calls import assert_error, assert_ok
from hyst_models.schema_import.options import ImportOptions
from hyst_training.data.splits import Sources, read_corpora

PROPERTIES = {"day": {"type": "string", "format": "date"}, "photo": {"format": "binary"}}
TOOLS = [{"name": "visit", "input_schema": {"properties": PROPERTIES, "required": ["day"]}}]
SETTINGS = {"locale": "en-US", "timezone": "America/Chicago"}
ARGUMENTS = ["--locale", "en-US", "--timezone", "America/Chicago"]
NOTE = "visit.photo: it is not tracked, because it holds binary data."


@pytest.fixture
def tools_path(tmp_path):
    path = tmp_path / "tools.yaml"
    path.write_text(yaml.safe_dump(TOOLS))
    return path


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
def test_put_takes_tools_and_options(server, session_id, dump):
    path, content = f"/models/{session_id}", dump(TOOLS)
    assert "?locale=en-GB" in assert_error(server.http.put(path, content=content), 422)
    model = server.http.put(path, content=content, params=SETTINGS).json()
    assert (model["notes"], model["intents"][0]["required"]) == ([NOTE], ["day"])
    assert assert_ok(server.http.get(path))["version"] == model["version"]
    server.http.delete(path)


def test_put_explains_yaml_that_lost_its_line_breaks(server):
    response = server.http.put("/models/a", content="slots:  - name: a  - name: b")
    assert "--data-binary" in assert_error(response, 422)


def test_the_client_and_a_conversation_agree(server_url, session_id, tools_path):
    class Visit(BaseModel):
        day: hyst.Person

    with hyst.Client(server_url) as client:
        for source, notes in ((TOOLS, [NOTE]), (tools_path, [NOTE]), (Visit, [])):
            model = client.put_model(session_id, source, **SETTINGS)
            assert model.notes == notes
            assert model.version == hyst.Conversation(source, **SETTINGS).tracker.version
        with pytest.raises(hyst.InvalidRequest, match="needs a `locale`"):
            client.put_model(session_id, TOOLS)
        client.delete_model(session_id)


def test_serve_takes_options(start_server, tools_path):
    server = start_server("--model", tools_path, *ARGUMENTS)
    expected = hyst.Conversation(TOOLS, **SETTINGS).tracker.version
    answer = assert_ok(server.http.post("/sessions/a/turns", json={"user": "Hello."}))
    assert answer["model"] == {"name": "tools", "version": expected}


def test_a_command_prints_the_notes(tools_path):
    command = [Path(sys.executable).with_name("hyst"), "info", "--json", tools_path, *ARGUMENTS]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(result.stdout)["name"] == "tools"
    assert f"tools.yaml: {NOTE}\n" in result.stderr


def test_training_takes_options(tools_path):
    sources = Sources([], None, None, tools_path, ImportOptions(**SETTINGS))
    assert read_corpora(sources, noisy=False).given.timezone == "America/Chicago"
