"""A TCP proxy in front of a local Redis that loses replies on request, after Redis has acted."""

import socket
import threading
from contextlib import suppress


class LossyProxy:
    """`choose_failure(command)` gives, for each reply, None, "close" or "silence"."""

    def __init__(self, redis_port):
        self._target = ("127.0.0.1", redis_port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}"
        self.choose_failure = lambda command: None
        self.commands = []
        self.bytes_moved = 0
        self.lost_count = 0

    def __enter__(self):
        threading.Thread(target=self._accept_connections, daemon=True).start()
        return self

    def __exit__(self, *_):
        _close_socket(self._listener)

    def lose_next_commit(self, failure_mode, before_failure=lambda: None):
        """Lose the reply to one commit, and call `before_failure` before its sender notices."""

        def choose_failure(command):
            if not command.startswith("EVAL"):
                return None
            self.choose_failure = lambda command: None
            before_failure()
            return failure_mode

        self.choose_failure = choose_failure

    def _accept_connections(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._relay_connection, args=[client], daemon=True).start()

    def _relay_connection(self, client):
        try:
            redis = socket.create_connection(self._target)
        except OSError:
            client.close()
            return
        for connection in (client, redis):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The first command of the last pipeline. A connection carries one pipeline at a time.
        command = ""

        def forward_commands():
            nonlocal command
            with suppress(OSError):
                while data := client.recv(2**20):
                    if data.startswith(b"*") and len(parts := data.split(b"\r\n", 3)) == 4:
                        command = parts[2].decode("latin-1")
                        self.commands.append(command)
                    self.bytes_moved += len(data)
                    redis.sendall(data)
            _close_socket(redis)

        threading.Thread(target=forward_commands, daemon=True).start()
        failure_mode = None
        with suppress(OSError):
            while failure_mode != "close" and (data := redis.recv(2**20)):
                # An error, such as NOSCRIPT, means that Redis did not act.
                if (
                    not failure_mode
                    and not data.startswith(b"-")
                    and (failure_mode := self.choose_failure(command))
                ):
                    self.lost_count += 1
                if not failure_mode:
                    self.bytes_moved += len(data)
                    client.sendall(data)
        _close_socket(client)


def _close_socket(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
