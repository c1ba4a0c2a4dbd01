"""Generated names that resemble a slot's labelled values."""

import calendar
import re
from functools import cache
from random import Random

from faker import Faker

from hyst_models.slot_types.temporal.sampling.phrases import spell_number

_LOCALES = ["en_GB", "en_US", "en_IE", "en_IN", "it_IT", "es_ES", "fr_FR", "de_DE", "sw", "tr_TR"]
_CALENDAR_NAMES = [list(calendar.month_name)[1:], list(calendar.day_name)]
_PREFIXES = ["St", "St.", "Saint", "Great", "Little", "Old", "New", "Port", "El", "La", "Upper"]
_STREETS = ["Street", "Road", "Lane", "Avenue", "Close", "Drive"]


@cache
def load_word_lists() -> list[list[str]]:
    """Return surnames, first names, towns, countries and languages, nouns, and adjectives."""
    faker = Faker(_LOCALES, use_weighting=False)
    faker.seed_instance(0)
    english = faker["en_US"]
    # Faker orders its Italian cities differently in each process, whatever the seed.
    city_fakers = [faker[locale] for locale in _LOCALES if locale != "it_IT"]
    groups = [
        [faker.last_name() for _ in range(4000)],
        [faker.first_name() for _ in range(2000)],
        [faker["en_GB"].city() for _ in range(1000)] + [each.city() for each in city_fakers * 220],
        [generate() for generate in (english.language_name, english.country) for _ in range(600)],
        [english.word("noun") for _ in range(2000)]
        + [english.safe_color_name() for _ in range(300)],
        [english.word(kind) for kind in ("noun", "adjective") for _ in range(2000)],
    ]
    return [
        sorted(
            {word.title() for text in kind for word in text.split() if word.isalpha() and word[2:]}
        )
        for kind in groups
    ]


class NameGenerator:
    def __init__(self, random: Random) -> None:
        self._random = random

    def generate_word(self, *, is_whole_name: bool = False) -> str:
        """A whole name is never an adjective, or "a decent place" would be read as one."""
        random = self._random
        word = random.choice(random.choice(load_word_lists()[: -1 if is_whole_name else None]))
        if random.random() < 0.2:
            word = word[:4] + random.choice(load_word_lists()[0])[-4:].lower()
        return word

    def generate_name(self, template: str, common_words: set[str]) -> str:
        """Return `template` with new words in place of those that are not in `common_words`."""
        random = self._random
        words = [
            word
            if word.lower() in common_words and random.random() < 0.85
            else self.generate_word(is_whole_name=" " not in template)
            for word in template.split()[:5]
        ]
        if all(word.lower() in common_words for word in words):
            words[0] = self.generate_word()
        if words[0].lower() == "the":
            words = words[1:] or [random.choice(load_word_lists()[0])]
        draw = random.random()
        if draw < 0.12:
            words.insert(0, self.generate_word())
        elif draw < 0.17 and len(words) > 1:
            words[0] += "'s"
        elif draw < 0.23 and len(words) == 2:
            words.insert(1, random.choice(["and", "&", "of", "on", "de"]))
        elif 0.92 < draw <= 0.96:
            words.insert(random.randrange(len(words)), random.choice(_PREFIXES))
        elif draw > 0.96:
            words = [str(random.randint(2, 99)), words[0], random.choice(_STREETS)]
        elif draw < 0.26 and len(words) == 2:
            return random.choice(["-", "-on-", "-upon-"]).join(words)
        return " ".join(words)

    def generate_similar_name(self, template: str) -> str:
        """Return a name that contains `template`, or shares a part of it."""
        random, words = self._random, template.title().split()
        index = random.randrange(len(words))
        if len(words) > 1 and random.random() < 0.4:
            words[index] = self.generate_word()
        elif len(words[index]) > 4 and random.random() < 0.5:
            words[index] = words[index][:-2] + random.choice(load_word_lists()[0])[-3:].lower()
        else:
            words.insert(random.choice([0, len(words)]), self.generate_word())
        return " ".join(words)

    def replace_numbers(self, template: str) -> str:
        """Return `template` with other digits, months and weekdays."""
        random = self._random
        for names in _CALENDAR_NAMES:
            template = re.sub("|".join(names), random.choice(names), template)

        def replace_number(digits: re.Match[str]) -> str:
            if not digits[0].isdecimal():
                return spell_number(random.randint(1, 31), "ordinal_num")
            if template[: digits.start()].endswith(":"):
                return f"{random.randrange(60):02}"
            size = len(digits[0])
            return str(
                random.randint(1, 12) if size < 3 else random.randrange(10 ** (size - 1), 10**size)
            )

        return re.sub(r"\d+(?:(?:st|nd|rd|th)\b)?", replace_number, template)
