"""Partial corrections of a string of characters: "the last digit is a 1", "a B, not a D"."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from hyst_models.slot_types.base import ValueMatch
from hyst_models.text.scanning import cache_last_scan, create_word_set, is_attached
from hyst_models.text.symbols import OH, Kind, Symbol, find_symbols
from hyst_models.text.words import Words

ORDINAL_WORDS = (
    *("first", "second", "third", "fourth", "fifth", "sixth"),
    *("seventh", "eighth", "ninth", "tenth", "eleventh", "twelfth"),
)
_CUES = create_word_set(
    """last final penultimate end ends ending finishes start starts starting begins beginning front
    not instead rather than change swap replace should"""
).union(ORDINAL_WORDS)
_MAX_MATCHES = 8

# The patterns match a line of tokens, in which a run of dictated characters is `<AB1>`.
_NEW, _OLD = r"(?:an? )?<(?P<new>\w+)> ", r"(?:an? |the )?<(?P<old>\w+)> "
_LINK = r"(?:(?:is|are|was|were|s|'|’|should|be|to|actually|really|wrong|it|its|,|:|meant|needs) )*"
_NOUN = r"(?:(?P<noun>digit|number|letter|character|figure|bit|part|<1>)s? )"
_POSITION = re.compile(
    rf"(?:(?P<from_end>second|third|next) (?:- )?(?:(?:to|from) (?:the )?(?:- )?)?(?:last|end) "
    rf"|(?P<ordinal>last|final|penultimate|{'|'.join(ORDINAL_WORDS)}) )"
    rf"(?:<(?P<length>[2-9])> )?{_NOUN}?{_LINK}(?:not {_OLD}{_LINK})?{_NEW}"
)
_AFFIXES = (
    re.compile(rf"(?P<side>end|finish|start|begin)\w* (?:(?:in|with|is|on) )?{_NEW}"),
    re.compile(rf"{_NEW}(?:at|on) the (?:very )?(?P<side>end|start|begin|front)\w* "),
)
_SUBSTITUTIONS = (
    re.compile(rf"{_NEW}(?:, |- )?(?:and )?(?:not|instead of|rather than) {_OLD}"),
    re.compile(rf"not {_OLD}(?=\S)(?:but )?{_LINK}(?:but )?{_NEW}"),
    re.compile(rf"(?:change|swap|replace) {_OLD}(?:to|for|with) {_NEW}"),
    re.compile(rf"{_OLD}should be {_NEW}"),
)


class CorrectionVariant(IntEnum):
    POSITION = 0
    SUBSTITUTION = 1  # The replaced characters occur once.
    LAST_OCCURRENCE = 2
    EARLIER_OCCURRENCE = 3


class _Correction(NamedTuple):
    start: int
    end: int
    new: str
    # The characters to replace. If "", `position` applies.
    old: str = ""
    # An index among the characters of `noun`'s class. A negative one counts from the end.
    position: int = 0
    noun: str = ""


def has_correction_cue(words: Words) -> bool:
    return not _CUES.isdisjoint(words.keys)


def apply_corrections(words: Words, characters: str) -> list[ValueMatch]:
    """Return each corrected form of `characters`, which is upper case and has no separators."""
    matches: dict[str, ValueMatch] = {}
    for correction in _find_corrections(words):
        # The first "a" of "is a 1" can be an article.
        for new in _strip_article(correction.new):
            for index, variant in _locate(correction, len(new), characters):
                old = characters[index : index + len(new)]
                replacement = "".join(
                    character.replace(OH, "0" if replaced.isdecimal() else "O")
                    for character, replaced in zip(new, old, strict=True)
                )
                value = characters[:index] + replacement + characters[index + len(new) :]
                if value != characters:
                    matches.setdefault(value, ValueMatch(*correction[:2], value, int(variant)))
    return list(matches.values())[:_MAX_MATCHES]


def _strip_article(text: str) -> list[str]:
    """Return the readings of a run, in which a lower-case "a" may be an article."""
    if text[0] != "a":
        return [text]
    return [text[1:], f"A{text[1:]}"] if len(text) > 2 else [text[1:] or "A"]


def _locate(
    correction: _Correction, length: int, characters: str
) -> Iterator[tuple[int, CorrectionVariant]]:
    """Yield each index at which `correction` can replace `length` characters."""
    if correction.old:
        for old in _strip_article(correction.old):
            pattern = old.replace(OH, "[O0]")
            indexes = [match.start() for match in re.finditer(pattern, characters)]
            if len(old) != length:
                continue
            if len(indexes) == 1:
                yield indexes[0], CorrectionVariant.SUBSTITUTION
            elif indexes:
                yield indexes[-1], CorrectionVariant.LAST_OCCURRENCE
                yield from ((index, CorrectionVariant.EARLIER_OCCURRENCE) for index in indexes[:-1])
        return
    is_counted = {"digit": str.isdecimal, "letter": str.isalpha}.get(correction.noun, str.isalnum)
    indexes = [index for index, character in enumerate(characters) if is_counted(character)]
    position = correction.position - (length - 1) * (correction.position == -1)
    is_in_range = length < len(characters) and -len(indexes) <= position < len(indexes)
    if is_in_range and indexes[position] + length <= len(characters):
        yield indexes[position], CorrectionVariant.POSITION


@cache_last_scan
def _find_corrections(words: Words) -> list[_Correction]:
    line, spans = _build_line(words)
    if "<" not in line:
        return []
    starts = {offset: start for offset, _, start, _ in spans}
    ends = {offset: end for _, offset, _, end in spans}
    corrections = []
    for pattern in (_POSITION, *_AFFIXES, *_SUBSTITUTIONS):
        for match in pattern.finditer(line):
            if match.start() not in starts:
                continue
            correction = _Correction(starts[match.start()], ends[match.end()], match["new"])
            if pattern is _POSITION:
                noun = "digit" if match["noun"] == "number" else match["noun"] or ""
                correction = correction._replace(position=_get_position(match), noun=noun)
            elif pattern in _AFFIXES:
                correction = correction._replace(position=-(match["side"] in ("end", "finish")))
            else:
                correction = correction._replace(old=match["old"])
            corrections.append(correction)
    return corrections[:_MAX_MATCHES]


def _get_position(match: re.Match[str]) -> int:
    if match["from_end"]:
        return -3 if match["from_end"] == "third" else -2
    if match["ordinal"] in ORDINAL_WORDS:
        return ORDINAL_WORDS.index(match["ordinal"])
    return -2 if match["ordinal"] == "penultimate" else -1


def _build_line(words: Words) -> tuple[str, list[tuple[int, int, int, int]]]:
    """Return the line, and each token's offsets in it with its word indexes."""
    tokens: list[tuple[str, int, int]] = []
    is_in_run = False
    for symbol in find_symbols(words):
        characters = _get_characters(words, symbol)
        if characters and is_in_run:
            text, start, _ = tokens.pop()
            tokens.append((f"{text[:-1]}{characters}>", start, symbol.end))
        elif characters:
            is_article = words.written[symbol.start] == "a" and symbol.end == symbol.start + 1
            is_article &= not is_attached(words, symbol.end)
            tokens.append((f"<{'a' if is_article else characters}>", symbol.start, symbol.end))
        else:
            tokens.append((symbol.text.strip("<>") or "?", symbol.start, symbol.end))
        is_in_run = bool(characters)
    spans, offset = [], 0
    for text, start, end in tokens:
        spans.append((offset, offset + len(text) + 1, start, end))
        offset += len(text) + 1
    return "".join(f"{text} " for text, _, _ in tokens), spans


def _get_characters(words: Words, symbol: Symbol) -> str:
    if symbol.kind is Kind.MARK:
        return ""
    if symbol.kind is not Kind.WORD:
        return symbol.text
    written = words.written[symbol.start]
    is_code = written.isupper() and len(written) < 5 and not words.text.isupper()
    is_code |= is_attached(words, symbol.end) and words.keys[symbol.end].isdecimal()
    is_code |= is_attached(words, symbol.start) and words.keys[symbol.start - 1].isdecimal()
    return written.upper() if is_code and written.isascii() and symbol.text not in _CUES else ""
