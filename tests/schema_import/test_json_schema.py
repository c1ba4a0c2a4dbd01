import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyst_models.schema_file import import_schema
from hyst_models.schema_import.options import NO_OPTIONS, ImportOptions
from hyst_models.validation import FieldError

OPTIONS = ImportOptions("en-GB", "Europe/London")
TEXT, INTEGER, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
NULL = {"type": "null"}


def create_object(properties, **keywords):
    return {"type": "object", "properties": properties, **keywords}


def dump_slots(schema):
    return {s.name: s.model_dump(exclude_defaults=True, exclude={"name"}) for s in schema.slots}


@pytest.mark.parametrize(
    ("name", "node", "expected"),
    [
        ("a", {}, "text"),
        ("a", {"type": ["boolean", "null"]}, "boolean"),
        ("a", {"enum": [True, False]}, "boolean"),
        ("a", {"anyOf": [INTEGER, NULL]}, "count"),
        ("a", {"type": "INTEGER", "minimum": -5}, "number"),
        ("a", {"anyOf": [NUMBER, TEXT | {"pattern": "^[0-9.]+$"}]}, "number"),
        ("a", {"anyOf": [TEXT | {"format": "date"}, NULL]}, "date"),
        ("a", TEXT | {"format": "time"}, "time"),
        ("a", TEXT | {"format": "duration"}, "duration"),
        ("a", TEXT | {"format": "email"}, "email"),
        ("a", TEXT | {"format": "phone"}, "phone"),
        ("a", TEXT | {"x-hyst": {"type": "person"}}, "person"),
        ("a", TEXT | {"description": "As YYYY-MM-DD"}, "date"),
        ("a", TEXT | {"pattern": r"^\d{2}:\d{2}$"}, "time"),
        ("contactPhoneNumber", TEXT, "phone"),
        ("email_address", TEXT, "email"),
        ("email_subject", TEXT, "text"),
        ("last_name", TEXT, "person"),
        ("name", TEXT | {"description": "The guest's name"}, "person"),
        ("name", TEXT | {"description": "The hotel's name"}, "text"),
        ("product_name", TEXT, "text"),
        ("update", TEXT, "text"),
        ("paid", TEXT, "text"),
        ("order_id", INTEGER, "identifier"),
        ("number_of_guests", INTEGER, "count"),
        ("cooking_time", INTEGER, "count"),
        ("max_price", NUMBER, "money"),
        ("amount", INTEGER | {"description": "In cents"}, "count"),
        ("phone", TEXT | {"x-hyst": {"type": "text"}}, "text"),
    ],
)
def test_a_field_gets_its_slot_type(name, node, expected):
    schema, _ = import_schema(create_object({name: node}), OPTIONS)
    assert [(slot.name, slot.type) for slot in schema.slots] == [(name, expected)]


@pytest.mark.parametrize(
    ("pattern", "mask"),
    [
        (r"^[A-Z]{2}-\d{5}$", "AA-99999"),
        (r"INV\d{2}[A-Z0-9]", "INV99X"),
        (r"^TAX\d{4}$", None),
        (r"^\d{4,6}$", None),
        (r"^\d{4}|none$", None),
    ],
)
def test_a_pattern_of_fixed_length_becomes_a_mask(pattern, mask):
    schema, notes = import_schema(create_object({"ref": TEXT | {"pattern": pattern}}), OPTIONS)
    assert schema.slots[0].mask == mask
    assert notes == ([] if mask else ["ref: `pattern` is not applied."])


