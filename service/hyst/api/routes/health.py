"""Probes and metrics. The endpoints' docstrings appear in the API reference."""

import asyncio
from typing import Literal

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel

from hyst.api.openapi import describe_errors
from hyst.metrics import render_metrics


class Health(BaseModel):
    status: Literal["ok"]


async def check_liveness() -> Health:
    """Whether the process is alive."""
    return Health(status="ok")


async def check_readiness(request: Request) -> Health:
    """Whether turns can be tracked: the default model is loaded, and the store takes writes."""
    state = request.app.state
    # Concurrent probes share one write, since they need no API key.
    if (probe := getattr(state, "readiness_probe", None)) is None or probe.done():
        probe = state.readiness_probe = asyncio.create_task(state.store.check_writable())
    await probe
    return Health(status="ok")


async def get_metrics() -> Response:
    """Prometheus metrics, summed over this service's workers."""
    text = await asyncio.to_thread(render_metrics)
    return Response(text, media_type="text/plain; version=0.0.4")


def add_health_routes(app: FastAPI) -> None:
    # `name` is the published operationId.
    app.get("/healthz", name="healthz", tags=["operations"])(check_liveness)
    app.get(
        "/readyz",
        name="readyz",
        tags=["operations"],
        openapi_extra={"responses": describe_errors(503)},
    )(check_readiness)
    app.get("/metrics", name="metrics", tags=["operations"], response_class=PlainTextResponse)(
        get_metrics
    )
