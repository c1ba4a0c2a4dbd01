import json

import pytest
from typer.testing import CliRunner

from hyst.cli import app


@pytest.fixture
def run_hyst():
    """Run `hyst` in this process. A user's error is raised as its `HystError`."""

    def run_hyst(*arguments, stdin=None, status=0):
        result = CliRunner(env={"COLUMNS": "160"}).invoke(
            app, list(map(str, arguments)), input=stdin, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return run_hyst


@pytest.fixture
def schema_file(tmp_path):
    schema = {
        "locale": "en-GB",
        "timezone": "Europe/London",
        "slots": [
            {"name": "guest_name", "type": "person", "description": "The guest's name"},
            {"name": "check_in", "type": "date"},
            {"name": "check_out", "type": "date"},
            {"name": "extras", "multiple": True, "description": "Extras for the room"},
        ],
        "intents": [
            {"name": "book_room", "description": "Book a room", "required": ["check_in"]},
            {"name": "cancel_booking", "description": "Cancel a booking"},
        ],
    }
    (tmp_path / "inn.json").write_text(json.dumps(schema))
    return tmp_path / "inn.json"
