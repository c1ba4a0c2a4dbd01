"""Variation of text values, so that a model learns their context and not a list of them."""

import re
from collections import defaultdict
from functools import cache
from random import Random
from string import ascii_uppercase

from hyst_training.generation import traits
from hyst_training.generation.business import SlotSpec, load_library

_DIGITS = re.compile(r"\b\d{1,4}(?= [A-Z])")
_STREET_ADDRESS = re.compile(r"\d+\w? (?:[A-Z][a-z]+ )+(?:Road|Street|Avenue|Lane|Drive|Close|Way)")
_PROPER_NOUN = re.compile(r"\b[A-Z][a-z]{3,}\b")
_COMMON_NOUN = re.compile(r"\b[a-z]{4,}\b")


def vary_text_value(random: Random, spec: SlotSpec, value: str) -> str:
    """Return `value`, a value of another slot with the same noun, or `value` with one new word."""
    if _STREET_ADDRESS.fullmatch(value) and random.random() < 0.45:
        return _extend_address(random, value)
    draw = random.random()
    if draw < 0.12:
        return random.choice(_index_values().get(spec.nouns[0]) or [value])
    if draw > 0.45:
        return value
    value = _DIGITS.sub(lambda _: str(random.randint(1, random.choice((30, 300, 3000)))), value)
    pattern = _PROPER_NOUN if _PROPER_NOUN.search(value) else _COMMON_NOUN
    words = pattern.findall(value)
    if not words or draw > (0.35 if pattern is _PROPER_NOUN else 0.17):
        return value
    first, second = random.choices(_list_words(pattern), k=2)
    # Half of the new names are blends of two words, which no vocabulary contains.
    if pattern is _PROPER_NOUN and random.random() < 0.5:
        first = first[: len(first) // 2 + 1] + second[len(second) // 2 :]
    return value.replace(words[0], first, 1)


def _extend_address(random: Random, street: str) -> str:
    """Add any of a unit, a town and a postal code, since real addresses are seldom bare."""
    letters = "".join(random.choices(ascii_uppercase, k=4))
    number, digit = random.randint(1, 20), random.randint(1, 9)
    unit = f"{random.choice(('Flat', 'Apt', 'Unit', 'apartment'))} {number}"
    codes = (f"{letters[:2]}{number} {digit}{letters[2:]}", str(random.randint(10_000, 99_999)))
    parts = [street, unit] if random.random() < 0.4 else [street]
    random.shuffle(parts)
    if random.random() < 0.8:
        town = random.choice(_list_words(_PROPER_NOUN))
        parts.append(f"{town} {random.choice(codes)}" if random.random() < 0.55 else town)
    return ", ".join(parts)


def _list_text_slots() -> list[SlotSpec]:
    specs = (spec for business in load_library() for spec in business.slots.values())
    return [spec for spec in specs if spec.type in traits.FREE_TEXT]


@cache
def _index_values() -> dict[str, list[str]]:
    values: dict[str, list[str]] = defaultdict(list)
    for spec in _list_text_slots():
        values[spec.nouns[0]] += spec.values
    return dict(values)


@cache
def _list_words(pattern: re.Pattern[str]) -> list[str]:
    values = (value for spec in _list_text_slots() for value in spec.values)
    return sorted(set(pattern.findall("\n".join(values))))
