"""OpenTelemetry traces, sent only if an OTLP endpoint is configured.

Spans carry route patterns and statuses, and no path, header, body or exception message, since any
of those can contain a session id or what a user said.
"""

import logging
import os
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from starlette.types import ASGIApp, Message, Receive, Scope, Send

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

logger = logging.getLogger("hyst")

_ENDPOINT_VARIABLES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
_NO_SPAN = nullcontext()
_tracer: Tracer | None = None


def start_span(name: str) -> AbstractContextManager[object]:
    """Return a context manager for a child span of the current request."""
    if _tracer is None:
        return _NO_SPAN
    return _tracer.start_as_current_span(
        name, record_exception=False, set_status_on_exception=False
    )


def add_tracing(app: ASGIApp, traced_paths: tuple[str, ...]) -> ASGIApp:
    """Return `app` with a server span for each request under `traced_paths`, if enabled."""
    global _tracer
    if not any(map(os.environ.get, _ENDPOINT_VARIABLES)):
        return app
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        # Platforms set these variables for every container, so this must not stop the service.
        logger.warning("An OTLP endpoint is set. To send traces, run: pip install 'hyst[otel]'")
        return app
    from opentelemetry import propagate
    from opentelemetry.trace import SpanKind, StatusCode

    resource = Resource.create({"service.name": "hyst"}).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    tracer = _tracer = provider.get_tracer("hyst")

    async def trace_request(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_and_record(message: Message) -> None:
            if message["type"] == "lifespan.shutdown.complete":
                provider.shutdown()
            elif message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", None)
                span.set_attribute("http.response.status_code", message["status"])
                span.set_attribute("hyst.request_id", scope.get("request_id", ""))
                if message["status"] >= 500:
                    span.set_status(StatusCode.ERROR)
                if route:
                    span.update_name(f"{scope['method']} {route}")
                    span.set_attributes(
                        {"http.request.method": scope["method"], "http.route": route}
                    )
            await send(message)

        if scope["type"] == "lifespan":
            await app(scope, receive, send_and_record)
        elif not scope["path"].startswith(traced_paths):
            await app(scope, receive, send)
        else:
            headers = {k.decode("latin-1"): v.decode("latin-1") for k, v in scope["headers"]}
            with tracer.start_as_current_span(
                "HTTP",
                propagate.extract(headers),
                SpanKind.SERVER,
                record_exception=False,
                set_status_on_exception=False,
            ) as span:
                await app(scope, receive, send_and_record)

    return trace_request
