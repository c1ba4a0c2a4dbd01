"""The servers of the fault run, and the faults that it injects into them."""

import itertools
import json
import random
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from hyst_models.artifacts.artifact import METADATA, find_artifact
from hyst_testing.lossy_proxy import LossyProxy
from hyst_testing.servers import (
    RedisServer,
    Service,
    start_failover,
    wait_for_replication,
    wait_until,
)

REPLY_LOSS_RATE = 0.02
PRIMARY_NAME = "main"
_REDIS_CONFIG = ("appendfsync always", "repl-diskless-sync-delay 0")


class FaultEnvironment:
    """Two services, a Sentinel, and a Redis replica whose primary is behind a lossy proxy."""

    def __init__(self, stack: ExitStack, seed: int) -> None:
        self._stack = stack
        self._directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._primary = self._start_redis(*_REDIS_CONFIG)
        self._replica = self._start_redis(
            *_REDIS_CONFIG, f"replicaof 127.0.0.1 {self._primary.port}"
        )
        wait_for_replication(self._primary, self._replica)
        self.proxy = stack.enter_context(LossyProxy(self._primary.port))
        self._sentinel = self._start_redis(
            f"sentinel monitor {PRIMARY_NAME} 127.0.0.1 {self.proxy.port} 1",
            # The Sentinel must not start a failover while the primary restarts.
            f"sentinel down-after-milliseconds {PRIMARY_NAME} 60000",
            sentinel=True,
        )
        self._model_path = self._directory / "model"
        shutil.copytree(find_artifact().directory, self._model_path)
        self._versions = (f"reload-{number}" for number in itertools.count(1))
        url = f"redis+sentinel://127.0.0.1:{self._sentinel.port}/{PRIMARY_NAME}"
        options = ("--store", url, "--store-timeout", 1.5, "--model", self._model_path)
        self.services = [stack.enter_context(Service(self._directory, *options)) for _ in range(2)]
        self._next_services = itertools.cycle(self.services)
        self._rng = random.Random(seed)
        self.proxy.choose_failure = self._choose_failure

    def kill_service(self) -> None:
        service = next(self._next_services)
        service.kill()
        service.start()

    def kill_redis(self) -> None:
        self._primary.kill()
        self._primary.start()

    def reload_model(self) -> None:
        """Give the same weights a new version, so that a serial replay stays comparable."""
        path, version = self._model_path / METADATA, next(self._versions)
        metadata = json.loads(path.read_text()) | {"version": version}
        path.with_suffix(".new").write_text(json.dumps(metadata))
        path.with_suffix(".new").replace(path)
        wait_until(
            lambda: all(version in service.http.get("/models").text for service in self.services),
            "the services to reload the model",
        )

    def fail_over(self) -> None:
        wait_for_replication(self._primary, self._replica)
        start_failover(self._sentinel, PRIMARY_NAME)
        wait_until(
            lambda: (
                self._sentinel.client.sentinel_master(PRIMARY_NAME)["port"] == self._replica.port
            ),
            "the failover",
        )
        self._primary, self._replica = self._replica, self._primary

    def start_reader(self) -> Service:
        """Start a service that reads from the current primary directly."""
        return self._stack.enter_context(Service(self._directory, "--store", self._primary.url))

    def _start_redis(self, *config: str, sentinel: bool = False) -> RedisServer:
        return self._stack.enter_context(RedisServer(self._directory, *config, sentinel=sentinel))

    def _choose_failure(self, command: str) -> str | None:
        if command in ("HMGET", "EVALSHA") and self._rng.random() < REPLY_LOSS_RATE:
            return self._rng.choices(["close", "silence"], [9, 1])[0]
        return None
