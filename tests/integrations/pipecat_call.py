"""Run one call through a Pipecat pipeline, and print its output frames as JSON."""

import asyncio
import json
import sys

from pipecat.frames.frames import (
    ErrorFrame,
    InterimTranscriptionFrame,
    InterruptionFrame,
    TranscriptionFrame,
    TTSTextFrame,
)
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.tests.utils import run_test

from hyst.integrations.pipecat import BeliefFrame, StateTracker


class ScriptFrame(TTSTextFrame):
    """Makes `Driver` run its script."""


class Recorder(FrameProcessor):
    def __init__(self):
        super().__init__()
        self.records = asyncio.Queue()

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, BeliefFrame):
            kind = "interim" if frame.is_interim else "final"
            self.records.put_nowait([kind, frame.answer["turn"], frame.answer["state"]])
        elif isinstance(frame, TranscriptionFrame):
            self.records.put_nowait(["transcript", frame.text])
        await self.push_frame(frame, direction)


class Driver(FrameProcessor):
    """Each step of `script` is frames to push, and the number of records to wait for."""

    def __init__(self, script, recorder):
        super().__init__()
        self._script, self._recorder = script, recorder
        self.records = []

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if not isinstance(frame, ScriptFrame):
            await self.push_frame(frame, direction)
            return
        for frames, record_count in self._script:
            for each in frames:
                await self.push_frame(each, FrameDirection.DOWNSTREAM)
            for _ in range(record_count):
                self.records.append(await asyncio.wait_for(self._recorder.records.get(), 30))


async def run_call(script, session_id, **options):
    tracker, recorder = StateTracker(session_id, **options), Recorder()
    driver = Driver(script, recorder)
    pipeline = Pipeline([driver, tracker, tracker.assistant, recorder])
    _, upstream = await run_test(
        pipeline, frames_to_send=[ScriptFrame("", "word")], start_timeout=60
    )
    return driver.records + [["error", f.error] for f in upstream if isinstance(f, ErrorFrame)]


def create_transcript(text, frame_type=TranscriptionFrame):
    return frame_type(text, "caller", "")


async def main(url, session_id):
    def create_interim(text):
        return create_transcript(text, InterimTranscriptionFrame)

    words = [TTSTextFrame(word, "word") for word in ("What", "area?")]
    script = [
        ([create_interim("I am looking for a chinese restaurant")], 1),
        ([create_transcript("I am looking for"), create_transcript("an italian restaurant")], 4),
        ([*words, create_transcript("")], 1),
        ([create_transcript("in the north"), create_transcript("please"), InterruptionFrame()], 4),
    ]
    failing_script = [([create_transcript("hello")], 1)]
    calls = [
        await run_call(script, session_id, url=url),
        await run_call(failing_script, f"{session_id}-failing", url=url, model="nothing"),
    ]
    print(json.dumps(calls))


asyncio.run(main(*sys.argv[1:]))
