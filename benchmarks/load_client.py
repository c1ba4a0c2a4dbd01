"""The load client: it sends prepared bytes on an open socket, to minimize its own cost."""

import json
import socket
import time
from collections.abc import Iterable
from typing import Self
from uuid import uuid4

from httptools import HttpResponseParser

from hyst_models.dialogue.turn import Turn

_TIMEOUT_SECONDS = 300


def build_request(method: str, path: str, body: object = None, *, has_key: bool = False) -> bytes:
    content = b"" if body is None else json.dumps(body).encode()
    lines = [
        f"{method} {path} HTTP/1.1",
        "Host: 127.0.0.1",
        "Content-Type: application/json",
        f"Content-Length: {len(content)}",
        *[f"Idempotency-Key: {uuid4().hex}"] * has_key,
    ]
    return "\r\n".join([*lines, "", ""]).encode() + content


def create_session_id() -> str:
    return uuid4().hex


def build_turn_requests(
    turns: Iterable[Turn], session: str = "", *, has_key: bool = False, **fields: str
) -> list[bytes]:
    """Return the requests that post `turns`, by default to a new session."""
    path = f"/sessions/{session or create_session_id()}/turns"
    return [
        build_request(
            "POST", path, turn.model_dump(mode="json", exclude_none=True) | fields, has_key=has_key
        )
        for turn in turns
    ]


class LoadClient:
    """One connection to a service on this machine. `body` is that of the last response."""

    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port), _TIMEOUT_SECONDS)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._parser = HttpResponseParser(self)
        self._is_complete = False
        self.body = bytearray()

    def time_request(self, request_bytes: bytes) -> float:
        """Return the seconds from the first byte sent to the last received. Raise unless 200."""
        self._is_complete = False
        self.body.clear()
        start = time.perf_counter()
        self._socket.sendall(request_bytes)
        while not self._is_complete:
            if not (received := self._socket.recv(65536)):
                raise ConnectionError("The service closed the connection.")
            self._parser.feed_data(received)
        seconds = time.perf_counter() - start
        if self._parser.get_status_code() != 200:
            raise RuntimeError(f"The service rejected a request: {self.body.decode()}")
        return seconds

    def time_requests(self, requests: Iterable[bytes]) -> list[float]:
        return list(map(self.time_request, requests))

    def on_body(self, chunk: bytes) -> None:
        self.body += chunk

    def on_message_complete(self) -> None:
        self._is_complete = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()
