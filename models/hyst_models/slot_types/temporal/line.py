"""The normalised form of an utterance that the temporal grammars match."""

import re
import unicodedata
from itertools import accumulate, chain
from typing import NamedTuple

from msgspec import Struct

from hyst_models.slot_types.temporal.vocabulary import (
    AFFIXES,
    CANONICAL_SPELLINGS,
    CURRENCY_WORDS,
    MONTH,
    ORDINALS,
)
from hyst_models.text.numerals import Numeral, find_numerals
from hyst_models.text.words import Words

# Replaces a number that belongs to a price, a code or a phone number.
MASK = "#"
_MARKS = {"’": "'", "‘": "'", "–": "-", "—": "-", "½": "1/2", "@": "at"}
_ORDINAL_SUFFIXES = frozenset(("st", "nd", "rd", "th"))
_MAX_DIGITS = 8
_MAX_CODE_DISTANCE = 8
_MIN_PHONE_DIGITS = 7

# Matched against the original text: digit groups that form one token.
_NUMBER = re.compile(
    r"\d++(?:[:：]\d++)++(?:\.\d{3,6}(?!\d))?"
    r"|(?:\d{4}-\d\d?-\d\d?|\d\d?-\d\d?-(?:\d\d){1,2})(?!-?\d)"
    r"|\d++(?:[./．／]\d++|,\d{3}(?!\d))*+"
)
_DIGIT_RUN = re.compile(
    r"(?<!\S)(?:(?:\d++|#|oh|o|double|triple) (?:[-()] )?){2,}(?![ap]m |o ?clock )"
)
_DATE_OR_RANGE = re.compile(
    r"(?:(?:oh? )?[0-3]?\d ){2}(?:19|20)(?: ?\d\d| oh? \d) |(?:oh? \d |\d\d ){2}\d\d "
    r"|(?:19|20)\d\d [01]?\d [0-3]?\d |[0-2]?\d ?[0-5][05] - [0-2]?\d ?[0-5][05] "
)
_CODE_FRAGMENT = re.compile(r"(?<!\S)(?:\d ){3}|(?:double|triple) [\do]|# - |# \d{3}|\d{3} #")
_ENDS_WITH_MONTH = re.compile(rf"{MONTH} (?:\d+th |[,-] )?$")
_NUMBER_TOKEN = re.compile(r"\d(?<!\S\d)")


class Token(Struct, gc=False):
    text: str
    # Indices into `Words`.
    start: int
    end: int


class Line(NamedTuple):
    """Tokens in lower case with numbers in digits and every ordinal as `<n>th`.

    Each token in `text` is followed by one space, and every pattern consumes that space, so a
    match always ends at a token boundary.
    """

    words: Words
    text: str
    tokens: list[Token]
    # The token index at each token's offset in `text`, and at the end of `text`.
    indices: dict[int, int]
    vocabulary: frozenset[str]
    has_number: bool

    def get_span(self, start: int, end: int) -> tuple[int, int]:
        """Convert offsets in `text` to word indices."""
        return self.tokens[self.indices[start]].start, self.tokens[self.indices[end] - 1].end

    def get_written_key(self, offset: int) -> str:
        """Return the key of the word at `offset` as it was before normalisation."""
        return self.words.keys[self.tokens[self.indices[offset]].start]

    def get_prefix(self, offset: int, token_count: int) -> str:
        """Return up to `token_count` tokens before `offset`, with a space on both sides."""
        index = self.indices[offset]
        tokens = self.tokens[max(index - token_count, 0) : index]
        return " " + "".join(f"{token.text} " for token in tokens)

    def is_whole(self, start: int, end: int) -> bool:
        """Return whether only punctuation lies outside the offsets `start` and `end`."""
        first, last = self.get_span(start, end)
        keys = self.words.keys
        outside = chain(range(first - 1, -1, -1), range(last, len(keys)))
        return not any(keys[index] for index in outside)


_cached_line: Line | None = None


