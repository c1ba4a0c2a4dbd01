"""Sample phone numbers."""

from functools import cache
from random import Random

import phonenumbers

from hyst_models.slot_types.base import Sample, SampleOptions
from hyst_models.slot_types.sampling.dictation import say_digits

# National layouts, in which `#` is any digit and `N` a digit from 2 to 9.
_LAYOUTS = {
    "GB": ("07700 900###", "07N## ######", "07N## ### ###", "020 7946 0###", "01N1 496 0###"),
    "US": ("N## 555 01##", "N## N## ####"),
    "CA": ("N## 555 01##", "N## N## ####"),
    "AU": ("04## ### ###", "0491 570 ###", "02 5550 ####", "03 9### ####"),
    "IE": ("087 ### ####", "085 ### ####", "086 #######", "083 ### ####"),
    "IN": ("9#### #####", "9#########", "098## ### ###", "9## ### ####"),
}


@cache
def _get_layouts(region: str) -> tuple[str, ...]:
    if region in _LAYOUTS:
        return _LAYOUTS[region]
    example = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
    if example is None:
        raise ValueError(f"The region {region!r} has no phone numbers.")
    text = phonenumbers.format_number(example, phonenumbers.PhoneNumberFormat.NATIONAL)
    text = " ".join("".join(each if each.isdecimal() else " " for each in text).split())
    return (text[:-5] + "".join("#" if each != " " else each for each in text[-5:]),)


def generate_phone(random: Random, options: SampleOptions, local_region: str) -> Sample:
    is_foreign = random.random() < 0.04
    region = random.choice(tuple(_LAYOUTS)) if is_foreign else local_region
    groups = "".join(
        str(random.randrange(2 * (each == "N"), 10)) if each in "#N" else each
        for each in random.choice(_get_layouts(region))
    ).split()
    code = str(phonenumbers.country_code_for_region(region))
    value = f"+{code}{''.join(groups).removeprefix('0')}"
    is_international = is_foreign or random.random() < 0.12
    if is_international:
        groups = [code, groups[0].removeprefix("0"), *groups[1:]]
    style = random.random()
    if options.is_spoken and style < 0.8:
        zero = random.choice(("oh", "oh", "zero"))
        text = " ".join(say_digits(random, group, zero) for group in groups)
        return Sample(f"plus {text}" if is_international else text, value)
    if code == "1" and not is_international and style < 0.75:
        template = random.choice(("({}) {}-{}", "{}-{}-{}", "{}-{}-{}", "{}.{}.{}"))
        return Sample(template.format(*groups), value)
    text = random.choice((" ", " ", " ", " ", "", "", "-")).join(groups)
    return Sample(f"+{text}" if is_international else text, value)
