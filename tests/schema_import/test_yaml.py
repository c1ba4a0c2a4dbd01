import pytest

from hyst_models.errors import SchemaError
from hyst_models.schema_file import read_schema
from hyst_models.schema_import.options import ImportOptions
from hyst_models.schema_import.yaml_loader import YamlError, load_yaml

SCHEMA = """\
# A comment
locale: en-GB
slots:
  - name: country
    type: category
    values: [no, NO way, yes, off, 9:30, 010, 1.10, 1e3, 2027-01-12, 4, None]
  - &code
    name: ticket
    type: identifier
    mask: 9999
  - <<: *code
    name: seats
    multiple: yes
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", SCHEMA),
        ("a.YML", "\ufeff" + SCHEMA.replace("\n", "\r\n")),
        ("a", f"---\n{SCHEMA}\n---\n"),
    ],
)
def test_scalars_keep_their_spelling(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    country, ticket, seats = read_schema(tmp_path / name).slots
    expected = ["no", "NO way", "yes", "off", "9:30", "010", "1.10", "1e3", "2027-01-12", "4"]
    assert country.values == [*expected, "None"]
    assert (ticket.mask, ticket.multiple) == ("9999", False)
    assert (seats.name, seats.mask, seats.multiple) == ("seats", "9999", True)


def test_only_json_constants_and_integers_are_converted():
    text = "a: [true, False, null, ~, -3, 'true', !!str 4]\nno:\n1: |\n  null\n"
    expected = {"a": [True, False, None, None, -3, "true", "4"], "no": None, "1": "null\n"}
    assert load_yaml(text) == expected


def create_alias_chain(width, length):
    lines = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * width)}]" for n in range(length)]
    return "\n".join(["a0: &a0 [x]", *lines])


INVALID_DOCUMENTS = {
    "exponential aliases": (create_alias_chain(9, 30), "aliases expand"),
    "a long aliased scalar": (f"a: &a {'x' * 10_000}\nb: [{'*a,' * 200}]", "aliases expand"),
    "nesting by aliases": (create_alias_chain(1, 100), "nested over 64"),
    "nesting": ("[" * 100 + "]" * 100, "nested over 64"),
    "unclosed nesting": ("[" * 200_000, "nest"),
    "a cycle": ("a: &a [*a]", "no complete anchor"),
    "a Python tag": ("a: !!python/name:math.pi ''", "tag .* is not supported"),
    "a duplicate key": ("a: 1\nb: 2\na: 3", "line 3: the key 'a' is given twice"),
    "two documents": ("a: 1\n---\nb: 2", "line 3: a second document"),
    "a tab": ("a:\n\t- b", "line 2: it is not valid YAML"),
    "a control character": ("é: 1\nb: \x00", "line 2: it contains a control"),
    "a mapping as a key": ("a: {{value}}", "key must be text"),
    "a merged scalar": ("<<: 1", "merge key"),
    "a lone surrogate": (r'a: "\ud800"', "not valid YAML"),
}


@pytest.mark.parametrize("case", INVALID_DOCUMENTS)
def test_invalid_yaml_is_rejected(case):
    text, message = INVALID_DOCUMENTS[case]
    with pytest.raises(YamlError, match=message):
        load_yaml(text)


def test_options_fill_only_settings_that_are_required_and_absent(tmp_path):
    path, options = tmp_path / "a.yaml", ImportOptions("en-US", "America/Chicago")
    path.write_text("slots:\n- name: hotel-area")
    assert read_schema(path, options).version == 1
    path.write_text("locale: en-GB\nslots:\n- {name: day, type: date}")
    schema = read_schema(path, options)
    assert (schema.locale, schema.timezone) == ("en-GB", "America/Chicago")


def test_a_rasa_domain_is_sent_to_the_converter(tmp_path):
    (tmp_path / "domain.yml").write_text("slots:\n  city: {type: text}\nresponses: {}")
    with pytest.raises(SchemaError, match=r"Rasa domain.*hyst-train convert"):
        read_schema(tmp_path / "domain.yml")
