"""The HyST tracker: one network that is conditioned on a schema."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import batched
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hyst_models.artifacts.artifact import Artifact, Route
from hyst_models.artifacts.settings import SETTINGS, Settings
from hyst_models.backends.hyst.binding import SchemaBinding
from hyst_models.backends.hyst.candidates import Candidate, TurnText, drop_duplicates
from hyst_models.backends.hyst.memory import MAX_AGE, Memory
from hyst_models.backends.hyst.network import load_network
from hyst_models.backends.hyst.queries import DIALOGUE_ROW
from hyst_models.backends.hyst.routing import Router
from hyst_models.backends.hyst.settings import NetworkSettings
from hyst_models.backends.hyst.spans import locate_span, mark_boundaries
from hyst_models.backends.hyst.tokenizer import EMPTY_WINDOW, Window
from hyst_models.decoding.hypotheses import merge_hypotheses
from hyst_models.decoding.options import (
    KEPT,
    Options,
    penalize_duplicates,
    pool_options,
    select_best,
)
from hyst_models.decoding.update import update_belief
from hyst_models.dialogue.belief import USER_ACTS, Belief
from hyst_models.dialogue.turn import Turn
from hyst_models.inference.stages import Stages, interleave_jobs, run_job
from hyst_models.inference.tracker import Tracker
from hyst_models.matching.hints import NO_HINTS, Hints
from hyst_models.slot_types.base import ParseContext

# A tagged span is remembered if its logit for some slot is above this.
_MIN_TAG_LOGIT = -2.0
_MAX_TAGGED_SPANS = 8
# A paused hypothesis holds its tensors, so only this many are in progress at once.
_MAX_INTERLEAVED = 10


class Proposal(NamedTuple):
    """The network's output for one window of one hypothesis, before the belief is updated."""

    memory: Memory
    slots: dict[str, Options]
    # The probability of each user act, then of each request.
    flags: NDArray[np.float32]


