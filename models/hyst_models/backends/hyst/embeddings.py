"""The frozen word embeddings, in four bits a component."""

import io
from typing import Self

import numpy as np
from numpy.typing import NDArray

# The 16 levels with the least squared error for a standard normal variable (Lloyd-Max).
_POSITIVE_LEVELS = np.array([0.128, 0.388, 0.657, 0.942, 1.256, 1.618, 2.069, 2.733], np.float32)
_LEVELS = np.concatenate([-_POSITIVE_LEVELS[::-1], _POSITIVE_LEVELS])
# Each byte's two levels.
_PAIRS = np.stack([np.repeat(_LEVELS, 16), np.tile(_LEVELS, 16)], 1)


class WordEmbeddings:
    """A word's embedding is `mean + scales[id] * levels[codes[id]]`."""

    def __init__(
        self, codes: NDArray[np.uint8], scales: NDArray[np.float32], mean: NDArray[np.float32]
    ) -> None:
        self.codes, self.scales, self.mean = codes, scales, mean

    @classmethod
    def quantize(cls, table: NDArray[np.float32]) -> Self:
        mean = table.mean(0)
        centred = table - mean
        scales = np.sqrt((centred**2).mean(1, keepdims=True)) + 1e-8
        codes = np.searchsorted((_LEVELS[1:] + _LEVELS[:-1]) / 2, centred / scales)
        return cls((codes[:, ::2] * 16 + codes[:, 1::2]).astype(np.uint8), scales, mean)

    @classmethod
    def load(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content)) as arrays:
            return cls(arrays["codes"], arrays["scales"], arrays["mean"])

    def dump(self) -> bytes:
        np.savez(content := io.BytesIO(), codes=self.codes, scales=self.scales, mean=self.mean)
        return content.getvalue()

    def get_centred(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        """Return the embeddings of `ids` without `mean`, with shape [len(ids), width]."""
        levels = _PAIRS.take(self.codes.take(ids, 0), 0).reshape(len(ids), -1)
        centred: NDArray[np.float32] = levels * self.scales.take(ids, 0)
        return centred
