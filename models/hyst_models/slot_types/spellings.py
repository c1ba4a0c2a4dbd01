"""Names spelled aloud ("B Y R N E"), and their effect on a name as it was heard."""

import re
from typing import NamedTuple

from rapidfuzz.distance import Indel

from hyst_models.text.scanning import cache_last_scan, create_word_set, get_token, is_attached
from hyst_models.text.symbols import Kind, Symbol, find_symbols
from hyst_models.text.words import Words, get_key

FIRST_NAME_CUES = create_word_set("first given forename christian")
LAST_NAME_CUES = create_word_set("last surname family second")
_SPELLING_VERBS = create_word_set("spelt spelled spell spelling thats s")
_MAX_LETTERS = 60
_MIN_SIMILARITY = 0.45
_NAME_PART = re.compile(r"[^\W\d_]+")


class Spelling(NamedTuple):
    start: int
    end: int
    # The spelled words, in lower case.
    parts: list[str]
    # The index of the name word that the text says it spells: 0, -1 or None.
    position: int | None


def capitalize_name(word: str) -> str:
    """Return "O'Brien" for "o'brien", and "McKay" for "mckay"."""

    def capitalize_part(match: re.Match[str]) -> str:
        part = match[0]
        return f"Mc{part[2:].capitalize()}" if part.startswith("mc") else part.capitalize()

    return _NAME_PART.sub(capitalize_part, word) if word.isascii() else word.title()


@cache_last_scan
def find_spellings(words: Words) -> list[Spelling]:
    """Return the runs of spelled letters that are not a part of a code."""
    symbols = find_symbols(words)
    spellings = []
    end = 0
    for index, symbol in enumerate(symbols):
        if symbol.text in ("spelt", "spelled") and (word := _read_capitals(words, symbol.end)):
            spellings.append(Spelling(symbol.end, symbol.end + 1, [word], None))
        if index < end or symbol.kind not in (Kind.LETTER, Kind.LETTER_NAME):
            continue
        end, text = _read_letters(words, symbols, index)
        run = symbols[index:end]
        # The pronoun in "B Y R N E I think".
        if len(run) > 3 and words.keys[run[-1].start] == "i" and _is_pronoun(words, run[-1].end):
            run, text = run[:-1], text[:-1]
        neighbours = (*symbols[max(index - 1, 0) : index], *symbols[end : end + 1])
        if any(each.text.isdecimal() for each in neighbours) or len(text) > _MAX_LETTERS:
            continue
        cues = words.keys[max(symbol.start - 5, 0) : symbol.start]
        is_announced = not _SPELLING_VERBS.isdisjoint(cues[-2:]) or get_key(text) in cues
        is_announced |= (
            words.word(symbol.start - 1) == "," and words.span(symbol.start, run[-1].end).isupper()
        )
        if len(run) < (2 if is_announced or len(text) > 2 else 3):
            continue
        position = None
        for cue in cues:
            position = 0 if cue in FIRST_NAME_CUES else -1 if cue in LAST_NAME_CUES else position
        spellings.append(Spelling(symbol.start, run[-1].end, text.lower().split(), position))
    return spellings


def _read_capitals(words: Words, index: int) -> str:
    """Return "byrne" for the last word of "spelt BYRNE"."""
    is_word = 2 < len(get_token(words, index)) <= _MAX_LETTERS
    return words.word(index) if is_word and words.written[index].isupper() else ""


def _is_pronoun(words: Words, end: int) -> bool:
    return get_token(words, end) in ("think", "need", "want", "would", "have", "am", "was", "said")


