"""Terminal output for both commands, in which users' text is never interpreted."""

import io
import re
import sys

from rich.console import Console

# Control characters can move the cursor or retitle the window, and the rest reorder the line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_text(text: str) -> str:
    """Return `text` on one line, with control characters written as escape sequences."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def create_console(*, stderr: bool = False) -> Console:
    """Return a console that interprets no markup or emoji codes."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe may have a narrower encoding than the dialogues.
        sys.stdout.reconfigure(errors="backslashreplace")
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def print_line(line: str) -> None:
    create_console().print(escape_text(line), soft_wrap=True)
