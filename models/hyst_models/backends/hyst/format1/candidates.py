"""OVST's candidates: the values that a turn mentions, each with its features."""

from bisect import bisect

import numpy as np
from numpy.typing import NDArray

from hyst_models.backends.hyst.format1.disjunctions import find_disjunctions
from hyst_models.backends.hyst.format1.layout import FeatureLayout
from hyst_models.backends.hyst.format1.spans import (
    FORMS_BY_TYPE,
    CandidateSource,
    Form,
    Span,
    find_typed_spans,
)
from hyst_models.backends.hyst.format1.tagging import NAME_PROBABILITY, TaggedSpans, decode_spans
from hyst_models.backends.hyst.tokenizer import TokenizedTurn, TurnTokenizer
from hyst_models.decoding.mention import SYSTEM, USER, Mention
from hyst_models.matching.hints import Hints
from hyst_models.matching.lexicon import Lexicon
from hyst_models.schema import Schema
from hyst_models.slot_types.text import TextType
from hyst_models.text.words import Words

_MAX_TEXT_LENGTH = 100
_LEXICON_SOURCES = {
    "exact": CandidateSource.KNOWN,
    "synonym": CandidateSource.SYNONYM,
    "typo": CandidateSource.TYPO,
}
_HINT_SOURCES = {"exact": CandidateSource.HINT, "typo": CandidateSource.MISSPELT_HINT}
# The bits of the overlap feature.
_OVERLAPS_HINT, _IN_DISJUNCTION, _IN_NAME, _IN_OTHER_VALUE = 1, 2, 4, 8

_normalize_span = TextType().normalize_span


class CandidateExtractor:
    def __init__(
        self, schema: Schema, lexicon: Lexicon, tokenizer: TurnTokenizer, layout: FeatureLayout
    ) -> None:
        self._has_times = any(FORMS_BY_TYPE.get(slot.type) == Form.TIME for slot in schema.slots)
        self._lexicon, self._tokenizer, self._layout = lexicon, tokenizer, layout
        self._source_indexes = {
            source: index
            for source in CandidateSource
            if (index := layout.source_indexes.get(source.name)) is not None
        }

    def find(
        self,
        tokens: TokenizedTurn,
        offsets: tuple[int, int],
        tags: NDArray[np.float32],
        hints: Hints,
        turn_number: int,
    ) -> tuple[list[Mention], list[int], list[int]]:
        """Return the mentions, the index of each one's first token, and that of its last.

        `offsets` locates each side in its speaker's text. `tags` has shape [tokens, 3].
        """
        mentions, starts, ends = [], [], []
        for speaker in (SYSTEM, USER):
            words, first_tokens = tokens.words[speaker], tokens.first_tokens[speaker]
            if not words.keys:
                continue
            tagged = decode_spans(words, tags.take(first_tokens[:-1], 0).tolist())
            names = sorted(span for span, each in tagged.items() if each > NAME_PROBABILITY)
            spans = self._find_text(words, tagged, hints)
            hinted = [span for span in spans if span.source == CandidateSource.HINT]
            spans += self._find_typed(words, speaker, names, hinted)
            if speaker == USER:
                spans += find_disjunctions(words, spans, tagged)
            spans = [span for span in spans if span.source in self._source_indexes]
            for span in spans:
                start, end = words.bounds[span.start][0], words.bounds[span.end - 1][1]
                if end - start > _MAX_TEXT_LENGTH:
                    continue
                mentions.append(
                    Mention(
                        span.value,
                        span.key,
                        span.form,
                        speaker,
                        turn_number,
                        words.text[start:end],
                        self._compute_features(span, spans, tagged, names),
                        span.is_transient,
                        offsets[speaker] + start,
                        offsets[speaker] + end,
                    )
                )
                starts.append(first_tokens[span.start])
                ends.append(first_tokens[span.end] - 1)
        return mentions, starts, ends

    def find_values(self, words: Words, hints: Hints) -> list[str]:
        """Return the values of a user's candidates that are found without the network."""
        spans = self._find_text(words, {}, hints) + self._find_typed(words, USER, [], [])
        return [span.value for span in spans]

    def _find_typed(
        self, words: Words, speaker: int, names: list[tuple[int, int]], hinted: list[Span]
    ) -> list[Span]:
        """Return the times and counts that are no part of a hint. One in a name is transient."""
        return [
            span._replace(is_transient=True) if any(a <= span.start < b for a, b in names) else span
            for span in find_typed_spans(words, speaker)
            if self._has_times or span.form != Form.TIME
            if not any(span.is_part_of(hint) for hint in hinted)
        ]

    def _find_text(self, words: Words, tagged: TaggedSpans, hints: Hints) -> list[Span]:
        """Return the hints, the known values and the tagged spans, in that order of precedence."""
        spans: dict[tuple[int, int, str], Span] = {}
        for start, end, value, key, kind in hints.find(words, tagged, self._tokenizer.is_word):
            spans[start, end, key] = Span(start, end, value, key, _HINT_SOURCES[kind])
        hinted = [(span.start, span.end) for span in spans.values()]
        for start, end, value, key, kind in self._lexicon.find(words):
            spans.setdefault(
                (start, end, key), Span(start, end, value, key, _LEXICON_SOURCES[kind])
            )
        for (start, end), probability in tagged.items():
            if any(first <= start and end <= last for first, last in hinted):
                continue
            key, value = "".join(words.keys[start:end]), _normalize_span(words.span(start, end))
            is_transient = probability < NAME_PROBABILITY
            span = Span(start, end, value, key, CandidateSource.TAGGED, Form.TEXT, is_transient)
            spans.setdefault((start, end, key), span)
        return list(spans.values())

    def _compute_features(
        self, span: Span, spans: list[Span], tagged: TaggedSpans, names: list[tuple[int, int]]
    ) -> tuple[int, ...]:
        """Return the features of `FeatureLayout.mention_offsets`, except for the age."""
        layout = self._layout
        list_position = 0
        for rank, (start, end) in enumerate(names):
            if start < span.end and span.start < end:
                list_position = 1 + 2 * min(rank, 3) + (rank == len(names) - 1)
        magnitude = 0
        if span.form != Form.TEXT and span.source != CandidateSource.DISJUNCTION:
            magnitude = 1 + bisect(layout.magnitude_bounds, int(span.value.partition(":")[0]))
            magnitude += (span.form == Form.TIME) * (len(layout.magnitude_bounds) + 1)
        return (
            self._source_indexes[span.source],
            bisect(layout.tag_probability_bounds, tagged.get((span.start, span.end), 0)),
            list_position,
            _compute_overlap_bits(span, spans),
            magnitude,
        )


def _compute_overlap_bits(span: Span, spans: list[Span]) -> int:
    bits, length = 0, span.end - span.start
    for other in spans:
        if other.start >= span.end or other.end <= span.start or other.key == span.key:
            continue
        other_length = other.end - other.start
        if other.source in _HINT_SOURCES.values():
            bits |= _OVERLAPS_HINT
        elif other.source == CandidateSource.DISJUNCTION:
            bits |= _IN_DISJUNCTION * (other_length > length)
        elif other.source == CandidateSource.TAGGED:
            bits |= _IN_NAME * (other_length > length and not other.is_transient)
        elif other_length >= length and not other.is_transient:
            bits |= _IN_OTHER_VALUE
    return bits
