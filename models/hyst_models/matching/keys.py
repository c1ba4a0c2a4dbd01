"""Keys of a slot's whole value, which may have several items."""

from functools import lru_cache

from hyst_models.slot_types.text import TextType, get_text_key
from hyst_models.text.words import get_key

split_items, join_items = TextType().split_items, TextType().join_items


def get_value_key(value: str) -> str:
    """Return the key by which `value` is matched in text. It ignores all punctuation."""
    return join_items([get_key(item) or item for item in split_items(value)])


# Tells two values apart where `get_value_key` does not: "Cafe 1.50" and "Cafe 150".
get_equality_key = lru_cache(maxsize=10_000)(get_text_key)
