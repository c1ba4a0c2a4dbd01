"""The network's memory of a dialogue: the latest mentions, each with a vector."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from hyst_models.backends.hyst.candidates import CandidateSource
from hyst_models.decoding.mention import Mention

MAX_MENTIONS = 36
# No mention is older than this many turns, so these turns are enough to rebuild the memory.
MAX_AGE = 12
_MAX_SUMMARIES = 3
# A value that arrives over two turns is read from this many characters of the first.
_MAX_PREVIOUS_TEXT = 120
_QUANTIZATION_SCALE = 127

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[list[Mention], bytes, str]).decode


class Memory(NamedTuple):
    mentions: list[Mention]
    # [mentions, width + rows], in the range -1 to 1: each vector, then its affinity to each row.
    vectors: NDArray[np.float32]
    previous_text: str

    @classmethod
    def unpack(cls, packed: bytes, column_count: int) -> Memory:
        mentions, content, previous_text = _decode(packed) if packed else ([], b"", "")
        vectors = np.frombuffer(content, np.int8).astype(np.float32).reshape(-1, column_count)
        vectors /= _QUANTIZATION_SCALE
        return cls(mentions, vectors, previous_text)

    def pack(self) -> bytes:
        """Serialize the retained mentions, with one byte for each component."""
        kept = select_retained_mentions(self.mentions)
        content = (
            np.rint(self.vectors.take(kept, 0) * _QUANTIZATION_SCALE).astype(np.int8).tobytes()
        )
        mentions = [self.mentions[index] for index in kept]
        return _encode((mentions, content, self.previous_text[-_MAX_PREVIOUS_TEXT:]))


def select_retained_mentions(mentions: Sequence[Mention]) -> list[int]:
    """Return the indexes of the last summaries, and of each speaker's last mention of a value."""
    latest: dict[tuple[str | int, int, int], int] = {}
    summary_count, oldest_turn = 0, mentions[-1].turn - MAX_AGE if mentions else 0
    for index in reversed(range(len(mentions))):
        mention = mentions[index]
        if mention.turn <= oldest_turn or len(latest) == MAX_MENTIONS:
            break
        if mention.features[0] == CandidateSource.SUMMARY:
            if (summary_count := summary_count + 1) <= _MAX_SUMMARIES:
                latest[summary_count, 0, 0] = index
        elif not mention.is_transient:
            latest.setdefault((mention.key, mention.form, mention.speaker), index)
    return sorted(latest.values())
