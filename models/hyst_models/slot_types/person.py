"""The `person` slot type."""

import re
from collections.abc import Iterator
from enum import IntEnum
from random import Random

from hyst_models.slot_types.base import ParseContext, Sample, SampleOptions, SlotType, ValueMatch
from hyst_models.slot_types.letter_edits import find_letter_edits
from hyst_models.slot_types.spellings import (
    FIRST_NAME_CUES,
    LAST_NAME_CUES,
    Spelling,
    apply_spelling,
    capitalize_name,
    find_spellings,
)
from hyst_models.slot_types.text import get_text_key
from hyst_models.text.scanning import create_word_set, get_token
from hyst_models.text.words import Words

_TITLES = "mr mrs ms miss mx dr mister missus misses doctor prof professor sir madam rev reverend"
_PREFIX = re.compile(
    r"^(?:(?:(?-i:hi|um|uh|erm)|hello|yes|yeah|this is|it is|it['’]?s|that['’]?s"
    r"|i am|i['’]m|under|for"
    r"|(?:(?:my|the|his|her|their) )?(?:full |first |last |sur)?name(?: is|['’]?s|:)"
    rf"|{_TITLES.replace(' ', '|')})(?:[.,]? |\.))*",
    re.IGNORECASE,
)
_SUFFIX = re.compile(r"(?:['’]s|(?<=s)['’]|,? (?:here|speaking|please))?[.,!?]?$", re.IGNORECASE)
_NAME = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_LABELLED_PART = re.compile(
    r"\b(?:(?P<first>first |given |christian |fore)|last |family |second |sur)name"
    rf"(?: is|['’]?s|[:,])? (?P<name>{_NAME.pattern})",
    re.IGNORECASE,
)
# The words between a name and its spelling.
_SPELLING_CUES = (
    create_word_set(
        """that thats that's is it its it's spelt spelled spell spelling spells sorry the my name
        names with as in and um uh er erm which so i'll ill let me you for like goes written"""
    )
    | FIRST_NAME_CUES
    | LAST_NAME_CUES
)
_NOT_NAMES = (_SPELLING_CUES - {"er"}) | create_word_set(
    f"""{_TITLES} a an this im i'm i am under hi hello hey yes yeah yep no not ok okay sure well of
    to be was called name's please thanks thank actually but or at on by from his her their our
    your he she he's she's hes shes wife husband son daughter here speaking put use make booking
    reference number code postcode email oh just can could would have has had do we they are know
    wrong should ask them him book about if there what"""
)
_MAX_NAME_WORDS = 3
_MAX_SPELLINGS = 4


class PersonVariant(IntEnum):
    """The first three are the number of name words that the spelling is combined with, less one."""

    ONE_WORD = 0
    TWO_WORDS = 1
    THREE_WORDS = 2
    SPELLING_ONLY = 3
    APPENDED = 4  # The spelling is a further word: "Helen, P R O S S E R".
    FOLLOWED = 5  # The name goes on after the spelling: "Niamh, N I A M H, Byrne".
    LETTER_EDIT = 6  # "Sara with an H"


class PersonRevisionVariant(IntEnum):
    RESPELLED = 0
    SPELLING_APPENDED = 1
    SURNAME_ADDED = 2
    SURNAME_REPLACED = 3
    FIRST_NAME_ADDED = 4
    FIRST_NAME_REPLACED = 5
    LETTER_EDIT = 6


