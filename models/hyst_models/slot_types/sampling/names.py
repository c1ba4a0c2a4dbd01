"""Sample names of people, from the name lists of faker."""

import re
from functools import cache
from importlib import import_module
from random import Random

from hyst_models.slot_types.base import Sample, SampleOptions
from hyst_models.slot_types.sampling.dictation import say_letters
from hyst_models.slot_types.spellings import capitalize_name

_LOCALES = (
    *("en_US", "en_GB") * 5,
    *("en", "en", "en_IE", "en_IE", "en_IN", "en_IN", "en_NZ", "en_KE", "en_PK", "es_MX", "es_ES"),
    *("fr_FR", "de_DE", "it_IT", "pt_BR", "nl_NL", "sv_SE", "tr_TR", "ro_RO", "cs_CZ", "id_ID"),
    *("yo_NG", "tw_GH", "zu_ZA", "fr_DZ", "pl_PL", "zh_CN", "ja_JP"),
)
_NAME = re.compile(r"(?:O'|Ma?c)?[^\W\d_][^\W\d_A-Z]+")
_TITLES = ("Mr", "Mr.", "Mrs", "Mrs.", "Ms", "Ms.", "Miss", "Dr", "Dr.", "Professor")
_SPOKEN_TITLES = ("mr", "mister", "mrs", "miss", "ms", "doctor", "dr")
_SPELLING_LINKS = (", that's ", ", that's ", ", spelt ", ", spelled ", ", ", ". That's spelled ")
_RESPELLINGS = ("it's spelled {}", "that's {}", "it's {}", "that's spelt {}", "you spell it {}")
_LABELLED_NAMES = (
    "first name {first}, last name {last}",
    "surname {last}, first name {first}",
    "my first name is {first} and my last name is {last}",
)
_SURNAMES = ("the surname is {}", "my last name is {}", "last name {}", "my surname's {}")
# Substitutions that keep the sound of a name, as a speech recogniser's errors do.
_HOMOPHONES = (
    *(("ph", "f"), ("ck", "k"), ("ie", "y"), ("ey", "y"), ("y", "i"), ("ee", "ea"), ("ea", "ee")),
    *(("ll", "l"), ("tt", "t"), ("nn", "n"), ("ss", "s"), ("rr", "r"), ("mm", "m"), ("c", "k")),
    *(("k", "c"), ("z", "s"), ("ou", "ow"), ("er", "ur"), ("on", "en"), ("an", "en"), ("i", "y")),
    *(("l", "ll"), ("t", "tt"), ("s", "z"), ("e", "a"), ("a", "e"), ("o", "u"), ("ai", "ay")),
)


@cache
def _load_names(locale: str) -> tuple[list[str], ...]:
    """Return the first names and the last names of `locale`, in Latin letters."""
    provider = import_module(f"faker.providers.person.{locale}").Provider
    if hasattr(provider, "first_romanized_names"):
        lists = (provider.first_romanized_names, provider.last_romanized_names)
    else:
        lists = (provider.first_names, getattr(provider, "unisex_last_names", provider.last_names))
    # Some lists are built from sets, so sorting makes a seed's samples reproducible.
    return tuple(sorted(filter(_NAME.fullmatch, set(names))) for names in lists)


def draw_name_parts(random: Random) -> tuple[str, str]:
    locale = random.choice(_LOCALES)
    last_locale = locale if random.random() < 0.8 else random.choice(_LOCALES)
    return random.choice(_load_names(locale)[0]), random.choice(_load_names(last_locale)[1])


def generate_name(random: Random, options: SampleOptions) -> Sample:
    first, last = draw_name_parts(random)
    shape = random.random()
    if shape < 0.14:
        name = [first if shape < 0.09 else last]
    elif shape < 0.18:
        name = [first, draw_name_parts(random)[0], last]
    elif shape < 0.22:
        name = [first, f"{draw_name_parts(random)[1]}-{last}"]
    else:
        name = [first, last]
    text = value = " ".join(name)
    index = 0 if random.random() < 0.25 else len(name) - 1
    is_spelled = random.random() < (0.25 if options.is_spoken else 0.08)
    if is_spelled and _can_spell(name[index]):
        name[index] = capitalize_name(name[index].lower())
        value, spelling = " ".join(name), _spell_word(random, name[index], options)
        if random.random() < 0.7:
            name[index] = _change_spelling(random, name[index])
        text = " ".join(name) + random.choice(_SPELLING_LINKS) + spelling
    if text == f"{first} {last}" and (first + last).isalpha() and random.random() < 0.05:
        text = random.choice(_LABELLED_NAMES).format(first=first, last=last)
    elif name != [first] and random.random() < 0.14:
        text = f"{random.choice(_SPOKEN_TITLES if options.is_spoken else _TITLES)} {text}"
    return Sample(_transcribe(text) if options.is_spoken else text, value)


def generate_name_revision(random: Random, current: str, options: SampleOptions) -> Sample | None:
    name = current.split()
    if len(name) == 1 and random.random() < 0.7:
        last = draw_name_parts(random)[1]
        text, name = random.choice(_SURNAMES).format(last), [*name, last]
    else:
        index = 0 if random.random() < 0.3 else len(name) - 1
        if not name or not _can_spell(name[index]):
            return None
        name[index] = _change_spelling(random, name[index])
        spelling = _spell_word(random, name[index], options)
        text = random.choice(_RESPELLINGS).format(spelling)
        if len(name) > 1 and random.random() < 0.3:
            text = f"the {'surname' if index else 'first name'} is {spelling}"
    if (value := " ".join(name)).casefold() == current.casefold():
        return None
    return Sample(_transcribe(text) if options.is_spoken else text, value)


def _can_spell(word: str) -> bool:
    return len(word) > 2 and word.isascii() and word.isalpha()


def _spell_word(random: Random, word: str, options: SampleOptions) -> str:
    if options.is_spoken or random.random() < 0.4:
        return say_letters(random, word.upper())
    return "-".join(word.upper() if random.random() < 0.8 else word.lower())


def _change_spelling(random: Random, word: str) -> str:
    """Return another spelling of `word` that sounds about the same."""
    word = word.lower()
    pairs = [pair for pair in _HOMOPHONES if pair[0] in word[1:]]
    if not pairs or random.random() < 0.15:
        return capitalize_name(word[:-1] if word[-1] == "e" and len(word) > 3 else f"{word}e")
    return capitalize_name(word[0] + word[1:].replace(*random.choice(pairs), 1))


def _transcribe(text: str) -> str:
    return re.sub(r"[.,]|(?<=that)'|(?<=\bit)'|(?<=name)'", "", text.lower())
