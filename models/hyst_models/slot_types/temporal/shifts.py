"""The grammar of shifts, such as "an hour later" and "push it back a week"."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from hyst_models.slot_types.temporal.line import Line
from hyst_models.slot_types.temporal.periods import Period, find_periods


class RevisionVariant(IntEnum):
    SHIFT = 0
    # "Back" as later, and "forward" or "up" as earlier.
    USUAL_DIRECTION = 1
    OPPOSITE_DIRECTION = 2
    CORRECTION = 3
    OTHER_CORRECTION = 4


class Shift(NamedTuple):
    # Offsets into `Line.text`.
    start: int
    end: int
    period: Period
    sign: int
    variant: RevisionVariant


_SIGNS = {
    **dict.fromkeys(("later", "after", "afterwards", "late", "delay", "postpone", "add"), 1),
    **dict.fromkeys(("delayed", "postponed", "defer", "push", "back", "out"), 1),
    **dict.fromkeys(("earlier", "sooner", "before", "prior", "early", "beforehand"), -1),
    **dict.fromkeys(("forward", "forwards", "up", "ahead", "advance"), -1),
}
_AMBIGUOUS_DIRECTIONS = frozenset(("back", "forward", "forwards", "up", "ahead", "advance"))
_FOLLOWING_DIRECTION = re.compile(
    r"(?:or so )?(later|earlier|sooner|afterwards|beforehand|late|early|back|forwards?|ahead"
    r"|(?:after|before|prior)(?= (?:$|\W|that|then|to that|instead|please|if|would|is|works))) "
)
_PRECEDING_DIRECTION = re.compile(
    r" (?=((?P<direction>later|earlier|sooner|back|forwards?|up|out|ahead|delay(?:ed)?|postponed?"
    r"|defer|advance|push|add) (?:(?:it|that|this|things|(?:the|my|our) \w+) )?(?:by |for )?"
    r"(?:about |around |just )?(?:another )?)$)"
)


def find_shifts(line: Line) -> Iterator[Shift]:
    """Yield each shift in `line`, in both directions if its direction is ambiguous."""
    if line.vocabulary.isdisjoint(_SIGNS):
        return
    for start, end, period, _, _ in find_periods(line):
        if following := _FOLLOWING_DIRECTION.match(line.text, end):
            direction, end = following[1], following.end()
        elif preceding := _PRECEDING_DIRECTION.search(line.get_prefix(start, 6)):
            direction, start = preceding["direction"], start - len(preceding[1])
        else:
            continue
        sign = _SIGNS[direction]
        if direction in _AMBIGUOUS_DIRECTIONS:
            yield Shift(start, end, period, sign, RevisionVariant.USUAL_DIRECTION)
            yield Shift(start, end, period, -sign, RevisionVariant.OPPOSITE_DIRECTION)
        else:
            yield Shift(start, end, period, sign, RevisionVariant.SHIFT)
