"""The baseline: BERT-base encodes the dialogue so far, as most published trackers do each turn."""

import time
from collections.abc import Sequence

import bert_graph
import numpy as np
from platformdirs import user_cache_path
from tokenizers import Tokenizer, Truncation

from hyst_models.dialogue.turn import Turn
from hyst_models.inference.onnx_session import create_session

MAX_TOKENS = 512
CACHE = user_cache_path("hyst") / "bert-base-uncased-int8-2"


class Baseline:
    def __init__(self) -> None:
        if not CACHE.exists():
            bert_graph.build_graph(CACHE)
        self._graph = create_session((CACHE / bert_graph.GRAPH).read_bytes())
        source = Tokenizer.from_file(CACHE / bert_graph.TOKENIZER)
        source.truncation = Truncation(MAX_TOKENS, direction="left")
        self._tokenizer = source.compile()

    def tokenize_turns(self, dialogue: Sequence[Turn]) -> list[list[int]]:
        """Return, for each turn, the last tokens of the dialogue up to its end."""
        texts = [f"{turn.get_system_text()} {turn.get_hypotheses()[0][0]}" for turn in dialogue]
        return [
            self._tokenizer.encode(" ".join(texts[: index + 1])).ids for index in range(len(texts))
        ]

    def time_encoding(self, ids: list[int]) -> float:
        feed = {"ids": np.array([ids], np.int32)}
        start = time.perf_counter()
        self._graph.run(None, feed)
        return time.perf_counter() - start