def test_references_lists_and_nested_objects_are_flattened():
    address = create_object({"city": TEXT, "flat": TEXT}, required=["city"])
    document = create_object(
        {
            "size": {"$ref": "#/$defs/Size", "description": "The box's size"},
            "extras": {"type": "array", "items": {"$ref": "#/$defs/Size"}},
            "from": {"allOf": [{"$ref": "#/$defs/a~1b"}]},
            "to": {"anyOf": [{"$ref": "#/$defs/a~1b"}, NULL], "description": "Where to."},
            "pickup_at": TEXT | {"format": "date-time"},
            "birth_date": TEXT | {"title": "When the sender was born"},
            "speed": {"oneOf": [{"const": 1, "title": "Slow"}, {"const": 2, "title": "Fast"}]},
        },
        title="SendParcel",
        description="Send a parcel",
        required=["from", "to", "size", "pickup_at"],
    )
    document["$defs"] = {"Size": {"enum": ["small", "extra_large", None]}, "a/b": address}
    schema, notes = import_schema(document, OPTIONS)
    size = {"values": ["small", "extra_large"], "synonyms": {"extra_large": ["extra large"]}}
    assert dump_slots(schema) == {
        "size": {"type": "category", "description": "The box's size", **size},
        "extras": {"type": "category", "multiple": True, **size},
        "from_city": {"type": "text"},
        "from_flat": {"type": "text"},
        "to_city": {"type": "text", "description": "Where to: city"},
        "to_flat": {"type": "text", "description": "Where to: flat"},
        "pickup_date": {"type": "date"},
        "pickup_time": {"type": "time"},
        "birth_date": {"type": "date", "prefer": "past", "description": "When the sender was born"},
        "speed": {
            "type": "category",
            "values": ["1", "2"],
            "synonyms": {"1": ["Slow"], "2": ["Fast"]},
        },
    }
    [intent] = schema.intents
    assert (intent.name, intent.description) == ("send_parcel", "Send a parcel")
    assert intent.required == ["from_city", "pickup_date", "pickup_time"]
    assert notes == []


@pytest.mark.parametrize(
    ("node", "note"),
    [
        ({"type": "array", "items": create_object({"a": TEXT})}, "list of objects"),
        ({"type": "array", "prefixItems": [TEXT]}, "tuple"),
        ({"type": "object", "additionalProperties": TEXT}, "no `properties`"),
        ({"oneOf": [create_object({"a": TEXT}), create_object({"b": TEXT})]}, "between objects"),
        ({"$ref": "#"}, "recursive"),
        ({"$ref": "other.json#/a"}, "not a pointer into this document"),
        (TEXT | {"format": "binary"}, "binary"),
        (TEXT | {"readOnly": True}, "read-only"),
        ({"const": "v1"}, "fixed"),
        ({"type": "file"}, "'file' has no slot type"),
        ({"enum": ["a", "b|c"]}, "'b|c' cannot be"),
        ({"enum": ["a", "A"]}, "'A' cannot be"),
        (INTEGER | {"maximum": 9, "default": 2}, "`maximum`, `default` are not applied"),
        (TEXT | {"format": "uri"}, "`format` is not applied"),
        (TEXT | {"description": "a" * 2001}, "cut to 2,000"),
    ],
)
def test_what_is_not_converted_is_named(node, note):
    schema, notes = import_schema(create_object({"kept": TEXT, "odd": node}), OPTIONS)
    [message] = notes
    assert message.startswith("odd: ")
    assert note in message
    assert ("odd" in schema.by_name) == ("not tracked" not in message)


def test_fields_that_flatten_to_one_name_stay_apart():
    document = create_object({"a_b": TEXT, "a": create_object({"b": TEXT}), "A_B": TEXT})
    schema, notes = import_schema(document, OPTIONS)
    assert [*schema.by_name] == ["a_b", "a_b_2", "A_B_3"]
    assert len(notes) == 2


def create_reference_tree(create_node):
    definitions = {f"d{n}": create_node({"$ref": f"#/$defs/d{n + 1}"}) for n in range(14)}
    return create_object({"a": {"$ref": "#/$defs/d0"}}) | {"$defs": definitions | {"d14": TEXT}}


