"""The `email` slot type."""

import re
from collections.abc import Iterator
from enum import IntEnum
from random import Random

from hyst_models.slot_types.base import ParseContext, Sample, SampleOptions, SlotType, ValueMatch
from hyst_models.slot_types.corrections import apply_corrections, has_correction_cue
from hyst_models.slot_types.email_corrections import replace_domain, replace_words, respell_address
from hyst_models.slot_types.email_pieces import (
    CONNECTORS,
    LEAD_INS,
    MAX_LOCAL_PIECES,
    Piece,
    find_pieces,
    join_texts,
    list_pieces,
    read_domain,
)
from hyst_models.text.symbols import scan_previous_text
from hyst_models.text.words import Words

_MAX_LENGTH = 254
_ADDRESS = re.compile(
    r"[a-z0-9_][a-z0-9_%+'-]*(?:\.[a-z0-9_%+'-]+)*"
    r"@(?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?\.)+[a-z]{2,24}"
)
_MAX_LOCAL_WORDS = 4
# A spoken dot, or a typed one that does not end a sentence.
_INNER_DOT = re.compile(r"\.\S|\s\.|\b(?:dot|period|full stop)\b", re.IGNORECASE)


class EmailVariant(IntEnum):
    TYPED = 0
    DICTATED = 1
    # The local part starts at a later word, since the earlier ones may be a lead-in.
    SHORTER = 2
    TWO_TURNS = 3
    RESPELLED = 4  # "jon at example dot com, that's j o h n"


class EmailType(SlotType):
    name = "email"
    form = 'an address such as "a.b@example.org"'
    is_personal = True

    def parse_text(self, words: Words, context: ParseContext) -> list[ValueMatch]:
        if not _INNER_DOT.search(f"{context.previous_text[-_MAX_LENGTH:]} {words.text}"):
            return []
        has_at = "at" in words.keys or "@" in words.text
        if not has_at and not context.previous_text:
            return []
        pieces = find_pieces(words)
        matches = list(_find_addresses(pieces)) if has_at else []
        matches += [
            ValueMatch(match.start, end, value, int(EmailVariant.RESPELLED))
            for match in matches[:_MAX_LOCAL_WORDS]
            for start, end, value, _ in respell_address(words, match.value, match.end)
            if _is_valid(value)
        ]
        if context.previous_text and not any(match.start for match in matches):
            matches += _join_turns(pieces, context.previous_text)
        return matches

    def parse_revisions(
        self, words: Words, current: str, context: ParseContext
    ) -> list[ValueMatch]:
        local, _, domain = current.partition("@")
        matches: list[ValueMatch] = []
        if has_correction_cue(words):
            matches += replace_words(find_pieces(words), current)
            characters = re.sub(r"[\W_]", "", local).upper()
            for match in apply_corrections(words, characters) if current.isascii() else ():
                remaining = iter(match.value.lower())
                text = "".join(next(remaining) if each.isalnum() else each for each in local)
                matches.append(match._replace(value=f"{text}@{domain}"))
        if "dot" in words.keys or re.search(r"\.[a-z]", words.text):
            matches += replace_domain(find_pieces(words), local, domain)
        matches += respell_address(words, current, 0)
        distinct = {match.value: match for match in reversed(matches)}
        return [match for value, match in distinct.items() if value != current and _is_valid(value)]

    def normalize_value(self, value: str) -> str:
        address = value.lower().removeprefix("mailto:")
        return address if _is_valid(address) else self.parse_whole_value(value)

    def generate_sample(self, random: Random, options: SampleOptions) -> Sample:
        from hyst_models.slot_types.sampling.emails import generate_email

        return generate_email(random, options)

    def generate_revision(
        self, random: Random, current: str, options: SampleOptions
    ) -> Sample | None:
        from hyst_models.slot_types.sampling.emails import generate_email_correction

        return generate_email_correction(random, current, options) if _is_valid(current) else None


def _is_valid(address: str) -> bool:
    return len(address) <= _MAX_LENGTH and bool(_ADDRESS.fullmatch(address))


def _find_addresses(pieces: list[Piece]) -> Iterator[ValueMatch]:
    for index, piece in enumerate(pieces):
        if piece.text != "@" or not (end := read_domain(pieces, index + 1)):
            continue
        variant = EmailVariant.DICTATED
        for start in _find_local_starts(pieces, index):
            if all(each.is_attached for each in pieces[start + 1 : end]):
                variant = EmailVariant.TYPED
            if _is_valid(value := join_texts(pieces[start:end])):
                yield ValueMatch(pieces[start].start, pieces[end - 1].end, value, int(variant))
                variant = EmailVariant.SHORTER


def _find_local_starts(pieces: list[Piece], at_index: int) -> list[int]:
    """Return the indexes at which the local part can start, the earliest first."""
    is_typed = pieces[at_index].is_attached
    starts: list[int] = []
    for index in range(at_index - 1, max(at_index - MAX_LOCAL_PIECES, -1), -1):
        piece, following = pieces[index], pieces[index + 1]
        if is_typed and not following.is_attached:
            break
        if piece.text in CONNECTORS or (piece.text in "'%" and is_typed):
            if piece.is_sentence_end:
                break
            continue
        if not piece.text.isalnum() or not piece.text.isascii():
            break
        previous = pieces[index - 1] if index else None
        is_joined = following.text in CONNECTORS or following.is_attached
        is_joined |= bool(previous and previous.text in CONNECTORS and not previous.is_sentence_end)
        if piece.is_word and piece.text in LEAD_INS and not is_joined and starts:
            break
        # A start is never inside a typed token, after a connector or inside a spelled run.
        is_spelled = not piece.is_word and not following.is_word and piece.text != "i"
        if (starts and (following.text in CONNECTORS or following.is_attached or is_spelled)) or (
            starts and following.text.isdecimal()
        ):
            starts.pop()
        starts.append(index)
        if len(starts) > _MAX_LOCAL_WORDS:
            starts.pop()
            break
    return starts[::-1]


def _join_turns(pieces: list[Piece], previous_text: str) -> list[ValueMatch]:
    """Return the addresses that start in `previous_text` and end in this text."""
    head = [
        piece._replace(start=-1, end=-1, is_sentence_end=False)
        for piece in list_pieces(*scan_previous_text(previous_text))[-MAX_LOCAL_PIECES:]
    ]
    while head and head[-1].text in ".,…?!" and head[-1].is_attached:
        head.pop()
    first = 0
    while first < min(len(pieces) - 1, 6) and (
        (pieces[first].is_word and pieces[first].text in LEAD_INS)
        or pieces[first].text in ",'’…"
        or pieces[first].is_sentence_end
    ):
        first += 1
    # A text that starts with its own local part continues nothing, unless a connector joins them.
    tail = pieces[first : first + 2 * MAX_LOCAL_PIECES]
    if not head or not tail:
        return []
    tail[0] = tail[0]._replace(is_attached=False)
    return [
        ValueMatch(tail[0].start, end, value, int(EmailVariant.TWO_TURNS))
        for start, end, value, _ in _find_addresses(head + tail)
        if start < 0 < end
    ][:2]
