"""Logs: one JSON object a line on standard error, with no user text."""

import atexit
import logging
import os
import stat
import sys
import threading
import time
import traceback
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache

import msgspec

# Workers are spawned, never forked, so each evaluates this itself.
_PID = os.getpid()

MAX_QUEUED_LINES = 10_000
# A pipe keeps a write of this size whole, so that workers' lines do not mix.
_ATOMIC_WRITE_BYTES = 4096
_WRITE_INTERVAL_SECONDS = 0.02
_FLUSH_TIMEOUT_SECONDS = 1


class _LineWriter:
    """Writes to a pipe, socket or terminal on a thread, since its reader may stop reading."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._lines: deque[bytes] = deque()
        self._dropped_count = 0
        self._has_lines = threading.Event()
        self._is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
        if not self._is_file:
            threading.Thread(target=self._write_queued_lines, name="logs", daemon=True).start()
            atexit.register(self.flush)

    def write_line(self, line: bytes) -> None:
        if self._is_file:
            self._write_bytes(line)
        elif len(self._lines) >= MAX_QUEUED_LINES:
            self._dropped_count += 1
        else:
            self._lines.append(line)
            self._has_lines.set()

    def flush(self) -> None:
        deadline = time.monotonic() + _FLUSH_TIMEOUT_SECONDS
        while self._lines and time.monotonic() < deadline:
            time.sleep(_WRITE_INTERVAL_SECONDS)

    def _write_queued_lines(self) -> None:
        while self._has_lines.wait():
            self._has_lines.clear()
            while self._lines:
                chunk, line_count = self._lines[0], 1
                while line_count < len(self._lines) and (
                    len(chunk) + len(self._lines[line_count]) <= _ATOMIC_WRITE_BYTES
                ):
                    chunk += self._lines[line_count]
                    line_count += 1
                self._write_bytes(chunk)
                # Removed only now, so that `flush` waits for the write.
                for _ in range(line_count):
                    self._lines.popleft()
            if count := self._dropped_count:
                self._dropped_count -= count
                write_log_line("warning", "Log lines were dropped", count=count)
            # One wake-up for many lines costs the event loop less than one for each.
            time.sleep(_WRITE_INTERVAL_SECONDS)

    def _write_bytes(self, data: bytes) -> None:
        # A full disk or a closed pipe must not fail the request that is being logged.
        with suppress(OSError):
            while data:
                data = data[os.write(self._descriptor, data) :]


@cache
def _get_writer() -> _LineWriter:
    return _LineWriter(sys.stderr.fileno())


def write_log_line(level: str, message: str, **fields: object) -> None:
    """Log without blocking. Request lines skip `logging`, which would triple their cost."""
    line = {"time": datetime.now(UTC), "level": level, "pid": _PID, "message": message, **fields}
    _get_writer().write_line(msgspec.json.encode(line) + b"\n")


def flush_logs() -> None:
    """Wait briefly for queued lines to be written. A normal exit does this itself."""
    _get_writer().flush()


class _JsonLineHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields = dict(getattr(record, "fields", {}))
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message may quote an utterance, so only its type and stack are logged.
            fields["error"] = type(error).__qualname__
            fields["stack"] = [
                f"{frame.filename}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(error.__traceback__)
            ]
        message = record.getMessage().encode(errors="backslashreplace").decode()
        write_log_line(record.levelname.lower(), message.strip(), **fields)


def configure_logging(level: str) -> None:
    logging.basicConfig(handlers=[_JsonLineHandler()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("hyst").setLevel(level.upper())
