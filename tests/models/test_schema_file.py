import json

import pytest

from hyst_models.errors import SchemaError
from hyst_models.schema import Schema, Slot
from hyst_models.schema_file import dump_schema, read_schema

CLEAN = Schema(
    slots=[
        Slot(name="cups", type="count", values=["1", "2"], synonyms={"2": ["a pair"]}),
        Slot(name="drink", values=["Café crème"], synonyms={"Café crème": ["white coffee"]}),
        Slot(name="iced", values=["yes", "no"]),
    ],
    requestable=["price"],
)


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "schema.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return read_schema(path)

    return read


def test_a_schema_reads_back_after_windows_saves_it(read):
    assert read(b"\xef\xbb\xbf" + dump_schema(CLEAN).replace(b"\n", b"\r\n")) == CLEAN


def test_a_loosely_typed_schema_is_the_same_schema(read):
    slots = [
        {"name": " cups", "type": "Count", "values": [1, 2.0, ""], "synonyms": {"2": ["a pair "]}},
        {
            "name": "drink",
            "description": None,
            "type": "",
            "values": ["Café crème", "café crème"],
            "synonyms": {"CAFÉ CRÈME": ["white coffee"]},
        },
        {"name": "iced", "values": [True, False]},
    ]
    assert read({"slots": slots, "requestable": ["price "]}) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (b'{"slots":\n[{"name": "a"},]}', "line 2: it is not valid JSON"),
        ('{"slots": [{"name": "é"}]}'.encode("cp1252"), "not UTF-8"),
        (b"[" * 1_000_000, "not a schema"),
        (b'{"slots": %b%b}' % (b"[" * 5000, b"]" * 5000), "not a schema"),
        (b'{"slots": [], "slots": []}', "'slots' is given twice"),
        ([{"service_name": "Cafe_1"}], "hyst-train convert"),
        ({"version": 3, "kinds": []}, "it is 3, .* up to 2. Upgrade hyst"),
        ({"slots": []}, "field slots: .*at least 1"),
        ({"slots": [{"name": "a", "value": []}]}, r"slots\[0\].value: .*mean 'values'"),
        ({"slots": [{"name": "a", "type": "colour"}]}, r"slots\[0\].type: .*'time'"),
        ({"slots": [{"name": "a"}, {"name": "a"}]}, "'a' is listed twice"),
        ({"slots": [{"name": "a"}, {"name": "A"}]}, "differ only by letter case"),
        ({"slots": [{"name": "a", "type": "time", "values": ["soon"]}]}, "'soon' is not a time"),
        ({"slots": [{"name": "a", "values": ["#REF!"]}]}, r"slots\[0\].values: .*spreadsheet"),
        ({"slots": [{"name": "a", "type": "phone"}]}, "needs the schema's `locale`"),
        ({"locale": "en-GB", "slots": [{"name": "a", "type": "date"}]}, "schema's `timezone`"),
        ({"locale": "en", "slots": [{"name": "a", "type": "money"}]}, "with a country"),
        ({"locale": "english", "slots": [{"name": "a"}]}, "field locale: .*not a known locale"),
        ({"locale": "en-UK", "slots": [{"name": "a"}]}, "field locale: .*en-GB"),
        ({"timezone": "Europe", "slots": [{"name": "a"}]}, "field timezone: .*not an IANA"),
        ({"slots": [{"name": "a", "mask": "AA99"}]}, "only to the type 'identifier'"),
        ({"slots": [{"name": "a", "type": "identifier", "mask": "##"}]}, "no placeholder"),
        ({"slots": [{"name": "a", "prefer": "past"}]}, "only to the type 'date'"),
        ({"slots": [{"name": "a"}], "intents": [{"name": "x"}] * 2}, "'x' is listed twice"),
        ({"slots": [{"name": "day"}], "intents": [{"name": "x", "required": ["dy"]}]}, "is 'day'"),
        ({"slots": [{"name": "a", "description": "x" * 20_001}]}, "description: .*20000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_schema_is_refused_with_the_cause(read, content, message):
    with pytest.raises(SchemaError, match=f"schema.json.*{message}"):
        read(content)


def test_a_missing_schema_is_refused(tmp_path):
    with pytest.raises(SchemaError, match="cannot be read"):
        read_schema(tmp_path / "absent.json")


def test_settings_and_values_are_normalized(read):
    slots = [{"name": "a", "type": "time", "values": ["7pm", "19:00"]}]
    schema = read({"locale": "en_gb", "timezone": "europe/london", "slots": slots})
    assert (schema.locale, schema.timezone) == ("en-GB", "Europe/London")
    assert schema.slots[0].values == ["19:00"]
    assert read(dump_schema(schema)) == schema


@pytest.mark.parametrize(
    ("fields", "version", "domains"),
    [
        ({}, 1, ["check", "hotel"]),
        ({"version": 1, "description": "A hotel"}, 1, ["check", "hotel"]),
        ({"description": "A hotel"}, 2, ["", ""]),
        ({"version": 2, "domains": {"hotel": ["room"]}}, 2, ["", "hotel"]),
    ],
)
def test_the_version_decides_whether_a_hyphen_marks_a_domain(read, fields, version, domains):
    schema = read({"slots": [{"name": "check-in"}, {"name": "hotel-area"}], **fields})
    assert schema.version == version
    assert list(map(schema.get_domain, schema.by_name)) == domains


def test_a_slot_with_100_000_values_opens(read):
    values = [f"Item {index}" for index in range(100_000)]
    schema = read({"slots": [{"name": "a", "type": "category", "values": values}]})
    assert schema.normalize_edit({"a": "item 99999"}) == {"a": "Item 99999"}


def test_a_required_slot_takes_the_slots_letter_case(read):
    intents = [{"name": "book", "required": ["DAY"]}]
    schema = read({"version": "2", "slots": [{"name": "day"}], "intents": intents})
    assert schema.get_missing_slots("book", {}) == ["day"]
