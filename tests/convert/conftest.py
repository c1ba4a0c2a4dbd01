import json
from types import SimpleNamespace

import pytest
import typer
from typer.testing import CliRunner

from hyst_models.corpus.io import read_corpus
from hyst_models.schema_file import read_schema
from hyst_training.convert.command import convert


@pytest.fixture
def write_source(tmp_path):
    """Write {relative path: text, bytes or JSON} into a new directory, and return it."""

    def write_source(files):
        for name, content in files.items():
            path = tmp_path / "source" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if not isinstance(content, str | bytes):
                content = json.dumps(content)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "source"

    return write_source


@pytest.fixture
def run_convert(tmp_path_factory):
    """Run the command, and read what it wrote as training would."""
    app = typer.Typer()
    app.command()(convert)

    def run_convert(source, *options, out=None):
        out = out or tmp_path_factory.mktemp("out")
        arguments = [str(source), "--out", str(out), *options]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        schema = read_schema(out / "schema.json") if (out / "schema.json").exists() else None
        splits = {
            path.stem: {
                dialogue.id: [turn.model_dump(exclude_none=True) for turn in dialogue.turns]
                for dialogue in read_corpus(path, schema)
            }
            for path in out.glob("*.jsonl")
        }
        return SimpleNamespace(splits=splits, schema=schema, output=result.output)

    return run_convert
