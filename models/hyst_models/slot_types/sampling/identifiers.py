"""Sample identifiers."""

import re
from random import Random
from string import ascii_uppercase, digits

from hyst_models.slot_types.base import Sample, SampleOptions
from hyst_models.slot_types.sampling.dictation import say_digits, say_letters

_SHAPES = (
    *("9999", "99999", "999999", "9999999", "99999999", "9999999999", "A9999", "A99999", "A999999"),
    *("AA999", "AA9999", "AA99999", "AA999999", "AAA999", "AAA9999", "AAA99999", "AA-9999"),
    *(
        "AA-99999",
        "AAA-9999",
        "AAA-999999",
        "A-9999",
        "999-9999",
        "9999-9999",
        "AA99AAA",
        "9AAA999",
    ),
    *("XXXXX9", "X9XXXX", "AXX9XXXX", "AA9999999A", "99999A", "9999AA", "AA-9999-A", "A9A9A9"),
    *("ORD-99999", "INV-9999", "REF999999", "PO99999", "BK9999", "AA/99999", "2027-9999", "A99"),
)
_ALPHABETS = {"A": ascii_uppercase, "9": digits, "X": ascii_uppercase.replace("O", "") + digits * 2}
_GROUP = re.compile(r"[A-Z]+|[0-9]{1,4}|[-/]")
_SEPARATOR_NAMES = {"-": ("dash", "dash", "hyphen"), "/": ("slash",)}


def generate_identifier(random: Random, options: SampleOptions, mask: str | None) -> Sample:
    value = "".join(
        random.choice(_ALPHABETS[each]) if each in _ALPHABETS else each.upper()
        for each in mask or random.choice(_SHAPES)
    )
    style = random.random()
    if style < (0.8 if options.is_spoken else 0.03):
        return Sample(_dictate(random, value, options, has_mask=bool(mask)), value)
    text = value
    if mask and random.random() < 0.3:
        text = re.sub(r"[^A-Z0-9]", "", value)
    elif not mask and random.random() < 0.08:
        text = re.sub(r"^([A-Z]{2,3})(?=[0-9]{4})", r"\1 ", value)
    # Lower-case letters with no digit attached would be read as a word.
    if not re.search(r"(?:^| )[A-Z]+(?: |$)", text) and (options.is_spoken or style > 0.8):
        text = text.lower()
    return Sample(text, value)


def _dictate(random: Random, value: str, options: SampleOptions, *, has_mask: bool) -> str:
    zero = random.choice(("oh", "zero")) if has_mask or value.isdecimal() else "zero"
    has_separators = not has_mask or random.random() < 0.3
    parts = []
    for group in _GROUP.findall(value):
        if group in _SEPARATOR_NAMES:
            parts += [random.choice(_SEPARATOR_NAMES[group])] * has_separators
        elif group.isalpha():
            parts.append(say_letters(random, group.lower() if options.is_spoken else group))
        else:
            is_typed = not options.is_spoken or random.random() < 0.1
            parts.append(group if is_typed else say_digits(random, group, zero))
    return " ".join(parts)
