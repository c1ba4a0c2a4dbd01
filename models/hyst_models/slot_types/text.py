"""The `text` slot type."""

import re
import unicodedata

from hyst_models.slot_types.base import SlotType

# The group captures the punctuation that is significant: in "1.50", "A+", "C#", "A*" and "B-".
_PUNCTUATION = re.compile(
    r"((?<=\d)(?:[.:/-](?=\d)|,(?=\d\d?(?!\d)))|[|+%$]|(?<=[a-z])[#*](?!\w)|(?<=\b[abo])-$"
    r"|(?<=\bab)-$)|[\x00-/:-@\[-`{-\x7f]"
)
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")


def get_text_key(value: str) -> str:
    """Return `value` without case, Latin accents, spaces and insignificant punctuation."""
    text = value.casefold().replace("&", "and")
    if not text.isascii():
        text = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
        text = "".join(
            character
            for character in text.replace("–", "-").replace("⁄", "/")
            if character.isascii() or unicodedata.category(character)[0] in "LMNS"
        )
    return _PUNCTUATION.sub(r"\1", text) or value


class TextType(SlotType):
    name = "text"
    accepts_spans = True

    def get_equality_key(self, value: str) -> str:
        return get_text_key(value)
