"""Sample partial corrections of a string of characters."""

from random import Random
from string import ascii_uppercase, digits

from hyst_models.slot_types.base import SampleOptions
from hyst_models.slot_types.corrections import ORDINAL_WORDS
from hyst_models.slot_types.sampling.dictation import say_letter
from hyst_models.text.symbols import DIGIT_WORDS

_POSITIONS = (
    *("the {position} {noun} is {new}", "the {position} {noun} should be {new}"),
    *("the {position} {noun} is {new}, not {old}", "{position} {noun} is {new}"),
    "change the {position} {noun} to {new}",
)
_SUBSTITUTIONS = (
    *("that's {new}, not {old}", "it's {new} not {old}", "{new}, not {old}"),
    *("{new} instead of {old}", "it should be {new} rather than {old}", "not {old}, it's {new}"),
)
_ENDINGS = (
    *("it ends in {new}", "it ends with {new}", "it ends in {new}, not {old}"),
    *("it should end in {new}", "it's {new} at the end", "the last {count} are {new}"),
    "the last {count} {noun}s are {new}",
)
_LETTERS = ascii_uppercase.translate(str.maketrans("", "", "AIO"))
_AFTER_AN = frozenset("8AEFHILMNORSX")


def generate_correction(
    random: Random, characters: str, options: SampleOptions, first_index: int = 0
) -> tuple[str, str]:
    """Return a phrase and its result. It changes nothing before `first_index`."""
    last = len(characters) - 1
    index = last if random.random() < 0.45 else random.randint(first_index, last)
    old = characters[index]
    new = random.choice((digits if old.isdecimal() else _LETTERS).replace(old, ""))
    corrected = characters[:index] + new + characters[index + 1 :]
    noun = "digit" if old.isdecimal() else "letter"
    length = random.choice((2, 2, 3, 4))
    if last - index < length <= last and corrected[-length:].isdecimal() and random.random() < 0.5:
        ending, old_ending = corrected[-length:], characters[-length:]
        if options.is_spoken:
            ending, old_ending = (
                " ".join(DIGIT_WORDS[int(digit)] for digit in each) for each in (ending, old_ending)
            )
        template = random.choice(_ENDINGS)
        text = template.format(new=ending, old=old_ending, noun=noun, count=DIGIT_WORDS[length])
    else:
        same_class = [i for i, each in enumerate(characters) if each.isdecimal() == old.isdecimal()]
        rank = same_class.index(index)
        if rank >= len(same_class) - 2 and rank:
            position = "last" if index == same_class[-1] else "second to last"
        else:
            position = ORDINAL_WORDS[rank] if rank < len(ORDINAL_WORDS) else ""
        is_unique = characters.count(old) == 1
        is_substitution = not position or (is_unique and random.random() < 0.6)
        has_article = random.random() < 0.6
        text = random.choice(_SUBSTITUTIONS if is_substitution else _POSITIONS).format(
            new=_say_character(random, new, options, has_article),
            old=_say_character(random, old, options, has_article),
            position=position,
            noun=noun,
        )
    return text.lower().replace(",", "").replace("'", "") if options.is_spoken else text, corrected


def _say_character(
    random: Random, character: str, options: SampleOptions, has_article: bool
) -> str:
    text = character
    if character.isdecimal() and (options.is_spoken or random.random() < 0.2):
        text = DIGIT_WORDS[int(character)]
    elif character.isalpha() and random.random() < 0.2:
        return say_letter(random, character)
    return f"{'an' if character in _AFTER_AN else 'a'} {text}" if has_article else text