class PersonType(SlotType):
    name = "person"
    form = 'a name, such as "Niamh Byrne"'
    accepts_spans = True
    is_personal = True

    def parse_text(self, words: Words, context: ParseContext) -> list[ValueMatch]:
        matches = []
        spellings = find_spellings(words)[:_MAX_SPELLINGS]
        previous: list[tuple[int, list[str], PersonVariant]] = []
        for index, spelling in enumerate(spellings):
            boundary = spellings[index - 1].end if index else 0
            before = _read_name_before(words, boundary, spelling.start)
            readings = [(spelling.start, spelling.parts, PersonVariant.SPELLING_ONLY)]
            if index and len(before) < 2 and spelling.start - boundary < 8:
                # A second spelling continues the first: "Niamh, N I A M H, Burn, B Y R N E".
                for start, name, variant in previous:
                    name = name + [word for _, word in before]
                    respelled, is_similar = apply_spelling(name, spelling)
                    if not before and (len(name) == 1 or not is_similar):
                        respelled = name + spelling.parts
                    readings.append((start, respelled, variant))
            else:
                for count in range(1, len(before) + 1):
                    start, name = before[-count][0], [word for _, word in before[-count:]]
                    respelled, is_similar = apply_spelling(name, spelling)
                    readings.append((start, respelled, PersonVariant(count - 1)))
                    if not is_similar and count < _MAX_NAME_WORDS:
                        readings.append((start, name + spelling.parts, PersonVariant.APPENDED))
            previous = readings[:6]
            matches += [
                _create_match(start, spelling.end, name, variant)
                for start, name, variant in readings
            ]
            if (after := _read_name_after(words, spelling.end)) and index == len(spellings) - 1:
                start, name, _ = readings[min(1, len(readings) - 1)]
                variant = PersonVariant.FOLLOWED
                matches.append(_create_match(start, after[0], [*name, after[1]], variant))
        for edit in find_letter_edits(words):
            before = _read_name_before(words, 0, edit.start)
            for count in range(1, len(before) + 1):
                for name in edit.apply([word for _, word in before[-count:]]):
                    start = before[-count][0]
                    matches.append(_create_match(start, edit.end, name, PersonVariant.LETTER_EDIT))
        matches += _join_labelled_parts(words)
        return list({match.value: match for match in matches}.values())

    def parse_revisions(
        self, words: Words, current: str, context: ParseContext
    ) -> list[ValueMatch]:
        if not (name := current.split()):
            return []
        spellings = find_spellings(words)[:_MAX_SPELLINGS]
        matches = [*_respell_name(name, spellings)]
        matches += [
            _create_match(edit.start, edit.end, edited, PersonRevisionVariant.LETTER_EDIT)
            for edit in find_letter_edits(words)
            for edited in edit.apply(name)
        ]
        matches += _add_name_part(words, name) if not spellings else ()
        return [match for match in matches if match.value.casefold() != current.casefold()]

    def normalize_span(self, text: str) -> str:
        text = super().normalize_span(text)
        name = _SUFFIX.sub("", _PREFIX.sub("", text), count=1)
        if not any(map(str.isalpha, name)) or name.casefold() in _TITLES.split():
            return ""
        return " ".join(map(capitalize_name, name.split())) if name.islower() else name

    def normalize_value(self, value: str) -> str:
        if not (name := self.normalize_span(value)):
            raise self.create_error(value)
        return name

    def get_equality_key(self, value: str) -> str:
        return get_text_key(value)

    def generate_sample(self, random: Random, options: SampleOptions) -> Sample:
        from hyst_models.slot_types.sampling.names import generate_name

        return generate_name(random, options)

    def generate_revision(
        self, random: Random, current: str, options: SampleOptions
    ) -> Sample | None:
        from hyst_models.slot_types.sampling.names import generate_name_revision

        return generate_name_revision(random, current, options)


def _create_match(start: int, end: int, name: list[str], variant: int) -> ValueMatch:
    value = " ".join(capitalize_name(word) if word.islower() else word for word in name)
    return ValueMatch(start, end, value, int(variant))


