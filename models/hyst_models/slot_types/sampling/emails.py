"""Sample email addresses."""

import re
from random import Random

from hyst_models.slot_types.base import Sample, SampleOptions
from hyst_models.slot_types.sampling.corrections import generate_correction
from hyst_models.slot_types.sampling.dictation import say_digits
from hyst_models.slot_types.sampling.names import draw_name_parts
from hyst_models.text.words import get_key

_LOCAL_PARTS = (
    *("{first} . {last}", "{first} . {last}", "{first} {last}", "{initial} {last}", "{first}"),
    *("{initial} . {last}", "{first} _ {last}", "{first} {number}", "{first} . {last} {number}"),
    *("{initial} {last} {number}", "{first} - {last}", "{last} . {first}", "{last} {number}"),
    *("info", "accounts", "office", "{first} _ {number}"),
)
_PROVIDERS = (
    *("gmail", "gmail", "outlook", "hotmail", "yahoo", "icloud", "example", "proton", "live"),
    *("aol", "fastmail", "bt internet", "mail box", "north wind", "city council", "web post"),
)
_SUFFIXES = ("com", "com", "com", "org", "net", "co.uk", "ie", "ca", "com.au", "in", "io", "edu")
_MARK_NAMES = {".": ("dot",), "_": ("underscore",), "-": ("dash", "hyphen"), "@": ("at",)}
_CONTRASTS = ("{new}, not {old}", "it's {new}, not {old}", "that's {new} not {old}")


def generate_email(random: Random, options: SampleOptions) -> Sample:
    first, last = (_get_letters(part) for part in draw_name_parts(random))
    number = str(random.choice((random.randint(1, 99), random.randint(1960, 2010))))
    local = random.choice(_LOCAL_PARTS).format(
        first=first, last=last, initial=first[0], number=number
    )
    provider = random.choice(_PROVIDERS) if random.random() < 0.85 else f"{last} group"
    tokens = f"{local} @ {provider} . {random.choice(_SUFFIXES).replace('.', ' . ')}".split()
    value = "".join(tokens)
    style = random.random()
    if style > (0.88 if options.is_spoken else 0.04):
        return Sample(
            value.capitalize() if style > 0.95 and not options.is_spoken else value, value
        )
    spoken = []
    for token in tokens:
        if token in _MARK_NAMES:
            spoken.append(random.choice(_MARK_NAMES[token]))
        elif token.isdecimal():
            spoken.append(say_digits(random, token) if options.is_spoken else token)
        else:
            is_spelled = random.random() < (
                0.4 if token == "uk" else 0.08 * (token in (first, last))
            )
            spoken.append(" ".join(token) if is_spelled else token)
    return Sample(" ".join(spoken), value)


def generate_email_correction(
    random: Random, current: str, options: SampleOptions
) -> Sample | None:
    local, _, domain = current.partition("@")
    provider, _, suffix = domain.partition(".")
    style = random.random()
    if style < 0.2 and local.isalnum() and len(local) > 2:
        text, corrected = generate_correction(random, local.upper(), options)
        return Sample(text, f"{corrected.lower()}@{domain}")
    if style < 0.4 and local.count(".") == 1:
        new, old, value = "underscore", "dot", current.replace(".", "_", 1)
    elif style < 0.6 and provider.isalpha() and provider not in local:
        new, old = random.choice([each for each in _PROVIDERS[:9] if each != provider]), provider
        value = f"{local}@{new}.{suffix}"
    else:
        new = "." + random.choice([each for each in _SUFFIXES if each != suffix])
        old, value = f".{suffix}", f"{local}@{provider}{new}"
        if options.is_spoken or random.random() < 0.3:
            new, old = (each.replace(".", " dot ").strip() for each in (new, old))
        if style > 0.9:
            return Sample(f"its {new}" if options.is_spoken else f"it's {new}", value)
    text = random.choice(_CONTRASTS).format(new=new, old=old)
    return Sample(re.sub("[,']", "", text) if options.is_spoken else text, value)


def _get_letters(name: str) -> str:
    return re.sub("[^a-z]", "", get_key(name)) or "sam"
