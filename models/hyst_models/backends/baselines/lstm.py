"""HyST as published (Goel, Paul and Hakkani-Tür, 2019), as one model or as a vote of several."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from hyst_models.artifacts.artifact import Artifact
from hyst_models.backends.baselines.lstm_inputs import Candidates, Indexer, Pairs, Vocabulary
from hyst_models.backends.baselines.tracker import (
    BaselineTracker,
    index_options,
    normalize_with_keep,
)
from hyst_models.backends.baselines.vocabulary import WORDS
from hyst_models.decoding.options import CLEARED, NEGLIGIBLE, Option, Options
from hyst_models.decoding.update import update_belief
from hyst_models.dialogue.belief import DONTCARE, Belief
from hyst_models.dialogue.turn import Turn
from hyst_models.inference.onnx_session import load_session
from hyst_models.inference.stages import Stages
from hyst_models.matching.hints import NO_HINTS, Hints
from hyst_models.matching.lexicon import has_builtin_values


def get_graph_name(head: str, member: int) -> str:
    return f"{head}-{member + 1}.onnx"


class Memory(msgspec.Struct, frozen=True, array_like=True):
    """Stored by field order."""

    # The dialogue LSTMs' states in half precision, by their graph's file.
    states: dict[str, bytes] = {}
    candidates: Candidates = {}
    topic: str = ""
    # For each slot, the column that JST last chose.
    jst_columns: list[int] = []


class NetworkOutput(NamedTuple):
    memory: Memory
    jst: list[NDArray[np.float32]]  # for each slot, its share of the vote: [none + values]
    ovst: NDArray[np.float32]  # logits, [members, pairs]
    pairs: Pairs


def compute_vote_shares(probabilities: NDArray[np.float32]) -> NDArray[np.float32]:
    """Reduce [members, options] to shares of the vote. The mean probability breaks a tie."""
    votes = np.bincount(probabilities.argmax(1), minlength=probabilities.shape[1])
    return np.asarray((votes + probabilities.mean(0)) / (len(probabilities) + 1), np.float32)


class LstmTracker(BaselineTracker):
    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        vocabulary = artifact.parse_file(WORDS, Vocabulary.model_validate_json)
        self.indexer = Indexer(self.ontology, vocabulary)
        self._has_builtin_values = list(map(has_builtin_values, self.schema.slots))
        files = [file for file in artifact.metadata.checksums if file.endswith(".onnx")]
        self._graphs = {file: load_session(artifact, file) for file in files}
        self.members = list(range(len(files) // 2))
        self._jst_values = [[(CLEARED, ""), *values.items()] for values in self.ontology.values]
        self._slot_offsets = list(accumulate(map(len, self._jst_values)))[:-1]

    def run_stages(
        self, memory: bytes, belief: Belief, turn: Turn, hints: Hints
    ) -> Stages[tuple[bytes, Belief]]:
        before = msgspec.msgpack.decode(memory, type=Memory) if memory else Memory()
        yield
        output = self.run_networks(before, turn, belief.turn + 1)
        yield
        if output is None:
            return msgspec.msgpack.encode(before), Belief(
                belief.turn + 1, belief.slots, (), belief.edited
            )
        slots = {}
        for index, slot in enumerate(self.ontology.names):
            if self.routes[slot] == "ovst":
                slots[slot] = self._list_ovst_options(index, output, belief)
            elif self._is_new_prediction(index, before, output.memory, belief):
                slots[slot] = self._list_jst_options(index, output, belief)
        belief = update_belief(belief, slots, hints, self.settings.calibration)
        after = msgspec.msgpack.encode(output.memory)
        return after, Belief(belief.turn + 1, belief.slots, (), belief.edited)

    def rebuild_memory(
        self, turns: Sequence[Turn], belief: Belief, hints: Hints = NO_HINTS
    ) -> bytes:
        memory = Memory()
        for turn_number, turn in enumerate(turns, belief.turn - len(turns) + 1):
            if output := self.run_networks(memory, turn, turn_number):
                memory = output.memory
        return msgspec.msgpack.encode(memory)

    def run_networks(self, memory: Memory, turn: Turn, turn_number: int) -> NetworkOutput | None:
        """Run every network on the turn, or return None if the user was silent."""
        if not (user := turn.get_hypotheses()[0][0].strip()):
            return None
        acts, topic = self._act_extractor.extract_acts(turn, memory.topic)
        candidates = self.indexer.update_candidates(
            memory.candidates, turn.get_system_text(), user, turn_number
        )
        pairs, states = self.indexer.build_pairs(list(candidates)), {}
        words = {"words": np.array(self.indexer.encode_utterance(user), np.int64)}
        ovst_inputs = {
            "acts": np.array(self.indexer.encode_acts(acts), np.int64),
            "candidate_words": pairs.words,
            "candidates": pairs.candidates,
            "slots": pairs.slots,
        }

        def run_graph(file: str, inputs: dict[str, NDArray[np.int64]]) -> NDArray[np.float32]:
            graph = self._graphs[file]
            width = graph.get_inputs()[0].shape[-1]
            state = np.frombuffer(memory.states.get(file) or bytes(4 * width), "<f2")
            scores: NDArray[np.float32]
            scores, state = graph.run(None, inputs | {"state": state.reshape(2, -1).astype("f4")})
            states[file] = state.astype("<f2").tobytes()
            return scores

        jst = np.exp([run_graph(get_graph_name("jst", member), words) for member in self.members])
        ovst = np.array(
            [run_graph(get_graph_name("ovst", m), words | ovst_inputs) for m in self.members]
        )
        shares = [
            compute_vote_shares(probabilities)
            for probabilities in np.split(jst, self._slot_offsets, 1)
        ]
        jst_columns = [int(slot.argmax()) for slot in shares]
        return NetworkOutput(Memory(states, candidates, topic, jst_columns), shares, ovst, pairs)

    def _is_new_prediction(self, index: int, before: Memory, after: Memory, belief: Belief) -> bool:
        """Return whether to apply JST's prediction, which restates the whole state on each turn.

        Applied always, it would undo an edit, and clear slots set before a rebuilt memory starts.
        """
        column = after.jst_columns[index]
        key, _ = self._jst_values[index][column]
        has_changed = column != (before.jst_columns[index] if before.jst_columns else 0)
        if key == DONTCARE or (key != CLEARED and self._has_builtin_values[index]):
            return has_changed
        is_mentioned = after.candidates.get(key) == belief.turn + 1
        return is_mentioned or (has_changed and self.ontology.names[index] not in belief.edited)

    def _list_jst_options(self, index: int, output: NetworkOutput, belief: Belief) -> Options:
        shares, values = output.jst[index], self._jst_values[index]
        changes = [
            Option(values[column][1] or None, by_jst=float(shares[column]))
            for column in np.flatnonzero(shares > NEGLIGIBLE).tolist()
        ]
        return index_options(Option(None), changes, self.ontology.names[index], belief)

    def _list_ovst_options(self, index: int, output: NetworkOutput, belief: Belief) -> Options:
        slot, pairs = self.ontology.names[index], output.pairs
        edit_turn = belief.edited.get(slot, -1)
        keys = {
            pair: key
            for pair in np.flatnonzero(pairs.slots == index).tolist()
            if output.memory.candidates[key := pairs.keys[pairs.candidates[pair]]] > edit_turn
        }
        logits = output.ovst[:, list(keys)] + self.settings.keep_penalty
        keep_share, *shares = compute_vote_shares(normalize_with_keep(logits))
        values = self.ontology.values[index]
        changes = [
            Option(values.get(key) or self.indexer.spellings[key], by_ovst=float(share))
            for key, share in zip(keys.values(), shares, strict=True)
            if share > NEGLIGIBLE
        ]
        return index_options(Option(None, by_ovst=float(keep_share)), changes, slot, belief)
