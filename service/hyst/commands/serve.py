"""`hyst serve`: run the HTTP service."""

import os
from typing import Annotated, Literal

from typer import Option

from hyst.settings import Settings
from hyst_models.console.options import LocaleOption, TimezoneOption
from hyst_models.schema_import.options import ImportOptions

# Ten years. For a longer time, 0 disables expiry.
_MAX_TTL_SECONDS = 10 * 365 * 24 * 60 * 60

StoreOption = Annotated[
    str,
    Option(
        envvar="HYST_STORE",
        metavar="URL",
        show_default="a SQLite file in your data directory",
        help="Where sessions are stored: redis://HOST:PORT, rediss://…, redis+cluster://…, "
        "redis+sentinel://… or sqlite://PATH.",
    ),
]


def serve(
    host: Annotated[
        str, Option(envvar="HYST_HOST", help="The address to listen on. Only loopback is keyless.")
    ] = Settings.host,
    port: Annotated[
        int, Option(envvar="HYST_PORT", min=0, max=65535, help="0 picks a free port.")
    ] = Settings.port,
    store: StoreOption = Settings.store,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME_OR_PATH",
            show_default="the bundled models",
            help="A model to offer: a bundled name, an artifact directory or a schema file. "
            "Repeat it for several, the default one first. "
            "HYST_MODEL takes them with commas between.",
        ),
    ] = None,
    locale: LocaleOption = None,
    timezone: TimezoneOption = None,
    workers: Annotated[
        int, Option(envvar="HYST_WORKERS", min=1, help="Processes. Each can keep one core busy.")
    ] = Settings.workers,
    api_keys: Annotated[
        str,
        Option(
            envvar="HYST_API_KEYS",
            metavar="KEY,...",
            help="Keys that callers send as 'Authorization: Bearer KEY'. "
            "Prefer the variable: other users can see a command line.",
        ),
    ] = "",
    tenant_keys: Annotated[
        str,
        Option(
            envvar="HYST_TENANT_KEYS",
            metavar="TENANT:KEY,...",
            help="API keys that see only their tenant's sessions and stored models.",
        ),
    ] = "",
    allow_no_auth: Annotated[
        bool,
        Option(
            "--allow-no-auth",
            envvar="HYST_ALLOW_NO_AUTH",
            help="Listen beyond loopback without API keys.",
        ),
    ] = Settings.allow_no_auth,
    allowed_hosts: Annotated[
        str,
        Option(
            envvar="HYST_ALLOWED_HOSTS",
            metavar="NAME,...",
            help="Public host names under which a keyless service may be called.",
        ),
    ] = "",
    session_ttl: Annotated[
        float,
        Option(
            envvar="HYST_SESSION_TTL",
            metavar="SECONDS",
            min=0,
            max=_MAX_TTL_SECONDS,
            help="How long a session outlives its last write. 0 keeps it until it is deleted.",
        ),
    ] = Settings.session_ttl,
    store_timeout: Annotated[
        float,
        Option(
            envvar="HYST_STORE_TIMEOUT",
            metavar="SECONDS",
            min=0.1,
            max=600,
            help="How long to wait for the store before answering 503.",
        ),
    ] = Settings.store_timeout,
    allow_volatile_store: Annotated[
        bool,
        Option(
            "--allow-volatile-store",
            envvar="HYST_ALLOW_VOLATILE_STORE",
            help="Use a Redis that loses acknowledged turns in a crash, or evicts sessions.",
        ),
    ] = Settings.allow_volatile_store,
    keep_alive: Annotated[
        int,
        Option(
            envvar="HYST_KEEP_ALIVE",
            metavar="SECONDS",
            min=1,
            help="How long an idle connection stays open. Exceed your load balancer's timeout.",
        ),
    ] = Settings.keep_alive,
    drain_timeout: Annotated[
        int,
        Option(
            envvar="HYST_DRAIN_TIMEOUT",
            metavar="SECONDS",
            min=1,
            help="How long a shutdown waits for the requests in flight.",
        ),
    ] = Settings.drain_timeout,
    max_requests: Annotated[
        int,
        Option(
            envvar="HYST_MAX_REQUESTS",
            min=2,
            help="Requests that a worker holds at once. Further ones get 503.",
        ),
    ] = Settings.max_requests,
    log_level: Annotated[
        Literal["info", "warning", "error"],
        Option(envvar="HYST_LOG_LEVEL", case_sensitive=False, help="'info' logs every request."),
    ] = "info",
) -> None:
    """Serve the HTTP API and the playground."""
    from hyst.server import run_server

    run_server(
        Settings(
            host=host,
            port=port,
            store=store,
            # Typer would split this variable at spaces, which paths may contain.
            models=tuple(model or _split_list(os.environ.get("HYST_MODEL", ""))),
            import_options=ImportOptions(locale, timezone),
            workers=workers,
            api_keys=_split_list(api_keys),
            tenant_keys=_split_list(tenant_keys),
            allow_no_auth=allow_no_auth,
            allowed_hosts=_split_list(allowed_hosts),
            session_ttl=session_ttl,
            store_timeout=store_timeout,
            allow_volatile_store=allow_volatile_store,
            keep_alive=keep_alive,
            drain_timeout=drain_timeout,
            max_requests=max_requests,
            log_level=log_level,
        )
    )


def _split_list(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))