def get_line(words: Words) -> Line:
    """Return the line of `words`. The last is cached, since each temporal slot requests it."""
    global _cached_line
    line = _cached_line
    if line is None or line.words is not words:
        line = _cached_line = build_line(words, find_numerals(words))
    return line


def build_line(words: Words, numerals: list[Numeral]) -> Line:
    tokens = _read_tokens(words, numerals)
    text, indices = _join_tokens(tokens)
    has_number = _NUMBER_TOKEN.search(text) is not None
    if has_number and _mask_digit_runs(text, tokens, indices):
        text, indices = _join_tokens(tokens)
    return Line(words, text, tokens, indices, frozenset(text.split()), has_number)


def _join_tokens(tokens: list[Token]) -> tuple[str, dict[int, int]]:
    texts = [f"{token.text} " for token in tokens]
    offsets = accumulate(map(len, texts), initial=0)
    return "".join(texts), dict(zip(offsets, range(len(texts) + 1), strict=True))


def _get_attached(words: Words, index: int, step: int) -> str:
    """Return the word that touches word `index` on the side of `step`, or "" if none does."""
    left = min(index, index + step)
    if 0 <= left < len(words.keys) - 1 and words.bounds[left][1] == words.bounds[left + 1][0]:
        return words.word(index + step)
    return ""


def _read_tokens(words: Words, numerals: list[Numeral]) -> list[Token]:
    spelled = {}
    for start, end, value in numerals:
        if value < 100 and end - start == 3 and words.keys[start + 1] == "and":
            # "Between four thirty and six" does not contain 36.
            spelled[end - 1] = Numeral(end - 1, end, value % 10)
            end, value = start + 1, value - value % 10
        spelled[start] = Numeral(start, end, value)
    tokens: list[Token] = []
    end = 0
    for index, (key, written) in enumerate(zip(words.keys, words.written, strict=True)):
        if index < end:
            continue
        start, end = index, index + 1
        if written.isdecimal():
            text, end = _read_digits(words, index)
        elif index in spelled and not key.isdecimal():
            text, end = str(spelled[index].value), spelled[index].end
            if len(tokens) > 1 and tokens[-1].text == "point" and tokens[-2].text.isdecimal():
                text, start = f"{tokens[-2].text}.{text}", tokens[-2].start
                del tokens[-2:]
        elif key in ORDINALS:
            day = ORDINALS[key]
            if day < 10 and tokens and words.keys[tokens[-1].end - 1] in ("twenty", "thirty"):
                tens = tokens.pop()
                day, start = day + int(tens.text if tens.text.isdecimal() else 99), tens.start
            text = f"{day}th"
        elif key and not key[0].isdecimal():
            text = CANONICAL_SPELLINGS.get(key, key)
            if key in CURRENCY_WORDS and tokens and tokens[-1].text[0].isdecimal():
                tokens[-1].text = MASK
            elif key in ("a", "p"):
                text, end = _read_meridiem(words, index)
        else:
            text, end = _read_mark(words, index)
        if text:
            tokens.append(Token(text, start, end))
    return tokens


def _read_meridiem(words: Words, index: int) -> tuple[str, int]:
    """Return the token and end of "p.m", "p m" or the "p" of "9:00p". A lone letter is kept."""
    letter, end = words.keys[index], index + (2 if words.word(index + 1) == "." else 1)
    if words.word(end) == "m":
        return f"{letter}m", end + 1
    return (f"{letter}m" if _get_attached(words, index, -1).isdecimal() else letter), index + 1


def _read_mark(words: Words, index: int) -> tuple[str, int]:
    """Return a mark's token and end. Possessives and hyphens inside a phrase have no token."""
    mark = words.written[index]
    if not mark.isascii() or mark == "@":
        mark = _MARKS.get(mark) or unicodedata.normalize("NFKC", mark)
        mark = mark if mark == "1/2" or mark == "at" or mark in tuple(":-.,/'()") else "*"
    following = _get_attached(words, index, 1)
    if mark == "." and (words.word(index - 2), words.word(index - 1)) == (".", "m"):
        return "", index + 1
    if mark == "'" and not following.isdecimal():
        return "", index + (2 if following == "s" else 1)
    if mark == "-" and following.isalpha() and following not in ("noon", "midday", "midnight"):
        return ("" if _get_attached(words, index, -1) else mark), index + 1
    return ("*" if mark == MASK else mark), index + 1


