"""Raw HTTP clients for a service on loopback: slow, silent and disconnecting ones."""

import json
import resource
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPResponse

from hyst_testing.servers import TIMEOUT_SECONDS

_ABANDON_SECONDS = 0.25


def create_request(method, path, body=None, *header_lines):
    content = b"" if body is None else json.dumps(body).encode()
    lines = [f"{method} {path} HTTP/1.1", "Host: localhost", f"Content-Length: {len(content)}"]
    return "\r\n".join([*lines, *header_lines, "", ""]).encode() + content


def open_connection(port, data=b""):
    """Connect and send `data`. The receive buffer is small, so that unread data stays unsent."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft < 4096:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(4096, hard), hard))
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
    connection.settimeout(TIMEOUT_SECONDS)
    connection.connect(("127.0.0.1", port))
    connection.sendall(data)
    return connection


def read_response(connection):
    """Return the status and the decoded JSON body of the next response."""
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.loads(response.read())


@contextmanager
def post_continuously(port, paths, body, is_abandoned=False):
    """Post to each path in a loop. If `is_abandoned`, disconnect without reading the response."""
    stop = threading.Event()

    def post_until_stopped(path):
        request = create_request("POST", path, body)
        while not stop.is_set():
            with open_connection(port, request) as connection:
                connection.settimeout(_ABANDON_SECONDS)
                if is_abandoned:
                    stop.wait(_ABANDON_SECONDS)
                while not (is_abandoned or stop.is_set()):
                    with suppress(TimeoutError):
                        connection.recv(2**16)
                        break

    with ThreadPoolExecutor(len(paths)) as pool:
        callers = [pool.submit(post_until_stopped, path) for path in paths]
        try:
            yield
        finally:
            stop.set()
    for caller in callers:
        caller.result()
