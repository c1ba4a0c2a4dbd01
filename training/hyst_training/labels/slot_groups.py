"""The groups of slots that label preparation and augmentation treat alike."""

from hyst_models.matching.lexicon import has_builtin_values
from hyst_models.schema import Slot


def is_name_slot(slot: Slot) -> bool:
    """Return whether any span can be a value of `slot`, and the values are not personal."""
    return slot.type_class.accepts_spans and not slot.type_class.is_personal


def is_enumerated_slot(slot: Slot) -> bool:
    """Return whether `slot` is closed, with values that come from the schema or the labels."""
    return slot.type_class.is_closed and not has_builtin_values(slot)


def is_parsed_slot(slot: Slot) -> bool:
    """Return whether a label of `slot` is the output of its type's parser."""
    return not (is_name_slot(slot) or slot.type_class.is_closed)
