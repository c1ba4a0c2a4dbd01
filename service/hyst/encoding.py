"""The bytes of a stored record: a format version, then MessagePack, compressed from format 2.

Every release must read what earlier ones wrote. docs/session-format.md has the rules.
"""

import hashlib
from compression import zstd

from msgspec import DecodeError, msgpack

from hyst.errors import UnreadableRecordError

FORMAT_VERSION = 2

# Byte sequences that most records contain, which a record of 1 KB is too short to learn by itself.
# This is part of format 2: any change makes stored records unreadable.
_DICTIONARY = zstd.ZstdDict(
    b'{"session_id":"","turn":1,"revision":"","model":{"name":"","version":""},"state":{},'
    b'"changed":{"":{"from":null,"to":""}},"requested":[],"slots":{"":{"confidence":0.99,'
    b'"alternatives":[{"value":"","confidence":0.0}],"source":"edit","turn":1,"evidence":'
    b'{"speaker":"user","text":"","start":0,"end":0}}},"intent":null,"intent_confidence":null,'
    b'"missing":[],"acts":[]}'
    b"\x83\xa7request\xd9 \xa8revision\xb8\xabentry_index\xa4body\xa6chosen\xa8position\xa6memory"
    b"\xa6writes\xafprevious_memory\xa6digest\xa5count\xa4edit\xa3asr\xa5score\xabsystem_acts"
    b"\xa3act\xa4slot\xa8dontcare\xa6affirm\xa6negate\xa5thank\xa7goodbye"
    b"\xa4time\xcbA\xa6before\xa6belief\x88\xa4turn\x01\xa5slots"
    b"\x86\xa5value\xaaconfidence\xcb?\xef\xa6source\xa3jst\xa4turn\x01\xa8evidence\xc0"
    b"\xacalternatives\x91\x82\xa5value\xaaconfidence\xcb?\xa6source\xa4both\xa4turn"
    b"\xa6source\xa4ovst\xa4turn\x02\xa8evidence\x84\xa7speaker\xa6system\xa4text"
    b"\xa8evidence\x84\xa7speaker\xa4user\xa4text\xa5start\xc0\xa3end\xc0\xacalternatives\x90"
    b"\xa9requested\x90\xa6edited\x80\xa6intent\xc0\xb1intent_confidence\xc0\xa4acts\x90"
    b"\xa8previous\x80\xa7entries\xa6recent\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b"
    b"\xa5hints\xa0\xadschema_fields\x81\xa7missing\xa5items\xa7changed\x80\xa4turn\x83\xa4user"
    b"\xa6system\xa3now\xb420T00:00:00+00:00\xa5model\x82\xa4name\xa7version\xac"
    b"\xaakey_digest\xd9 ",
    is_raw=True,
)
_compressor = zstd.ZstdCompressor(level=1, zstd_dict=_DICTIONARY.as_digested_dict)


def compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def encode_record(record: object) -> bytes:
    content = _compressor.compress(msgpack.encode(record), zstd.ZstdCompressor.FLUSH_FRAME)
    return bytes([FORMAT_VERSION]) + content


def decode_record[T](stored: bytes | None, record_type: type[T]) -> T:
    version, content = (stored[0], stored[1:]) if stored else (0, b"")
    if version > FORMAT_VERSION:
        raise UnreadableRecordError(
            f"The stored record has format {version}, and this hyst reads formats up to "
            f"{FORMAT_VERSION}. Upgrade hyst, or delete the session."
        )
    try:
        if version > 1:
            content = zstd.decompress(content, zstd_dict=_DICTIONARY)
        return msgpack.decode(content, type=record_type)
    except (zstd.ZstdError, DecodeError, UnicodeDecodeError) as error:
        raise UnreadableRecordError(
            "The stored record is damaged. Delete the session and start again."
        ) from error
