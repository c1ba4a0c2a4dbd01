"""A text as the characters that it dictates: "b as in bravo", "double oh seven", "KT19"."""

from enum import Enum, auto
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

from hyst_models.text.scanning import cache_last_scan, create_word_set, get_token, is_attached
from hyst_models.text.words import Words, split_words

DIGIT_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
TEEN_WORDS = (
    *("ten", "eleven", "twelve", "thirteen", "fourteen"),
    *("fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
TENS_WORDS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NATO_WORDS = (
    *("alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india", "juliet"),
    *("kilo", "lima", "mike", "november", "oscar", "papa", "quebec", "romeo", "sierra", "tango"),
    *("uniform", "victor", "whiskey", "xray", "yankee", "zulu"),
)
# `Symbol.text` for "oh" and "o", which can be the letter or the digit.
OH = "o"

_UNITS = {word: str(value) for value, word in enumerate(DIGIT_WORDS)}
_NUMBERS = {
    **_UNITS,
    **{"nought": "0", "naught": "0", "niner": "9"},
    **{word: str(value) for value, word in enumerate(TEEN_WORDS, 10)},
    **{word: f"{value}0" for value, word in enumerate(TENS_WORDS, 2)},
}
_ZERO_COUNTS = {"hundred": 2, "thousand": 3}
_LETTER_NAMES = {
    **{word: word[0].upper() for word in (*NATO_WORDS, "alfa", "juliett", "juliette", "whisky")},
    **{word: word[0].upper() for word in ("bee", "dee", "gee", "jay", "kay", "tee", "vee")},
    **{"zed": "Z", "zee": "Z", "aitch": "H", "haitch": "H", "ess": "S", "eff": "F"},
}
_REPEATS = {"double": 2, "triple": 3, "treble": 3, "quadruple": 4}
_CLASS_WORDS = create_word_set("capital uppercase lowercase letter upper lower")
_FILLERS = create_word_set("um uh er erm umm uhh hmm")
_SEPARATOR_NAMES = {"dash": "-", "hyphen": "-", "slash": "/", "stroke": "/", "–": "-", "‑": "-"}
_APOSTROPHES = ("'", "’")
_SPECIAL_WORDS = frozenset(
    (*_NUMBERS, *_LETTER_NAMES, *_REPEATS, *_CLASS_WORDS, *_FILLERS, *ascii_lowercase, "oh")
).union(_SEPARATOR_NAMES)


class Kind(Enum):
    TYPED_DIGITS = auto()
    SPOKEN_DIGITS = auto()
    LETTER = auto()
    # A word that can stand for a letter, or be an ordinary word: "hotel", "mike".
    LETTER_NAME = auto()
    WORD = auto()
    # Punctuation, including a spoken "dash" or "slash".
    MARK = auto()


class Symbol(NamedTuple):
    start: int
    end: int
    # Upper case for a letter, apart from `OH`. A word's key for a word.
    text: str
    kind: Kind
    # Another reading of spoken digits: "902" where `text` is "9002", for "nine hundred two".
    alternative: str = ""

    @property
    def is_digits(self) -> bool:
        """Whether it can be read as digits."""
        return self.kind in (Kind.TYPED_DIGITS, Kind.SPOKEN_DIGITS) or (
            self.text[0] == OH and (self.kind is Kind.LETTER)
        )


def scan_symbols(words: Words) -> list[Symbol]:
    """Return the symbols of `words` in order, without fillers such as "um"."""
    symbols = []
    end = 0
    for index, key in enumerate(words.keys):
        if index < end:
            continue
        if key.isdecimal():
            digits = key if key.isascii() else "".join(str(int(digit)) for digit in key)
            symbols.append(Symbol(index, index + 1, digits, Kind.TYPED_DIGITS))
        elif not key:
            mark = words.written[index]
            symbols.append(Symbol(index, index + 1, _SEPARATOR_NAMES.get(mark, mark), Kind.MARK))
        elif key in _SPECIAL_WORDS and (symbol := _read_symbol(words, index)):
            symbols.append(symbol)
            end = symbol.end
        elif key not in _FILLERS or words.written[index].isupper() or _is_in_chunk(words, index):
            symbols.append(Symbol(index, index + 1, key, Kind.WORD))
    return symbols


find_symbols = cache_last_scan(scan_symbols)


@lru_cache(maxsize=64)
def scan_previous_text(text: str) -> tuple[Words, list[Symbol]]:
    """Scan the previous utterance without evicting the current one from the scan cache."""
    words = split_words(text)
    return words, scan_symbols(words)


def list_readings(symbols: list[Symbol], texts: list[str]) -> list[str]:
    """Return `texts` joined, then joined with each symbol's alternative in turn."""
    readings = ["".join(texts)]
    for index, symbol in enumerate(symbols):
        if symbol.alternative:
            readings.append("".join((*texts[:index], symbol.alternative, *texts[index + 1 :])))
    return readings


def _is_in_chunk(words: Words, index: int) -> bool:
    """Return whether the word touches digits, as "er" does in "er19"."""
    return (is_attached(words, index) and bool(words.keys[index - 1])) or (
        is_attached(words, index + 1) and bool(words.keys[index + 1])
    )


def _read_symbol(words: Words, index: int) -> Symbol | None:
    key = words.keys[index]
    if key in _NUMBERS:
        return _read_spoken_digits(words, index)
    if key in _SEPARATOR_NAMES:
        return Symbol(index, index + 1, _SEPARATOR_NAMES[key], Kind.MARK)
    if key not in _REPEATS and key not in _CLASS_WORDS:
        return _read_letter(words, index)
    start = index + 1 + (get_token(words, index + 1) == "-")
    if key in ("upper", "lower"):
        if get_token(words, start) != "case":
            return None
        start += 1
    token = get_token(words, start)
    if key == "double" and token == "you":
        return Symbol(index, start + 1, "W", Kind.LETTER)
    if token in _NUMBERS and len(_NUMBERS[token]) == 1:
        symbol = Symbol(start, start + 1, _NUMBERS[token], Kind.SPOKEN_DIGITS)
    elif token.isascii() and token.isdecimal() and len(token) == 1:
        symbol = Symbol(start, start + 1, token, Kind.SPOKEN_DIGITS)
    elif token and (letter := _read_letter(words, start)):
        symbol = letter._replace(kind=Kind.LETTER)
    else:
        return None
    text = symbol.text.upper() if key in _CLASS_WORDS else symbol.text * _REPEATS[key]
    return symbol._replace(start=index, text=text)


def _read_letter(words: Words, index: int) -> Symbol | None:
    key, after = words.keys[index], get_token(words, index + 1)
    if key in _LETTER_NAMES:
        if _is_in_chunk(words, index):
            return None
        symbol = Symbol(index, index + 1, _LETTER_NAMES[key], Kind.LETTER_NAME)
    elif key == "oh" and not words.written[index].isupper() and not _is_in_chunk(words, index):
        symbol = Symbol(index, index + 1, OH, Kind.LETTER)
    elif len(key) == 1 and key in ascii_lowercase:
        if _is_in_contraction(words, index):
            return None
        is_oh = key == "o" and not _is_in_chunk(words, index)
        symbol = Symbol(index, index + 1, OH if is_oh else key.upper(), Kind.LETTER)
    else:
        return None
    if key == "x" and "ray" in words.keys[index + 1 : index + 3] and after in ("ray", "-"):
        return symbol._replace(end=index + 2 + (after == "-"))
    # "b as in bravo", "b for bravo", "b like bravo"
    link = index + 1 + (after in (",", "("))
    if get_token(words, link) in ("as", "for", "like"):
        link += 1 + (get_token(words, link + 1) in ("in", "for"))
        example, letter = get_token(words, link), symbol.text.upper()
        if len(example) > 2 and example[0] == letter.lower() and example not in _NUMBERS:
            return Symbol(
                index, link + 1 + (get_token(words, link + 1) == ")"), letter, Kind.LETTER
            )
    return symbol


def _is_in_contraction(words: Words, index: int) -> bool:
    """Return whether a letter is a part of "it's" or "I'm". In "O'B-R-I-E-N" it is not."""
    before, after = get_token(words, index - 1), get_token(words, index + 1)
    if before in _APOSTROPHES and is_attached(words, index) and is_attached(words, index - 1):
        return words.keys[index - 2] not in ("o", "d", "")
    if after in _APOSTROPHES and is_attached(words, index + 1) and is_attached(words, index + 2):
        following = words.keys[index + 2]
        return len(following) > 1 or (words.keys[index] == "i" and bool(following))
    return False


def _read_spoken_digits(words: Words, start: int) -> Symbol:
    end, digits = _read_below_hundred(words, start)
    # "twenty one" can also be 20 and 1.
    alternative = f"{digits[0]}0{digits[1]}" if end > start + 1 else ""
    while (zero_count := _ZERO_COUNTS.get(get_token(words, end))) and len(digits) < 7:
        end, digits, alternative = end + 1, digits + "0" * zero_count, ""
        has_and = get_token(words, end) == "and"
        index = end + has_and
        if _NUMBERS.get(get_token(words, index), "0") == "0":
            continue
        rest_end, rest = _read_below_hundred(words, index)
        if zero_count == 3 and get_token(words, rest_end) == "hundred" and len(rest) == 1:
            end, digits = rest_end, digits[:-3] + rest
        elif get_token(words, rest_end) != "hundred":
            merged = digits[: -len(rest)] + rest
            # A unit after "hundred" usually starts the next group: "nine hundred two four nine".
            is_last = get_token(words, rest_end) not in (*_NUMBERS, "oh", *_REPEATS)
            if has_and or len(rest) == 2 or is_last:
                digits, alternative = merged, "" if has_and else digits + rest
            else:
                digits, alternative = digits + rest, merged
            end = rest_end
    return Symbol(start, end, digits, Kind.SPOKEN_DIGITS, alternative)


def _read_below_hundred(words: Words, start: int) -> tuple[int, str]:
    digits = _NUMBERS[words.keys[start]]
    if words.keys[start] in TENS_WORDS:
        index = start + 1 + (get_token(words, start + 1) == "-")
        if (unit := _UNITS.get(get_token(words, index), "0")) != "0":
            return index + 1, digits[0] + unit
    return start + 1, digits
