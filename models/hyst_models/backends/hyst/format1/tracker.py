"""The tracker for a format 1 `hyst` artifact, whose network has parameters for each slot."""

from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hyst_models.artifacts.artifact import ROUTES, Artifact
from hyst_models.artifacts.settings import ENCODER, HEADS, SETTINGS, TOKENIZER
from hyst_models.backends.hyst.format1.candidates import CandidateExtractor
from hyst_models.backends.hyst.format1.features import INPUT_NAMES, FeatureBuilder
from hyst_models.backends.hyst.format1.layout import Format1Settings
from hyst_models.backends.hyst.format1.memory import Memory
from hyst_models.backends.hyst.format1.routing import Router
from hyst_models.backends.hyst.tokenizer import EMPTY_WINDOW, TurnTokenizer, Window
from hyst_models.decoding.hypotheses import merge_hypotheses
from hyst_models.decoding.mention import USER
from hyst_models.decoding.options import (
    KEPT,
    Options,
    penalize_duplicates,
    pool_options,
    select_best,
)
from hyst_models.decoding.update import update_belief
from hyst_models.dialogue.belief import Belief
from hyst_models.dialogue.turn import Turn
from hyst_models.inference.onnx_session import load_session
from hyst_models.inference.stages import Stages, interleave_jobs, run_job
from hyst_models.inference.tracker import Tracker
from hyst_models.matching.hints import NO_HINTS, Hints
from hyst_models.matching.lexicon import Lexicon

# A change to an edited slot needs this probability when the memory is empty.
_MIN_PROBABILITY_WITHOUT_MEMORY = 0.3
# A paused hypothesis holds its tensors, so only this many are in progress at once.
_MAX_INTERLEAVED = 10


class EncoderOutput(NamedTuple):
    tokens: NDArray[np.float32]  # [tokens, width]
    # With this window's context vector, and with its mentions appended.
    memory: Memory


class Proposal(NamedTuple):
    """The network's output for one window of one hypothesis, before the belief is updated."""

    memory: Memory
    slots: dict[str, Options]
    requests: NDArray[np.float32]  # [requestable + 1]; the last entry is padding


