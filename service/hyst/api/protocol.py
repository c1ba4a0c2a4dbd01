"""Uvicorn's HTTP protocol, with limits on slow clients, and its errors as problem JSON."""

import asyncio
import math
import secrets
from functools import cache

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from hyst.api.connections import ConnectionLimiter, raise_descriptor_limit
from hyst.api.problems import create_problem_response
from hyst.errors import OverloadedError

MAX_HEADER_BYTES = 64 * 2**10
MAX_PIPELINED_REQUESTS = 128
HEADER_TIMEOUT_SECONDS = 10
BODY_TIMEOUT_SECONDS = 30
SEND_TIMEOUT_SECONDS = 30

_INVALID_REQUEST = (
    "The request is not valid HTTP/1.1. Use http:// rather than https://, send one Host "
    "header, and percent-encode spaces and non-ASCII characters in the path."
)


@cache
def _get_limiter() -> ConnectionLimiter:
    return ConnectionLimiter(raise_descriptor_limit())


class BoundedProtocol(HttpToolsProtocol):
    """Sets `scope["is_disconnected"]`, a function that any thread may call."""

    client_deadline = math.inf
    last_active_time = 0.0
    is_idle = False
    _is_lost = False
    # The loop time by which the request being received must be complete, or None if none is.
    _receive_deadline: float | None = None
    _received_bytes = 0
    # The bytes received for headers that have not ended yet, or None outside the headers.
    _header_bytes: int | None = None
    # The head of a request that offered an upgrade, without the offer.
    _rewritten_head = b""
    _is_pipeline_full = False
    _is_completion_deferred = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._limiter = _get_limiter()
        self._limiter.add_connection(self)
        self.last_active_time = self.loop.time()
        self.client_deadline = self.last_active_time + HEADER_TIMEOUT_SECONDS

    def connection_lost(self, exc: Exception | None) -> None:
        self._is_lost = True
        self._limiter.remove_connection(self)
        super().connection_lost(exc)

    def is_disconnected(self) -> bool:
        return self._is_lost

    def expire(self) -> None:
        self._reject_request(408, "The complete request did not arrive in time. Send it again.")

    def evict(self) -> None:
        self._reject_request(503, str(OverloadedError()))

    def data_received(self, data: bytes | memoryview) -> None:
        if self._is_pipeline_full:
            return
        self._unset_keepalive_if_required()
        # The chunk in which headers begin is not counted: most of it may be an earlier request's.
        if self._header_bytes is not None:
            self._header_bytes += len(data)
        self._parse_data(data)
        if (self._header_bytes or 0) > MAX_HEADER_BYTES:
            self._send_error(
                431, f"The headers are over {MAX_HEADER_BYTES // 2**10} KiB. Send fewer."
            )
        elif self._receive_deadline is not None:
            self._received_bytes += len(data)
            self._update_limits()

    def _parse_data(self, data: bytes | memoryview) -> None:
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                # Java's client and `curl --http2` offer one, at which httptools skips the body.
                data = self._rewritten_head + bytes(data[upgrade.args[0] :])
                self._rewritten_head = b""
                self.parser = httptools.HttpRequestParser(self)
                self.parser.set_dangerous_leniencies(lenient_data_after_close=True)
            except httptools.HttpParserError:
                if not self._is_pipeline_full:
                    self._send_error(400, _INVALID_REQUEST)
                return

    def on_message_begin(self) -> None:
        if len(self.pipeline) >= MAX_PIPELINED_REQUESTS:
            # The client sends the rest again, after the last response closes the connection.
            self._is_pipeline_full, self.cycle.keep_alive = True, False
            raise httptools.HttpParserError("Too many pipelined requests.")
        super().on_message_begin()
        self.scope["is_disconnected"] = self.is_disconnected  # type: ignore[typeddict-unknown-key]
        self._header_bytes = 0
        self._receive_deadline = self.loop.time() + HEADER_TIMEOUT_SECONDS

    def on_headers_complete(self) -> None:
        self._header_bytes = None
        if self.parser.should_upgrade():
            method, version = self.parser.get_method(), self.parser.get_http_version()
            if method == b"CONNECT":
                raise httptools.HttpParserError("CONNECT is not supported.")
            lines = [b": ".join(header) for header in self.headers if header[0] != b"upgrade"]
            request_line = b"%s %s HTTP/%s" % (method, self.url, version.encode())
            self._rewritten_head = b"\r\n".join([request_line, *lines, b"", b""])
        else:
            self._receive_deadline = self.loop.time() + BODY_TIMEOUT_SECONDS
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self._rewritten_head:
            super().on_message_complete()
            self._receive_deadline, self._received_bytes = None, 0
            self._update_limits()

    def on_response_complete(self) -> None:
        self.last_active_time = self.loop.time()
        self._is_completion_deferred = self.flow.write_paused
        if self._is_completion_deferred:
            # No further request starts until the client has read this response.
            self.flow.pause_reading()
        else:
            super().on_response_complete()
        self._update_limits()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._update_limits()

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._is_completion_deferred:
            self.on_response_complete()
        else:
            self._update_limits()

    def _update_limits(self) -> None:
        """Set the deadline and the buffer size for what the connection is now waiting for."""
        if self._is_lost:
            return
        self.is_idle = self._receive_deadline is None and not self.flow.write_paused
        byte_count = self._received_bytes
        if self.flow.write_paused:
            self.client_deadline = self.loop.time() + SEND_TIMEOUT_SECONDS
            byte_count += self.transport.get_write_buffer_size()
        elif self._is_request_in_progress():
            self.client_deadline = math.inf
        else:
            idle_deadline = self.loop.time() + self.timeout_keep_alive
            self.client_deadline = self._receive_deadline or idle_deadline
        self._limiter.set_buffer_size(self, byte_count)

    def _is_request_in_progress(self) -> bool:
        """Whether a completely received request is waiting for its response."""
        cycle = self.cycle
        return bool(self.pipeline or (cycle and not (cycle.more_body or cycle.response_complete)))

    def _reject_request(self, status: int, detail: str) -> None:
        """Respond only if the client would take the response for that of a partial request."""
        is_unanswered = self._receive_deadline is not None and (
            self._header_bytes is not None or not self.cycle.response_started
        )
        if is_unanswered and not self.flow.write_paused:
            self._send_error(status, detail)
        else:
            self.transport.abort()

    def _send_error(self, status: int, detail: str) -> None:
        if self.transport.is_closing() or self._is_request_in_progress():
            # The response would be taken for that of an earlier request, which may be applied.
            self.transport.abort()
            return
        response = create_problem_response(
            status, detail, secrets.token_hex(8), {"Connection": "close"}
        )
        lines = [b"HTTP/1.1 %d " % status, *map(b": ".join, response.raw_headers)]
        self.transport.write(b"\r\n".join([*lines, b"", response.body]))
        self.transport.close()
        # `close` waits indefinitely for a client that does not read.
        self.loop.call_later(1, self.transport.abort)
