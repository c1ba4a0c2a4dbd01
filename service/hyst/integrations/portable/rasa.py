"""A Rasa custom action that fills Rasa's slots from a hyst service. It needs `rasa-sdk`."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rasa_sdk import Action, Tracker
from rasa_sdk.events import SlotSet

from .service import MAX_TEXT_LENGTH, AdapterError, Service, format_session_path


class TrackState(Action):
    """Run it after each user message. It reads HYST_URL, HYST_API_KEY and HYST_SESSION_MODEL."""

    def name(self) -> str:
        return "action_track_state"

    async def run(
        self, dispatcher: object, tracker: Tracker, domain: Mapping[str, Any]
    ) -> list[dict[str, Any]]:
        loop = asyncio.get_running_loop()
        values = await loop.run_in_executor(None, _track_message, tracker)
        return [SlotSet(slot, value) for slot, value in values.items() if slot in tracker.slots]


@dataclass
class _Exchange:
    """The last user event, and its context since Rasa's conversation last started."""

    message: Mapping[str, Any] | None = None
    system: str = ""
    # The number of tracked messages, including this one.
    turn_count: int = 0
    # Whether the events include a start that carried no slot over.
    has_clean_start: bool = False


def _track_message(tracker: Tracker) -> dict[str, object]:
    """Return the new values of Rasa's slots."""
    exchange = _find_last_exchange(tracker.events)
    message, service = exchange.message, Service()
    path = format_session_path(tracker.sender_id)
    if message and (message.get("text") or "").strip() == "/restart":
        service.send_request("DELETE", path)
    if not (message and _is_utterance(message)):
        return {}
    _synchronize_session(service, path, exchange, tracker.slots)
    body = {
        "user": message["text"],
        # The bot's question comes at the end.
        "system": exchange.system[-MAX_TEXT_LENGTH:],
        "model": os.environ.get("HYST_SESSION_MODEL") or None,
    }
    # Keyed by the message, so that running the action twice takes one turn.
    key = f"{message.get('message_id')}@{message['timestamp']}"
    answer = service.send_request("POST", f"{path}/turns", body, key)
    values = {
        _convert_name(slot): answer["slots"].get(slot, {}).get("items") or change["to"]
        for slot, change in answer["changed"].items()
    }
    for field in ("requested", "missing", "acts"):
        values[f"hyst_{field}"] = [*map(_convert_name, answer[field])] or None
    return {**values, "hyst_intent": answer["intent"]}


def _convert_name(slot: str) -> str:
    return slot.replace("-", "_")


def _is_external(message: Mapping[str, Any]) -> bool:
    """Whether a user event is a reminder, or an intent triggered through Rasa's API."""
    is_marked = bool((message.get("metadata") or {}).get("is_external"))
    return is_marked or (message.get("text") or "").startswith("EXTERNAL: ")


def _is_utterance(message: Mapping[str, Any]) -> bool:
    # A button sends a command, such as /affirm.
    text = message.get("text")
    return text is not None and not text.startswith("/") and not _is_external(message)


def _find_last_exchange(events: list[dict[str, Any]]) -> _Exchange:
    exchange = _Exchange()
    bot_texts: list[str] = []
    is_carrying_over = False
    for event in events:
        kind = event["event"]
        if kind in ("restart", "session_started"):
            exchange, bot_texts = _Exchange(has_clean_start=True), []
            # Rasa copies the previous session's slot events directly after this event.
            is_carrying_over = kind == "session_started"
        elif kind == "slot":
            if is_carrying_over and event["name"] != "session_started_metadata":
                exchange.has_clean_start = False
        elif kind == "bot" and event.get("text"):
            bot_texts.append(event["text"])
        elif kind == "user":
            exchange.message, exchange.system = event, " ".join(bot_texts)
            exchange.turn_count += _is_utterance(event)
            # The question before a reminder is still unanswered.
            bot_texts = bot_texts if _is_external(event) else []
        is_carrying_over = is_carrying_over and kind in ("session_started", "slot")
    return exchange


def _synchronize_session(
    service: Service, path: str, exchange: _Exchange, slots: Mapping[str, Any]
) -> None:
    """Delete an earlier conversation's session, or clear the values that Rasa has replaced.

    Otherwise a user who repeated such a value would change nothing, and Rasa would not get it.
    """
    try:
        answer = service.send_request("GET", path)
    except AdapterError as error:
        if error.status == 404:
            return
        raise
    is_stale = exchange.turn_count == 1 or answer["turn"] > exchange.turn_count
    if exchange.has_clean_start and is_stale:
        service.send_request("DELETE", path)
        return
    replaced = [
        slot
        for slot, value in answer["state"].items()
        if _format_value(slots.get(_convert_name(slot), value)) != value.casefold()
    ]
    if replaced:
        service.send_request("PATCH", f"{path}/state", dict.fromkeys(replaced))


def _format_value(value: object) -> str | None:
    items = value if isinstance(value, list) else [value]
    return None if value is None else "|".join(map(str, items)).casefold()
