"""A model-written Rasa project."""

import pytest

from hyst_models.errors import CorpusError

DOMAIN = """\
version: "3.1"
intents: [greet, affirm, inform, {book_ferry: {use_entities: []}}, ask_weather]
entities: [port, number, time, colour]
slots:
  origin:
    type: text
    mappings: [{type: from_entity, entity: port, role: from}]
  destination:
    type: text
    mappings: [{type: from_entity, entity: port, role: to}]
  seats:
    type: float
    mappings: [{type: from_entity, entity: number}]
  travel_day:
    type: any
    mappings: [{type: from_entity, entity: time}]
  deck:
    type: categorical
    values: [upper, lower]
    mappings: [{type: from_entity, entity: deck}]
  account_id:
    type: text
    mappings: [{type: custom}]
forms:
  ferry_form:
    required_slots: [destination, seats]
responses:
  utter_ask_seats: [{text: "How many seats?"}]
  utter_done: [{text: Booked.}]
"""
NLU = """\
nlu:
- intent: book_ferry
  examples: |
    - From [Oban]{"entity": "port", "role": "from"} to [Mull]{"entity": "port", "role": "to"}
    - A ferry for three
- intent: inform
  examples: |
    - [two](number) on the [top](deck:upper) deck
- intent: affirm
  examples:
  - text: Indeed
- synonym: lower
  examples: |
    - bottom
- lookup: port
  examples: |
    - Barra
- regex: ticket
  examples: |
    - \\d{6}
"""
RULES = "rules:\n- rule: start\n  steps:\n  - intent: book_ferry\n  - action: ferry_form\n"
PROJECT = {"domain.yml": DOMAIN, "data/nlu.yml": NLU, "data/rules.yml": RULES}
OPTIONS = ("--locale", "en-GB", "--timezone", "Europe/London")


@pytest.fixture(params=["clean", "windows", "split"])
def result(request, write_source, run_convert):
    files = PROJECT | {"tests/test_nlu.yml": "nlu: not read", "data/data.json": "{}"}
    if request.param == "windows":
        files = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()}
    if request.param == "split":
        first, second = files.pop("domain.yml").split("forms:")
        files |= {"domain/slots.yml": first, "domain/ferry/forms.yaml": "forms:" + second}
    return run_convert(write_source(files), *OPTIONS)


def test_the_domain_becomes_a_schema(result):
    slots = result.schema.by_name
    assert {name: slot.type for name, slot in slots.items()} == {
        "origin": "text",
        "destination": "text",
        "seats": "number",
        "travel_day": "date",
        "deck": "category",
    }
    assert slots["origin"].values == ["Barra"]
    assert slots["deck"].synonyms == {"upper": ["top"], "lower": ["bottom"]}
    assert slots["seats"].questions == ["How many seats?"]
    required = {intent.name: intent.required for intent in result.schema.intents}
    assert required == {"book_ferry": ["destination", "seats"], "ask_weather": []}


def test_examples_become_labelled_turns(result):
    turns = [turn for [turn] in result.splits["dialogues"].values()]
    assert [(t["user"], t.get("state"), t.get("intent"), t["acts"]) for t in turns] == [
        ("From Oban to Mull", {"origin": "Oban", "destination": "Mull"}, "book_ferry", []),
        ("A ferry for three", None, "book_ferry", []),
        ("two on the top deck", {"seats": "2", "deck": "upper"}, None, []),
        ("Indeed", {}, None, ["affirm"]),
    ]


def test_what_has_no_equivalent_is_named(result):
    assert [line for line in result.output.splitlines() if line.startswith("Not mapped")] == [
        "Not mapped: slots that only code sets: account_id.",
        "Not mapped: intents that are not a task: greet, inform.",
        "Not mapped: entities that fill no slot: colour.",
        "Not mapped: regular expressions: ticket.",
        "Not mapped: responses: utter_done.",
    ]


def test_rasa_2_has_mappings_in_its_forms(write_source, run_convert):
    domain = """\
entities: [deck]
slots: {deck: {type: text}, car: {type: bool}}
forms:
  ferry_form:
    required_slots:
      car: [{type: from_intent, intent: drive, value: true}]
"""
    nlu = "nlu:\n- intent: drive\n  examples: |\n    - I drive, [low](deck) deck"
    result = run_convert(write_source({"domain.yml": domain, "data/nlu.yml": nlu}))
    assert result.splits["dialogues"]["drive-1"][0]["state"] == {"car": "yes", "deck": "low"}
    assert result.schema.get_missing_slots("ferry_form", {}) == ["car"]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (PROJECT, (), "'travel_day' .* Pass --locale and --timezone"),
        (PROJECT, ("--timezone", "Mars/Olympus"), "Invalid --locale or --timezone"),
        ({"domain.yml": "intents: [greet]"}, (), "has no slot"),
        ({"domain.yml": "slots: [a]"}, (), "domain.yml is not in the format of Rasa"),
        ({"domain.yml": "slots: {a"}, (), "domain.yml, line"),
        ({"a/domain.yml": DOMAIN, "b/domain.yml": DOMAIN}, (), r"several Rasa projects \(a, b\)"),
        (PROJECT | {"data/nlu.yml": NLU.replace('"to"', "to")}, OPTIONS, "entity annotation"),
    ],
)
def test_an_invalid_project_is_explained(write_source, run_convert, files, options, message):
    with pytest.raises(CorpusError, match=message):
        run_convert(write_source(files), *options)
