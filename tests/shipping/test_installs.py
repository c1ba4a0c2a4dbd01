"""hyst as users get it, outside the checkout: the image's wheel, an sdist's wheel, and a git URL.

Installs are slow, so they are all in this one file, and only the image downloads the dependencies.
"""

import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
import yaml

from dockerfile import Image
from hyst_testing.servers import TIMEOUT_SECONDS, RedisServer, Service, find_free_port
from manual import README_SCHEMA, ROOT, find_examples

PACKAGES = ("models/hyst_models", "service/hyst", "training/hyst_training")
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_bytes())["services"]


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


class InstalledService(Service):
    """A service from an install. Python logs each import, to show what serving loads."""

    def __init__(self, parent, command, env):
        super().__init__(parent)
        self._command = command
        # A test listens on loopback, whatever the image does.
        self.env = env | {"HYST_HOST": "127.0.0.1", "HYST_PORT": str(find_free_port())}

    def launch(self):
        extra = {
            "PYTHONPROFILEIMPORTTIME": "1",
            "HYST_STORE_TIMEOUT": "60",
            "HYST_MODEL": str(README_SCHEMA),
        }
        self._spawn(self._command, self.env | extra)


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the files as they are now, so that uncommitted work is tested too."""
    directory = tmp_path_factory.mktemp("clone")
    run("git", "init", "--quiet", directory)
    git = ["git", "--git-dir", directory / ".git", "-c", "core.compression=0"]
    run(*git, "--work-tree", ROOT, "add", *PACKAGES, *list_top_level_files(), cwd=ROOT)
    author = ["-c", "user.name=tests", "-c", "user.email=tests@example.org"]
    run(*git, *author, "commit", "--no-gpg-sign", "--no-verify", "--message", "Now", cwd=directory)
    run(*git, "checkout", "--", ".", cwd=directory)
    return directory


def list_top_level_files():
    return [".dockerignore", ".gitattributes", ".gitignore", "Dockerfile", *list_docker_context()]


def list_docker_context():
    return re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def image(clone, tmp_path_factory):
    context = tmp_path_factory.mktemp("context")
    for name in ["Dockerfile", *list_docker_context()]:
        copy = shutil.copytree if (clone / name).is_dir() else shutil.copy
        copy(clone / name, context / name)
    return Image(context, tmp_path_factory.mktemp("image"))


def find_site_packages(environment):
    [directory] = Path(environment).glob("lib/python*/site-packages")
    return directory


def check_readme_example(service):
    example = next(
        each for each in find_examples(ROOT / "README.md") if each.code.startswith("curl")
    )
    response, _ = json.JSONDecoder().raw_decode(example.run(service.url))
    assert response["state"] == {"tour_date": "2030-05-03", "phone": "+447700900123"}
    assert (response["intent"], response["missing"]) == ("book_tour", ["party_size"])
    loaded = set(re.findall(r"^import time:.*\| +(\w+)", service.log, re.MULTILINE))
    assert "onnxruntime" in loaded
    assert not {"torch", "hyst_training"} & loaded
    return response


def test_the_image_serves_and_reports_its_health(image, tmp_path):
    def is_healthy():
        return subprocess.call(image.health_check, env=service.env) == 0

    with InstalledService(tmp_path, image.command, image.env) as service:
        check_readme_example(service)
        assert service.http.get("/").is_success
        assert service.http.get("/docs").is_success
        assert is_healthy()
    assert not is_healthy()
    assert Path(image.map_paths("/data/sessions.db")).is_file()
    assert image.settings["USER"] == "10001:10001"


def test_the_image_has_no_torch_and_training_says_how_to_get_it(image):
    assert not list(find_site_packages(image.map_paths("/opt/hyst")).glob("torch*"))
    Path("a.jsonl").write_text('{"id": "a", "turns": [{"user": "red", "state": {"a": "red"}}]}')
    fit = "hyst-train fit --train a.jsonl --dev a.jsonl --out model"
    result = subprocess.run(fit.split(), env=image.env, capture_output=True, text=True)
    assert result.returncode == 1
    assert "[train]" in result.stderr
    assert "Traceback" not in result.stderr


def get_compose_variables():
    """The service's variables, as compose fills them in when the user has set none."""
    listed = COMPOSE["hyst"]["environment"]
    return {name: re.sub(r"\$\{\w+:-(.*)\}", r"\1", value) for name, value in listed.items()}


def test_only_compose_lets_the_image_listen_without_keys(image):
    # The port is taken, so a service that gets past the check for keys still never listens.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        env = image.env | {"HYST_PORT": str(listener.getsockname()[1])}
        opt_out = get_compose_variables() | {"HYST_STORE": env["HYST_STORE"]}
        for variables, reason in [({}, "Set HYST_API_KEYS"), (opt_out, "Cannot listen on 0.0.0.0")]:
            result = subprocess.run(
                image.command,
                env=env | variables,
                capture_output=True,
                text=True,
                timeout=TIMEOUT_SECONDS,
            )
            assert result.returncode == 1
            assert reason in " ".join(result.stderr.split())


def test_with_the_compose_settings_a_session_survives_killing_both(image, running, tmp_path):
    program, *options = shlex.split(COMPOSE["redis"]["command"])
    assert program == "redis-server"
    redis = running(RedisServer(tmp_path, *map(str.strip, " ".join(options).split("--"))))
    probe = COMPOSE["redis"]["healthcheck"]["test"]
    run(probe.replace("redis-cli", f"redis-cli -p {redis.port}"), shell=True)
    assert redis.client.config_get("appendfsync", "maxmemory-policy") == {
        "appendfsync": "always",
        "maxmemory-policy": "noeviction",
    }

    variables = get_compose_variables()
    assert variables["HYST_STORE"] == "redis://redis:6379"
    env = image.env | variables | {"HYST_STORE": redis.url}
    service = running(InstalledService(tmp_path, image.command, env))
    response = check_readme_example(service)
    for server in (service, redis):
        server.kill()
    for server in (redis, service):
        server.start()
    assert service.http.get(f"/sessions/{response['session_id']}").json() == response


def build_wheel_from_sdist(clone):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", clone)
    [wheel] = Path("dist").glob("*.whl")
    wheel_files = set(zipfile.ZipFile(wheel).namelist())
    source = run("git", "ls-files", *PACKAGES, cwd=clone).splitlines()
    assert {name.partition("/")[2] for name in source} <= wheel_files
    assert any(name.endswith("licenses/LICENSE") for name in wheel_files)
    return wheel


def get_git_url(clone):
    return f"git+{clone.as_uri()}"


@pytest.mark.parametrize("source", [build_wheel_from_sdist, get_git_url])
def test_an_install_answers_the_readme_example(source, clone, image, running, tmp_path):
    venv.create("venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", source(clone))
    # The image shares its dependencies. They come last on the path, so its own hyst stays unused.
    shared_packages = find_site_packages(image.map_paths("/opt/hyst"))
    (find_site_packages("venv") / "dependencies.pth").write_text(str(shared_packages))
    script = (
        "from hyst_models.artifacts.artifact import find_artifact; print(find_artifact().directory)"
    )
    assert run(python, "-c", script).startswith(str(tmp_path / "venv"))

    # With no store given, sessions go to the user's data directory.
    env = {"HOME": str(tmp_path), "PATH": str(python.parent)}
    check_readme_example(running(InstalledService(tmp_path, ["hyst", "serve"], env)))
    assert list(tmp_path.glob("**/hyst/sessions.db"))
