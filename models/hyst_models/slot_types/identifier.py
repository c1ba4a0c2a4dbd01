"""The `identifier` slot type."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from random import Random

from hyst_models.slot_types.base import ParseContext, Sample, SampleOptions, SlotType, ValueMatch
from hyst_models.slot_types.code_runs import Chunk, find_code_runs, find_previous_run
from hyst_models.slot_types.corrections import apply_corrections, has_correction_cue
from hyst_models.slot_types.masks import Mask
from hyst_models.text.symbols import OH
from hyst_models.text.words import Words

_MAX_LENGTH = 64
_MAX_WEAK_CHUNKS = 2
_MIN_LETTERS_ONLY = 5
_SEPARATORS = re.compile(r"[^A-Za-z0-9]")
_NORMAL_FORM = re.compile(r"[^\W_](?:[^\s|]{0,62}[^\W_])?")
_LETTER_OH = re.compile(rf"(?<=[A-Z]){OH}+(?![0-9{OH}])|^{OH}+(?=[A-Z])")


class IdentifierVariant(IntEnum):
    WHOLE_RUN = 0
    # Without a first or last token that can be an ordinary word, such as "a" or "hotel".
    TRIMMED = 1
    # With such a token, where the run is an identifier without it too.
    UNTRIMMED = 2
    ALTERNATIVE = 3  # With another reading of spoken digits or of "oh".
    TWO_TURNS = 4
    SHORT_NUMBER = 5  # Under four digits, with no mask.
    LETTERS_ONLY = 6


class IdentifierType(SlotType):
    name = "identifier"
    form = 'letters and digits, such as "AB-20431"'
    option_names = ("mask",)
    is_personal = True

    def describe_form(self) -> str:
        return f"{self.mask!r} (A is a letter, 9 a digit and X either)" if self.mask else self.form

    def parse_text(self, words: Words, context: ParseContext) -> list[ValueMatch]:
        runs = find_code_runs(words)
        read_run = self._fit_mask if self.mask else _read_unmasked
        matches = [match for run in runs for match in read_run(run)]
        if context.previous_text and not (self.mask and matches):
            tail = next((run for run in runs if not all(chunk.is_weak for chunk in run)), None)
            tail = tail or (runs[0] if runs and self.mask else None)
            if tail and (head := find_previous_run(context.previous_text)):
                # The head's chunks get index -1, so that a match shows whether it includes them.
                joined = [chunk._replace(start=-1, end=-1) for chunk in head] + tail
                matches += [
                    ValueMatch(tail[0].start, end, value, int(IdentifierVariant.TWO_TURNS))
                    for start, end, value, _ in read_run(joined)
                    if start < 0 < end and len(value) > 3
                ][:2]
        return matches

    def parse_revisions(
        self, words: Words, current: str, context: ParseContext
    ) -> list[ValueMatch]:
        if not has_correction_cue(words):
            return []
        return [
            match._replace(value=value)
            for match in apply_corrections(words, _SEPARATORS.sub("", current))
            if (value := self._restore_layout(match.value, current))
        ]

    def normalize_value(self, value: str) -> str:
        if not self.mask:
            if _NORMAL_FORM.fullmatch(compact := "".join(value.upper().split()).lstrip("#")):
                return compact
            raise self.create_error(value)
        characters = "".join(filter(str.isalnum, value.upper()))
        return self._layout.lay_out(characters) or self.parse_whole_value(value)

    def generate_sample(self, random: Random, options: SampleOptions) -> Sample:
        from hyst_models.slot_types.sampling.identifiers import generate_identifier

        return generate_identifier(random, options, self.mask)

    def generate_revision(
        self, random: Random, current: str, options: SampleOptions
    ) -> Sample | None:
        from hyst_models.slot_types.sampling.corrections import generate_correction

        if len(characters := _SEPARATORS.sub("", current)) < 3:
            return None
        text, corrected = generate_correction(random, characters, options)
        value = self._restore_layout(corrected, current)
        return Sample(text, value) if value else None

    @cached_property
    def _layout(self) -> Mask:
        return Mask(self.mask or "")

    def _restore_layout(self, characters: str, current: str) -> str:
        """Return `characters` laid out by the mask, or else like `current`."""
        if self.mask:
            return self._layout.lay_out(characters)
        remaining = iter(characters)
        return "".join(each if _SEPARATORS.match(each) else next(remaining) for each in current)

    def _fit_mask(self, run: list[Chunk]) -> Iterator[ValueMatch]:
        """Yield each sequence of chunks that fits the mask and is not a part of a longer code."""
        mask = self._layout
        for start, first in enumerate(run):
            if start and _continues(run[start - 1], first, run[start - 1]):
                continue
            length = 0
            for end in range(start + 1, len(run) + 1):
                length += len(run[end - 1].characters)
                if length > mask.max_length + 2:
                    break
                if length < mask.min_length - 2:
                    continue
                if end < len(run) and _continues(run[end - 1], run[end], run[end]):
                    continue
                chunks = run[start:end]
                if all(chunk.is_weak for chunk in chunks) and (mask.has_digits or length < 3):
                    continue
                is_whole = len(chunks) == len(run)
                variant = IdentifierVariant.WHOLE_RUN if is_whole else IdentifierVariant.TRIMMED
                for reading in _list_readings(chunks):
                    if value := mask.lay_out(_SEPARATORS.sub("", reading)):
                        yield ValueMatch(first.start, chunks[-1].end, value, int(variant))
                        variant = IdentifierVariant.ALTERNATIVE


def _continues(left: Chunk, right: Chunk, outer: Chunk) -> bool:
    """Return whether `outer`, which is `left` or `right`, belongs to the same code as the other."""
    if right.separator in ("-", "/"):
        return True
    if right.separator == "," or outer.is_weak:
        return False
    if left.is_dictated and right.is_dictated:
        return True
    return left.characters.isdecimal() and right.characters.isdecimal()


def _list_readings(chunks: list[Chunk]) -> list[str]:
    """Return the chunks' text, then that text with each alternative reading in turn."""
    texts = [chunk.separator.strip(",") + chunk.text for chunk in chunks]
    texts[0] = chunks[0].text
    readings = ["".join(texts)]
    for index, chunk in enumerate(chunks):
        if chunk.alternative:
            text = texts[index].removesuffix(chunk.text) + chunk.alternative
            readings.append("".join((*texts[:index], text, *texts[index + 1 :])))
    return readings


