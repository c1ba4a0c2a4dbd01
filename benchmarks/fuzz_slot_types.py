"""Fuzz every registered slot type with atheris, which is not among the development dependencies.

pip install atheris
python benchmarks/fuzz_slot_types.py -max_total_time=60
"""

import sys
from datetime import UTC, datetime
from random import Random

import atheris

with atheris.instrument_imports(include=["hyst_models"]):
    from hyst_models.slot_types.base import VARIANT_COUNT, ParseContext, SampleOptions
    from hyst_models.slot_types.registry import SLOT_TYPES
    from hyst_models.text.words import split_words

NOW = datetime(2027, 1, 13, 9, tzinfo=UTC)
SLOT_TYPE_INSTANCES = [
    *(type_class("en-GB", ("1", "two", "Large")) for type_class in SLOT_TYPES.values()),
    SLOT_TYPES["identifier"]("en-US", mask="AA99 AAA"),
    SLOT_TYPES["money"]("de-DE"),
]


def collect_samples():
    """Return a held value for each type, and the words of generated expressions."""
    random, held_values, vocabulary = Random(0), {}, set()
    for slot_type in SLOT_TYPE_INSTANCES:
        for index in range(300):
            options = SampleOptions(NOW, is_spoken=index % 2 == 0)
            if sample := slot_type.generate_sample(random, options):
                held_values[slot_type] = sample.value
                revision = slot_type.generate_revision(random, sample.value, options)
                for text in (sample.text, revision.text if revision else ""):
                    # Names and long numbers would outnumber the words of the grammars.
                    if not slot_type.is_personal or index < 25:
                        vocabulary.update(split_words(text).written)
    return held_values, sorted(word for word in vocabulary if not word[2:].isdecimal())


HELD_VALUES, VOCABULARY = collect_samples()
MARKS = "-.,:/'’@+()£$%_½²٣０"


def build_text(provider):
    """Return text made mostly of the grammars' words, which random bytes would rarely reach."""
    text = ""
    for _ in range(provider.ConsumeIntInRange(0, 14)):
        choice = provider.ConsumeIntInRange(0, 15)
        if choice == 0:
            text += provider.ConsumeUnicode(3)
        elif choice < 4:
            text += provider.PickValueInList(list(MARKS))
        elif choice < 6:
            text += str(provider.ConsumeIntInRange(0, 10 ** provider.ConsumeIntInRange(1, 12)))
        else:
            text += provider.PickValueInList(VOCABULARY)
        text += " " * (choice % 3 != 1)
    return text


def check_input(data):
    provider = atheris.FuzzedDataProvider(data)
    text, previous_text = build_text(provider), build_text(provider)
    words, context = split_words(text), ParseContext(NOW, previous_text)
    for slot_type in SLOT_TYPE_INSTANCES:
        matches = slot_type.parse_text(words, context)
        for current in (HELD_VALUES.get(slot_type, "1"), previous_text.strip() or "1"):
            matches = matches + slot_type.parse_revisions(words, current, context)
        for match in matches:
            is_valid = 0 <= match.start < match.end <= len(words.keys) and match.value
            assert is_valid and 0 <= match.variant < VARIANT_COUNT, (slot_type, text, match)  # noqa: PT018
        slot_type.normalize_span(text)
        slot_type.get_equality_key(text)
        try:
            slot_type.normalize_value(text)
        except ValueError as error:
            # Any other `ValueError` comes from a conversion that should have been guarded.
            assert "invalid literal" not in str(error), (slot_type, text)  # noqa: PT017


if __name__ == "__main__":
    atheris.Setup(sys.argv, check_input)
    atheris.Fuzz()
