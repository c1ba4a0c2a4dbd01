"""A new slot type is one class, here in this module, and one entry in the registry."""

import re
from datetime import UTC, datetime

import pytest

from hyst_models.errors import InputError
from hyst_models.schema_file import parse_schema
from hyst_models.slot_types.base import ParseContext, SlotType, ValueMatch
from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_models.text.words import split_words


class NoteType(SlotType):
    name = "note"
    form = 'a musical note, such as "F#"'

    def parse_text(self, words, context):
        return [
            ValueMatch(index, index + 2, f"{key.upper()}#")
            for index, key in enumerate(words.keys)
            if re.fullmatch("[a-g]", key) and words.word(index + 1) in ("sharp", "#")
        ]

    def normalize_value(self, value):
        return self.parse_whole_value(value)


def test_a_registered_type_is_validated_parsed_and_normalized(monkeypatch):
    monkeypatch.setitem(SLOT_TYPES, NoteType.name, NoteType)
    schema = parse_schema({"slots": [{"name": "chord", "type": "note", "multiple": True}]})

    item_type = schema.slot_types["chord"].item_type
    matches = item_type.parse_text(split_words("play f sharp"), ParseContext(datetime.now(UTC)))
    assert matches == [ValueMatch(1, 3, "F#")]
    assert schema.normalize_edit({"chord": "f sharp|c#"}) == {"chord": "F#|C#"}
    assert schema.normalize_label("chord", "a sharp") == "A#"
    with pytest.raises(InputError, match="Write it as a musical note"):
        schema.normalize_edit({"chord": "h"})
