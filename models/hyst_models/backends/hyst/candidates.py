"""OVST's candidates that are found without the network: parsed, known, hinted and held values.

The network also points at spans of the turn, and those that it tags become mentions afterwards.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from hyst_models.backends.hyst.queries import SchemaQueries, get_text_key
from hyst_models.backends.hyst.tokenizer import TokenizedTurn, TurnTokenizer
from hyst_models.decoding.mention import SYSTEM, USER, Mention
from hyst_models.dialogue.belief import DONTCARE, Belief
from hyst_models.matching.hints import Hints
from hyst_models.matching.lexicon import Lexicon
from hyst_models.slot_types.base import ParseContext, SlotType
from hyst_models.text.english import STOP_WORDS
from hyst_models.text.words import KeyIndex, Words, get_key, get_word_keys

# `Mention.form` is TEXT_FORM for text, and for a parsed value the first row with its type. For a
# revision it is the negated row of the only slot that can take it.
TEXT_FORM = 0
# A turn's user side and system side each give at most this many candidates.
_MAX_CANDIDATES = 64


class CandidateSource(IntEnum):
    """Artifacts embed these numbers, so a new member goes last."""

    SUMMARY = 0  # The whole turn, as context. No slot can take it.
    SPAN = 1
    KNOWN = 2
    SYNONYM = 3
    TYPO = 4
    HINT = 5
    MISSPELT_HINT = 6
    HELD = 7
    HELD_WORD = 8  # One word of an item in a list.
    PARSED = 9
    REVISED = 10


_LEXICON_SOURCES = {
    "exact": CandidateSource.KNOWN,
    "synonym": CandidateSource.SYNONYM,
    "typo": CandidateSource.TYPO,
}
_HINT_SOURCES = {"exact": CandidateSource.HINT, "typo": CandidateSource.MISSPELT_HINT}
_TRANSIENT_SOURCES = {CandidateSource.HELD, CandidateSource.HELD_WORD, CandidateSource.REVISED}


class Match(NamedTuple):
    """A value in the words from index `start` up to `end`."""

    start: int
    end: int
    value: str
    source: CandidateSource
    # For a typed value, a row with that type.
    row: int = 0
    variant: int = 0


class Candidate(NamedTuple):
    mention: Mention
    first_token: int
    last_token: int


class TurnText(NamedTuple):
    """One window of a turn."""

    tokens: TokenizedTurn
    number: int
    # Where each side's window starts in that speaker's text, in code points.
    offsets: tuple[int, int] = (0, 0)


class CandidateExtractor:
    def __init__(self, queries: SchemaQueries, tokenizer: TurnTokenizer, source_count: int) -> None:
        self._queries, self._tokenizer, self._source_count = queries, tokenizer, source_count
        self._lexicon = Lexicon(queries.schema, tokenizer.is_word)
        first_rows: dict[SlotType, int] = {}
        # By row: the form of the mentions that its type parses.
        self.forms = [TEXT_FORM] + [
            first_rows.setdefault(item_type, row)
            for row, item_type in enumerate(queries.item_types[1:], 1)
        ]
        self._parsers = [
            (row, item_type)
            for item_type, row in first_rows.items()
            if type(item_type).parse_text is not SlotType.parse_text
        ]

    def find(
        self, turn: TurnText, belief: Belief, hints: Hints, context: ParseContext
    ) -> list[Candidate]:
        """Return the turn's summary, then the system's candidates, then the user's."""
        summary = Mention(
            "", "", TEXT_FORM, USER, turn.number, "", (CandidateSource.SUMMARY, 0, 0), False
        )
        candidates = [Candidate(summary, 0, 0)]
        held = self._list_held_items(belief)
        for speaker in (SYSTEM, USER):
            words = turn.tokens.words[speaker]
            if not words.keys:
                continue
            speaker_context = context if speaker == USER else ParseContext(context.now)
            matches = self._find_matches(words, belief, hints, held, speaker_context)
            candidates += [
                self.create_candidate(turn, speaker, match)
                for match in matches[:_MAX_CANDIDATES]
                if match.source < self._source_count
            ]
        return candidates

    def find_values(
        self, words: Words, belief: Belief, hints: Hints, context: ParseContext
    ) -> list[str]:
        """Return the values of the candidates in a user's text."""
        matches = self._find_matches(words, belief, hints, self._list_held_items(belief), context)
        return [match.value for match in matches]

    def create_candidate(self, turn: TurnText, speaker: int, match: Match) -> Candidate:
        words, first_tokens = turn.tokens.words[speaker], turn.tokens.first_tokens[speaker]
        start, end = words.bounds[match.start][0], words.bounds[match.end - 1][1]
        get_equality_key = self._queries.key_functions[match.row] if match.row else get_text_key
        mention = Mention(
            match.value,
            get_equality_key(match.value),
            -match.row if match.source == CandidateSource.REVISED else match.row,
            speaker,
            turn.number,
            words.text[start:end],
            (int(match.source), match.row, match.variant),
            match.source in _TRANSIENT_SOURCES,
            turn.offsets[speaker] + start,
            turn.offsets[speaker] + end,
        )
        return Candidate(mention, first_tokens[match.start], first_tokens[match.end] - 1)

    def _list_held_items(self, belief: Belief) -> tuple[tuple[str, bool], ...]:
        """Return each text item in the belief, and whether it is in a list."""
        queries = self._queries
        return tuple(
            (item, queries.is_list[row])
            for name, held in belief.slots.items()
            if (row := queries.rows.get(name)) and queries.accepts_spans[row]
            if held.value != DONTCARE
            for item in queries.slot_types[row].split_items(held.value)
        )

    def _find_matches(
        self,
        words: Words,
        belief: Belief,
        hints: Hints,
        held: tuple[tuple[str, bool], ...],
        context: ParseContext,
    ) -> list[Match]:
        return [*self._find_text(words, hints, held), *self._find_typed(words, belief, context)]

    def _find_text(
        self, words: Words, hints: Hints, held: tuple[tuple[str, bool], ...]
    ) -> list[Match]:
        matches = [
            Match(start, end, value, _HINT_SOURCES[how])
            for start, end, value, _, how in hints.find(words, (), self._tokenizer.is_word)
        ]
        matches += [
            Match(start, end, value, _LEXICON_SOURCES[how])
            for start, end, value, _, how in self._lexicon.find(words)
        ]
        if held:
            matches += _index_items(held).find(words)
        distinct: dict[tuple[int, int, str], Match] = {}
        for match in matches:
            distinct.setdefault((match.start, match.end, get_text_key(match.value)), match)
        return list(distinct.values())

    def _find_typed(self, words: Words, belief: Belief, context: ParseContext) -> Iterator[Match]:
        queries = self._queries
        for row, item_type in self._parsers:
            for start, end, value, variant in item_type.parse_text(words, context):
                yield Match(start, end, value, CandidateSource.PARSED, row, variant)
        for name, held in belief.slots.items():
            row = queries.rows.get(name, 0)
            if row and held.value != DONTCARE and not queries.is_list[row]:
                revisions = queries.item_types[row].parse_revisions(words, held.value, context)
                for start, end, value, variant in revisions:
                    yield Match(start, end, value, CandidateSource.REVISED, row, variant)


