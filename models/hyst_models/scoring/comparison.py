"""Comparison of predicted values with labels."""

import unicodedata
from collections.abc import Mapping

from hyst_models.corpus.dialogue import get_spellings
from hyst_models.dialogue.belief import DONTCARE
from hyst_models.dialogue.labels import Label

OPERATIONS = ("set", "change", "clear", "dontcare")


def fold_text(text: str) -> str:
    """Return `text` without the differences that scoring ignores: case and Unicode composition."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def is_correct(value: str | None, label: Label | None) -> bool:
    """Return whether `value` is one of the label's spellings. None means unset."""
    if not value or not label:
        return not value and not label
    return value == label or fold_text(value) in map(fold_text, get_spellings(label))


def is_state_correct(state: Mapping[str, str], labels: Mapping[str, Label]) -> bool:
    """Strict joint goal: every slot is correct, and none is missing or extra."""
    return all(is_correct(state.get(slot), labels.get(slot)) for slot in {*state, *labels})


def classify_operation(before: Label | None, after: Label | None) -> str | None:
    """Return one of `OPERATIONS`, or None if the value is unchanged or only respelt."""
    if not after:
        return "clear" if before else None
    if any(is_correct(spelling, before) for spelling in get_spellings(after)):
        return None
    if is_correct(DONTCARE, after):
        return "dontcare"
    return "change" if before else "set"