INVALID_DOCUMENTS = {
    "a missing setting": (create_object({"phone": TEXT}), "--locale en-GB"),
    "a broken reference": (create_object({"a": {"$ref": "#/$defs/b"}}), "field a: .* not exist"),
    "a wrong keyword type": (create_object({"a": {"enum": "b"}}), "field a: write its `enum`"),
    "a wrong option": (create_object({"a": {"x-hyst": {"mask": "99"}}}), "field a: .*`mask`"),
    "no usable field": (create_object({"a": {"const": 1}}), "no field .* a: it is not tracked"),
    "exponential fields": (
        create_reference_tree(lambda child: create_object(dict.fromkeys("abcd", child))),
        "over 10,000 fields",
    ),
    "exponential branches": (
        create_reference_tree(lambda child: {"allOf": [child] * 4}),
        "each .ref expanded",
    ),
    "a duplicate tool": ([{"name": "a", "parameters": {}}] * 2, "listed twice"),
    "a nameless tool": ([{"parameters": {}}], r"tools\[0\]: give it a `name`"),
}


@pytest.mark.parametrize("case", INVALID_DOCUMENTS)
def test_an_invalid_document_is_rejected(case):
    document, message = INVALID_DOCUMENTS[case]
    with pytest.raises(FieldError, match=message):
        import_schema(document, NO_OPTIONS)


TOOL_SHAPES = {
    "OpenAI chat": lambda tool, node: {"type": "function", "function": tool | {"parameters": node}},
    "OpenAI responses": lambda tool, node: tool | {"type": "function", "parameters": node},
    "Anthropic": lambda tool, node: tool | {"input_schema": node},
    "MCP": lambda tool, node: tool | {"inputSchema": node},
}


@pytest.mark.parametrize("shape", TOOL_SHAPES)
def test_each_tool_is_an_intent(shape):
    shared = {"order_id": TEXT, "id": TEXT}
    parameters = {
        "refund": create_object(
            shared | {"reason": {"enum": ["late", "broken"]}, "note": {"type": ["string", "null"]}},
            required=["order_id", "reason", "note"],
        ),
        "cancel": create_object(shared | {"reason": TEXT}, required=["reason"]),
        "review": create_object({"id": TEXT | {"description": "The product"}}),
        "hang_up": create_object({}),
    }
    create_tool = TOOL_SHAPES[shape]
    tools = [create_tool({"name": k, "description": k.upper()}, v) for k, v in parameters.items()]
    tools.append({"type": "web_search"})
    for document in (tools, {"tools": tools}, {"jsonrpc": "2.0", "result": {"tools": tools}}):
        schema, notes = import_schema(document, NO_OPTIONS)
        expected = ["order_id", "refund_id", "refund_reason", "note", "cancel_reason", "review_id"]
        assert [*schema.by_name] == expected
        assert [(i.name, i.description, i.required) for i in schema.intents] == [
            ("refund", "REFUND", ["order_id", "refund_reason"]),
            ("cancel", "CANCEL", ["cancel_reason"]),
            ("review", "REVIEW", []),
            ("hang_up", "HANG_UP", []),
        ]
        assert notes[0] == "The built-in tool 'web_search' is not an intent."
        assert len(notes) == 5


KEYWORDS = st.sampled_from(
    [
        "type",
        "properties",
        "required",
        "items",
        "enum",
        "const",
        "anyOf",
        "allOf",
        "$ref",
        "format",
        "pattern",
        "title",
        "examples",
        "x-hyst",
        "name",
        "parameters",
        "function",
        "tools",
        "slots",
        "locale",
        "multiple",
        "description",
    ]
)
SCALARS = st.sampled_from([None, True, 1, 1.5, "", "a", "#", "string", "array", "date-time"])
VALUES = st.recursive(
    SCALARS, lambda v: st.lists(v, max_size=3) | st.dictionaries(KEYWORDS, v, max_size=4)
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(KEYWORDS, VALUES, max_size=4))
def test_any_document_gives_a_schema_or_a_field_error(node):
    for document in (node, [node], create_object({"a": node, "b": TEXT})):
        try:
            schema, _ = import_schema(document, OPTIONS)
        except FieldError:
            continue
        assert all(set(intent.required) <= schema.by_name.keys() for intent in schema.intents)
