"""Runs of the tokens that can make up a code, typed ("AB-20431") or dictated ("a b two oh")."""

import re
from typing import NamedTuple

from hyst_models.text.scanning import cache_last_scan, create_word_set, is_attached
from hyst_models.text.symbols import OH, Kind, Symbol, find_symbols, scan_previous_text
from hyst_models.text.words import Words

# Short words that are never a part of a code, unless they touch it or are in upper case.
_COMMON_WORDS = create_word_set(
    """ah am an as at be by do go he hi id if im in is it me my no of oh ok on or pm so to up us we
    ad ago all and any are ask bad big box bus but buy bye can car cat day did dog don end far few
    for get got had has her hes hey him his hmm how isn its ive job key let ll lot man may mr mrs ms
    new non nor not now num off old our out own pay per pin pls plz put re ref reg run saw say see
    set she sir tag ten the thx til too top try use van ve via vin was way who why won yep yes yet
    you yup"""
)
_MAX_WORD_LETTERS = 3
_MAX_UPPER_CASE_LETTERS = 10
_VOWELS = frozenset("aeiouy")
_WEAK_LETTERS = ("A", "I", OH)
# Ordinals, times, dates, decimals and quantities with a unit.
_NOT_CODE = re.compile(
    r"\d{1,2}(?:ST|ND|RD|TH|AM|PM)|\d{1,2}/\d{1,2}(?:/\d{2,4})?|(?:19|20)\d\d-[01]\d-[0-3]\d"
    r"|\d{1,3}-?(?:KG|KM|LBS?|MINS?|HRS?|STAR|DAYS?|NIGHTS?|YEARS?|HOURS?)"
)
_NON_CODE_MARKS = frozenset("@:.,'’")


class Chunk(NamedTuple):
    """A typed token such as "AB-204", or one dictated letter or number."""

    start: int
    end: int
    # Upper case, with typed separators. It has `OH` for an "oh" or a "zero" that can be either.
    text: str
    alternative: str
    # What joins it to the previous chunk: "", ",", "-" or "/".
    separator: str
    is_dictated: bool
    # If True, it can also be an ordinary word: "a", "I", "hotel", "sf".
    is_weak: bool

    @property
    def characters(self) -> str:
        return self.text.replace("-", "").replace("/", "")


@cache_last_scan
def find_code_runs(words: Words) -> list[list[Chunk]]:
    return _group_chunks(words, find_symbols(words))


def find_previous_run(previous_text: str) -> list[Chunk]:
    """Return the last run in `previous_text`, if that run is at or near its end."""
    words, symbols = scan_previous_text(previous_text)
    for run in reversed(_group_chunks(words, symbols)):
        if sum(map(bool, words.keys[run[-1].end :])) > 6:
            break
        if len(run) > 1 or not run[0].is_weak or len(run[0].text) > 1:
            return run
    return []


def _group_chunks(words: Words, symbols: list[Symbol]) -> list[list[Chunk]]:
    runs: list[list[Chunk]] = []
    run: list[Chunk] = []
    separator, index = "", 0
    while index < len(symbols):
        symbol = symbols[index]
        if symbol.kind is Kind.MARK:
            index += 1
            is_spoken = bool(words.keys[symbol.start])
            if run and not separator and symbol.text in ("-", "/", ","):
                # A typed dash between spaces is a pause, and one between dictated letters a join.
                is_pause = not is_spoken and not is_attached(words, symbol.start)
                separator = "," if is_pause else symbol.text
            elif not (symbol.text == "." and run and len(run[-1].text) == 1 and run[-1].text > "9"):
                run, separator = [], ""
            continue
        end = _find_chunk_end(words, symbols, index)
        chunk = _create_chunk(words, symbols[index:end], separator)
        if chunk is None:
            run = []
        else:
            if not run:
                runs.append(run)
            # In "AB123 2 days ago", the last number is not a part of the code.
            is_count = len(chunk.text) < 3 and chunk.text.isdecimal() and separator in ("", ",")
            if is_count and run and not run[-1].is_dictated and len(run[-1].text) > 3:
                chunk = chunk._replace(is_weak=words.word(chunk.end).isalpha())
            run.append(chunk)
        separator, index = "", end
    return runs


def _find_chunk_end(words: Words, symbols: list[Symbol], index: int) -> int:
    """Return the end of the symbols from `index` that have no space between them."""
    end = index + 1
    while end < len(symbols) and is_attached(words, symbols[end].start):
        if symbols[end].kind is not Kind.MARK:
            end += 1
        elif (
            end + 1 < len(symbols)
            and symbols[end + 1].kind is not Kind.MARK
            and is_attached(words, symbols[end + 1].start)
            and symbols[end].text in "-/_.,:@'’"
        ):
            end += 2
        else:
            break
    return end


def _can_be_letters(words: Words, word: str) -> bool:
    """Return whether a word with no digits attached can be the letters of a code."""
    key = word.lower()
    if key in _COMMON_WORDS:
        # Upper case means nothing in a sentence that is all in upper case.
        return word.isupper() and not (len(words.keys) > 4 and words.text[:200].isupper())
    return word.isupper() or len(word) <= _MAX_WORD_LETTERS or _VOWELS.isdisjoint(key)


def _create_chunk(words: Words, symbols: list[Symbol], separator: str) -> Chunk | None:
    first = symbols[0]
    start, end = first.start, symbols[-1].end
    if first.kind is Kind.WORD and len(symbols) == 1:
        written = words.written[start]
        if len(written) > _MAX_UPPER_CASE_LETTERS or not written.isascii():
            return None
        if not _can_be_letters(words, written):
            return None
        return Chunk(start, end, first.text.upper(), "", separator, False, True)
    offset = words.bounds[start][0]
    if words.text[offset - 1 : offset] in ("£", "$", "€", "+") or words.word(end) == "%":
        return None
    if len(symbols) == 1:
        is_weak = first.kind is Kind.LETTER_NAME or (
            first.text in _WEAK_LETTERS and end == start + 1
        )
        is_dictated = first.kind is not Kind.TYPED_DIGITS or len(first.text) == 1
        return Chunk(start, end, first.text, first.alternative, separator, is_dictated, is_weak)
    texts = [
        words.keys[symbol.start] if symbol.kind is Kind.LETTER_NAME else symbol.text
        for symbol in symbols
    ]
    parts = [text for text in texts if text.isalnum()]
    if (
        len(parts) > 2
        and all(len(part) == 1 for part in parts)
        and len(texts) == 2 * len(parts) - 1
    ):
        return Chunk(start, end, "".join(parts), "", separator, True, False)
    text = "".join(texts).upper()
    if not _NON_CODE_MARKS.isdisjoint(text) or not text.isascii() or _NOT_CODE.fullmatch(text):
        return None
    has_digits = any(symbol.is_digits for symbol in symbols)
    if not has_digits and not words.span(start, end).isupper():
        return None
    return Chunk(start, end, text, "", separator, False, not has_digits)
