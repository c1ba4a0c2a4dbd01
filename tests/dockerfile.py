"""A Dockerfile's steps, run with no Docker engine: a directory stands in for each stage's files."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from string import Template

from hyst_testing.servers import create_environment

# The directories that this project's Dockerfile makes. A command names them by absolute path.
_DIRECTORY_PATTERN = re.compile(r"/(src|opt/hyst|data)\b")


class Image:
    """The last stage, with its files under `root`. The tests' own Python stands in for the base."""

    def __init__(self, context, directory):
        self._context = context
        self.root = directory / "root"
        self._stages = {}
        self._name = None
        text = re.sub(r"^\s*#.*\n", "", (context / "Dockerfile").read_text(), flags=re.MULTILINE)
        for line in filter(str.strip, text.replace("\\\n", " ").splitlines()):
            instruction, _, argument = line.partition(" ")
            self._run_instruction(instruction, argument)

    def map_paths(self, text):
        """Return `text` with the image's absolute paths prefixed by `root`."""
        return _DIRECTORY_PATTERN.sub(lambda path: f"{self.root}{path[0]}", text)

    @property
    def command(self):
        return json.loads(self.settings["ENTRYPOINT"]) + json.loads(self.settings["CMD"])

    @property
    def health_check(self):
        return json.loads(self.settings["HEALTHCHECK"].partition(" CMD ")[2])

    def _run_instruction(self, instruction, argument):
        match instruction:
            case "FROM":
                self._start_stage(argument.partition(" AS ")[2])
            case "WORKDIR":
                self._workdir = self.root / argument.lstrip("/")
                self._workdir.mkdir(parents=True)
            case "COPY":
                self._copy_files(argument.split())
            case "RUN":
                script = self.map_paths(argument)
                subprocess.run(script, shell=True, check=True, cwd=self._workdir, env=self.env)
            case "ENV":
                for name, value in (pair.split("=", 1) for pair in shlex.split(argument)):
                    self.env[name] = Template(self.map_paths(value)).substitute(self.env)
            case "USER" | "VOLUME" | "EXPOSE" | "HEALTHCHECK" | "ENTRYPOINT" | "CMD":
                self.settings[instruction] = argument
            case _:
                raise NotImplementedError(f"The instruction {instruction} is not supported.")

    def _start_stage(self, name):
        # Every stage is built at the same path, since a virtual environment cannot be moved.
        if self._name is not None:
            self._stages[self._name] = self.root.rename(self.root.with_name(f"stage-{self._name}"))
        self._name, self._workdir, self.settings = name, self.root, {}
        self.root.mkdir()
        self.env = create_environment()
        self.env.pop("PYTHONPATH", None)
        self.env["PATH"] = f"{Path(sys.executable).parent}:{self.env['PATH']}"

    def _copy_files(self, words):
        options = dict(word.split("=") for word in words if word.startswith("--"))
        *sources, destination = words[len(options) :]
        origin = self._stages[options["--from"]] if "--from" in options else self._context
        target = (self.root if destination.startswith("/") else self._workdir) / destination.lstrip(
            "/"
        )
        for source in (origin / name.lstrip("/") for name in sources):
            if source.is_dir():
                shutil.copytree(source, target, symlinks=True)
            else:
                shutil.copy(source, target)
