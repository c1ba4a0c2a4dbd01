import pytest

from hyst_models.dialogue.labels import normalize_label
from hyst_models.errors import InputError
from hyst_models.schema import Schema, Slot

SIZE = Slot(name="size", type="category", values=["Small", "Large"], synonyms={"Large": ["big"]})
TYPE_NAMES = ("boolean", "count", "time", "number", "money", "phone", "email", "person", "text")
SCHEMA = Schema(
    locale="en-GB",
    slots=[
        SIZE,
        *(Slot(name=name, type=name) for name in TYPE_NAMES),
        Slot(name="plate", type="identifier", mask="AA99 AAA"),
        Slot(name="open_category", type="category"),
        Slot(name="jobs", multiple=True),
    ],
)


@pytest.mark.parametrize(
    ("slot", "value", "expected"),
    [
        ("time", "9:30", "09:30"),
        ("time", "Don't Care", "dontcare"),
        ("boolean", "TRUE", "yes"),
        ("boolean", "n", "no"),
        ("size", " large ", "Large"),
        ("size", "Big", "Large"),
        ("size", "small|big", "Small|Large"),
        ("open_category", "anything", "anything"),
        ("count", "four", "4"),
        ("number", "12,000.50", "12000.5"),
        ("money", "£67.5", "67.50 GBP"),
        ("phone", "07700 900123", "+447700900123"),
        ("email", "A.B@Example.org", "a.b@example.org"),
        ("person", "Dr Naomi Feld", "Naomi Feld"),
        ("plate", "kt19wpl", "KT19 WPL"),
        ("jobs", "oil change | MOT||Oil Change", "oil change|MOT"),
        ("jobs", ["oil change", "MOT"], "oil change|MOT"),
        ("text", "Cafe\u0301", "Caf\u00e9"),
        ("text", None, None),
    ],
)
def test_an_edit_is_stored_in_normal_form(slot, value, expected):
    assert SCHEMA.normalize_edit({slot: value}) == {slot: expected}


@pytest.mark.parametrize(
    ("slot", "value", "message"),
    [
        ("boolean", "banana", '"yes" or "no"'),
        ("size", "banana", "one of 'Small', 'Large'"),
        ("count", "3.5", "Write it as digits"),
        ("count", "-3", "Write it as digits"),
        ("time", "soon", "09:30"),
        ("money", "1.234", "67.50 GBP"),
        ("phone", "07700 900", "complete phone number"),
        ("email", "jo@", "a.b@example.org"),
        ("plate", "KT19", "AA99 AAA"),
        ("jobs", "MOT|dontcare", "cannot be combined"),
        ("text", " ", "blank"),
        ("sise", "Small", "Did you mean 'size'"),
    ],
)
def test_an_invalid_edit_is_refused_with_the_valid_values(slot, value, message):
    with pytest.raises(InputError, match=message):
        SCHEMA.normalize_edit({slot: value})


def test_a_label_keeps_its_valid_spellings():
    assert SCHEMA.normalize_label("time", ["9:30", "09:30", "early"]) == ["09:30"]
    assert SCHEMA.normalize_label("count", 4.0) == "4"


def test_only_version_1_lets_a_label_extend_a_category():
    assert Schema(slots=[SIZE]).normalize_label("size", "Medium") == "Medium"
    with pytest.raises(ValueError, match="one of 'Small', 'Large'"):
        SCHEMA.normalize_label("size", "Medium")


@pytest.mark.parametrize("cell", ["#DIV/0!", "#N/A", "#NAME?", " #REF! ", "########"])
def test_a_spreadsheet_error_is_no_label(cell):
    with pytest.raises(ValueError, match="spreadsheet error"):
        normalize_label(cell)
