from datetime import datetime

import pytest

from hyst_models.artifacts.artifact import bind_schema
from hyst_models.artifacts.settings import SETTINGS, TOKENIZER
from hyst_models.backends.hyst.binding import SchemaBinding
from hyst_models.backends.hyst.candidates import TurnText
from hyst_models.backends.hyst.settings import NetworkSettings
from hyst_models.backends.hyst.tokenizer import TurnTokenizer
from hyst_models.dialogue.belief import Belief, SlotValue
from hyst_models.matching.hints import NO_HINTS
from hyst_models.schema_file import parse_schema
from hyst_models.slot_types.base import ParseContext
from hyst_models.text.words import split_words

# A model-written business that is not in the library.
SCHEMA = {
    "version": 2,
    "description": "A kayak club's booking line",
    "locale": "en-GB",
    "timezone": "Europe/London",
    "slots": [
        {"name": "paddler_name", "type": "person", "description": "The caller's name"},
        {"name": "trip_date", "type": "date", "description": "The day of the trip"},
        {"name": "start_time", "type": "time", "description": "The time that the trip starts"},
        {"name": "paddlers", "type": "count", "description": "How many people are coming"},
        {"name": "river", "type": "text", "description": "The river", "values": ["Wye"]},
        {"name": "gear", "type": "text", "multiple": True, "description": "Equipment to hire"},
        {"name": "level", "type": "category", "values": ["beginner", "expert"]},
        {"name": "guide", "type": "boolean", "description": "Whether a guide is needed"},
        {"name": "phone", "type": "phone", "description": "The caller's phone number"},
    ],
    "intents": [
        {"name": "book_trip", "description": "Book a trip", "required": ["trip_date"]},
        {"name": "cancel_trip", "description": "Cancel a trip"},
    ],
    "requestable": ["price"],
}


@pytest.fixture(scope="session")
def artifact():
    return bind_schema("kayaks", parse_schema(dict(SCHEMA)))


@pytest.fixture(scope="session")
def now():
    return datetime.fromisoformat("2027-01-12T09:00:00+00:00")


@pytest.fixture(scope="session")
def tokenizer(artifact):
    return TurnTokenizer(artifact.read(TOKENIZER).decode())


@pytest.fixture(scope="session")
def settings(artifact):
    return NetworkSettings.model_validate_json(artifact.read(SETTINGS))


@pytest.fixture(scope="session")
def binding(artifact, tokenizer, settings):
    return SchemaBinding(artifact.schema, tokenizer, settings)


@pytest.fixture
def prepare_turn(binding, tokenizer, now):
    """Return the text, mentions, features and belief of a turn that follows `state`."""

    def prepare(user, system="", state=None, acts=(), hints=NO_HINTS, **fields):
        slots = {name: SlotValue(value, 1, "edit", 1) for name, value in (state or {}).items()}
        belief = Belief(1, slots, **fields)
        text = TurnText(tokenizer.tokenize_turn(split_words(system), split_words(user)), 2)
        candidates = binding.extractor.find(text, belief, hints, ParseContext(now))
        mentions = [candidate.mention for candidate in candidates]
        return text, mentions, binding.features.build(mentions, belief, hints, acts), belief

    return prepare
