"""Surface realisation: joins, grammar repairs and the user's writing style.

While an utterance is composed, each value is enclosed in control characters, so that
capitalisation and noise never alter text on which a label depends.
"""

import re
from collections.abc import Sequence
from random import Random
from typing import Literal

type Style = Literal["written", "chat", "spoken"]

_TYPED, _VERBATIM, _END = "\x01", "\x02", "\x03"
_VALUE = re.compile("([\x01\x02][^\x03]*)\x03")
_RELATIVE_DATE = (
    r"(?:to(?:day|morrow|night)|yesterday|next|last|this|in |the day |a week|a fortnight"
    r"|[^\x03]*\b(?:ago|from|time|days|weeks|today|tomorrow)\b)"
)
_OUTSIDE = r"(?![^\x01\x02]*\x03)"
_REPAIRS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (rf"\bon (?=\x01{_RELATIVE_DATE})", ""),
        (r"\b(?:for|at|on|in) (?=\x01(?:in|on|at|between|after|before|from|by) )", ""),
        (r"\b(?:the|an?|my|our) (?=[\x01\x02](?:the|an?|my|our) )", ""),
        (
            r"\b((?-i:a)|^a) (?=[\x01\x02]?(?:[aeio]|u[^nst]|hour|8|1[18]\b)(?!ne\b|nce|u))"
            + _OUTSIDE,
            r"\1n ",
        ),
        (r"\b(a)n (?=[\x01\x02][bcdgjkpqtvwyz])", r"\1 "),
        (r"(\x01(?:1|one)\x03) people\b", r"\1 person"),
        (r"(\x01(?:1|one)\x03) children\b", r"\1 child"),
        (r"(\x01(?:1|one)\x03 [a-z]{2,}[^\Wsuie])s\b", r"\1"),
        (r"\.\x03\.", ".\x03"),
    )
]
_SENTENCE_START = re.compile(r"(?:^|(?<=[^.][.?!] ))\x01?[a-z](?![^\x01\x02]*\x03)|^\x01[a-z]")
_KEEPS_CAPITAL = re.compile(r"I\b|[A-Z][A-Z0-9]|[\x01\x02]")
_PUNCTUATION = re.compile(r"[,;!?\"“”()*…—–]|[.:](?!\d)|(?<!\w)-|-(?!\w)")
_APOSTROPHES = str.maketrans("", "", "'’")
_FILLERS = ("um", "uh", "er", "erm", "like", "you know", "uh", "um")
_CHAT_SPELLINGS = {
    "please": "pls",
    "you": "u",
    "thanks": "thx",
    "are": "r",
    "your": "ur",
    "because": "cos",
    "about": "abt",
    "with": "w/",
    "and": "&",
    "though": "tho",
}


def mark_value(text: str, *, is_verbatim: bool) -> str:
    """Protect `text` from noise and, if `is_verbatim`, from capitalisation."""
    return f"{_VERBATIM if is_verbatim else _TYPED}{text}{_END}"


def is_fragment(text: str) -> bool:
    """Return True if `text` continues a request, and False if it is a sentence."""
    return not text[0].isupper() and text[-1] not in ".?!"


def end_sentence(text: str) -> str:
    return text if text[-1] in ".?!,:" else f"{text}."


def lower_initial(text: str) -> str:
    return text if _KEEPS_CAPITAL.match(text) else text[:1].lower() + text[1:]


def join_sentences(*parts: str) -> str:
    """Join the non-empty `parts`. One that ends in a comma or a colon leads into the next."""
    text = ""
    for part in filter(None, parts):
        if not text:
            text = part
        elif text[-1] in ",:":
            text = f"{text} {lower_initial(part)}"
        else:
            text = f"{end_sentence(text)} {part}"
    return text


def join_list(items: Sequence[str], conjunction: str = "and") -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def restyle_span(text: str, style: Style) -> str:
    """Return a free-text value as a speech recogniser writes it, if `style` is "spoken"."""
    return " ".join(_transcribe(text).split()) if style == "spoken" else text


def render_text(text: str, random: Random, style: Style = "written") -> str:
    """Return the final form of a composed utterance, without value markers."""
    for pattern, replacement in _REPAIRS if _END in text or " a " in text else ():
        text = pattern.sub(replacement, text)
    # Even indices hold plain text, and odd indices hold a value after its opening marker.
    parts = _VALUE.split(text)
    is_lower_case = style == "spoken" or (style == "chat" and random.random() < 0.6)
    if not is_lower_case:
        parts = _VALUE.split(_SENTENCE_START.sub(lambda match: match[0].upper(), text))
    for index, part in enumerate(parts):
        if index % 2:
            is_typed = part[0] == _TYPED
            parts[index] = part[1:].lower() if is_typed and style == "spoken" else part[1:]
        elif style == "spoken":
            parts[index] = _add_disfluency(_transcribe(part), random)
        elif style == "chat":
            parts[index] = _add_typo(part.lower() if is_lower_case else part, random)
    if style == "chat" and random.random() < 0.7:
        parts[-1] = parts[-1].rstrip(".")
    return " ".join("".join(parts).split())


def _transcribe(text: str) -> str:
    return _PUNCTUATION.sub(" ", text.lower().translate(_APOSTROPHES))


def _add_disfluency(text: str, random: Random) -> str:
    words = text.split(" ")
    if len(words) > 2 and random.random() < 0.2:
        index = random.randrange(1, len(words) - 1)
        words.insert(index, random.choice(_FILLERS) if random.random() < 0.7 else words[index])
    return " ".join(words)


def _add_typo(text: str, random: Random) -> str:
    if random.random() < 0.4:
        text = text.translate(_APOSTROPHES)
    words = text.split(" ")
    index = random.randrange(len(words))
    word = words[index]
    if word in _CHAT_SPELLINGS:
        words[index] = _CHAT_SPELLINGS[word]
    elif len(word) > 4 and word.isalpha() and random.random() < 0.4:
        offset = random.randrange(1, len(word) - 1)
        first, second = word[offset], word[offset + 1]
        replacement = random.choice((second + first, second, first + first + second))
        words[index] = word[:offset] + replacement + word[offset + 2 :]
    return " ".join(words)
