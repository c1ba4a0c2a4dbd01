"""Values given as alternatives, such as "thai, greek or indian"."""

from collections.abc import Iterator
from itertools import islice, pairwise

from hyst_models.backends.hyst.format1.spans import CandidateSource, Form, Span
from hyst_models.backends.hyst.format1.tagging import NAME_PROBABILITY, TaggedSpans
from hyst_models.matching.keys import join_items
from hyst_models.text.english import DISJUNCTIONS
from hyst_models.text.words import Words

_MAX_CONNECTIVES = 4
_MAX_CHAINS_PER_CONNECTIVE = 8
_MAX_CHAIN_LENGTH = 4
# The number of words that may separate an alternative from its connective.
_MAX_GAP = 3


def find_disjunctions(words: Words, spans: list[Span], tagged: TaggedSpans) -> list[Span]:
    """Return a span for each chain of alternatives in `spans`, with its values in text order."""
    connectives = [i for i, word in enumerate(words.written) if word.lower() in DISJUNCTIONS]
    if not connectives:
        return []
    items = [
        span
        for span in spans
        if span.source != CandidateSource.TOTAL
        and (
            span.source != CandidateSource.TAGGED or tagged[span.start, span.end] > NAME_PROBABILITY
        )
    ]
    items = [
        span
        for span in items
        if not any(span.form == other.form and span.is_part_of(other) for other in items)
    ]
    names = [span for span in items if tagged.get((span.start, span.end), 0) > NAME_PROBABILITY]

    def skips_name(left: Span, right: Span) -> bool:
        return left in names and any(left.end <= name.start < right.start for name in names)

    disjunctions: dict[str, Span] = {}
    for connective in connectives[-_MAX_CONNECTIVES:]:
        for chain in islice(_list_chains(words, items, connective), _MAX_CHAINS_PER_CONNECTIVE):
            if all(a.key != b.key and not skips_name(a, b) for a, b in pairwise(chain)):
                key = join_items([span.key for span in chain])
                disjunctions[key] = Span(
                    chain[0].start,
                    chain[-1].end,
                    join_items([span.value for span in chain]),
                    key,
                    CandidateSource.DISJUNCTION,
                    chain[0].form,
                    is_transient=True,
                )
    return list(disjunctions.values())


def _list_chains(words: Words, items: list[Span], connective: int) -> Iterator[list[Span]]:
    for left in (span for span in items if 0 <= connective - span.end <= _MAX_GAP):
        compatible = [
            span
            for span in items
            if span.form == left.form and (left.form != Form.TIME or span.source == left.source)
        ]
        for right in (span for span in compatible if 0 <= span.start - connective - 1 <= _MAX_GAP):
            chain = [left, right]
            yield chain
            while len(chain) < _MAX_CHAIN_LENGTH:
                separator = chain[0].start - 1
                preceding = [span for span in compatible if span.end == separator]
                if not preceding or words.word(separator) not in (",", *DISJUNCTIONS):
                    break
                chain = [min(preceding), *chain]
                yield chain
