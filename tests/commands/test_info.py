import json
import re
import shutil
import subprocess
import sys

import pytest

from hyst.reports.schema_warnings import list_schema_warnings
from hyst_models.artifacts.artifact import find_artifact
from hyst_models.errors import ArtifactError
from hyst_models.schema import Schema, Slot


def test_slots_are_shown_with_their_routes(run_hyst):
    output = run_hyst("info").stdout
    assert re.search(r"train-leaveat +time +(jst|ovst|both)", output)
    assert run_hyst("info", "multiwoz-hyst").stdout == output
    assert run_hyst("info", "--model", "multiwoz-hyst").stdout == output


def test_json_describes_the_artifact(run_hyst):
    description = json.loads(run_hyst("info", "--json").stdout)
    assert description["version"] == find_artifact().metadata.version
    assert {slot["name"] for slot in description["schema"]["slots"]} == description["routes"].keys()


def test_a_damaged_copy_is_rejected(run_hyst, tmp_path):
    copy = shutil.copytree(find_artifact().directory, tmp_path / "copy")
    max(copy.iterdir(), key=lambda path: path.stat().st_size).write_bytes(b"half")
    with pytest.raises(ArtifactError, match="does not match its checksum"):
        run_hyst("info", copy)


def test_help_imports_no_large_library():
    code = "import sys, hyst.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"fastapi", "httpx", "numpy", "onnxruntime", "pydantic"} & set(loaded)


def test_a_schema_file_is_shown_with_its_intents_and_warnings(run_hyst, schema_file):
    output = run_hyst("info", schema_file).stdout
    assert re.search(r"extras +text, multiple +ovst", output)
    assert re.search(r"book_room +check_in +Book a room", output)
    assert "Warning: The slots check_in and check_out have the same type" in output
    description = json.loads(run_hyst("info", schema_file, "--json").stdout)
    assert (description["name"], len(description["warnings"])) == ("inn", 1)


def test_a_trained_model_has_no_warnings(run_hyst):
    assert json.loads(run_hyst("info", "--json").stdout)["warnings"] == []


@pytest.mark.parametrize(
    ("first", "second", "warning_count"),
    [
        ({}, {}, 1),
        ({"description": "The city"}, {"description": "A city."}, 1),
        ({"description": "City to go to"}, {"description": "City to go from"}, 0),
        ({"type": "count"}, {"type": "time"}, 0),
        ({"values": ["red", "blue"]}, {"values": ["small", "large"]}, 0),
        ({"examples": ["Leeds"]}, {"examples": ["pizza"]}, 0),
        ({"type": "count", "examples": ["2"]}, {"type": "count", "examples": ["3"]}, 1),
    ],
)
def test_slots_are_confusable_if_only_their_names_differ(first, second, warning_count):
    schema = Schema(slots=[Slot(name="first", **first), Slot(name="second", **second)])
    assert len(list_schema_warnings(schema)) == warning_count
