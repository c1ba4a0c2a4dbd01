"""Digits, letters and numbers as people say them."""

from functools import lru_cache
from random import Random

from num2words import num2words

from hyst_models.text.symbols import DIGIT_WORDS, NATO_WORDS

_EXAMPLE_WORDS = (
    *("apple", "bob", "cat", "david", "edward", "freddie", "george", "harry", "indigo", "john"),
    *("king", "london", "mother", "nancy", "orange", "peter", "queen", "robert", "sugar", "tommy"),
    *("umbrella", "victory", "william", "xylophone", "yellow", "zebra"),
)


@lru_cache(maxsize=50_000)
def spell_integer(value: int, has_and: bool = True, has_hyphens: bool = False) -> str:
    text: str = num2words(value).replace(",", "")
    text = text if has_hyphens else text.replace("-", " ")
    return text if has_and else text.replace(" and ", " ")


def say_integer(random: Random, value: int, *, is_spoken: bool = True) -> str:
    """Return one of the usual wordings of `value`."""
    if 1100 <= value < 10_000 and value % 100 == 0 and value % 1000 and random.random() < 0.5:
        return f"{spell_integer(value // 100)} hundred"
    text = spell_integer(value, random.random() < 0.65, not is_spoken and random.random() < 0.6)
    if text.startswith("one ") and value >= 100 and random.random() < 0.5:
        return f"a{text[3:]}"
    return text


def say_digits(random: Random, digits: str, zero: str = "zero") -> str:
    """Return `digits` one by one, at times with "double", or in pairs and hundreds."""
    style = random.random()
    if style < 0.3 and len(digits) == 3 and digits[0] != "0" and digits[1:] == "00":
        return f"{DIGIT_WORDS[int(digits[0])]} hundred"
    if style < 0.2 and len(digits) in (2, 4) and "0" not in digits:
        pairs = (digits[index : index + 2] for index in range(0, len(digits), 2))
        return " ".join(spell_integer(int(pair)) for pair in pairs)
    names = (zero, *DIGIT_WORDS[1:])
    parts, index = [], 0
    while index < len(digits):
        digit, count = digits[index], 1
        while count < 3 and style > 0.5 and digits[index + count : index + count + 1] == digit:
            count += 1
        parts.append(("", "double ", "triple ")[count - 1] + names[int(digit)])
        index += count
    return " ".join(parts)


def say_letter(random: Random, letter: str) -> str:
    """Return "b as in bravo" or a similar phrase."""
    example = random.choice((NATO_WORDS, _EXAMPLE_WORDS))[ord(letter.lower()) - ord("a")]
    return f"{letter} {random.choice(('as in', 'for'))} {example}"


def say_letters(random: Random, letters: str) -> str:
    """Return `letters` one by one: plain, in the NATO alphabet, or with examples."""
    style = random.random()
    if style < 0.12:
        return " ".join(NATO_WORDS[ord(letter) - ord("a")] for letter in letters.lower())
    parts, index = [], 0
    while index < len(letters):
        letter = letters[index]
        if style > 0.6 and letters[index + 1 : index + 2] == letter:
            parts.append(f"double {letter}")
            index += 1
        else:
            has_example = style < 0.3 and random.random() < 1.5 / len(letters)
            parts.append(say_letter(random, letter) if has_example else letter)
        index += 1
    return " ".join(parts)
