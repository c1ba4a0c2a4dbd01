"""Labels as people write them, normalized to the form that training and scoring compare."""

import re
import unicodedata
from functools import lru_cache

from hyst_models.dialogue.belief import DONTCARE
from hyst_models.dialogue.turn import MAX_VALUE
from hyst_models.text.words import get_key

Label = str | list[str]

_SPREADSHEET_ERROR = re.compile(
    r"#(?:N/A|NAME\?|(?:DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC|ERROR|FIELD|BLOCKED|UNKNOWN)!)"
    r"|#GETTING_DATA|#{5,}|Err:5\d\d"
)


def normalize_value(value: object) -> str:
    """Return `value` as text, or "" for an unset slot. Raise `ValueError` if it is no value."""
    if isinstance(value, str):
        return _normalize_text(value)
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        # A table with gaps exports the count 4 as 4.0.
        return _normalize_text(str(value).removesuffix(".0"))
    kind = "a list" if isinstance(value, list) else "an object"
    raise ValueError(f"{kind} is not a value. Write the value as text")


def normalize_label(label: object) -> Label:
    """Return one value, or a list of its spellings. Either is empty for an unset slot."""
    if isinstance(label, list):
        return list(dict.fromkeys(filter(None, map(normalize_value, label))))
    return normalize_value(label)


# A state repeats its labels on every later turn.
@lru_cache(maxsize=16384)
def _normalize_text(text: str) -> str:
    text = unicodedata.normalize("NFC", text)
    text = "|".join(" ".join(part.split()) for part in text.split("|"))
    if len(text) > MAX_VALUE:
        raise ValueError(f"a value has at most {MAX_VALUE} characters. Shorten this one")
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise ValueError(f"{text!r} is a spreadsheet error, not a value. Correct the cell")
    return DONTCARE if get_key(text) in (DONTCARE, "donotcare") else text
