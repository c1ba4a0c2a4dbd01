"""The network's memory of a dialogue: a context vector and the latest mentions."""

from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from hyst_models.decoding.mention import Mention
from hyst_models.matching.keys import get_equality_key

MAX_MENTIONS = 20

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[bytes, list[Mention]]).decode


class Memory(NamedTuple):
    context: NDArray[np.float32]  # [1, width]
    mentions: list[Mention]
    vectors: NDArray[np.float32]  # [mentions, width]

    @classmethod
    def unpack(cls, packed: bytes, width: int) -> Memory:
        content, mentions = _decode(packed) if packed else (bytes(2 * width), [])
        rows = np.frombuffer(content, "<f2").astype(np.float32).reshape(-1, width)
        return cls(rows[:1], mentions, rows[1:])

    def pack(self) -> bytes:
        """Serialize the context and the retained mentions, in half precision."""
        retained = _select_retained_mentions(self.mentions)
        rows = np.concatenate([self.context, self.vectors.take(retained, 0)]).astype("<f2")
        return _encode((rows.tobytes(), [self.mentions[index] for index in retained]))


def _select_retained_mentions(mentions: list[Mention]) -> list[int]:
    """Return the indexes of each speaker's last mention of a value."""
    latest: dict[tuple[str, int, int], int] = {}
    for index in reversed(range(len(mentions))):
        mention = mentions[index]
        if not mention.is_transient:
            latest.setdefault(
                (get_equality_key(mention.value), mention.form, mention.speaker), index
            )
    return sorted(list(latest.values())[:MAX_MENTIONS])
