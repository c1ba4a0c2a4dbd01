"""The conversion of temporal readings to matches and equality keys."""

from collections.abc import Iterable

from hyst_models.slot_types.base import SlotType, ValueMatch
from hyst_models.slot_types.temporal.line import Line

# The start and end offsets in `Line.text`, the value and the variant.
type Reading = tuple[int, int, str, int]


def collect_matches(line: Line, readings: Iterable[Reading], current: str = "") -> list[ValueMatch]:
    """Keep the first reading of each span and value, unless the value is `current`."""
    variants: dict[tuple[int, int, str], int] = {}
    for start, end, value, variant in readings:
        if value != current:
            variants.setdefault((*line.get_span(start, end), value), int(variant))
    return [ValueMatch(*key, variant) for key, variant in variants.items()]


def get_normalized_key(slot_type: SlotType, value: str) -> str:
    """Return the normal form of `value`. A value that has none is compared without case."""
    try:
        return slot_type.normalize_value(value)
    except ValueError:
        return value.casefold()