def _read_letters(words: Words, symbols: list[Symbol], start: int) -> tuple[int, str]:
    """Return the end of the letters from `start`, and their text."""
    text, end, separator = symbols[start].text, start + 1, ""
    is_comma_separated = is_hyphenated = False
    for index in range(start + 1, min(start + 3 * _MAX_LETTERS, len(symbols))):
        symbol = symbols[index]
        if symbol.kind in (Kind.LETTER, Kind.LETTER_NAME):
            # In "Mike, M I K E" and "Mike M I K E", the first word is the name.
            first = symbols[start]
            if end == start + 1 and first.kind is not symbol.kind is Kind.LETTER:
                break
            if end == start + 1:
                is_comma_separated, is_hyphenated = separator == ",", separator == "typed hyphen"
            if separator == "," and not is_comma_separated:
                break
            # In "J-O S-M-I-T-H" a space separates two words.
            if is_hyphenated and not separator and symbol.end == symbol.start + 1:
                separator = (
                    " "
                    if end == index and symbols[end - 1].end - symbols[end - 1].start == 1
                    else ""
                )
            text += (separator if separator in ("-", "'", " ") else "") + symbol.text
            end, separator = index + 1, ""
        elif separator:
            break
        elif symbol.text == "-":
            is_typed = not words.keys[symbol.start]
            separator = "typed hyphen" if is_typed and (is_hyphenated or end == start + 1) else "-"
        elif symbol.text in (",", "."):
            if symbol.text == "." and not is_attached(words, symbol.start):
                break
            separator = symbol.text
        elif symbol.text in ("'", "’", "apostrophe", "space"):
            separator = " " if symbol.text == "space" else "'"
        else:
            break
    return end, text


def apply_spelling(name: list[str], spelling: Spelling) -> tuple[list[str], bool]:
    """Return `name` with the spelled words replaced, and whether they resemble the spelling."""
    letters = get_key("".join(spelling.parts))
    keys = [get_key(word) for word in name]

    def get_similarity(span: tuple[int, int]) -> float:
        heard = "".join(keys[span[0] : span[1]])
        bonus = 0.15 * (heard[:1] == letters[:1]) + 0.1 * (len(heard) == len(letters))
        return Indel.normalized_similarity(heard, letters) + bonus

    # Later words come first, so that a tie goes to the surname.
    spans = [(index, index + 1) for index in reversed(range(len(name)))]
    if spelling.position is not None:
        spans = [spans[-1 - spelling.position]]
    else:
        # Several words are spelled at once only if the spelling is longer than each of them.
        is_long = len(letters) > max(map(len, keys))
        spans += [(start, len(name)) for start in range(len(name) - 1) if is_long]
    start, end = max(spans, key=get_similarity)
    is_similar = get_similarity((start, end)) >= _MIN_SIMILARITY
    if not is_similar and spelling.position is None:
        # "Neve" shares only its initial with "Niamh".
        start = 0 if keys[0][:1] == letters[:1] != keys[-1][:1] else len(name) - 1
        end = start + 1
    return [*name[:start], *_lay_out(name[start:end], spelling.parts), *name[end:]], is_similar


def _lay_out(heard: list[str], parts: list[str]) -> list[str]:
    """Return the spelled `parts` with the spaces, accents and apostrophes of the `heard` words."""
    letters = "".join(parts)
    if get_key("".join(heard)) == get_key(letters) and letters.isalpha() and len(parts) == 1:
        return heard
    if len(parts) > 1 or not letters.isalpha():
        return parts
    if len(heard) > 1:
        first = get_key(heard[0])
        cut = max(
            range(1, len(letters)),
            key=lambda cut: (
                Indel.normalized_similarity(first, letters[:cut])
                + Indel.normalized_similarity(get_key("".join(heard[1:])), letters[cut:])
            ),
            default=1,
        )
        return [*_lay_out(heard[:1], [letters[:cut]]), *_lay_out(heard[1:], [letters[cut:]])]
    if "-" in heard[0].strip("-") and len(letters) < 0.75 * len(heard[0]):
        respelled, _ = apply_spelling(heard[0].split("-"), Spelling(0, 0, parts, None))
        return [
            "-".join(each if each[:1].isupper() else capitalize_name(each) for each in respelled)
        ]
    if heard[0][1:2] in ("'", "’") and heard[0][0].lower() == letters[:1]:
        return [f"{letters[0]}'{letters[1:]}"]
    return [letters] if letters else []
