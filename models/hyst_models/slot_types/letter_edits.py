"""Corrections of one letter of a name: "Sara with an H"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hyst_models.text.scanning import cache_last_scan, get_token
from hyst_models.text.words import Words

_MAX_EDITS = 2
# For "with a K": the letters that the given ones usually replace.
_HOMOPHONES = {
    **{
        "c": ("k", "s"),
        "k": ("c",),
        "s": ("z", "c"),
        "z": ("s",),
        "i": ("y", "e"),
        "y": ("i", "ie"),
    },
    **{"f": ("ph",), "ph": ("f", "v"), "v": ("ph",), "j": ("g",), "g": ("j",), "ie": ("y",)},
    **{"e": ("a", "o", "i"), "a": ("e",), "o": ("e",)},
}


class LetterEdit(NamedTuple):
    """A phrase such as "with an H", "with two Ls" or "without the E"."""

    start: int
    end: int
    letters: str
    is_removal: bool

    def apply(self, name: list[str]) -> Iterator[list[str]]:
        """Yield `name` with the edit made to its last word, then to its first."""
        for index in dict.fromkeys((len(name) - 1, 0)):
            if word := self._edit_word(name[index].lower()):
                yield [*name[:index], word, *name[index + 1 :]]

    def _edit_word(self, word: str) -> str:
        letters = self.letters
        if self.is_removal:
            head, found, tail = word.rpartition(letters)
            return head + tail if found and head else ""
        if len(letters) == 2 and letters[0] == letters[1]:
            head, found, tail = word.rpartition(letters[0])
            return head + letters + tail if found and head and letters not in word else ""
        if letters in word[-2:] or word.startswith(letters):
            return ""
        if letters == "h" and word.startswith("jon"):
            return f"joh{word[2:]}"
        if letters == "h" or (letters == "e" and not re.search("[ao]n$(?<=.{5})", word)):
            return word + letters
        for old in _HOMOPHONES.get(letters, ()):
            head, found, tail = word.partition(old) if old in "ck" else word.rpartition(old)
            if found:
                return head + letters + tail
        return ""


@cache_last_scan
def find_letter_edits(words: Words) -> list[LetterEdit]:
    edits = []
    for index, key in enumerate(words.keys):
        if key not in ("with", "without"):
            continue
        determiner, letters = get_token(words, index + 1), get_token(words, index + 2)
        end = index + 3
        if determiner in ("two", "double", "2"):
            letters = letters[:1] * 2 if letters[1:] in ("", "s") else ""
            end += 2 * (get_token(words, end) in ("'", "’") and get_token(words, end + 1) == "s")
        elif determiner not in ("a", "an", "the", "no", "one") or letters[1:] not in ("", "h", "e"):
            continue
        elif len(get_token(words, end)) == 1 and words.keys[end]:
            letters, end = letters + words.keys[end], end + 1
        if letters.isalpha():
            is_removal = key == "without" or determiner in ("no", "one")
            edits.append(LetterEdit(index, end, letters, is_removal))
    return edits[:_MAX_EDITS]
