"""Identifier masks: `A` is a letter, `9` a digit, `X` either, and any other character a literal."""

import re

from hyst_models.text.symbols import OH

MAX_MASK_LENGTH = 64
_CLASSES = {"A": f"[A-Z{OH}]", "9": f"[0-9O{OH}]", "X": f"[A-Z0-9{OH}]"}


def check_mask(mask: str) -> str:
    """Return `mask`, or raise `ValueError` if it can lay out no identifier."""
    if _CLASSES.keys().isdisjoint(mask):
        raise ValueError(
            f"the mask {mask!r} has no placeholder. Use A for a letter, 9 for a digit and X for "
            'either, as in "AA99 AAA"'
        )
    if len(mask) > MAX_MASK_LENGTH or not mask.isascii() or not mask.isprintable() or "|" in mask:
        raise ValueError(
            f'a mask has at most {MAX_MASK_LENGTH} printable ASCII characters, and no "|"'
        )
    return mask


class Mask:
    def __init__(self, mask: str) -> None:
        self._mask = mask
        self.max_length = sum(map(str.isalnum, mask))
        self.min_length = sum(map(_CLASSES.__contains__, mask))
        self.has_digits = "9" in mask
        # A caller can omit the literals, as in "4821" for "INV-9999", but only all of them.
        self._patterns = [
            re.compile("".join(_get_pattern(character, has_literals) for character in mask))
            for has_literals in (True, False)
        ]

    def lay_out(self, characters: str) -> str:
        """Return the identifier for `characters`, which has no separators, or "" if none fits."""
        match = self._patterns[len(characters) == self.min_length].fullmatch(characters)
        if not match:
            return ""
        given = iter(match.groups())
        output = ""
        for placeholder in self._mask:
            if placeholder not in _CLASSES:
                output += placeholder.upper()
            elif placeholder == "9":
                output += next(given).upper().replace("O", "0")
            else:
                output += next(given).replace(OH, "O" if placeholder == "A" else "0")
        return output


def _get_pattern(character: str, has_literals: bool) -> str:
    if character in _CLASSES:
        return f"({_CLASSES[character]})"
    if not (has_literals and character.isalnum()):
        return ""
    return f"[0O{OH}]" if character in "0Oo" else character.upper()
