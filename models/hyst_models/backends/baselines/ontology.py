"""The ontology: each slot's values from training, and their mentions in a text."""

from hyst_models.backends.hyst.format1.spans import (
    FORMS_BY_TYPE,
    CandidateSource,
    Form,
    find_typed_spans,
)
from hyst_models.decoding.mention import USER
from hyst_models.dialogue.belief import DONTCARE
from hyst_models.matching.keys import get_value_key
from hyst_models.matching.lexicon import Lexicon
from hyst_models.matching.spellings import Match
from hyst_models.schema import Schema
from hyst_models.text.words import Words


class Ontology:
    def __init__(self, schema: Schema) -> None:
        self.names = [slot.name for slot in schema.slots]
        # For each slot, its values by their keys, each in its most frequent spelling.
        self.values: list[dict[str, str]] = [{DONTCARE: DONTCARE} for _ in schema.slots]
        # Slot indexes by a value's key. The slot in which the value ranks highest is first.
        self.slots: dict[str, list[int]] = {DONTCARE: list(range(len(self.names)))}
        for index, slot in enumerate(schema.slots):
            for value in slot.values:
                if (key := get_value_key(value)) not in self.values[index]:
                    self.values[index][key] = value
                    self.slots.setdefault(key, []).append(index)
        ranks = [{key: rank for rank, key in enumerate(values)} for values in self.values]
        for key, indexes in self.slots.items():
            indexes[:] = [index for _, index in sorted((ranks[i][key], i) for i in indexes)]
        self._lexicon = Lexicon(schema, is_word=lambda _: True)
        forms = {FORMS_BY_TYPE.get(slot.type, Form.TEXT) for slot in schema.slots}
        self._has_parsed_slots = forms != {Form.TEXT}

    def find_values(self, words: Words) -> list[Match]:
        """Return the values and synonyms in `words`, except numbers and nested values."""
        matches, end = [], 0
        for match in sorted(self._lexicon.find(words), key=lambda m: (m.start, -m.end, m.kind)):
            if match.end > end and match.key in self.slots and not match.key.isdecimal():
                matches.append(match)
                end = match.end
        return matches

    def find_keys(self, words: Words) -> list[str]:
        """Return the key of every value that an n-gram of `words` mentions."""
        keys = [match.key for match in self._lexicon.find(words)]
        if self._has_parsed_slots:
            keys += [
                span.key
                for span in find_typed_spans(words, USER)
                if span.source != CandidateSource.TOTAL and not span.is_transient
            ]
        return [key for key in dict.fromkeys(keys) if key in self.slots]
