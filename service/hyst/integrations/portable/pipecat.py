"""Pipecat processors that track a call with a hyst service. They need `pipecat-ai`."""

from __future__ import annotations

import asyncio
import uuid
from dataclasses import dataclass, field
from typing import Any

from pipecat.frames.frames import (
    DataFrame,
    Frame,
    InterimTranscriptionFrame,
    TranscriptionFrame,
    TTSTextFrame,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.utils.string import TextPartForConcatenation, concatenate_aggregated_text

from .service import MAX_TEXT_LENGTH, AdapterError, Service, format_session_path

# A final transcript waits for its answer, so these bound the delay that an outage adds to a call.
TIMEOUT_SECONDS = 2
RETRY_COUNT = 1


@dataclass
class BeliefFrame(DataFrame):
    """The service's answer. If `is_interim`, it is from a dry run and is not stored."""

    answer: dict[str, Any]
    is_interim: bool
    interruptible: bool = field(default=False, init=False)


class StateTracker(FrameProcessor):
    """Place it after speech-to-text, and its `assistant` after the transport's output.

    It pushes a `BeliefFrame` ahead of each final transcript, and after an interim one.
    """

    def __init__(
        self,
        session_id: str,
        *,
        model: str | None = None,
        url: str | None = None,
        api_key: str | None = None,
    ) -> None:
        super().__init__()
        self.assistant = _SpeechRecorder()
        self._service = Service(url, api_key, TIMEOUT_SECONDS, RETRY_COUNT)
        self._path = f"{format_session_path(session_id)}/turns"
        self._model = model
        # The length of the stored turn that the next transcript can continue, or 0.
        self._turn_length = 0
        self._interim_text = ""
        self._dry_run_task: asyncio.Task[None] | None = None

    async def queue_frame(self, frame: Frame, *arguments: Any, **options: Any) -> None:
        # A user who resumes speaking causes an interruption, which would drop the first part.
        if isinstance(frame, TranscriptionFrame):
            frame.interruptible = False
        await super().queue_frame(frame, *arguments, **options)

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, TranscriptionFrame) and frame.text.strip():
            await self._cancel_dry_runs()
            await self._track_final_text(frame.text)
        elif isinstance(frame, InterimTranscriptionFrame):
            self._interim_text = frame.text.strip()
            if not self._dry_run_task or self._dry_run_task.done():
                self._dry_run_task = self.create_task(self._track_interim_texts())
        await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        await self._cancel_dry_runs()
        await super().cleanup()

    async def _cancel_dry_runs(self) -> None:
        task, self._dry_run_task = self._dry_run_task, None
        if task:
            await self.cancel_task(task)

    async def _track_interim_texts(self) -> None:
        """Send one dry run at a time, each with the latest interim transcript."""
        while self._interim_text:
            body, self._interim_text = self._create_body(self._interim_text), ""
            try:
                answer = await self._post_turn(f"{self._path}?dry_run=true", body, None)
            except AdapterError:
                # The final transcript's request reports a lasting failure.
                return
            await self.push_frame(BeliefFrame(answer, is_interim=True))

    async def _track_final_text(self, text: str) -> None:
        body, part_count = self._create_body(text), len(self.assistant.parts)
        try:
            answer = await self._post_turn(self._path, body, uuid.uuid4().hex)
        except AdapterError as error:
            await self.push_error(f"hyst did not track a transcript. {error}")
            return
        self._turn_length = len(text) + (self._turn_length + 1 if body["continues"] else 0)
        del self.assistant.parts[:part_count]
        await self.push_frame(BeliefFrame(answer, is_interim=False))

    def _create_body(self, text: str) -> dict[str, Any]:
        system = concatenate_aggregated_text(self.assistant.parts)[-MAX_TEXT_LENGTH:]
        continues = not system and 0 < self._turn_length < MAX_TEXT_LENGTH - len(text)
        return {"user": text, "system": system, "continues": continues, "model": self._model}

    async def _post_turn(self, path: str, body: object, idempotency_key: str | None) -> Any:
        return await asyncio.get_running_loop().run_in_executor(
            None, self._service.send_request, "POST", path, body, idempotency_key
        )


class _SpeechRecorder(FrameProcessor):
    """Collects the words that the bot has spoken since the last stored transcript."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[TextPartForConcatenation] = []

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, TTSTextFrame) and frame.append_to_context:
            part = TextPartForConcatenation(frame.text, frame.includes_inter_frame_spaces)
            self.parts.append(part)
        await self.push_frame(frame, direction)
