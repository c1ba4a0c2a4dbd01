"""What can be checked without installing anything."""

import ast
import re
import subprocess
import sys
import tomllib
from contextlib import suppress
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml

from hyst_models.artifacts.artifact import BUNDLED, DEFAULT_MODEL
from hyst_testing.servers import RedisServer, wait_until
from manual import ROOT


def measure_megabytes(directory):
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file()) / 1e6


def test_the_bundled_models_stay_small():
    assert 1 < measure_megabytes(BUNDLED / DEFAULT_MODEL) <= 30
    assert measure_megabytes(BUNDLED) <= 60


@pytest.mark.parametrize(
    "command",
    ["hadolint Dockerfile", "check-jsonschema --builtin-schema compose-spec docker-compose.yml"],
)
def test_a_linter_finds_nothing(command):
    program, *arguments = command.split()
    linter = Path(sys.executable).with_name(program)
    result = subprocess.run([linter, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_compose_publishes_on_loopback_only_and_keeps_redis_in_a_volume():
    compose = yaml.safe_load((ROOT / "docker-compose.yml").read_bytes())
    ports = [port for service in compose["services"].values() for port in service.get("ports", [])]
    assert ports == ["127.0.0.1:8000:8000"]
    [volume] = compose["volumes"]
    assert compose["services"]["redis"]["volumes"] == [f"{volume}:/data"]


def test_compose_bounds_redis_s_memory_and_the_lifetime_of_deleted_data(running, tmp_path):
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_bytes())["services"]
    _, *config = services["redis"]["command"].split(" --")
    redis = running(RedisServer(tmp_path, *config))
    assert redis.client.config_get("maxmemory") == {"maxmemory": str(2**30)}

    def is_on_disk():
        paths = redis.directory.glob("appendonlydir/*")
        with suppress(FileNotFoundError):
            return any(b"quokka" in path.read_bytes() for path in paths)
        return True

    redis.client.set("session", "quokka")
    redis.client.delete("session")
    assert is_on_disk()
    command = services["compactor"]["command"].replace("-h redis", f"-p {redis.port}")
    assert command.endswith("-r -1 -i 600 bgrewriteaof")
    compactor = running(subprocess.Popen(command.split(), stdout=subprocess.DEVNULL))
    try:
        wait_until(lambda: not is_on_disk(), "the append-only file to be rewritten")
    finally:
        compactor.kill()


def find_imported_distributions(*directories):
    modules = set()
    for path in (path for name in directories for path in (ROOT / name).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    top_modules = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
    # A project that uses an adapter brings that framework, and tracing is an extra.
    top_modules -= {"opentelemetry", "pipecat", "rasa_sdk"}
    owners = packages_distributions()
    return parse_names(owners[top][0] for top in top_modules if not top.startswith("hyst"))


def parse_names(requirements):
    return {re.match(r"[\w.-]+", each)[0].lower().replace("_", "-") for each in requirements}


def test_the_dependencies_are_what_the_source_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    # Uvicorn, redis-py and zoneinfo import these.
    indirect = {"httptools", "uvloop", "hiredis", "tzdata"}
    base = parse_names(project["dependencies"]) - indirect
    train = parse_names(project["optional-dependencies"]["train"])
    # Pydantic pins its core.
    exempt = indirect | {"pydantic-core"}
    # Only training imports the slot types' samplers, which need this.
    assert find_imported_distributions("models", "service") - exempt == base | {"num2words"}
    assert find_imported_distributions("models", "training") - exempt - base == train