def drop_duplicates(spans: list[Candidate], found: list[Candidate]) -> list[Candidate]:
    """Return the tagged `spans` whose values are not already remembered through `found`."""
    known = {
        (mention.key, mention.speaker)
        for mention, _, _ in found
        if mention.form == TEXT_FORM and not mention.is_transient
    }
    return [span for span in spans if (span.mention.key, span.mention.speaker) not in known]


class _ItemIndex:
    """Finds held items in a text: whole or, for an item in a list, by one of its words."""

    def __init__(self, items: tuple[tuple[str, bool], ...]) -> None:
        self._by_key = {get_key(item): item for item, _ in items}
        self._index = KeyIndex(filter(None, self._by_key))
        self._by_stem: dict[str, list[str]] = {}
        for item, is_in_list in items:
            for key in set(get_word_keys(item)) - STOP_WORDS if is_in_list else ():
                if len(key) > 2:
                    self._by_stem.setdefault(_get_stem(key), []).append(item)

    def find(self, words: Words) -> Iterator[Match]:
        covered: set[int] = set()
        for start, end, key in self._index.find(words.keys):
            covered.update(range(start, end))
            yield Match(start, end, self._by_key[key], CandidateSource.HELD)
        for index, key in enumerate(words.keys if self._by_stem else ()):
            if index not in covered:
                for item in self._by_stem.get(_get_stem(key), ()):
                    yield Match(index, index + 1, item, CandidateSource.HELD_WORD)


_index_items = lru_cache(maxsize=256)(_ItemIndex)


def _get_stem(key: str) -> str:
    return key.removesuffix("s").removesuffix("ing").removesuffix("ed").removesuffix("e")
