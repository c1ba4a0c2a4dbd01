"""Which values, words and phrases of a training corpus an artifact may store."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from hyst_models.backends.baselines.vocabulary import get_plain_words
from hyst_models.corpus.dialogue import Dialogue
from hyst_models.decoding.options import get_cached_key
from hyst_models.schema import Schema
from hyst_training.labels.label_diff import get_dialogue_key, get_user_text
from hyst_training.labels.schema import count_values, replace_fields

# Corpus text enters an artifact only if it is in this many independent dialogues.
MIN_PUBLIC_DIALOGUES = 3

# An email address, or six digits as in a phone number or a date. It is personal in any slot.
_PERSONAL_VALUE = re.compile(r"\S@\S|\d(?:[ ()./-]{0,2}\d){5}")
# A shorter word of a personal value, such as the day of a date, identifies nobody.
_MIN_PERSONAL_WORD_LENGTH = 3


class PrivacyFilter:
    """Dialogues are independent unless they share their key, their text or a personal value."""

    def __init__(self, schema: Schema, dialogues: list[Dialogue]) -> None:
        self._dialogues = dialogues
        self._value_keys: list[set[str]] = []
        self._identifiers: list[set[Hashable]] = []
        self._personal_values: set[str] = set()
        personal_slots = {slot.name for slot in schema.slots if slot.type_class.is_personal}
        for dialogue in dialogues:
            counts = count_values([dialogue])
            personal_values = {
                value
                for slot, values in counts.items()
                for value in values
                if slot in personal_slots or _PERSONAL_VALUE.search(value)
            }
            text = " ".join(map(get_user_text, dialogue.turns))
            text_hash = hash(re.sub(r"\W+", "", text.casefold()))
            self._identifiers.append(
                {get_dialogue_key(dialogue), text_hash, *map(get_cached_key, personal_values)}
            )
            self._value_keys.append(
                {get_cached_key(value) for values in counts.values() for value in values}
            )
            self._personal_values |= personal_values

    def find_public_value_keys(self) -> set[str]:
        """Return the keys of the recurring label values that are personal in no slot."""
        personal_keys = set(map(get_cached_key, self._personal_values))
        return self._find_recurring(self._value_keys) - personal_keys

    def find_public_phrases(self, extract_phrases: Callable[[str], Iterable[str]]) -> set[str]:
        """Return the recurring phrases of the text that have no word of a personal value."""
        personal_words = {
            word
            for value in self._personal_values
            for word in get_plain_words(value)
            if len(word) >= _MIN_PERSONAL_WORD_LENGTH
        }
        phrases = self._find_recurring(
            {
                phrase
                for turn in dialogue.turns
                for text in (turn.get_system_text(), get_user_text(turn))
                for phrase in extract_phrases(text)
            }
            for dialogue in self._dialogues
        )
        return {phrase for phrase in phrases if personal_words.isdisjoint(get_plain_words(phrase))}

    def _find_recurring(self, items_by_dialogue: Iterable[set[str]]) -> set[str]:
        recurring: set[str] = set()
        occurrences: defaultdict[str, list[set[Hashable]]] = defaultdict(list)
        for items, identifiers in zip(items_by_dialogue, self._identifiers, strict=True):
            for item in items - recurring:
                if all(map(identifiers.isdisjoint, occurrences[item])):
                    occurrences[item].append(identifiers)
                    if len(occurrences[item]) == MIN_PUBLIC_DIALOGUES:
                        recurring.add(item)
        return recurring


def remove_private_values(
    schema: Schema, given: Schema | None, dialogues: list[Dialogue]
) -> Schema:
    """Return `schema` with only the values, and their synonyms, that an artifact may store.

    Those are the values that `given` lists, those of a slot that it declares closed, and the
    values in MIN_PUBLIC_DIALOGUES independent `dialogues` that are personal in no slot.
    """
    public_keys = PrivacyFilter(schema, dialogues).find_public_value_keys()
    slots = []
    for slot in schema.slots:
        allowed = set(slot.type_class().get_closed_values())
        if given and (declared := given.by_name.get(slot.name)):
            source = slot if declared.type_class.is_closed else declared
            allowed.update(source.values, source.synonyms)
        if not slot.type_class.is_personal:
            candidates = (*slot.values, *slot.synonyms)
            allowed.update(value for value in candidates if get_cached_key(value) in public_keys)
        values = [value for value in slot.values if value in allowed]
        synonyms = {value: words for value, words in slot.synonyms.items() if value in allowed}
        slots.append(slot.model_copy(update={"values": values, "synonyms": synonyms}))
    return replace_fields(schema, slots=slots)
