"""The assembly of the ASGI app."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp

from hyst import playground
from hyst.api.auth import PROTECTED_PATHS
from hyst.api.middleware import RequestMiddleware
from hyst.api.openapi import build_document
from hyst.api.problems import create_problem_response
from hyst.api.routes.health import add_health_routes
from hyst.api.routes.models import add_model_routes
from hyst.api.routes.sessions import add_session_routes, add_turn_fast_path
from hyst.errors import StoreUnavailableError
from hyst.registry.models import ModelRegistry
from hyst.registry.resolver import ModelResolver
from hyst.sessions.service import SessionService
from hyst.sessions.transactions import TransactionRunner
from hyst.settings import Settings
from hyst.stores.base import Store
from hyst.tracing import add_tracing

logger = logging.getLogger("hyst")

EXPIRY_INTERVAL_SECONDS = 60


def create_bare_app() -> FastAPI:
    """Return the app with its routes, but with no models and no store."""
    app = FastAPIOffline(
        title="hyst",
        version=version("hyst"),
        description="An online dialogue state tracker: post a turn, get the belief state.",
        redoc_url=None,
        # Swagger UI would otherwise send this service's address to an online validator.
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _handle_routing_error, Exception: _reraise_error},
        lifespan=_run_lifespan,
    )
    add_session_routes(app)
    add_model_routes(app)
    add_health_routes(app)
    app.openapi = lambda: build_document(app)  # type: ignore[method-assign]
    return app


def create_app(settings: Settings, registry: ModelRegistry, store: Store) -> ASGIApp:
    registry.load_models()
    app = create_bare_app()
    # Half, so that one busy session always leaves capacity for the others.
    max_waiting = settings.max_requests // 2
    transactions = TransactionRunner(store, settings.session_ttl, max_waiting)
    app.state.settings = settings
    app.state.models = ModelResolver(registry, store, max_waiting)
    app.state.store = store
    app.state.sessions = SessionService(transactions, app.state.models)
    playground.mount(app)
    return add_tracing(RequestMiddleware(add_turn_fast_path(app), settings), PROTECTED_PATHS)


@asynccontextmanager
async def _run_lifespan(app: FastAPI) -> AsyncIterator[None]:
    interval = min(
        max(app.state.settings.session_ttl or EXPIRY_INTERVAL_SECONDS, 1), EXPIRY_INTERVAL_SECONDS
    )
    expiry_task = asyncio.create_task(_delete_expired_sessions(app.state.store, interval))
    reload_task = asyncio.create_task(app.state.models.registry.watch_sources())
    yield
    reload_task.cancel()
    expiry_task.cancel()
    await app.state.store.close()


async def _delete_expired_sessions(store: Store, interval: float) -> None:
    while True:
        try:
            await store.delete_expired()
        except StoreUnavailableError as error:
            logger.warning("Expired sessions could not be deleted yet: %s", error.reason)
        await asyncio.sleep(interval)


async def _reraise_error(request: Request, error: Exception) -> Response:
    """Starlette would respond with a plain-text 500 before the middleware saw the error."""
    raise error


async def _handle_routing_error(request: Request, error: HTTPException) -> Response:
    request_id = request.scope["request_id"]
    if error.status_code != 405:
        detail = "No endpoint has this path. See /docs, and write a slash in a session id as %2F."
        return create_problem_response(error.status_code, detail, request_id)
    # Starlette names only the methods of the first route with this path.
    methods = {
        method
        for route in request.app.routes
        if isinstance(route, Route) and route.path_regex.match(request.scope["path"])
        for method in route.methods or ()
    }
    allowed = ", ".join(sorted(methods)) or "GET"
    detail = f"This path does not take {request.method}. Use one of: {allowed}."
    return create_problem_response(405, detail, request_id, {"Allow": allowed})
