"""A text as the pieces of an email address, in which "dot" is "." and "seven" is "7"."""

import re
from typing import NamedTuple

from hyst_models.text.scanning import cache_last_scan, create_word_set, is_attached
from hyst_models.text.symbols import Kind, Symbol, find_symbols
from hyst_models.text.words import Words

# These end a dictated local part on its left, unless a dot or an underscore joins them to it.
LEAD_INS = create_word_set(
    """is its it s that thats this to on use using try email mail address me my be was and or so yes
    yeah yep no ok okay sure well sorry please actually the for from with then not but under via
    send write contact reach im i m am are have got as instead just now said mean meant hi hello
    right like know you"""
)
CONNECTORS = frozenset("._-+")
MAX_LOCAL_PIECES = 40
_MARK_NAMES = {"at": "@", "dot": ".", "period": ".", "underscore": "_", "plus": "+", "＠": "@"}
_MARK_PHRASES = {
    **{("full", "stop"): ".", ("under", "score"): "_"},
    **{("at", "sign"): "@", ("at", "symbol"): "@"},
}
_BRACKETED_MARK = re.compile(r"[\[(](?:at|dot)[\])]", re.IGNORECASE | re.ASCII)
_REMARK = re.compile(r"(?:all (?:one word|lower ?case|together)|no spaces?)\b,?", re.IGNORECASE)
_ASCII_TAIL = re.compile(r"(?<=[\u2e80-\u9fff])[a-z]+$")
_LABELS_BEFORE_COUNTRY = create_word_set("co com org net gov ac edu nhs")
_MAX_DOMAIN_WORDS = 3
_MAX_DOMAIN_PIECES = 40
_MIN_LETTER_NAMES = 3


class Piece(NamedTuple):
    start: int
    end: int
    text: str
    # False for a mark, for digits and for a spelled letter.
    is_word: bool
    # If True, it is typed with no space after the previous piece.
    is_attached: bool
    # If True, it is a typed full stop or dash that has a space after it.
    is_sentence_end: bool = False


def list_pieces(words: Words, symbols: list[Symbol]) -> list[Piece]:
    pieces: list[Piece] = []
    remark_end = 0
    for index, symbol in enumerate(symbols):
        start, end, text, kind, _ = symbol
        if pieces and start < pieces[-1].end:
            continue
        key = words.keys[start]
        if key in ("all", "no") and (remark := _REMARK.match(words.text, words.bounds[start][0])):
            remark_end = remark.end()
        if words.bounds[start][0] < remark_end:
            continue
        if not key and _BRACKETED_MARK.match(words.text, words.bounds[start][0]):
            pieces.append(Piece(start, start + 3, _MARK_NAMES[words.keys[start + 1]], False, False))
            continue
        attached = is_attached(words, start)
        # In a typed token, such as "dot.one@", a word stands for itself.
        is_typed = attached or (is_attached(words, end) and is_attached(words, end + 1))
        if not key:
            is_final = text in ".-" and not is_attached(words, end) and (attached or text == "-")
            pieces.append(Piece(start, end, _MARK_NAMES.get(text, text), False, attached, is_final))
        elif not key.isascii() and (tail := _ASCII_TAIL.search(key)):
            # Chinese and Japanese put no space before an address.
            pieces.append(Piece(start, end, tail[0], True, False))
        elif is_typed and kind not in (Kind.TYPED_DIGITS, Kind.LETTER):
            pieces += [
                Piece(each, each + 1, words.word(each), True, is_attached(words, each))
                for each in range(start, end)
            ]
        elif mark := _MARK_PHRASES.get((key, words.word(end))):
            pieces.append(Piece(start, end + 1, mark, False, False))
        elif key in _MARK_NAMES:
            pieces.append(Piece(start, end, _MARK_NAMES[key], False, False))
        elif kind is Kind.WORD or (kind is Kind.LETTER_NAME and not _is_spelled(symbols, index)):
            pieces.append(Piece(start, end, key, True, False))
        else:
            neighbours = symbols[max(index - 1, 0) : index + 2]
            is_zero = key in ("oh", "double") and any(each.text.isdecimal() for each in neighbours)
            text = text.replace("o", "0") if is_zero else text.lower()
            pieces.append(Piece(start, end, text, False, attached))
    return pieces


@cache_last_scan
def find_pieces(words: Words) -> list[Piece]:
    return list_pieces(words, find_symbols(words))


def join_texts(pieces: list[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def _is_spelled(symbols: list[Symbol], index: int) -> bool:
    """Return whether a word such as "mike" is one of several letter names in a row."""
    return any(
        len(window := symbols[start : start + _MIN_LETTER_NAMES]) == _MIN_LETTER_NAMES
        and all(symbol.kind is Kind.LETTER_NAME for symbol in window)
        for start in range(max(index - _MIN_LETTER_NAMES + 1, 0), index + 1)
    )


def read_domain(pieces: list[Piece], start: int) -> int:
    """Return the end index of the domain that starts at `start`, or 0 if there is none."""
    limit = min(start + _MAX_DOMAIN_PIECES, len(pieces))
    index, word_count = start, 0
    while index < limit and pieces[index].text != ".":
        piece = pieces[index]
        word_count += piece.is_word and not piece.is_attached
        if not (piece.text.isalnum() or piece.text == "-") or word_count > _MAX_DOMAIN_WORDS:
            return 0
        index += 1
    end = 0
    while start < index < limit - 1 and pieces[index].text == ".":
        if pieces[index].is_sentence_end or not pieces[index + 1].text.isalnum():
            break
        index = _read_label(pieces, index + 1, limit)
        end = index if pieces[index - 1].text.isalpha() else end
    return end


def _read_label(pieces: list[Piece], start: int, limit: int) -> int:
    """Return the end of one label after a dot: a typed token, a word or spelled letters."""
    end = start + 1
    is_spelled = not pieces[start].is_word and not pieces[start].is_attached
    # A spelled suffix has two letters after "co", and otherwise at most three: "u k i think".
    max_letters = 2 if pieces[start - 2].text in _LABELS_BEFORE_COUNTRY else 3
    while end < limit:
        piece = pieces[end]
        is_hyphen = piece.text == "-" and not piece.is_sentence_end
        if piece.is_attached and (piece.text.isalnum() or is_hyphen) and piece.text.isascii():
            end += 1
        elif (
            is_spelled and not piece.is_word and piece.text.isalpha() and end - start < max_letters
        ):
            if end - start == 2 and piece.text in ("a", "i"):
                break
            end += 1
        else:
            break
    return end
