import subprocess

import pytest

from manual import ROOT


@pytest.fixture(scope="session")
def prepare_environment():
    """`prepare_environment("rasa")` returns the Python of that framework's own environment."""

    def prepare(name):
        subprocess.run([ROOT / "scripts" / "integration-environment", name], check=True)
        return ROOT / f".venv-{name}" / "bin" / "python"

    return prepare
