"""Synonyms: common ones, and those learned from labels that are not in the text."""

import tomllib
from collections import Counter
from pathlib import Path

from rapidfuzz import fuzz

from hyst_models.corpus.dialogue import Dialogue
from hyst_models.decoding.options import get_cached_key
from hyst_models.dialogue.belief import DONTCARE
from hyst_models.schema import Schema
from hyst_models.text.words import KeyIndex, Words, get_word_keys, split_words
from hyst_training.labels.alignment import LabelAligner
from hyst_training.labels.label_diff import (
    diff_labels,
    get_user_text,
)
from hyst_training.labels.privacy import PrivacyFilter
from hyst_training.labels.slot_groups import is_enumerated_slot, is_name_slot

_MIN_SIMILARITY = 78
# A synonym explains this many labels, and is correct in this fraction of its dialogues.
_MIN_USE_COUNT, _MIN_PRECISION = 2, 0.3


def add_common_synonyms(schema: Schema) -> Schema:
    schema = schema.model_copy(deep=True)
    tables = tomllib.loads(
        Path(__file__).with_name("common_synonyms.toml").read_text(encoding="utf-8")
    )
    for slot in schema.slots:
        if not is_enumerated_slot(slot) or slot.synonyms:
            continue
        values_by_lower = {value.lower(): value for value in slot.values}
        table = max(tables.values(), key=lambda table: len(table.keys() & values_by_lower.keys()))
        if len(table.keys() & values_by_lower.keys()) > 1:
            slot.synonyms = {
                value: [word for word in table[lower] if word not in values_by_lower]
                for lower, value in values_by_lower.items()
                if lower in table
            }
    return Schema.model_validate(schema.model_dump())


def learn_synonyms(aligner: LabelAligner, dialogues: list[Dialogue]) -> Schema:
    """Return the aligner's schema, with the synonyms that an artifact may store."""
    schema = aligner.schema.model_copy(deep=True)
    use_counts: Counter[tuple[str, str]] = Counter()
    phrases_by_key: dict[str, str] = {}
    for dialogue in dialogues:
        utterances: list[Words] = []
        mentioned_keys = {DONTCARE}
        for turn, labels in zip(dialogue.turns, diff_labels(dialogue), strict=True):
            for text in (turn.get_system_text(), get_user_text(turn)):
                utterances.append(split_words(text))
                mentioned_keys.update(match.key for match in aligner.lexicon.find(utterances[-1]))
            for slot, label in labels.items():
                keys = [get_cached_key(value) for value in label]
                if (
                    not keys
                    or not mentioned_keys.isdisjoint(keys)
                    or keys[0] not in aligner.lexicon.slots
                ):
                    continue
                definition = schema.by_name[slot]
                if (is_name_slot(definition) or is_enumerated_slot(definition)) and (
                    phrase := _find_closest_phrase(label[0], utterances[-4:])
                ):
                    phrases_by_key.setdefault(get_cached_key(phrase), phrase.lower())
                    use_counts[get_cached_key(phrase), label[0]] += 1

    pairs = [(key, value) for (key, value), count in use_counts.items() if count >= _MIN_USE_COUNT]
    index = KeyIndex({key for key, _ in pairs})
    if not pairs:
        return aligner.schema
    public_phrases = PrivacyFilter(schema, dialogues).find_public_phrases(
        lambda text: (phrases_by_key[key] for _, _, key in index.find(get_word_keys(text)))
    )
    mention_counts, correct_counts = Counter[str](), Counter[tuple[str, str]]()
    for dialogue in dialogues:
        text = " . ".join(
            f"{turn.get_system_text()} . {get_user_text(turn)}" for turn in dialogue.turns
        )
        present = {key for _, _, key in index.find(get_word_keys(text))}
        values = {
            value
            for changes in diff_labels(dialogue)
            for label in changes.values()
            for value in label
        }
        mention_counts.update(present)
        correct_counts.update((key, value) for key in present for value in values)
    for key, value in pairs:
        # A known value is never a misspelling of another, though it can be a short form of one.
        is_other = key in aligner.lexicon.slots and key not in get_cached_key(value)
        if (
            correct_counts[key, value] >= _MIN_PRECISION * mention_counts[key]
            and not is_other
            and phrases_by_key[key] in public_phrases
        ):
            owner = schema.slots[aligner.lexicon.slots[get_cached_key(value)][0]]
            owner.synonyms.setdefault(value, []).append(phrases_by_key[key])
    return Schema.model_validate(schema.model_dump())


def _find_closest_phrase(value: str, texts: list[Words]) -> str | None:
    """Return the phrase in `texts` that is most similar to `value`, or is a part of it."""
    parts = [key for key in get_word_keys(value) if key]
    whole, best_score, phrase = "".join(parts), 0.0, None
    for words in texts:
        for start in range(len(words.keys)):
            for end in range(start + 1, min(start + len(parts) + 2, len(words.keys)) + 1):
                keys = words.keys[start:end]
                if not keys[0] or not keys[-1] or len(joined := "".join(keys)) < 4:
                    continue
                score = fuzz.ratio(joined, whole)
                is_part = set(parts).issuperset(filter(None, keys))
                has_similar_ends = fuzz.ratio(keys[0], parts[0]) > 60 and any(
                    fuzz.partial_ratio(keys[-1], part) > 70 and len(keys[-1]) > 2 for part in parts
                )
                if score > best_score and (
                    is_part or (score >= _MIN_SIMILARITY and has_similar_ends)
                ):
                    best_score, phrase = score, words.span(start, end)
    return phrase
