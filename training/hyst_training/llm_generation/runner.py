"""A run: concurrent requests, the checkpoint, and the corpus file."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from hyst_models.console.output import format_count
from hyst_models.console.progress import Progress, print_status
from hyst_models.corpus.dialogue import Dialogue, LabelledTurn
from hyst_models.corpus.io import write_corpus
from hyst_models.errors import CorpusError, SchemaError
from hyst_models.schema import Schema
from hyst_training.llm_generation.checkpoint import Checkpoint, Outcome, open_checkpoint
from hyst_training.llm_generation.endpoint import (
    Endpoint,
    EndpointError,
    EndpointSettings,
    InvalidReplyError,
)
from hyst_training.llm_generation.plans import Plan, Planner, needs_value_pool
from hyst_training.llm_generation.prompts import (
    build_reading_prompt,
    build_values_prompt,
    build_wording_prompt,
)
from hyst_training.llm_generation.verification import verify_by_parsers, verify_by_readings

# Bounds the tokens spent on a model that cannot follow the prompts.
_MIN_FAILURE_LIMIT = 20


class RunSettings(NamedTuple):
    dialogue_count: int
    seed: int
    concurrency: int


class RunResult(NamedTuple):
    outcomes: list[Outcome]
    token_summary: str


def generate_corpus(
    schema: Schema, output_path: Path, endpoint_settings: EndpointSettings, settings: RunSettings
) -> RunResult:
    """Write a new corpus to `output_path`, resuming from `output_path`.checkpoint if it exists."""
    for slot in schema.slots:
        item_type = schema.slot_types[slot.name].item_type
        if item_type.is_closed and not item_type.get_closed_values():
            raise SchemaError(f"The {slot.type} slot {slot.name!r} has no `values`. List them.")
    _check_is_absent(output_path)
    checkpoint_path = output_path.with_name(f"{output_path.name}.checkpoint")
    try:
        output_path.parent.mkdir(parents=True, exist_ok=True)
        with open_checkpoint(checkpoint_path, schema.digest, settings.seed) as checkpoint:
            runner = _Runner(schema, checkpoint, endpoint_settings, settings)
            try:
                asyncio.run(runner.run())
            except EndpointError as error:
                raise EndpointError(f"{error} {runner.describe_checkpoint()}") from None
            outcomes = list(checkpoint.read_outcomes().values())
            _create_corpus(output_path, [each.dialogue for each in outcomes if each.dialogue])
            result = RunResult(outcomes, runner.describe_tokens())
        checkpoint_path.unlink()
    except OSError as error:
        raise CorpusError(
            f"Cannot write --out file {output_path}: {error.strerror}. Pass a writable path."
        ) from error
    return result


def _check_is_absent(output_path: Path) -> None:
    if os.path.lexists(output_path):
        raise CorpusError(f"{output_path} already exists. Move it, or pass another --out.")


def _create_corpus(output_path: Path, dialogues: list[Dialogue]) -> None:
    # `write_corpus` replaces its target and a `.part` file beside it.
    with TemporaryDirectory(dir=output_path.parent, prefix=".hyst-") as directory:
        temporary_path = Path(directory, output_path.name)
        write_corpus(temporary_path, dialogues)
        _check_is_absent(output_path)
        temporary_path.rename(output_path)


class _Runner:
    def __init__(
        self,
        schema: Schema,
        checkpoint: Checkpoint,
        endpoint_settings: EndpointSettings,
        settings: RunSettings,
    ) -> None:
        self._schema, self._checkpoint, self._settings = schema, checkpoint, settings
        self._endpoint = Endpoint(endpoint_settings, checkpoint.add_usage)
        outcomes = checkpoint.read_outcomes()
        self._plan_indexes = (index for index in count() if index not in outcomes)
        self._dialogue_count = sum(each.dialogue is not None for each in outcomes.values())
        self._pending_count = 0
        self._consecutive_failure_count = 0

    async def run(self) -> None:
        if self._dialogue_count:
            print_status(f"Resuming after {format_count(self._dialogue_count, 'dialogue')}.")
        try:
            await self._request_pools()
            await self._request_dialogues()
        finally:
            await self._endpoint.close()

    def describe_tokens(self) -> str:
        prompt_count, completion_count = self._checkpoint.read_token_counts()
        return f"{prompt_count:,} prompt and {completion_count:,} completion tokens"

    def describe_checkpoint(self) -> str:
        return (
            f"The checkpoint has {format_count(self._dialogue_count, 'dialogue')}, from "
            f"{self.describe_tokens()}. Run the command again to resume."
        )

    async def _run_workers(self, run_worker: Callable[[], Awaitable[None]]) -> None:
        """Run `concurrency` workers. The first error cancels the rest, and is raised."""
        tasks = [asyncio.ensure_future(run_worker()) for _ in range(self._settings.concurrency)]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _request_pools(self) -> None:
        pools = self._checkpoint.read_pools()
        slots = [s for s in self._schema.slots if needs_value_pool(s) and s.name not in pools]
        if not slots:
            return
        remaining_slots = iter(slots)

        async def run_worker() -> None:
            for slot in remaining_slots:
                prompt = build_values_prompt(self._schema, slot)
                try:
                    items = await self._endpoint.complete_prompt(prompt)
                except InvalidReplyError as error:
                    print_status(f"{slot.name} uses built-in sample values, since {error}")
                else:
                    self._checkpoint.add_pool(slot.name, items)
                progress.advance()

        with Progress("Requesting sample values", len(slots)) as progress:
            await self._run_workers(run_worker)

    async def _request_dialogues(self) -> None:
        planner = Planner(self._schema, self._checkpoint.read_pools())
        total = self._settings.dialogue_count

        async def run_worker() -> None:
            while self._dialogue_count + self._pending_count < total:
                index = next(self._plan_indexes)
                self._pending_count += 1
                outcome, detail = await self._word_plan(
                    planner.draw_plan(self._settings.seed, index)
                )
                self._pending_count -= 1
                self._checkpoint.add_outcome(index, outcome)
                self._count_outcome(outcome, detail)
                stage = f"{self._dialogue_count:,} of {total:,}, {self.describe_tokens()}"
                progress.update(self._dialogue_count / total, stage)

        with Progress("Generating dialogues", total) as progress:
            await self._run_workers(run_worker)

    def _count_outcome(self, outcome: Outcome, detail: str) -> None:
        if outcome.dialogue:
            self._dialogue_count += 1
            self._consecutive_failure_count = 0
            return
        self._consecutive_failure_count += 1
        # A failure takes fewer requests than a success, so concurrent failures arrive together.
        limit = max(_MIN_FAILURE_LIMIT, 2 * self._settings.concurrency)
        if self._consecutive_failure_count >= limit:
            raise EndpointError(
                f"{limit} consecutive dialogues were dropped. The last cause: "
                f"{detail or outcome.reason}. Pass a more capable --model."
            )

    async def _word_plan(self, plan: Plan) -> tuple[Outcome, str]:
        """Return the outcome, and the description of an invalid reply if there was one."""
        schema, drafts = self._schema, plan.dialogue.turns
        try:
            wordings = await self._endpoint.complete_prompt(build_wording_prompt(schema, plan))
            labels = {"now", "state", "acts"}
            labels |= {"intent"} if schema.intents else set()
            labels |= {"requested"} if schema.requestable else set()
            turns = [
                LabelledTurn(**wording.model_dump(), **draft.model_dump(include=labels))
                for draft, wording in zip(drafts, wordings, strict=True)
            ]
            turns, reason = verify_by_parsers(schema, turns)
            if turns:
                readings = await self._endpoint.complete_prompt(build_reading_prompt(schema, turns))
                turns, reading_reason = verify_by_readings(schema, turns, readings)
                reason = reading_reason or reason
        except InvalidReplyError as error:
            return Outcome(None, len(drafts), "invalid reply"), str(error)
        if reason and not any(turn.state for turn in turns):
            # Otherwise a model that fails on every value would fill the corpus with greetings.
            turns = []
        dialogue = Dialogue(id=plan.dialogue.id, turns=turns) if turns else None
        return Outcome(dialogue, len(drafts) - len(turns), reason), ""
