from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import IntEnum
from types import SimpleNamespace
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import pytest
from pydantic import BaseModel, EmailStr, Field, NaiveDatetime, PastDate

import hyst
from hyst_models.errors import SchemaError
from hyst_models.schema_file import import_schema
from hyst_models.schema_import.options import ImportOptions

SETTINGS = {"locale": "en-GB", "timezone": "Europe/London"}


class Level(IntEnum):
    BEGINNER = 1
    VERY_ADVANCED = 2


class Address(BaseModel):
    city: str
    postcode: str | None = None


class BookLesson(BaseModel):
    """Book a sailing lesson."""

    sailor: hyst.Person = Field(description="Who takes the lesson", alias="Sailor")
    day: date
    start: time
    length: timedelta | None = None
    weight: Decimal | None = None
    height: float | None = None
    boat: Literal["dinghy", "Laser 2", 420] = "dinghy"
    level: Level | None = None
    wetsuit: bool = Field(default=False, strict=True)
    crew: int = Field(default=1, le=4)
    allergies: list[str] = []
    contact: EmailStr | None = None
    callback: hyst.Phone | None = None
    spend: hyst.Money | None = None
    card: Annotated[hyst.Identifier, hyst.SlotOptions(mask="AA-999")] | None = None
    qualified: PastDate | None = None
    pickup_at: datetime | None = None
    return_at: NaiveDatetime | None = None
    home: Address | None = None


class CancelLesson(BaseModel):
    day: date
    reasons: list[Address] = []
    hook: Callable[[], None] | None = None


# Each field's slot type, a value in the state, and that value in the instance.
FIELDS = {
    "sailor": ("person", "Niamh Byrne", "Niamh Byrne"),
    "day": ("date", "2027-01-12", date(2027, 1, 12)),
    "start": ("time", "09:30", time(9, 30)),
    "length": ("duration", "PT1H30M", timedelta(minutes=90)),
    "weight": ("number", "70.5", Decimal("70.5")),
    "height": ("number", "1.8", 1.8),
    "boat": ("category", "420", 420),
    "level": ("category", "2", Level.VERY_ADVANCED),
    "wetsuit": ("boolean", "yes", True),
    "crew": ("count", "3", 3),
    "allergies": ("text", "nuts|latex", ["nuts", "latex"]),
    "contact": ("email", "a.b@example.org", "a.b@example.org"),
    "callback": ("phone", "+447700900123", "+447700900123"),
    "spend": ("money", "67.50 GBP", Decimal("67.50")),
    "card": ("identifier", "AB-123", "AB-123"),
    "qualified": ("date", "2020-05-01", date(2020, 5, 1)),
}


@pytest.fixture(scope="module")
def form():
    return hyst.Form(BookLesson, **SETTINGS)


def create_answer(intent=None, **state):
    return SimpleNamespace(state=state, intent=intent)


@pytest.mark.parametrize("name", FIELDS)
def test_a_field_round_trips(form, name):
    slot_type, text, expected = FIELDS[name]
    assert form.schema.by_name[name].type == slot_type
    instance = form.create_instance(create_answer(**{name: text}))
    assert type(instance) is BookLesson
    assert (getattr(instance, name), type(getattr(instance, name))) == (expected, type(expected))
    assert instance.model_fields_set == {name}


def test_the_model_is_an_intent(form):
    [intent], slots = form.schema.intents, form.schema.by_name
    assert (intent.name, intent.description) == ("book_lesson", "Book a sailing lesson.")
    assert intent.required == ["sailor", "day", "start"]
    assert {name: slot.description for name, slot in slots.items() if slot.description} == {
        "sailor": "Who takes the lesson"
    }
    assert (slots["card"].mask, slots["qualified"].prefer) == ("AA-999", "past")
    assert slots["level"].synonyms == {"1": ["beginner"], "2": ["very advanced"]}
    assert form.notes == []


def test_an_exported_json_schema_gives_the_same_types(form):
    document = BookLesson.model_json_schema(by_alias=False)
    schema, _ = import_schema(document, ImportOptions(**SETTINGS))
    assert schema.intents == form.schema.intents
    assert [(s.name, s.type, s.mask, s.values) for s in schema.slots] == [
        (s.name, s.type, s.mask, s.values) for s in form.schema.slots
    ]


def test_unset_fields_have_their_default_or_none(form):
    answer = create_answer(home_postcode="N11AA", pickup_date="2027-07-01", boat="dontcare")
    instance = form.create_instance(answer)
    assert (instance.day, instance.crew, instance.boat) == (None, 1, "dinghy")
    assert (type(instance.home), instance.home.city) == (Address, None)
    assert instance.model_dump(exclude_unset=True) == {"home": {"postcode": "N11AA"}}
    assert form.find_invalid_values(answer) == {}


def test_a_datetime_joins_two_slots(form):
    state = {"pickup_date": "2027-07-01", "pickup_time": "09:30"}
    state |= {"return_date": "2027-07-02", "return_time": "10:00"}
    instance = form.create_instance(create_answer(**state))
    assert instance.pickup_at == datetime(2027, 7, 1, 9, 30, tzinfo=ZoneInfo("Europe/London"))
    assert instance.return_at == datetime(2027, 7, 2, 10)


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("crew", "40", "less than or equal to 4"),
        ("crew", "2|3", "one of the alternatives"),
        ("spend", "20.00 USD", "in GBP"),
        ("day", "dontcare", "specific value"),
    ],
)
def test_an_invalid_value_is_reported_and_is_none(form, name, text, reason):
    answer = create_answer(**{name: text})
    instance = form.create_instance(answer)
    assert (getattr(instance, name), instance.model_fields_set) == (None, set())
    assert reason in form.find_invalid_values(answer)[name]


def test_several_models_share_slots_and_the_intent_chooses_one():
    form = hyst.Form([BookLesson, CancelLesson], **SETTINGS)
    assert [note.partition(":")[0] for note in form.notes] == [
        "cancel_lesson.reasons",
        "cancel_lesson.hook",
    ]
    assert form.create_instance(create_answer(day="2027-01-12")) is None
    instance = form.create_instance(create_answer("cancel_lesson", day="2027-01-12", crew="2"))
    assert instance == CancelLesson(day=date(2027, 1, 12))


def test_a_conversation_takes_a_model(caplog):
    conversation = hyst.Conversation(CancelLesson, **SETTINGS)
    assert "cancel_lesson.reasons: it is not tracked" in caplog.text
    conversation.edit({"day": "2027-01-12"})
    assert conversation.get_instance() == CancelLesson(day=date(2027, 1, 12))
    conversation.edit({"day": "dontcare"})
    assert [*conversation.find_invalid_values()] == ["day"]


@pytest.mark.parametrize(
    ("source", "message"),
    [(BookLesson, 'locale="en-GB"'), (Address(city="Ely"), "model class"), (int, "model class")],
)
def test_an_unusable_model_is_rejected(source, message):
    with pytest.raises(SchemaError, match=message):
        hyst.Conversation(source)
