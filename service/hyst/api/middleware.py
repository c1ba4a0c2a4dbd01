"""Per-request handling: request id, access control, limits, errors, metrics and logging."""

import asyncio
import logging
import re
import secrets
import time
from collections.abc import Mapping
from functools import cache
from http import HTTPMethod

from prometheus_client import Counter, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hyst.api.auth import PROTECTED_PATHS, Authenticator
from hyst.api.problems import create_problem_response, describe_error
from hyst.errors import BodyTooLargeError, ClientDisconnectedError, OverloadedError, ShutdownError
from hyst.logs import write_log_line
from hyst.metrics import REQUEST_SECONDS, REQUESTS
from hyst.scheduler import DISCONNECT_CHECK
from hyst.settings import Settings

logger = logging.getLogger("hyst")

MAX_BODY_BYTES = 4 * 2**20
# The total for the bodies of all the requests in progress on one worker.
MAX_BUFFERED_BYTES = 16 * MAX_BODY_BYTES

_PROBE_PATHS = ("/healthz", "/readyz", "/metrics")
_REQUEST_ID_PATTERN = re.compile(rb"[\w.:=+/-]{1,128}")
_METHODS = frozenset(HTTPMethod)

_API_HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
# Prevents clickjacking.
_PAGE_HEADERS = [(b"x-frame-options", b"DENY")]


class RequestMiddleware:
    """Pure ASGI middleware. For the API it sets `scope["tenant"]` and `scope["body"]`."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._authenticator = Authenticator(settings)
        self._max_requests = settings.max_requests
        self._request_count = 0
        self._buffered_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start_time = time.perf_counter()
        headers = dict(scope["headers"])
        client_request_id = headers.get(b"x-request-id", b"")
        request_id = (
            client_request_id.decode()
            if _REQUEST_ID_PATTERN.fullmatch(client_request_id)
            else secrets.token_hex(8)
        )
        scope["request_id"] = request_id
        is_protected = scope["path"].startswith(PROTECTED_PATHS)
        status, detail = 0, ""

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message.get("headers", ()),
                    (b"x-request-id", request_id.encode()),
                    *(_API_HEADERS if is_protected else _PAGE_HEADERS),
                ]
            await send(message)

        try:
            if is_protected:
                scope["tenant"] = self._authenticator.authenticate(scope["path"], headers)
            if is_protected and scope["path"] not in _PROBE_PATHS:
                await self._handle_api_request(scope, headers, receive, send_with_headers)
            else:
                await self._app(scope, receive, send_with_headers)
        except (Exception, asyncio.CancelledError) as cause:
            # Only a shutdown whose drain has timed out cancels a request.
            error = cause if isinstance(cause, Exception) else ShutdownError()
            error_status, detail = describe_error(error, request_id)
            if not status:
                await create_problem_response(error_status, detail, request_id)(
                    scope, receive, send_with_headers
                )
        finally:
            _record_request(scope, status, detail, time.perf_counter() - start_time)

    async def _handle_api_request(
        self, scope: Scope, headers: Mapping[bytes, bytes], receive: Receive, send: Send
    ) -> None:
        if int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES:
            raise _create_size_error()
        # Until its body is complete, a request counts only towards the protocol's limits.
        body = await _read_body(receive)
        # Ordinary turns are accepted even while large bodies fill the buffer.
        if self._request_count >= self._max_requests or (
            self._buffered_bytes + len(body) > MAX_BUFFERED_BYTES
            and len(body) > MAX_BUFFERED_BYTES // self._max_requests
        ):
            raise OverloadedError
        scope["body"] = body
        # Routing on the undecoded path lets an id contain a slash, encoded as %2F.
        scope["path"] = scope["raw_path"].decode("latin-1")
        if "is_disconnected" in scope:
            DISCONNECT_CHECK.set(scope["is_disconnected"])
        self._request_count += 1
        self._buffered_bytes += len(body)
        try:
            await self._app(scope, receive, send)
        finally:
            self._request_count -= 1
            self._buffered_bytes -= len(body)


async def _read_body(receive: Receive) -> bytearray:
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnectedError
        body += message.get("body", b"")
        if len(body) > MAX_BODY_BYTES:
            raise _create_size_error()
        if not message.get("more_body"):
            return body


def _create_size_error() -> BodyTooLargeError:
    return BodyTooLargeError(
        f"The body is over {MAX_BODY_BYTES // 2**20} MiB. Send less, such as fewer hints."
    )


@cache
def _get_request_series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return REQUESTS.labels(method, route, status), REQUEST_SECONDS.labels(method, route)


def _record_request(scope: Scope, status: int, detail: str, seconds: float) -> None:
    # The route's pattern, never the path: an id is often a phone number or an address.
    route = getattr(scope.get("route"), "path", "other")
    method = scope["method"] if scope["method"] in _METHODS else "other"
    counter, histogram = _get_request_series(method, route, status)
    counter.inc()
    histogram.observe(seconds)
    is_server_error = status >= 500
    if logger.isEnabledFor(logging.WARNING if is_server_error else logging.INFO) and (
        is_server_error or route not in _PROBE_PATHS
    ):
        write_log_line(
            "warning" if is_server_error else "info",
            # The detail of a 4xx may quote the request.
            detail if is_server_error else "Answered",
            request_id=scope["request_id"],
            method=method,
            route=route,
            status=status,
            ms=round(seconds * 1000, 2),
        )
