"""The GLAD tracker on onnxruntime (Zhong, Xiong and Socher, 2018)."""

import json
from collections.abc import Sequence
from functools import lru_cache, reduce

import numpy as np
from numpy.typing import NDArray

from hyst_models.artifacts.artifact import Artifact
from hyst_models.backends.baselines.acts import SystemAct
from hyst_models.backends.baselines.tracker import (
    BaselineTracker,
    index_options,
    normalize_with_keep,
)
from hyst_models.backends.baselines.vocabulary import (
    END_TOKEN,
    START_TOKEN,
    VECTORS,
    WORDS,
    WordVectors,
    get_plain_words,
)
from hyst_models.decoding.options import NEGLIGIBLE, Option, Options
from hyst_models.decoding.update import update_belief
from hyst_models.dialogue.belief import Belief, Source
from hyst_models.dialogue.turn import Turn
from hyst_models.inference.onnx_session import load_session
from hyst_models.inference.stages import Stages
from hyst_models.matching.hints import NO_HINTS, Hints
from hyst_models.schema import split_identifier

ACT, UTTERANCE = "act.onnx", "utterance.onnx"
CHARACTER_WIDTH = 100
SENTINEL = SystemAct("")
WINDOW_WORDS = 60

_MAX_ACT_WORDS = 7
_OVERLAP_WORDS = 8


def get_act_words(act: SystemAct) -> tuple[str, ...]:
    words = get_plain_words(f"{split_identifier(act.act)} {split_identifier(act.slot)} {act.value}")
    return tuple(words[:_MAX_ACT_WORDS]) or (START_TOKEN,)


class _GladOption(Option):
    @property
    def source(self) -> Source:
        return "glad"


class GladTracker(BaselineTracker):
    """Its memory is the active domain. The ontology was encoded at export."""

    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        words = artifact.parse_file(WORDS, json.loads)
        self._vectors = artifact.parse_file(
            VECTORS, lambda table: WordVectors(words, table, CHARACTER_WIDTH)
        )
        self._act_graph = load_session(artifact, ACT)
        self._utterance_graph = load_session(artifact, UTTERANCE)
        self._encode_act_cached = lru_cache(maxsize=256)(self._encode_act)
        self._values = [list(values.values()) for values in self.ontology.values]

    def _encode_act(self, words: tuple[str, ...]) -> NDArray[np.float32]:
        encoded: NDArray[np.float32]
        [encoded] = self._act_graph.run(None, {"words": self._vectors.embed_words(words)})
        return encoded

    def compute_logits(self, text: str, acts: tuple[SystemAct, ...]) -> NDArray[np.float32]:
        """Return shape [slots + 1, values]. The last row is for the requests."""
        encoded = np.concatenate(
            [self._encode_act_cached(get_act_words(a)) for a in (SENTINEL, *acts)], 1
        )
        words = get_plain_words(text)
        windows = [
            self._vectors.embed_words(
                [START_TOKEN, *words[start : start + WINDOW_WORDS], END_TOKEN]
            )
            for start in range(
                0, max(len(words) - _OVERLAP_WORDS, 1), WINDOW_WORDS - _OVERLAP_WORDS
            )
        ]
        logits = (
            self._utterance_graph.run(None, {"words": w, "acts": encoded})[0] for w in windows
        )
        return np.asarray(reduce(np.maximum, logits))

    def run_stages(
        self, memory: bytes, belief: Belief, turn: Turn, hints: Hints
    ) -> Stages[tuple[bytes, Belief]]:
        acts, topic = self._act_extractor.extract_acts(turn, memory.decode())
        hypotheses, requested = turn.get_hypotheses(self.settings.asr_sharpness), []
        if any(text.strip() for text, _ in hypotheses):
            yield
            logits = self._pool_logits(hypotheses, acts)
            yield
            slots = self._list_options(logits[:-1] + self.settings.keep_penalty, belief)
            belief = update_belief(belief, slots, hints, self.settings.calibration)
            requested = [self.schema.requestable[index] for index in np.flatnonzero(logits[-1] > 0)]
        return topic.encode(), Belief(belief.turn + 1, belief.slots, (*requested,), belief.edited)

    def _pool_logits(
        self, hypotheses: list[tuple[str, float]], acts: tuple[SystemAct, ...]
    ) -> NDArray[np.float32]:
        return reduce(
            np.add, (self.compute_logits(text, acts) * weight for text, weight in hypotheses)
        )

    def _list_options(self, logits: NDArray[np.float32], belief: Belief) -> dict[str, Options]:
        slots = {}
        for index in np.flatnonzero(logits.max(1) > np.log(NEGLIGIBLE)).tolist():
            slot, probabilities = self.ontology.names[index], normalize_with_keep(logits[index])
            changes = [
                _GladOption(self._values[index][column], by_jst=float(probabilities[1 + column]))
                for column in np.flatnonzero(probabilities[1:] > NEGLIGIBLE).tolist()
            ]
            keep = _GladOption(None, by_jst=float(probabilities[0]))
            slots[slot] = index_options(keep, changes, slot, belief)
        return slots

    def rebuild_memory(
        self, turns: Sequence[Turn], belief: Belief, hints: Hints = NO_HINTS
    ) -> bytes:
        topic = ""
        for turn in turns:
            _, topic = self._act_extractor.extract_acts(turn, topic)
        return topic.encode()
