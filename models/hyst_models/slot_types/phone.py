"""The `phone` slot type."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import product
from random import Random

from hyst_models.slot_types.base import ParseContext, Sample, SampleOptions, SlotType, ValueMatch
from hyst_models.slot_types.corrections import apply_corrections, has_correction_cue
from hyst_models.slot_types.locales import get_region
from hyst_models.text.scanning import is_attached
from hyst_models.text.symbols import (
    OH,
    Kind,
    Symbol,
    find_symbols,
    list_readings,
    scan_previous_text,
)
from hyst_models.text.words import Words

_MIN_DIGITS, _MAX_DIGITS = 7, 19
_MAX_RUN_SYMBOLS = 80
_MAX_NUMBER_SYMBOLS = 32
_MAX_CUTS = 6
_SEPARATORS = frozenset("-.,()…")
_LINKS = ("then", "and")
_PAUSES = (",", ".", *_LINKS)
_NORMAL_FORM = re.compile(r"\+[0-9]{7,15}")


class PhoneVariant(IntEnum):
    WHOLE_RUN = 0
    ALTERNATIVE = 1  # With another reading of spoken digits.
    PART_OF_RUN = 2  # Without a neighbouring number: "07700 900123, 2 people".
    TWO_TURNS = 3


class PhoneType(SlotType):
    name = "phone"
    form = 'a complete phone number, such as "+447700900123"'
    required_settings = ("locale",)
    requires_region = True
    is_personal = True

    def parse_text(self, words: Words, context: ParseContext) -> list[ValueMatch]:
        runs = _find_runs(words, find_symbols(words))
        matches = [match for run in runs for match in self._read_run(words, run)]
        if runs and context.previous_text and not matches:
            heads = _find_runs(*scan_previous_text(context.previous_text))
            return self._join_turns(heads[-1], runs[0]) if heads else []
        return matches

    def parse_revisions(
        self, words: Words, current: str, context: ParseContext
    ) -> list[ValueMatch]:
        if not has_correction_cue(words) or not _NORMAL_FORM.fullmatch(current):
            return []
        prefix, digits = split_phone_number(current, get_region(self.locale))
        return [
            match._replace(value=value)
            for match in apply_corrections(words, digits)
            if (value := _format_number(prefix + match.value, get_region(self.locale)))
        ]

    def normalize_value(self, value: str) -> str:
        return self.parse_whole_value(value)

    def generate_sample(self, random: Random, options: SampleOptions) -> Sample:
        from hyst_models.slot_types.sampling.phones import generate_phone

        return generate_phone(random, options, get_region(self.locale))

    def generate_revision(
        self, random: Random, current: str, options: SampleOptions
    ) -> Sample | None:
        from hyst_models.slot_types.sampling.corrections import generate_correction

        if not _NORMAL_FORM.fullmatch(current):
            return None
        prefix, digits = split_phone_number(current, get_region(self.locale))
        text, corrected = generate_correction(random, digits, options, first_index=len(digits) - 6)
        value = _format_number(prefix + corrected, get_region(self.locale))
        return Sample(text, value) if value else None

    def _join_turns(self, head: list[Symbol], tail: list[Symbol]) -> list[ValueMatch]:
        """Return the number that the end of `head` and the start of `tail` make, if any."""
        head, tail = head[-_MAX_NUMBER_SYMBOLS:], tail[:_MAX_NUMBER_SYMBOLS]
        starts = [0, *(index + 1 for index, symbol in enumerate(head) if symbol.text in _PAUSES)]
        ends = [index for index, symbol in enumerate(tail) if symbol.text in _PAUSES]
        for start, end in product(starts[:_MAX_CUTS], [len(tail), *ends[::-1]][:_MAX_CUTS]):
            if values := self._read_numbers(head[start:] + tail[:end]):
                variant = int(PhoneVariant.TWO_TURNS)
                return [ValueMatch(tail[0].start, tail[end - 1].end, values[0], variant)]
        return []

    def _read_numbers(self, run: list[Symbol]) -> list[str]:
        """Return the phone numbers that all of `run` can be, the conventional reading first."""
        texts = [_get_digits(symbol) for symbol in run]
        if not _MIN_DIGITS <= sum(map(len, texts)) <= _MAX_DIGITS:
            return []
        region = get_region(self.locale)
        numbers = (_format_number(digits, region) for digits in list_readings(run, texts))
        return list(dict.fromkeys(filter(None, numbers)))

    def _read_run(self, words: Words, run: list[Symbol]) -> Iterator[ValueMatch]:
        if len(run) > _MAX_RUN_SYMBOLS or sum(len(each.text) for each in run) < _MIN_DIGITS:
            return
        # A run can be cut at punctuation, after "oh" as an interjection, and before a count.
        cuts = [
            0,
            *(index for index in range(1, len(run)) if _can_cut(words, run, index)),
            len(run),
        ]
        if len(cuts) > _MAX_CUTS:
            cuts = [*cuts[: _MAX_CUTS // 2], *cuts[-_MAX_CUTS // 2 :]]
        position = 0
        for start in cuts:
            for end in reversed(cuts):
                if end <= start or start < position:
                    break
                if end - start <= _MAX_NUMBER_SYMBOLS and (
                    values := self._read_numbers(run[start:end])
                ):
                    is_whole = end - start == len(run)
                    variant = PhoneVariant.WHOLE_RUN if is_whole else PhoneVariant.PART_OF_RUN
                    first = next(
                        each for each in run[start:] if _get_digits(each) or each.text == "("
                    )
                    last = next(each for each in reversed(run[:end]) if each.is_digits)
                    for value in values[:2]:
                        yield ValueMatch(first.start, last.end, value, int(variant))
                        variant = PhoneVariant.ALTERNATIVE
                    position = end


def _get_digits(symbol: Symbol) -> str:
    if symbol.is_digits:
        return symbol.text.replace(OH, "0")
    return "+" if symbol.text in ("+", "plus") else ""


def _can_cut(words: Words, run: list[Symbol], index: int) -> bool:
    previous, symbol = run[index - 1], run[index]
    if previous.text in _PAUSES:
        return not is_attached(words, symbol.start)
    if index == 1 and previous.text in (OH, "+", "plus"):
        return previous.text != "+"
    is_count = symbol.kind is Kind.SPOKEN_DIGITS or len(symbol.text) < 3
    is_after_group = previous.kind is Kind.TYPED_DIGITS and len(previous.text) > 3
    has_noun = symbol.end < len(words.keys) and words.keys[symbol.end].isalpha()
    return index == len(run) - 1 and is_count and is_after_group and has_noun


def _find_runs(words: Words, symbols: list[Symbol]) -> list[list[Symbol]]:
    """Return the maximal runs of digits, with the separators inside them."""
    runs: list[list[Symbol]] = []
    run: list[Symbol] = []
    for symbol in (*symbols, Symbol(0, 0, " ", Kind.WORD)):
        is_opening = symbol.text in ("+", "plus", "(")
        if (
            (symbol.is_digits and not _is_in_code(words, symbol))
            or (run and (symbol.text in _SEPARATORS or symbol.text in _LINKS))
            or (is_opening and len(run) == 1 and run[0].text == "(")
            # The slash of "415/555-0182", but not of a date.
            or (symbol.text == "/" and run and len(run[-1].text) > 2)
        ):
            run.append(symbol)
        elif run or is_opening:
            while run and not run[-1].is_digits:
                run.pop()
            if run:
                runs.append(run)
            run = [symbol] if is_opening else []
    return runs


def _is_in_code(words: Words, symbol: Symbol) -> bool:
    """Return whether typed digits belong to a code, an amount or an email address."""
    if symbol.kind is not Kind.TYPED_DIGITS:
        return False
    start, end = words.bounds[symbol.start]
    before, after = words.text[max(start - 2, 0) : start], words.text[end : end + 1]
    if before[-1:].isalpha() or before[-1:] in ("$", "£", "€", "_"):
        return True
    is_suffix = before[-1:] == "-" and before[:1].isalpha()
    return is_suffix or after in ("@", "%") or (after.isalpha() and after != "x")


@lru_cache(maxsize=4096)
def _format_number(digits: str, region: str) -> str:
    """Return `digits` in E.164, or "" if they are not a complete number."""
    import phonenumbers

    if not digits.removeprefix("+").isdecimal():
        return ""
    try:
        number = phonenumbers.parse(digits, region)
    except phonenumbers.NumberParseException:
        return ""
    national = phonenumbers.national_significant_number(number)
    example = _get_example_number(number.country_code or 0)
    # Ranges reserved for fiction are not valid numbers, but they have a mobile number's length.
    has_prefix = digits != national or region in ("US", "CA")
    is_plausible = len(national) == len(example) and national[0] != "0"
    is_plausible &= national[0] != "1" or number.country_code != 1
    if (is_plausible and (has_prefix or national[0] == example[0])) or (
        phonenumbers.is_valid_number(number)
    ):
        return f"+{number.country_code}{national}"
    return ""


@lru_cache(maxsize=256)
def _get_example_number(country_code: int) -> str:
    import phonenumbers

    region = phonenumbers.region_code_for_country_code(country_code)
    example = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
    return phonenumbers.national_significant_number(example) if example else ""


@lru_cache(maxsize=1024)
def split_phone_number(value: str, region: str) -> tuple[str, str]:
    """Return the prefix that a caller in `region` does not count, and the digits that they do."""
    import phonenumbers

    code = str(phonenumbers.country_code_for_region(region))
    if not value.startswith(code, 1):
        return "+", value[1:]
    trunk_prefix = phonenumbers.ndd_prefix_for_region(region, True)
    return "", ("0" if trunk_prefix == "0" else "") + value[1 + len(code) :]
