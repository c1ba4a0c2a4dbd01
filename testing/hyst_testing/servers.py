"""Real servers for tests and benchmarks: redis-server, and `hyst serve`.

with RedisServer(directory) as redis, Service(directory, "--store", redis.url) as service:
    service.http.post("/sessions/a/turns", json={"user": "hello"})
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import redis

# Long, since tests share their machine with other work.
TIMEOUT_SECONDS = 120

HYST = [sys.executable, "-c", "from hyst.cli import main; main()"]


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, description, timeout=TIMEOUT_SECONDS):
    """Poll until `condition` returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Timed out after {timeout} s waiting for {description}.")
        time.sleep(0.05)
    return result


def create_environment(**variables):
    """This process's environment, without the developer's own HYST_* settings."""
    return {k: v for k, v in os.environ.items() if not k.startswith("HYST_")} | variables


class Process:
    """A server that can be stopped, killed and started again on the same port and files."""

    timeout = TIMEOUT_SECONDS
    # The limit on open files, soft and hard.
    descriptor_limit = None
    # If True, standard error is the pipe `process.stderr`, and is not in `log`.
    is_log_unread = False

    def __init__(self, parent):
        self.directory = Path(tempfile.mkdtemp(prefix=type(self).__name__.lower(), dir=parent))
        self.process = None

    @property
    def log(self):
        """Everything that it has written to standard output and error since it last started."""
        return (self.directory / "log").read_text(errors="replace")

    def start(self):
        self.launch()
        return self.wait()

    def wait(self):
        try:
            wait_until(self._poll_startup, f"{type(self).__name__} to start", self.timeout)
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        """Stop it with SIGTERM, and return its exit status."""
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)
        try:
            return self.process.wait(TIMEOUT_SECONDS)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        if self.process.stderr:
            self.process.stderr.close()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def _spawn(self, command, env=None):
        if self.descriptor_limit:
            script = f'ulimit -n {self.descriptor_limit} && exec "$@"'
            command = ["sh", "-c", script, "sh", *command]
        with (self.directory / "log").open("wb") as log:
            stderr = subprocess.PIPE if self.is_log_unread else log
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=stderr, env=env
            )

    def _poll_startup(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"{type(self).__name__} exited during startup:\n{self.log}")
        return self._ready()


class RedisServer(Process):
    """`config` is lines of redis.conf, which override the default `appendonly yes`.

    `client_options` are passed to redis-py, for `client`.
    """

    def __init__(self, parent, *config, sentinel=False, port=None, **client_options):
        super().__init__(parent)
        self.port = port or find_free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis("127.0.0.1", self.port, retry=None, **client_options)
        self._sentinel = sentinel
        lines = [f"port {self.port}", "bind 127.0.0.1", f'dir "{self.directory}"']
        lines += config if sentinel else ['save ""', "appendonly yes", *config]
        (self.directory / "redis.conf").write_text("\n".join(lines) + "\n")

    def launch(self):
        program = shutil.which("redis-server")
        if program is None:
            raise RuntimeError("These tests need redis-server on the PATH. See the README.")
        self._spawn([program, self.directory / "redis.conf", *["--sentinel"] * self._sentinel])

    def __exit__(self, *_):
        self.client.close()
        self.kill()

    def _ready(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False


class Service(Process):
    """`hyst serve` with these options and variables: by default on a free port and a new SQLite
    file. Once started it has `url`, `port`, and `http`, a client for it."""

    def __init__(self, parent, *options, env=None):
        super().__init__(parent)
        self.options = list(map(str, options))
        self.database = self.directory / "sessions.db"
        self.port = 0
        self.http = None
        self._env = env or {}

    def launch(self):
        if self.is_log_unread:
            self.port = self.port or find_free_port()
        defaults = {
            "HYST_PORT": str(self.port),
            "HYST_STORE": f"sqlite://{self.database}",
            # A busy machine must not pass for a store that is down.
            "HYST_STORE_TIMEOUT": "60",
        }
        self._spawn([*HYST, "serve", *self.options], create_environment(**defaults | self._env))

    def __exit__(self, *_):
        self.http.close()
        self.stop()

    def _ready(self):
        if not self.is_log_unread:
            if not (serving := re.search(r'Serving on http://\S+?:(\d+)"', self.log)):
                return False
            self.port = int(serving[1])
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = self.http or httpx.Client(
            base_url=self.url, timeout=TIMEOUT_SECONDS, trust_env=False
        )
        try:
            return self.http.get("/healthz").is_success
        except httpx.TransportError:
            return False


def wait_for_replication(primary, replica):
    def has_caught_up():
        info = replica.client.info("replication")
        offset = primary.client.info("replication")["master_repl_offset"]
        return info.get("master_link_status") == "up" and info["master_repl_offset"] >= offset

    wait_until(has_caught_up, "the replica to catch up")


def start_failover(sentinel, primary_name):
    """Start a planned failover, as soon as the Sentinel knows a replica that it can promote."""

    def send_command():
        try:
            return sentinel.client.execute_command("SENTINEL FAILOVER", primary_name)
        except redis.ResponseError:
            return False

    wait_until(send_command, "the Sentinel to accept a failover")
