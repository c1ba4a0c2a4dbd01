"""The input loop of `hyst chat`."""

import io
import sys
from collections.abc import Iterator
from contextlib import suppress

from rich.text import Text

from hyst.conversation import Conversation
from hyst.reports.terminal import create_table, create_text
from hyst.responses import Answer
from hyst_models.console.output import create_console
from hyst_models.dialogue.turn import MAX_UTTERANCE
from hyst_models.errors import InputError
from hyst_models.inference.tracker import Tracker

_HELP_ROWS = (
    ("/system TEXT", "set the assistant's text before the next turn (or /s)"),
    ("/undo", "undo the last line"),
    ("/reset", "start a new dialogue"),
    ("/help", "show this list"),
    ("/quit", "exit (or Ctrl-D)"),
)


def run_chat(tracker: Tracker) -> None:
    chat = _Chat(tracker)
    for line in _read_lines():
        if line.lower() in ("/quit", "/exit", "/q"):
            return
        try:
            chat.handle_line(line)
        except InputError as error:
            chat.console.print(create_text(str(error), "red"))


def _read_lines() -> Iterator[str]:
    is_interactive = sys.stdin.isatty()
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    if is_interactive:
        with suppress(ImportError):
            import readline  # noqa: F401  (importing it gives `input` editing and history)
    with suppress(EOFError):
        while True:
            if line := input("user> " if is_interactive else "").lstrip("\ufeff").strip():
                if not is_interactive:
                    create_console().print(create_text(f"user> {line[:MAX_UTTERANCE]}"))
                yield line
    if is_interactive:
        print()


class _Chat:
    def __init__(self, tracker: Tracker) -> None:
        self._conversation = Conversation(tracker)
        self._pending_system_text = ""
        self.console = create_console()
        self.console.print(create_text(f"{tracker.name}: type what the user says.", "bold"))
        self.handle_line("/help")

    def handle_line(self, line: str) -> None:
        command, *arguments = line.split(maxsplit=1)
        match command.lower():
            case "/system" | "/s":
                if not arguments:
                    raise InputError("Add the assistant's text: /system Which day?")
                text = f"{self._pending_system_text} {arguments[0]}".strip()
                self._pending_system_text = _check_length(text)
            case "/undo" if self._pending_system_text:
                self._pending_system_text = ""
                self.console.print("Discarded the assistant's text.")
            case "/undo":
                self._print_belief(self._conversation.undo())
            case "/reset":
                self._conversation.reset()
                self._pending_system_text = ""
                self._print_belief(self._conversation.get())
            case "/help":
                self.console.print(create_table(("", ""), _HELP_ROWS), "")
            case _ if command.startswith("/"):
                raise InputError(f"There is no command {command[:40]}. /help lists them.")
            case _:
                answer = self._conversation.turn(
                    _check_length(line), system=self._pending_system_text
                )
                self._pending_system_text = ""
                self._print_belief(answer)

    def _print_belief(self, answer: Answer) -> None:
        if slots := sorted({*answer.state, *answer.changed}):
            headings = ("slot", "value", "confidence", "source", "evidence", f"turn {answer.turn}")
            self.console.print(create_table(headings, [_create_row(answer, s) for s in slots], [2]))
        else:
            self.console.print("No slot is set.", style="dim")
        intent = answer.intent and f"{answer.intent} ({answer.intent_confidence or 0:.0%})"
        for name, value in (
            ("Intent", intent),
            ("Missing", ", ".join(answer.missing)),
            ("Acts", ", ".join(answer.acts)),
            ("Requested", ", ".join(answer.requested)),
        ):
            if value:
                self.console.print(create_text(f"{name}: {value}", "cyan"))
        self.console.print()


def _create_row(answer: Answer, slot: str) -> list[Text]:
    change = answer.changed.get(slot)
    note = "" if not change else f"was {change.from_}" if change.from_ else "new"
    if belief := answer.slots.get(slot):
        evidence = belief.evidence.text if belief.evidence else ""
        cells = [
            slot,
            answer.state[slot],
            f"{belief.confidence:.0%}",
            belief.source,
            evidence,
            note,
        ]
        style = "bold green" if change else ""
    else:
        cells, style = [slot, "", "", "", "", f"cleared, {note}"], "red"
    return [create_text(cell, style) for cell in cells]


def _check_length(text: str) -> str:
    if len(text) > MAX_UTTERANCE:
        raise InputError(f"An utterance has at most {MAX_UTTERANCE:,} characters. Shorten it.")
    return text