class Format1Tracker(Tracker):
    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        self.settings = artifact.parse_file(SETTINGS, Format1Settings.model_validate_json)
        self._tokenizer = artifact.parse_file(TOKENIZER, lambda data: TurnTokenizer(data.decode()))
        self._encoder = load_session(artifact, ENCODER)
        self._heads = load_session(artifact, HEADS)
        lexicon, layout = Lexicon(self.schema, self._tokenizer.is_word), self.settings.layout
        self._extractor = CandidateExtractor(self.schema, lexicon, self._tokenizer, layout)
        self._features = FeatureBuilder(self.schema, lexicon, layout)
        with artifact.convert_errors(ROUTES):
            self._router = Router(self._features, artifact.routes)
        self._keep_penalty = np.array([self.settings.keep_penalty], np.float32)
        self._padding = np.zeros((1, self.settings.width), np.float32)

    def run_stages(
        self, memory: bytes, belief: Belief, turn: Turn, hints: Hints
    ) -> Stages[tuple[bytes, Belief]]:
        memory, system = yield from self._encode_system_prefix(memory, turn, hints, belief.turn + 1)
        merged = merge_hypotheses(
            turn.get_hypotheses(self.settings.asr_sharpness),
            lambda words: self._extractor.find_values(words, hints),
        )
        texts, weights = zip(*merged, strict=True)
        hypotheses = list(map(self._tokenizer.split_windows, texts))
        requested: dict[str, None] = {}
        # A long utterance is tracked a window at a time, each as if it were the next utterance.
        for index in range(max(map(len, hypotheses))):
            windows = [each[index] if index < len(each) else EMPTY_WINDOW for each in hypotheses]
            jobs = [self._propose(memory, belief, system, user, hints) for user in windows]
            proposals: list[Proposal] = []
            for batch in batched(jobs, _MAX_INTERLEAVED, strict=False):
                proposals += yield from interleave_jobs(batch)
            if index < len(hypotheses[0]):
                memory = proposals[0].memory.pack()
            weighted = list(zip(proposals, weights, strict=True))
            slots = pool_options([(proposal.slots, weight) for proposal, weight in weighted])
            penalize_duplicates(slots, belief, self.settings.distinct)
            belief = update_belief(belief, slots, hints, self.settings.calibration)
            requests = sum(proposal.requests * weight for proposal, weight in weighted)
            for request_index in np.flatnonzero(np.asarray(requests)[:-1] > 0.5):
                requested[self.schema.requestable[request_index]] = None
            system = EMPTY_WINDOW
        return memory, Belief(belief.turn + 1, belief.slots, tuple(requested), belief.edited)

    def rebuild_memory(
        self, turns: Sequence[Turn], belief: Belief, hints: Hints = NO_HINTS
    ) -> bytes:
        memory = b""
        for number, turn in enumerate(turns, belief.turn - len(turns) + 1):
            memory, system = run_job(self._encode_system_prefix(memory, turn, hints, number))
            for user in self._tokenizer.split_windows(turn.get_hypotheses()[0][0]):
                output = run_job(self._encode_window(memory, system, user, hints, number))
                memory, system = output.memory.pack(), EMPTY_WINDOW
        return memory

    def _propose(
        self, memory: bytes, belief: Belief, system: Window, user: Window, hints: Hints
    ) -> Stages[Proposal]:
        encoded = yield from self._encode_window(memory, system, user, hints, belief.turn + 1)
        if not user.words.keys:
            no_requests = np.zeros(len(self.schema.requestable) + 1, np.float32)
            return Proposal(encoded.memory, {}, no_requests)
        proposal = yield from self._run_heads(encoded, belief, hints)
        if reversals := _find_edit_reversals(proposal.slots, belief):
            # The context vector still encodes the turns before the edit, so repeat without it.
            encoded = yield from self._encode_window(b"", system, user, hints, belief.turn + 1)
            without_memory = (yield from self._run_heads(encoded, belief, hints)).slots
            for slot, key in reversals.items():
                option = without_memory.get(slot, {}).get(key)
                if option is None or option.probability < _MIN_PROBABILITY_WITHOUT_MEMORY:
                    del proposal.slots[slot]
        return proposal

    def _encode_system_prefix(
        self, memory: bytes, turn: Turn, hints: Hints, turn_number: int
    ) -> Stages[tuple[bytes, Window]]:
        """Add all but the last window of the system's text to `memory`, and return that window."""
        *prefix, last = self._tokenizer.split_windows(turn.get_system_text())
        for system in prefix:
            output = yield from self._encode_window(
                memory, system, EMPTY_WINDOW, hints, turn_number
            )
            memory = output.memory.pack()
        return memory, last

    def _encode_window(
        self, packed: bytes, system: Window, user: Window, hints: Hints, turn_number: int
    ) -> Stages[EncoderOutput]:
        memory = Memory.unpack(packed, self.settings.width)
        turn = self._tokenizer.tokenize_turn(system.words, user.words)
        inputs = {"ids": turn.ids, "marks": turn.token_features, "context": memory.context}
        yield
        tokens, start_vectors, end_vectors, tags, context = self._encoder.run(None, inputs)
        yield
        offsets = system.offset, user.offset
        mentions, starts, ends = self._extractor.find(turn, offsets, tags, hints, turn_number)
        vectors = start_vectors.take(starts, 0) + end_vectors.take(ends, 0)
        vectors = np.concatenate([memory.vectors, vectors])
        return EncoderOutput(tokens, Memory(context, memory.mentions + mentions, vectors))

    def _run_heads(self, encoded: EncoderOutput, belief: Belief, hints: Hints) -> Stages[Proposal]:
        context, mentions, vectors = encoded.memory
        features = self._features.build(mentions, belief, hints)
        inputs = dict(zip(INPUT_NAMES, features, strict=True)) | {
            "tokens": encoded.tokens,
            "context": context,
            "mentions": np.concatenate([vectors, self._padding]),
            "eagerness": self._keep_penalty,
        }
        yield
        jst, ovst, requests = self._heads.run(None, inputs)
        yield
        return Proposal(encoded.memory, self._router.route(jst, ovst, mentions, belief), requests)


def _find_edit_reversals(slots: dict[str, Options], belief: Belief) -> dict[str, str]:
    """Return each edited slot's best key, if it is a change that no later mention supports."""
    reversals = {}
    for slot in belief.edited.keys() & slots.keys():
        key = select_best(slots[slot])
        mention = slots[slot][key].mention
        is_mentioned = mention and (mention.speaker == USER or mention.turn <= belief.turn)
        if key != KEPT and not is_mentioned:
            reversals[slot] = key
    return reversals
