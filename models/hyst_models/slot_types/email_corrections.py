"""Corrections of a part of an email address."""

import re
from collections.abc import Iterator
from enum import IntEnum

from rapidfuzz import fuzz

from hyst_models.slot_types.base import ValueMatch
from hyst_models.slot_types.email_pieces import (
    CONNECTORS,
    LEAD_INS,
    MAX_LOCAL_PIECES,
    Piece,
    join_texts,
    read_domain,
)
from hyst_models.slot_types.spellings import find_spellings
from hyst_models.text.words import Words

_MAX_REPLACED_PIECES = 6
_MIN_SIMILARITY = 55


class EmailRevisionVariant(IntEnum):
    """Continues `CorrectionVariant`."""

    WORD = 4  # "dot org, not dot com"
    DOMAIN = 5  # "it's at example dot org"
    RESPELLED = 6  # "that's g r e e n e"


def respell_address(words: Words, address: str, start: int) -> list[ValueMatch]:
    """Return `address` with the first spelling from index `start` in place of a similar word."""
    spelling = next((each for each in find_spellings(words) if each.start >= start), None)
    if not spelling or not (letters := "".join(spelling.parts)).isalpha():
        return []
    parts = re.finditer("[a-z]+", address.rpartition(".")[0])
    part = max(parts, key=lambda match: fuzz.ratio(match[0], letters), default=None)
    if not part or letters in part[0][:-2] or letters in part[0][2:]:
        return []
    if not _MIN_SIMILARITY <= fuzz.ratio(part[0], letters) < 100:
        return []
    value = address[: part.start()] + letters + address[part.end() :]
    return [ValueMatch(spelling.start, spelling.end, value, int(EmailRevisionVariant.RESPELLED))]


def replace_words(pieces: list[Piece], current: str) -> Iterator[ValueMatch]:
    """Yield the readings of "X, not Y", where Y is a part of `current`."""
    for index, piece in enumerate(pieces):
        if piece.text != "not" and not (piece.text == "of" and pieces[index - 1].text == "instead"):
            continue
        new_end = index - (piece.text == "of")
        new_end -= new_end > 0 and pieces[new_end - 1].text == ","
        old_start = index + 1
        old_start += [each.text for each in pieces[old_start : old_start + 1]] in (["a"], ["an"])
        for old_end in range(min(old_start + _MAX_REPLACED_PIECES, len(pieces)), old_start, -1):
            old = join_texts(pieces[old_start:old_end])
            if pieces[old_end - 1].is_sentence_end or (len(old) == 1 and old.isalnum()):
                continue
            pattern = (
                rf"(?<![a-z]){re.escape(old)}(?![a-z])" if old[0].isalnum() else re.escape(old)
            )
            if not (found := [*re.finditer(pattern, current)]):
                continue
            # A connector occurs in the local part first, and any other text last in the domain.
            match = found[0 if old in CONNECTORS else -1]
            new_start = _find_replacement_start(pieces, new_end, old)
            if new_start < new_end:
                new = join_texts(pieces[new_start:new_end])
                yield ValueMatch(
                    pieces[new_start].start,
                    pieces[old_end - 1].end,
                    current[: match.start()] + new + current[match.end() :],
                    int(EmailRevisionVariant.WORD),
                )
            break


def _find_replacement_start(pieces: list[Piece], end: int, old: str) -> int:
    """Return the start of the pieces before `end` that have the same shape as `old`."""
    start = max(end - 1, 0)
    if old in CONNECTORS:
        return start
    # Spelled letters, and the further labels of "dot co dot uk".
    while start and end - start < MAX_LOCAL_PIECES:
        previous = pieces[start - 1]
        is_spelled = not previous.is_word and not pieces[start].is_word and previous.text.isalnum()
        if is_spelled or (previous.text in CONNECTORS and not previous.is_sentence_end):
            start -= 1
        elif pieces[start].text in CONNECTORS and previous.text.isalnum():
            if previous.text in LEAD_INS or (old[0] == "." and previous.text not in ("co", "com")):
                break
            start -= 1
        else:
            break
    return start + (pieces[start].text == "." and old[0] != ".")


def replace_domain(pieces: list[Piece], local: str, domain: str) -> Iterator[ValueMatch]:
    """Yield the reading of a domain, or of its suffix, that has no local part before it."""
    for index, piece in enumerate(pieces):
        previous = pieces[index - 1] if index else None
        if previous and (piece.is_attached or previous.text not in {*LEAD_INS, ",", "in"}):
            continue
        if (previous and previous.text == "not") or piece.text not in ("@", "."):
            continue
        start = index + (piece.text == "@")
        name = [] if piece.text == "@" else [piece._replace(text=domain.partition(".")[0])]
        tail = name + pieces[start : start + MAX_LOCAL_PIECES]
        if end := read_domain(tail, 0):
            value = f"{local}@{join_texts(tail[:end])}"
            yield ValueMatch(
                piece.start, tail[end - 1].end, value, int(EmailRevisionVariant.DOMAIN)
            )