class HystTracker(Tracker):
    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        self.settings = NetworkSettings.model_validate_json(artifact.read(SETTINGS))
        self._network = load_network(artifact)
        self._binding = SchemaBinding(self.schema, self._network.tokenizer, self.settings)
        self._schema_tensors = self._network.encode_schema(self._binding.queries)
        self._column_count = self.settings.width + len(self._binding.queries.names)
        self._timezone = ZoneInfo(self.schema.timezone) if self.schema.timezone else UTC

    def configure(self, settings: Settings, routes: dict[str, Route]) -> None:
        """Training tries other settings through this. Each slot's route follows from its type."""
        self.settings = self.settings.model_copy(update=dict(settings))

    def run_stages(
        self, memory: bytes, belief: Belief, turn: Turn, hints: Hints
    ) -> Stages[tuple[bytes, Belief]]:
        before = belief
        *system_prefix, system = self._network.tokenizer.split_windows(turn.get_system_text())
        for window in system_prefix:
            proposal = yield from self.propose(memory, belief, turn, window, EMPTY_WINDOW, hints)
            memory = proposal.memory.pack()
        texts, weights = zip(*self._select_hypotheses(belief, turn, hints), strict=True)
        hypotheses = [self._network.tokenizer.split_windows(text) for text in texts]
        is_flagged = np.zeros(len(USER_ACTS) + len(self.schema.requestable), bool)
        # A long utterance is tracked a window at a time, each as if it were the next thing said.
        for index in range(max(map(len, hypotheses))):
            windows = [each[index] if index < len(each) else EMPTY_WINDOW for each in hypotheses]
            jobs = [self.propose(memory, belief, turn, system, user, hints) for user in windows]
            proposals: list[Proposal] = []
            for group in batched(jobs, _MAX_INTERLEAVED, strict=False):
                proposals += yield from interleave_jobs(group)
            if index < len(hypotheses[0]):
                memory = proposals[0].memory.pack()
            weighted = list(zip(proposals, weights, strict=True))
            slots = pool_options([(proposal.slots, weight) for proposal, weight in weighted])
            belief = self._update_intent(belief, slots.pop("", None))
            penalize_duplicates(slots, belief, self.settings.distinct)
            belief = update_belief(belief, slots, hints, self.settings.calibration)
            is_flagged |= sum(proposal.flags * weight for proposal, weight in weighted) > 0.5
            system = EMPTY_WINDOW
        flags = is_flagged.tolist()
        return memory, replace(
            belief,
            turn=belief.turn + 1,
            acts=tuple(act for act, flag in zip(USER_ACTS, flags, strict=False) if flag),
            requested=tuple(
                name
                for name, flag in zip(self.schema.requestable, flags[len(USER_ACTS) :], strict=True)
                if flag
            ),
            previous=before.record_previous(belief.state),
        )

    def rebuild_memory(
        self, turns: Sequence[Turn], belief: Belief, hints: Hints = NO_HINTS
    ) -> bytes:
        # What is remembered of a turn does not depend on the belief before it.
        memory, turns = b"", turns[-MAX_AGE:]
        for number, turn in enumerate(turns, belief.turn - len(turns)):
            best = turn.model_copy(update={"asr": None, "user": turn.get_hypotheses()[0][0]})
            memory, _ = run_job(self.run_stages(memory, Belief(number), best, hints))
        return memory

    def _select_hypotheses(
        self, belief: Belief, turn: Turn, hints: Hints
    ) -> list[tuple[str, float]]:
        context = ParseContext(turn.now or datetime.now(self._timezone))
        return merge_hypotheses(
            turn.get_hypotheses(self.settings.asr_sharpness),
            lambda words: self._binding.extractor.find_values(words, belief, hints, context),
        )

    def _update_intent(self, belief: Belief, options: Options | None) -> Belief:
        if not options:
            return belief
        key = select_best(options)
        confidence = options[key].probability
        if key != KEPT:
            intent = options[key].value
            return replace(belief, intent=intent, intent_confidence=confidence if intent else None)
        if belief.intent_confidence is None:
            return belief
        return replace(belief, intent_confidence=belief.intent_confidence * confidence)

    def propose(
        self, packed: bytes, belief: Belief, turn: Turn, system: Window, user: Window, hints: Hints
    ) -> Stages[Proposal]:
        network, binding = self._network, self._binding
        memory = Memory.unpack(packed, self._column_count)
        tokens = network.tokenizer.tokenize_turn(system.words, user.words)
        text = TurnText(tokens, belief.turn + 1, (system.offset, user.offset))
        context = ParseContext(turn.now or datetime.now(self._timezone), memory.previous_text)
        candidates = binding.extractor.find(text, belief, hints, context)
        mentions = memory.mentions + [candidate.mention for candidate in candidates]
        features = binding.features.build(mentions, belief, hints, turn.system_acts or ())
        inputs = {
            "words": network.embeddings.get_centred(tokens.ids),
            "token_features": tokens.token_features,
        }
        feed = self._schema_tensors | features._asdict() | inputs
        feed["boundaries"] = mark_boundaries(tokens)
        feed["memory"] = memory.vectors
        feed["first_tokens"] = np.array([candidate.first_token for candidate in candidates])
        feed["last_tokens"] = np.array([candidate.last_token for candidate in candidates])
        feed["keep_penalty"] = np.array([self.settings.keep_penalty], np.float32)
        yield
        [feed["hidden"]] = network.encoder.run(None, inputs)
        yield
        probabilities, acts, values, tags, starts, ends = network.heads.run(None, feed)
        yield
        requests = values[binding.queries.request_offset : -1]
        flags = np.concatenate([acts, requests])
        slots = {}
        if user.words.keys:
            slots = Router(binding, text, mentions, belief).route(probabilities)
        else:
            flags[:] = 0
        if not self.schema.intents:
            slots.pop(binding.queries.names[DIALOGUE_ROW], None)

        candidates = [each for each in candidates if not each.mention.is_transient]
        candidates += drop_duplicates(self._select_tagged_spans(text, tags), candidates)
        vectors = np.tanh(
            starts.take([candidate.first_token for candidate in candidates], 0)
            + ends.take([candidate.last_token for candidate in candidates], 0)
        )
        after = Memory(
            memory.mentions + [candidate.mention for candidate in candidates],
            np.concatenate([memory.vectors, vectors]),
            user.words.text,
        )
        return Proposal(after, slots, flags)

    def _select_tagged_spans(self, text: TurnText, tags: NDArray[np.float32]) -> list[Candidate]:
        """Return the spans that might be some slot's value."""
        numbers = np.flatnonzero(tags > _MIN_TAG_LOGIT)
        return [
            self._binding.extractor.create_candidate(text, *locate_span(text.tokens, number))
            for number in sorted(numbers[np.argsort(-tags[numbers])][:_MAX_TAGGED_SPANS].tolist())
        ]
