"""Times as the models of artifact format 1 take them."""

import re
from typing import Literal, NamedTuple

from hyst_models.slot_types.temporal.clock import (
    NAMED_TIMES,
    Cues,
    find_clock_times,
    flip_half,
    get_business_reading,
)
from hyst_models.slot_types.temporal.line import build_line
from hyst_models.text.numerals import Numeral
from hyst_models.text.words import Words

# These models were trained with one reading of "12:30", and without these cues.
_HOUR_TWELVE = re.compile(r"(?:^|[a-z] )12(?:\D|\d\d )")
_UNTRAINED_CUES = ("night", "lunchtime")


class Time(NamedTuple):
    """One reading of a time. `start` and `end` are word indices."""

    start: int
    end: int
    value: str
    guess: Literal["am", "pm"] | None
    is_bare: bool


def find_times(words: Words, numerals: list[Numeral]) -> list[Time]:
    """Return every reading of every time in `words`."""
    if (
        not numerals
        and NAMED_TIMES.isdisjoint(words.keys)
        and not any(map(str.isdecimal, words.keys))
    ):
        return []
    line = build_line(words, numerals)
    cues = Cues(line, _UNTRAINED_CUES)
    found = []
    for time in find_clock_times(line):
        readings: list[tuple[int, Literal["am", "pm"] | None]] = [(time.minutes, None)]
        if time.is_ambiguous:
            if _HOUR_TWELVE.search(line.text[time.start : time.end]):
                readings = [(get_business_reading(time.minutes), None)]
            elif (cued := cues.get_reading(time)) is not None:
                readings = [(cued, None)]
            else:
                readings = [(time.minutes, "am"), (flip_half(time.minutes), "pm")]
        start, end = line.get_span(time.start, time.end)
        # These models were trained on labels such as "24:30", so the hour is not wrapped.
        found += [
            Time(start, end, f"{minutes // 60:02}:{minutes % 60:02}", guess, time.is_bare)
            for minutes, guess in readings
        ]
    return found