def _join_labelled_parts(words: Words) -> list[ValueMatch]:
    """Read "first name Li, last name Wei", in either order."""
    if "name" not in words.keys and "forename" not in words.keys:
        return []
    parts = {
        bool(match["first"]): match
        for match in _LABELLED_PART.finditer(words.text)
        if _is_name(match["name"])
    }
    if len(parts) < 2:
        return []
    earlier, later = sorted(parts.values(), key=lambda match: match.start())
    start = sum(end <= earlier.start("name") for _, end in words.bounds)
    end = sum(start < later.end() for start, _ in words.bounds)
    name = [parts[True]["name"], parts[False]["name"]]
    return [_create_match(start, end, name, PersonVariant.TWO_WORDS)]


def _is_name(word: str) -> bool:
    return len(word) > 1 and word.lower().replace("’", "'") not in _NOT_NAMES


def _read_name_before(words: Words, boundary: int, end: int) -> list[tuple[int, str]]:
    """Return the index and the text of each word of the name that precedes index `end`."""
    first = max(boundary, end - 24)
    if first >= end:
        return []
    indexes = {words.bounds[index][0]: index for index in range(first, end)}
    name: list[tuple[int, str]] = []
    offset = 0
    tokens = _NAME.finditer(words.text, words.bounds[first][0], words.bounds[end - 1][1])
    for token in reversed([*tokens]):
        if name and not words.text[token.end() : offset].isspace():
            break
        if _is_name(token[0]) and token.start() in indexes:
            name.append((indexes[offset := token.start()], token[0]))
        elif name or token[0].lower().replace("’", "'") not in _SPELLING_CUES:
            break
    return name[:_MAX_NAME_WORDS][::-1]


def _read_name_after(words: Words, start: int) -> tuple[int, str] | None:
    """Return the end index and the text of a name word at `start`, or after a comma there."""
    start += get_token(words, start) in (",", ")", ":")
    if start >= len(words.keys) or not (token := _NAME.match(words.text, words.bounds[start][0])):
        return None
    end = start + 1
    while end < len(words.keys) and words.bounds[end][1] <= token.end():
        end += 1
    return (end, token[0]) if _is_name(token[0]) else None


def _respell_name(name: list[str], spellings: list[Spelling]) -> Iterator[ValueMatch]:
    respelled = name
    for spelling in spellings:
        respelled, is_similar = apply_spelling(respelled, spelling)
        if not is_similar and len(name) < _MAX_NAME_WORDS:
            variant = PersonRevisionVariant.SPELLING_APPENDED
            yield _create_match(spelling.start, spelling.end, name + spelling.parts, variant)
    if spellings:
        start, end = spellings[0].start, spellings[-1].end
        yield _create_match(start, end, respelled, PersonRevisionVariant.RESPELLED)


def _add_name_part(words: Words, name: list[str]) -> Iterator[ValueMatch]:
    """Yield `name` with a part that is labelled ("surname Byrne"), or given as a short answer."""
    is_first, start = False, 0
    for index, key in enumerate(words.keys):
        if key in ("surname", "surnames") or (key in ("name", "names") and index):
            cue = "surname" if key.startswith("sur") else words.keys[index - 1]
            if cue in LAST_NAME_CUES or cue in FIRST_NAME_CUES:
                is_first, start = cue in FIRST_NAME_CUES, index + 1
                break
    if not start and (len(name) > 1 or len(words.keys) > 8):
        return
    is_labelled = bool(start)
    for index in range(start, min(start + 6, len(words.keys))):
        if not words.keys[index] or not (found := _read_name_after(words, index)):
            continue
        end, word = found
        if word.casefold() in map(str.casefold, name) or _read_name_after(words, end):
            return
        if is_first:
            added, replaced = [word, *name], [word, *name[1:]]
        else:
            added, replaced = [*name, word], [*name[:-1], word]
        variant = PersonRevisionVariant.SURNAME_ADDED + 2 * is_first
        if len(name) < _MAX_NAME_WORDS:
            yield _create_match(index, end, added, variant)
        if is_labelled and len(name) > 1:
            yield _create_match(index, end, replaced, variant + 1)
        return
