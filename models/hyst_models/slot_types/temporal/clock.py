"""The grammar of clock times. A time is a number of minutes after midnight."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from enum import IntEnum
from typing import NamedTuple

from hyst_models.slot_types.temporal.line import Line
from hyst_models.slot_types.temporal.vocabulary import MONTH, QUANTITY_NOUN

DAY_MINUTES = 24 * 60
HALF_DAY_MINUTES = 12 * 60
NAMED_TIMES = frozenset(("noon", "noonish", "midday", "mid", "midnight"))
# A time on the 12-hour clock takes the reading nearest to the typical time of its part of the day.
PART_MINUTES = {"morning": 6 * 60 - 1, "afternoon": 16 * 60, "evening": 19 * 60, "night": 23 * 60}
# The same for a word elsewhere in the utterance. "Tonight at 4" is not "4 at night".
CUE_MINUTES = {
    **dict.fromkeys(("morning", "breakfast"), PART_MINUTES["morning"]),
    **dict.fromkeys(("lunch", "lunchtime", "afternoon"), PART_MINUTES["afternoon"]),
    **dict.fromkeys(("evening", "dinner", "supper", "tonight", "night"), PART_MINUTES["evening"]),
}
_BUSINESS_DAY_START = 8 * 60

_OFFSET = (
    r"(?:(?:a (?=quarter ))?(?P<offset>half|quarter|5|10|15|20|25|\d\d?(?= min| past))"
    r"(?: min(?:ute)?s?)? "
    r"(?P<direction>past|after|to|until|before|(?<=quarter )of) "
    r"|(?P<half>half) (?=\d\d? ))?"
)
_CLOCK = (
    r"(?:(?P<named>(?:12 (?:o ?clock )?|12:00 )?(?:noon(?:ish)?|mid ?day|mid ?night))"
    r"|(?P<zero>(?:oh|0) (?=\d [0-5]\d |\d00 ))?(?:(?P<packed>\d{3,4})|(?P<hour>\d\d?)"
    r"(?:(?:[:.]| [:;.h] | - (?=0\d|15|2[5-9]|[3-5]\d)| )(?P<minute>[0-5]\d)(?::[0-5]\d)?"
    r"| (?:oh|o|0) (?P<unit>\d))?)) "
    r"(?P<suffix>(?:oh? ?clock|hours|hrs|h|ish|sharp) )?"
    r"(?:(?:\. |in the )?(?P<letter>[ap])m )?"
    r"(?:(?:in the |at |this )?(?P<part>morning|afternoon|evening|(?<=at )night|(?<=the )night"
    r"|(?:(?<=\d[: ]\d\d )|(?<=at \d )|(?<=to \d )|(?<=past \d )|(?<=past \d\d ))night(?! stay)) )?"
)
CLOCK = re.compile(_OFFSET + _CLOCK)
# For "from 5 to 7", where "5 to" is not an offset.
PLAIN_CLOCK = re.compile(_CLOCK)
_YEAR = r"(?:(?:, |- )?(?:19|20)(?: ?\d\d| oh \d) (?![ap]m |hours ))"
_DATE = (
    rf"(?:\d\d?(?:th)? (?:of )?{MONTH} (?!be |have )|{MONTH} (?:the )?\d\d?(?:th)? "
    rf"(?![ap]m |o ?clock |[0-5]\d [ap]m )){_YEAR}?|{MONTH} {_YEAR}"
    rf"|(?:(?:oh )?\d\d? ){{2}}{_YEAR}"
)
_CLOCK_OR_DATE = re.compile(rf"(?<!\S)(?=[\dhqnmojfasd])(?:(?P<date>{_DATE})|{_OFFSET}{_CLOCK})")
_QUANTITY = re.compile(
    rf"(?:(?:to|or|-|and) \d+ )?(?:{QUANTITY_NOUN}|{MONTH}(?! be )) |and a half "
)
_LABEL = re.compile(
    r" (?:room|flight|number|no \.|flat|apartment|gate|platform|table|size|aged?|route|bus|unit"
    r"|extension|ext|party of|which|that|this|the|no|any|another) $"
)


class TimeVariant(IntEnum):
    # The half of the day is stated, or follows from a cue such as "dinner".
    EXPLICIT = 0
    # The half of the day that `get_business_reading` assumes.
    ASSUMED = 1
    OTHER_HALF = 2
    # A bare number, in the half of the day that is cued or assumed.
    BARE = 3
    BARE_OTHER_HALF = 4
    # Counted from `now`: "in 20 minutes".
    FROM_NOW = 5
    # "5 to 7" as 6:55 after "from" or "between", and elsewhere as 5 and 7.
    UNLIKELY = 6


class ClockTime(NamedTuple):
    # Offsets into `Line.text`.
    start: int
    end: int
    # Below `HALF_DAY_MINUTES` if `is_ambiguous`. "24:30" is kept as 1,470.
    minutes: int
    # If True, the expression does not say which half of the day it is in.
    is_ambiguous: bool
    # If True, it is a number with nothing to mark it as a time, as in "at 7".
    is_bare: bool


def format_time(minutes: int) -> str:
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"


def get_minutes(value: str) -> int | None:
    """Return the minutes after midnight of `HH:MM`, or None for any other string."""
    match = re.fullmatch(r"([01][0-9]|2[0-4]):([0-5][0-9])", value)
    return (int(match[1]) * 60 + int(match[2])) % DAY_MINUTES if match else None


def get_nearest_reading(minutes: int, target: int) -> int:
    """Return `minutes` in whichever half of the day is nearer to `target`."""
    earliest = target - HALF_DAY_MINUTES // 2
    return (earliest + (minutes - earliest) % HALF_DAY_MINUTES) % DAY_MINUTES


def get_business_reading(minutes: int) -> int:
    """Return `minutes` in the half of the day that puts it from 08:00 to 19:59."""
    return _BUSINESS_DAY_START + (minutes - _BUSINESS_DAY_START) % HALF_DAY_MINUTES


def flip_half(minutes: int) -> int:
    return (minutes + HALF_DAY_MINUTES) % DAY_MINUTES


class Cues:
    """The words in a line that suggest a half of the day, such as "dinner"."""

    def __init__(self, line: Line, excluded: Collection[str] = ()) -> None:
        self._cues: list[tuple[int, int]] = []
        if not line.vocabulary.isdisjoint(CUE_MINUTES):
            self._cues = [
                (offset, CUE_MINUTES[text])
                for offset, token in zip(line.indices, line.tokens, strict=False)
                if (text := token.text) in CUE_MINUTES
                and text not in excluded
                and not _is_false_cue(line.get_prefix(offset, 1).strip(), text)
            ]

    def get_reading(self, time: ClockTime) -> int | None:
        """Return the reading of `time` under the nearest cue, or None if the line has no cue."""
        index = bisect_left(self._cues, (time.start, 0))
        neighbours = self._cues[max(index - 1, 0) : index + 1]
        if not neighbours:
            return None
        _, target = min(neighbours, key=lambda cue: max(time.start - cue[0], cue[0] - time.end))
        return get_nearest_reading(time.minutes, target)


def _is_false_cue(previous: str, cue: str) -> bool:
    if cue == "night":
        return not previous.endswith("day") and previous not in ("tomorrow", "last", "at")
    return previous == "good"


def list_readings(time: ClockTime, cues: Cues) -> list[tuple[int, int]]:
    """Return each reading of `time` with its `TimeVariant`, the most likely first."""
    if not time.is_ambiguous:
        return [
            (time.minutes % DAY_MINUTES, TimeVariant.BARE if time.is_bare else TimeVariant.EXPLICIT)
        ]
    cued = cues.get_reading(time)
    minutes = get_business_reading(time.minutes) if cued is None else cued
    if time.is_bare:
        return [(minutes, TimeVariant.BARE), (flip_half(minutes), TimeVariant.BARE_OTHER_HALF)]
    variant = TimeVariant.ASSUMED if cued is None else TimeVariant.EXPLICIT
    return [(minutes, variant), (flip_half(minutes), TimeVariant.OTHER_HALF)]


def read_clock(match: re.Match[str]) -> ClockTime | None:
    """Return the time in a match of `CLOCK` or `PLAIN_CLOCK`, or None if it is out of range."""
    groups = match.groupdict()
    offset = groups.get("offset") or groups.get("half") or "0"
    shift = {"half": 30, "quarter": 15}.get(offset) or int(offset)
    if shift > 59:
        return None
    if groups.get("direction") in ("to", "until", "before", "of"):
        shift = -shift
    start, end = match.span()
    if named := groups["named"]:
        minutes = shift + (0 if named.endswith("night") else HALF_DAY_MINUTES)
        return ClockTime(start, end, minutes % DAY_MINUTES, False, False)
    packed = groups["packed"]
    digits = packed[:-2] if packed else groups["hour"]
    hour = int(digits)
    minute = int(packed[-2:] if packed else groups["minute"] or groups["unit"] or 0)
    if hour > 24 or minute > 59:
        return None
    minutes = hour * 60 + minute + shift
    is_ambiguous = False
    if hour > 12 or (hour == 0 and groups["letter"] != "p"):
        minutes = minutes % DAY_MINUTES if shift else minutes
    elif groups["letter"]:
        minutes += (hour % 12 - hour) * 60 + (HALF_DAY_MINUTES if groups["letter"] == "p" else 0)
        minutes %= DAY_MINUTES
    elif groups["part"]:
        minutes = get_nearest_reading(minutes, PART_MINUTES[groups["part"]])
    elif digits[0] != "0" and not groups["zero"]:
        minutes, is_ambiguous = minutes % HALF_DAY_MINUTES, True
    return ClockTime(start, end, minutes, is_ambiguous, match[0][:-1].isdecimal())


def find_clock_times(line: Line) -> Iterator[ClockTime]:
    """Yield the times in `line`. "5 to 7" yields 6:55, then 5 and 7."""
    if not line.has_number and NAMED_TIMES.isdisjoint(line.vocabulary):
        return
    position = 0
    while match := _CLOCK_OR_DATE.search(line.text, position):
        position = match.end()
        if match["date"]:
            continue
        matches: list[re.Match[str] | None] = [match]
        if (match["offset"] or "").isdecimal() and match["direction"] != "past":
            matches.append(PLAIN_CLOCK.match(line.text, match.start(), match.end("offset") + 1))
            position = match.end("direction") + 1
        yield from filter(None, map(read_clock, filter(None, matches)))


def is_quantity(line: Line, time: ClockTime) -> bool:
    """Return whether the words around `time` make it a quantity, a label or a year."""
    text = line.text[time.start : time.end]
    if re.fullmatch(r"(?:\d+ to )?[1-9]\d?(?:\.\d+)? (?:hours|hrs|h) ", text):
        return True
    if re.fullmatch(r"(?:19|20)\d\d ", text) and (
        time.minutes % 5 or line.get_prefix(time.start, 1) in (" in ", " since ", " year ")
    ):
        return True
    if ":" in text or not re.fullmatch(r"[\d. ]+(?:to \d+ )?", text):
        return False
    return bool(
        _QUANTITY.match(line.text, time.end)
        or (time.is_bare and _LABEL.search(line.get_prefix(time.start, 2)))
    )
