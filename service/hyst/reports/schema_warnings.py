"""Warnings about a schema that the base model has to track without training."""

from collections import defaultdict
from collections.abc import Iterable

from hyst_models.backends.hyst.queries import infer_type
from hyst_models.schema import Schema, Slot
from hyst_models.text.english import ARTICLES
from hyst_models.text.words import get_word_keys


def list_schema_warnings(schema: Schema) -> list[str]:
    """Describe each group of slots, or of intents, that differ only in their names."""
    slots = list(map(infer_type, schema.slots))
    slot_groups = _find_duplicates((slot.name, _get_signature(schema, slot)) for slot in slots)
    intent_groups = _find_duplicates(
        (each.name, _get_keywords(each.description, *each.examples)) for each in schema.intents
    )
    return [
        f"The {noun} {', '.join(names[:-1])} and {names[-1]} {reason}, so the model may confuse "
        "them. Give each a description that tells it from the others."
        for noun, reason, groups in (
            ("slots", "have the same type and no distinct descriptions", slot_groups),
            ("intents", "have no distinct descriptions or examples", intent_groups),
        )
        for names in groups
    ]


def _get_signature(schema: Schema, slot: Slot) -> object:
    """Return everything but the name by which the model can tell `slot` from another."""
    return (
        slot.type_class,
        slot.mask,
        schema.get_domain(slot.name),
        frozenset(map(str.casefold, slot.values)),
        _get_keywords(slot.description, *slot.nouns),
        # Example dates or numbers fit any slot of their type.
        _get_keywords(*slot.examples) if slot.type_class.accepts_spans else (),
    )


def _get_keywords(*texts: str) -> tuple[str, ...]:
    return tuple(key for key in get_word_keys(" ".join(texts)) if key and key not in ARTICLES)


def _find_duplicates(signatures: Iterable[tuple[str, object]]) -> list[list[str]]:
    groups: defaultdict[object, list[str]] = defaultdict(list)
    for name, signature in signatures:
        groups[signature].append(name)
    return [names for names in groups.values() if len(names) > 1]
