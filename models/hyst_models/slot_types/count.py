"""The `count` slot type."""

from collections.abc import Iterator
from decimal import Decimal
from enum import IntEnum
from itertools import pairwise
from random import Random

from hyst_models.slot_types.base import ParseContext, Sample, SampleOptions, SlotType, ValueMatch
from hyst_models.slot_types.shifts import apply_shifts
from hyst_models.text.numerals import Numeral, find_amounts, find_speaker_totals
from hyst_models.text.quantities import find_counts
from hyst_models.text.scanning import create_word_set, get_token
from hyst_models.text.words import Words

_WORD_COUNTS = {
    **dict.fromkeys(("alone", "solo", "once"), 1),
    **dict.fromkeys(("both", "twice"), 2),
    **dict.fromkeys(("none", "nobody", "nil", "neither"), 0),
}
_SPEAKER = create_word_set("me myself i")
_POSSESSIVES = create_word_set("my our a an his her their")
_JOINERS = create_word_set("and plus with ,")
_PARTY_WORDS = create_word_set("me myself my no without") | {*_WORD_COUNTS}
_NOT_NOUNS = create_word_set(
    """i it its that thats this the a we im no not thanks thank sorry make just actually wait
    problem worries need preference more less but and please he she they my you"""
)
_MAX_TERMS = 6


class CountVariant(IntEnum):
    NUMERAL = 0
    AMOUNT = 1  # "a couple", "two weeks"
    WITH_SPEAKER = 2  # "me and three friends"
    SUM = 3  # "two adults and one child"
    PARTY = 4  # "just me", "my wife and I"
    NONE = 5  # "none", "no children"


class CountType(SlotType):
    name = "count"
    form = "digits"

    def parse_text(self, words: Words, context: ParseContext) -> list[ValueMatch]:
        counts = find_counts(words)
        amounts = find_amounts(words, counts)
        readings = [(count, CountVariant.NUMERAL) for count in counts]
        readings += [(amount, CountVariant.AMOUNT) for amount in amounts]
        if counts:
            totals = find_speaker_totals(words, counts)
            readings += [(total, CountVariant.WITH_SPEAKER) for total in totals]
            readings += [(total, CountVariant.SUM) for total in _find_sums(words, counts)]
        if not _PARTY_WORDS.isdisjoint(words.keys):
            readings += [
                (party, CountVariant.PARTY if party.value else CountVariant.NONE)
                for party in _find_parties(words, counts)
            ]
        return [
            ValueMatch(start, end, str(value), int(variant))
            for (start, end, value), variant in readings
        ]

    def parse_revisions(
        self, words: Words, current: str, context: ParseContext
    ) -> list[ValueMatch]:
        if not current.isdecimal():
            return []
        return [
            ValueMatch(start, end, str(int(value)), variant)
            for start, end, value, variant in apply_shifts(words, Decimal(current), is_count=True)
            if value >= 0 and value == int(value)
        ]

    def normalize_value(self, value: str) -> str:
        if value.isascii() and value.isdecimal():
            return value.lstrip("0") or "0"
        return self.parse_whole_value(value)

    def generate_sample(self, random: Random, options: SampleOptions) -> Sample:
        from hyst_models.slot_types.sampling.numbers import generate_count

        return generate_count(random, options)

    def generate_revision(
        self, random: Random, current: str, options: SampleOptions
    ) -> Sample | None:
        from hyst_models.slot_types.sampling.shifts import generate_count_shift

        return generate_count_shift(random, int(current), options) if current.isdecimal() else None


def _find_sums(words: Words, counts: list[Numeral]) -> Iterator[Numeral]:
    """Yield the total of each list of counts: "2 adults, 3 children and a baby"."""
    terms = sorted(
        counts
        + [
            Numeral(index, index + 1, 1)
            for index, key in enumerate(words.keys)
            if key in ("a", "an") and get_token(words, index - 1) in ("and", "plus")
        ]
    )
    total, term_count = terms[0], 1
    for previous, term in pairwise(terms):
        if 2 <= term.start - previous.end <= 4 and get_token(words, term.start - 1) in _JOINERS:
            total = Numeral(total.start, term.end, total.value + term.value)
            term_count += 1
            continue
        if 1 < term_count <= _MAX_TERMS:
            yield total
        total, term_count = term, 1
    if 1 < term_count <= _MAX_TERMS:
        yield total


def _find_parties(words: Words, counts: list[Numeral]) -> Iterator[Numeral]:
    """Yield the counts that a text implies by naming people, or the absence of any."""
    counts_by_start = {count.start: count for count in counts}
    end = 0
    for index, key in enumerate(words.keys):
        before, after = get_token(words, index - 1), get_token(words, index + 1)
        if index < end:
            continue
        if key in _WORD_COUNTS:
            yield Numeral(index, index + 1, _WORD_COUNTS[key])
        elif key in ("no", "without") and after.isalpha() and after not in _NOT_NOUNS:
            if after == "one" or index + 1 not in counts_by_start:
                yield Numeral(index, index + 2, 0)
        elif key == "my" and after == "own":
            yield Numeral(index, index + 2, 1)
        elif key in ("me", "myself", "my"):
            if party := _read_party(words, index, counts_by_start):
                end = party.end
                yield party
            elif key == "myself" or (key == "me" and before in ("just", "only", "for")):
                yield Numeral(index - (before in ("just", "only", "by")), index + 1, 1)


def _read_party(words: Words, start: int, counts: dict[int, Numeral]) -> Numeral | None:
    """Read a list of people that includes the speaker: "me, my wife and our two children"."""
    index, total, has_speaker, party = start, 0, False, None
    for term_count in range(1, _MAX_TERMS):
        token = get_token(words, index)
        if token in _SPEAKER and not has_speaker:
            index, total, has_speaker = index + 1, total + 1, True
        elif token in _POSSESSIVES or token == "the" or index in counts:
            index += index not in counts
            if count := counts.get(index):
                index, total = count.end + 1, total + count.value
            else:
                index, total = index + 1, total + 1 + (get_token(words, index) == "parents")
            # One adjective: "my little sister and I".
            is_last = get_token(words, index + 1) not in _JOINERS
            index += get_token(words, index) not in _JOINERS and not is_last and not has_speaker
        else:
            break
        if has_speaker and term_count > 1:
            party = Numeral(start, min(index, len(words.keys)), total)
        if get_token(words, index) not in _JOINERS:
            break
        index += 1 + (get_token(words, index + 1) == "and")
    return party