def _read_digits(words: Words, start: int) -> tuple[str, int]:
    """Return the token and end of the number that begins with the digits at word `start`."""
    match = _NUMBER.match(words.text, words.bounds[start][0])
    assert match is not None
    end = start + 1
    while end < len(words.keys) and words.bounds[end][0] < match.end():
        end += 1
    text = match[0]
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        text = "".join(str(unicodedata.decimal(character, character)) for character in text)
    if len(text) > (_MAX_DIGITS if text.isdecimal() else 16):
        return MASK, end
    suffix = _get_attached(words, end - 1, 1)
    if text.isdecimal() and (suffix in _ORDINAL_SUFFIXES or words.word(end) == "th"):
        return f"{int(text)}th", end + 1
    return (MASK if ":" not in text and _is_embedded(words, start, end) else text), end


def _has_code_letters(words: Words, index: int, step: int) -> bool:
    """Return whether letters beyond the adjacent word make a code, as "KQ" does in "1H7KQ"."""
    for distance in range(_MAX_CODE_DISTANCE):
        word = _get_attached(words, index + distance * step, step)
        if not word.isalnum():
            break
        if distance and word.isalpha() and word not in AFFIXES and word not in _ORDINAL_SUFFIXES:
            return True
    return False


def _is_embedded(words: Words, start: int, end: int) -> bool:
    """Return whether the number from word `start` to `end` is part of a price or a code."""
    prefix, suffix = _get_attached(words, start, -1), _get_attached(words, end - 1, 1)
    previous = words.word(start - 1)
    if any(len(mark) == 1 and unicodedata.category(mark) == "Sc" for mark in (previous, suffix)):
        return True
    if prefix in ("#", "+", "_") or suffix in ("%", "_", "@", "°"):
        return True
    if _has_code_letters(words, start, -1) or _has_code_letters(words, end - 1, 1):
        return True
    if prefix == "-":
        prefix = _get_attached(words, start - 1, -1)
        if not (prefix and words.written[start - 2].isupper()):
            prefix = ""
    elif not prefix and start and len(previous) in (2, 3) and len(words.written[start]) > 2:
        # "BA 1430", unless the whole utterance is in upper case.
        prefix = previous if words.written[start - 1].isupper() and not words.text.isupper() else ""
    if prefix.isalpha() and (prefix not in AFFIXES or len(prefix) == 1):
        # "14h30" has a number on both sides of its letter.
        return not (prefix in ("h", "m", "d") and _get_attached(words, start - 1, -1).isdecimal())
    if suffix in ("a", "p"):
        return not (previous == "at" and len(words.written[start]) < 3) and (
            words.word(end + 1),
            words.word(end + 2),
        ) != (".", "m")
    return suffix.isalpha() and suffix not in AFFIXES and suffix != "t" and suffix != "½"


def _mask_digit_runs(text: str, tokens: list[Token], indices: dict[int, int]) -> bool:
    """Mask phone numbers and codes read out in groups. Return whether any token changed."""
    is_changed = False
    for match in _DIGIT_RUN.finditer(text):
        run = match[0]
        is_long = sum(map(str.isdecimal, run)) + run.count("oh") >= _MIN_PHONE_DIGITS
        if not is_long and not _CODE_FRAGMENT.search(run):
            continue
        if _DATE_OR_RANGE.fullmatch(run) or _ENDS_WITH_MONTH.search(
            text, max(match.start() - 16, 0), match.start()
        ):
            continue
        for index in range(indices[match.start()], indices[match.end()]):
            tokens[index].text = MASK
        is_changed = True
    return is_changed
