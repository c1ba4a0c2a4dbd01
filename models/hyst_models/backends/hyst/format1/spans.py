"""Candidate spans, and the times and counts that format 1 parses."""

from enum import IntEnum, auto
from typing import NamedTuple

from hyst_models.decoding.mention import USER
from hyst_models.slot_types.count import CountType
from hyst_models.slot_types.temporal.format1_times import find_times
from hyst_models.slot_types.text import TextType
from hyst_models.slot_types.time import TimeType
from hyst_models.text.numerals import find_amounts, find_numerals, find_totals
from hyst_models.text.quantities import find_counts
from hyst_models.text.words import Words


class Form(IntEnum):
    """Which slots can take a candidate. Sessions store these numbers."""

    TEXT = 0
    TIME = 1
    COUNT = 2


# A slot of any other type takes only the values that the schema lists for it.
FORMS_BY_TYPE: dict[str | None, Form] = {
    None: Form.TEXT,
    TextType.name: Form.TEXT,
    TimeType.name: Form.TIME,
    CountType.name: Form.COUNT,
}


class CandidateSource(IntEnum):
    """How a candidate was found. `FeatureLayout` maps the names to embedding rows."""

    KNOWN = auto()
    SYNONYM = auto()
    TYPO = auto()
    HINT = auto()
    MISSPELT_HINT = auto()
    TAGGED = auto()
    NUMBER = auto()
    TOTAL = auto()
    TIME = auto()
    TIME_IF_AM = auto()
    TIME_IF_PM = auto()
    DISJUNCTION = auto()


_TIME_SOURCES = {
    None: CandidateSource.TIME,
    "am": CandidateSource.TIME_IF_AM,
    "pm": CandidateSource.TIME_IF_PM,
}


class Span(NamedTuple):
    """A value in the words from index `start` up to `end`."""

    start: int
    end: int
    value: str
    # `get_value_key(value)`.
    key: str
    source: CandidateSource
    form: Form = Form.TEXT
    # If True, the span is not stored in `Memory.mentions`.
    is_transient: bool = False

    def is_part_of(self, other: Span) -> bool:
        return other.start <= self.start and self.end <= other.end and self[:2] != other[:2]


def find_typed_spans(words: Words, speaker: int) -> list[Span]:
    """Return the times and counts in `words`, in their normal forms."""
    spans, time_indexes = [], set[int]()
    for start, end, value, meridiem, is_bare in find_times(words, find_numerals(words)):
        if speaker == USER or not is_bare:
            key = value.replace(":", "")
            spans.append(Span(start, end, value, key, _TIME_SOURCES[meridiem], Form.TIME, is_bare))
        if ":" in words.span(start, end):
            time_indexes.update(range(start, end))
    counts = [count for count in find_counts(words) if count.start not in time_indexes]
    for start, end, count in counts + find_amounts(words, counts):
        spans.append(Span(start, end, str(count), str(count), CandidateSource.NUMBER, Form.COUNT))
    for start, end, total in find_totals(words, counts) if speaker == USER else ():
        spans.append(
            Span(start, end, str(total), str(total), CandidateSource.TOTAL, Form.COUNT, True)
        )
    return spans