def _read_unmasked(run: list[Chunk]) -> Iterator[ValueMatch]:
    """Yield the run and its parts between commas, each with and without its weak ends."""
    if len(run) > _MAX_LENGTH:
        return
    cuts = [0, *(index for index in range(1, len(run)) if run[index].separator == ","), len(run)]
    parts = [run[start:end] for start, end in pairwise(cuts)]
    if len(parts) > 1 and all(chunk.is_dictated or chunk.text.isdecimal() for chunk in run):
        yield from _trim_run(run)
    for part in parts:
        yield from _trim_run(part)


def _trim_run(run: list[Chunk]) -> Iterator[ValueMatch]:
    firm = [index for index, chunk in enumerate(run) if not chunk.is_weak]
    if not firm:
        is_upper_case_code = len(run) == 1 and len(run[0].text) >= _MIN_LETTERS_ONLY
        if not is_upper_case_code and (len(run) < 3 or not all(each.is_dictated for each in run)):
            return
        firm = [0, len(run) - 1]
    first, last = firm[0], firm[-1] + 1
    starts = {0, *range(max(first - _MAX_WEAK_CHUNKS, 0), first + 1)}
    ends = {len(run), *range(last, min(last + _MAX_WEAK_CHUNKS, len(run)) + 1)}
    for start, end in ((start, end) for start in sorted(starts) for end in sorted(ends)):
        chunks = run[start:end]
        if (start and run[start].separator in ("-", "/")) or (
            end < len(run) and run[end].separator in ("-", "/")
        ):
            continue
        if (start, end) != (first, last):
            variant = IdentifierVariant.UNTRIMMED
        else:
            is_whole = len(chunks) == len(run)
            variant = IdentifierVariant.WHOLE_RUN if is_whole else IdentifierVariant.TRIMMED
        readings = _list_readings(chunks)
        values = [_LETTER_OH.sub(lambda match: match[0].upper(), readings[0]), *readings]
        values = [*(value.replace(OH, "0") for value in values), readings[0].upper()]
        if readings[0].replace(OH, "").isdecimal():
            values.pop()
        for value in dict.fromkeys(values):
            if len(value) > _MAX_LENGTH or len(value) < (3 if value.isalpha() else 2):
                break
            if value.isalpha():
                variant = IdentifierVariant.LETTERS_ONLY
            elif value.isdecimal() and len(value) < 4:
                variant = IdentifierVariant.SHORT_NUMBER
            yield ValueMatch(chunks[0].start, chunks[-1].end, value, int(variant))
            variant = IdentifierVariant.ALTERNATIVE
