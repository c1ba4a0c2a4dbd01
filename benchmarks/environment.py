"""The environment of a benchmark: its options, the dialogues, and servers pinned to cores."""

import argparse
import itertools
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path

from figures import Figures
from load_client import LoadClient, build_turn_requests

from hyst_models.artifacts.artifact import DEFAULT_MODEL, find_artifact
from hyst_models.corpus.io import read_corpus
from hyst_models.dialogue.turn import Turn
from hyst_testing.servers import (
    HYST,
    Process,
    RedisServer,
    Service,
    create_environment,
    find_free_port,
)

__all__ = [
    "HYST",
    "HYST_TRAIN",
    "BenchmarkEnvironment",
    "Process",
    "Service",
    "create_environment",
    "create_parser",
    "find_free_port",
    "get_peak_memory_mb",
    "open_environment",
]

HYST_TRAIN = [sys.executable, "-c", "from hyst_training.cli import main; main()"]


def create_parser(description: str) -> argparse.ArgumentParser:
    cores = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("corpus", type=Path, help="labelled dialogues to replay: a .jsonl or .jsonl.gz file")
    add(
        "--model",
        help=f"a bundled model's name, a directory or a schema file (default: {DEFAULT_MODEL})",
    )
    add("--server-core", type=int, default=cores[-1], help="for whatever is timed")
    add("--load-core", type=int, default=cores[0], help="for the load and Redis")
    add("--scale", type=float, default=1, help="multiplies every count, size and duration")
    formats = parser.add_mutually_exclusive_group()
    for form in ("json", "markdown"):
        formats.add_argument(f"--{form}", dest="form", action="store_const", const=form)
    parser.set_defaults(form="plain")
    return parser


class BenchmarkEnvironment:
    """This process and Redis stay on the load's core, except within `on_server_core`."""

    def __init__(self, options: argparse.Namespace, stack: ExitStack) -> None:
        self._options = options
        self._stack = stack
        self.scale: float = options.scale
        self.artifact = find_artifact(options.model or DEFAULT_MODEL)
        self.model_options = ["--model", options.model] if options.model else []
        self.corpus = read_corpus(options.corpus)
        os.sched_setaffinity(0, {options.load_core})
        self.directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.redis = stack.enter_context(RedisServer(self.directory, "appendonly yes"))
        self.figures = Figures(self._describe_conditions(), options.form)
        # From the corpus's other end, so that the timed turns still bring words not yet cached.
        self.warm_up_dialogues = self.take_dialogues(self.scale_count(100), backwards=True)

    def scale_count(self, count: int, minimum: int = 1) -> int:
        return max(round(count * self.scale), minimum)

    def take_dialogues(self, turns: int, *, backwards: bool = False) -> list[list[Turn]]:
        """Return the first whole dialogues with `turns` turns in all, repeating a small corpus."""
        source = itertools.cycle(reversed(self.corpus) if backwards else self.corpus)
        dialogues = []
        while turns > 0:
            dialogues.append([turn.remove_labels() for turn in next(source).turns])
            turns -= len(dialogues[-1])
        return dialogues

    def take_turns(self, count: int) -> list[Turn]:
        return list(itertools.chain(*self.take_dialogues(count)))[:count]

    @contextmanager
    def on_server_core(self) -> Iterator[None]:
        """A process that is started in this context stays on the server's core."""
        os.sched_setaffinity(0, {self._options.server_core})
        try:
            yield
        finally:
            os.sched_setaffinity(0, {self._options.load_core})

    def start_service(self, *, sqlite: bool = False, model: str | Path | None = None) -> Service:
        """Return a ready `hyst serve`, which stops with the run."""
        store = [] if sqlite else ["--store", self.redis.url]
        service = Service(
            self.directory, *store, *(["--model", model] if model else self.model_options)
        )
        self.start_server(service)
        service.http.get("/readyz").raise_for_status()
        return service

    def start_server(self, server: Process) -> None:
        """Start `server` on the server's core and wait until it is ready."""
        with self.on_server_core():
            server.launch()
        self._stack.push(server.wait())

    def warm_service(self, service: Service) -> None:
        with LoadClient(service.port) as client:
            for dialogue in self.warm_up_dialogues:
                client.time_requests(build_turn_requests(dialogue))

    def time_command(self, *arguments: str | Path) -> tuple[float, float]:
        """Return the seconds and the peak megabytes of a command on the server's core."""
        with tempfile.TemporaryFile("w+") as log:
            with self.on_server_core():
                start = time.perf_counter()
                process = subprocess.Popen(
                    arguments, stdout=log, stderr=log, env=create_environment()
                )
            peak = 0.0
            # The peak that the kernel reports at a child's end starts from its parent's size.
            while process.poll() is None:
                peak = max(peak, get_peak_memory_mb(process.pid))
                time.sleep(0.002)
            seconds = time.perf_counter() - start
            if process.returncode:
                log.seek(0)
                raise RuntimeError(f"{list(map(str, arguments))} failed:\n{log.read()}")
        return seconds, peak

    def _describe_conditions(self) -> dict[str, str]:
        options, model = self._options, self.artifact.metadata
        cpu = Path("/proc/cpuinfo").read_text()
        model_name = re.search(r"model name\s*: (.*)", cpu)
        # These decide how fast int8 runs, several times over.
        extensions = sorted(
            {"avx2", "avx_vnni", "avx512_vnni", "amx_int8", "i8mm"} & {*cpu.split()}
        )
        is_shared = options.server_core == options.load_core
        software = (
            f"Python {platform.python_version()}",
            f"onnxruntime {version('onnxruntime')}",
            f"Redis {self.redis.client.info()['redis_version']}",
        )
        return {
            "Model": f"{model.name} {model.version}",
            "Corpus": options.corpus.name + f", at scale {self.scale:g}" * (self.scale != 1),
            "CPU": (model_name[1] if model_name else platform.machine())
            + f" ({', '.join(extensions)})" * bool(extensions)
            + ", with the server and the load on ONE core" * is_shared,
            "Software": ", ".join(software),
        }


@contextmanager
def open_environment(options: argparse.Namespace) -> Iterator[BenchmarkEnvironment]:
    with ExitStack() as stack:
        environment = BenchmarkEnvironment(options, stack)
        yield environment
        environment.figures.print_report()


def get_peak_memory_mb(pid: int) -> float:
    """Return the peak resident size of process `pid`, or 0 once it has exited."""
    match = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(match[1]) * 1024 / 1e6 if match else 0
