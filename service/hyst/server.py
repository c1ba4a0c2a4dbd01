"""Process management: the listening socket, the workers and shutdown."""

import asyncio
import ipaddress
import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from functools import partial
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from hyst.api.app import create_app
from hyst.api.protocol import BoundedProtocol
from hyst.errors import SettingsError, StoreUnavailableError, VolatileStoreError
from hyst.logs import configure_logging, flush_logs
from hyst.registry.models import ModelRegistry
from hyst.settings import Settings
from hyst.stores import open_store
from hyst.stores.base import Store
from hyst_models.errors import HystError

logger = logging.getLogger("hyst")

# The service starts without a verdict if the store is down, and verifies it before any write.
_DURABILITY_TIMEOUT_SECONDS = 1.5
# The event loop waits this long for the GIL, after each system call, while a thread runs a job.
_SWITCH_INTERVAL_SECONDS = 0.0001


def run_server(settings: Settings) -> None:
    _configure_process(settings)
    family, address = _resolve_address(settings)
    # An invalid model or store is reported once, here, before any worker starts.
    registry = ModelRegistry(settings.models, options=settings.import_options)
    registry.verify_files()
    asyncio.run(_check_durability(settings))
    store = _open_store(settings)
    is_single_process = settings.workers == 1
    app = create_app(settings, registry, store) if is_single_process else None
    config = uvicorn.Config(
        app or partial(_create_worker_app, settings),
        factory=not is_single_process,
        workers=settings.workers,
        http=BoundedProtocol,
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=settings.keep_alive,
        timeout_graceful_shutdown=settings.drain_timeout,
        timeout_worker_healthcheck=30,
    )
    with _create_listener(family, address, settings.port) as listener:
        host = f"[{address}]" if family == socket.AF_INET6 else address
        url = f"http://{host}:{listener.getsockname()[1]}"
        fields = {"store": store.description, "models": list(registry.artifacts)}
        logger.info("Serving on %s", url, extra={"fields": fields})
        if is_single_process:
            # Uvicorn raises the signal again once it has drained, which is a normal exit.
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            uvicorn.Server(config).run([listener])
        else:
            with tempfile.TemporaryDirectory(prefix="hyst-metrics-") as directory:
                os.environ["PROMETHEUS_MULTIPROC_DIR"] = directory
                workers = Multiprocess(config, [listener])
                workers.run()
            if any(worker.exitcode == STARTUP_FAILURE for worker in workers.processes):
                raise SettingsError("A worker could not start. The log above says why.")


def _configure_process(settings: Settings) -> None:
    configure_logging(settings.log_level)
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)


def _open_store(settings: Settings) -> Store:
    return open_store(settings.store, settings.store_timeout, settings.allow_volatile_store)


async def _check_durability(settings: Settings) -> None:
    store = open_store(settings.store, _DURABILITY_TIMEOUT_SECONDS, settings.allow_volatile_store)
    try:
        await store.check_durability()
    except VolatileStoreError as error:
        raise SettingsError(f"{error.reason}.") from error
    except StoreUnavailableError as error:
        logger.warning("The store is not available yet: %s", error.reason)
    finally:
        await store.close()


def _resolve_address(settings: Settings) -> tuple[socket.AddressFamily, str]:
    """Return the address to bind. Beyond loopback, require keys or --allow-no-auth."""
    try:
        addresses = socket.getaddrinfo(settings.host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise SettingsError(
            f"Cannot resolve the host {settings.host!r}. Give --host an address of this machine, "
            "such as 127.0.0.1."
        ) from error
    family, address = min((entry[0], str(entry[4][0])) for entry in addresses)
    has_keys = bool(settings.get_tenant_by_key())
    if not (has_keys or settings.allow_no_auth or ipaddress.ip_address(address).is_loopback):
        raise SettingsError(
            f"On {settings.host}, other machines could read and change every session. Set "
            "HYST_API_KEYS to one or more secret keys or, if the network is trusted, "
            "pass --allow-no-auth."
        )
    return family, address


def _create_listener(family: socket.AddressFamily, address: str, port: int) -> socket.socket:
    try:
        return socket.create_server((address, port), family=family, dualstack_ipv6=address == "::")
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {address} port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another --port or --host."
        ) from error


def _create_worker_app(settings: Settings) -> ASGIApp:
    _configure_process(settings)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        store = _open_store(settings)
        # Shared by the workers, and deleted when their parent exits.
        backup_directory = Path(os.environ["PROMETHEUS_MULTIPROC_DIR"], "models")
        registry = ModelRegistry(settings.models, backup_directory, settings.import_options)
        return create_app(settings, registry, store)
    except HystError as error:
        logger.error("%s", error)
        flush_logs()
        # With any other status, uvicorn would restart the worker indefinitely. During a
        # normal exit, it would also wait for a health check to time out.
        os._exit(STARTUP_FAILURE)


def _exit_with_parent() -> None:
    """A worker that outlived a killed parent would keep the port from being bound again."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
