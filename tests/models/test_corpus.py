import gzip
import json

import pytest

from hyst_models.corpus import io as corpus
from hyst_models.corpus.io import read_corpus, write_corpus
from hyst_models.errors import CorpusError
from hyst_models.schema import Intent, Schema, Slot

SCHEMA = Schema(
    slots=[Slot(name="size"), Slot(name="pickupTime", type="time")],
    requestable=["price"],
    intents=[Intent(name="placeOrder")],
)
VALID_LINE = '{"id": "1", "turns": [{"user": "A large café crème", "state": {"size": "large"}}]}'


def create_line(**turn):
    return json.dumps({"id": "1", "turns": [{"user": "Hello", **turn}]})


@pytest.fixture
def read_content(tmp_path):
    def read_content(content, *schema, **options):
        path = tmp_path / "orders.jsonl"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_corpus(path, *schema, **options)

    return read_content


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff{VALID_LINE}\n\ufeff{VALID_LINE}\n",
        f"{VALID_LINE}\r\n{VALID_LINE}\r\n",
        f"{VALID_LINE}\r{VALID_LINE}",
        f"\n  {VALID_LINE} \n \t\n\n{VALID_LINE}",
        gzip.compress(f"{VALID_LINE}\n{VALID_LINE}\n".encode()),
        VALID_LINE.replace('"1"', "1") + "\n" + VALID_LINE.replace('"id"', '"format": 1, "id"'),
    ],
    ids=["bom", "crlf", "cr", "blanks", "gzip", "numeric id and format"],
)
def test_a_file_reads_the_same_however_it_was_saved(read_content, content):
    assert read_content(content) == read_content(f"{VALID_LINE}\n{VALID_LINE}\n")


@pytest.mark.parametrize(
    ("written", "label"),
    [
        (4, "4"),
        (4.0, "4"),
        (0, "0"),
        (1.5, "1.5"),
        (True, "yes"),
        (False, "no"),
        ("  Extra\u00a0 Large ", "Extra Large"),
        ("small | large", "small|large"),
        ("DontCare", "dontcare"),
        ("don’t care", "dontcare"),
        ([2, " two", "", "two"], ["2", "two"]),
        (None, None),
        (" ", None),
        ([], None),
    ],
)
def test_labels_are_normalized(read_content, written, label):
    [dialogue] = read_content(create_line(state={" size": written}))
    assert dialogue.turns[0].state == ({"size": label} if label else {})


def test_a_missing_label_is_not_an_empty_one(read_content, tmp_path):
    dialogues = read_content(create_line() + "\n" + create_line(state={}, requested=[]))
    write_corpus(tmp_path / "restored.jsonl", dialogues)
    restored = read_corpus(tmp_path / "restored.jsonl")
    assert [(d.turns[0].state, d.turns[0].requested) for d in restored] == [(None, None), ({}, [])]


@pytest.mark.parametrize("name", ["out.jsonl", "deep/out.jsonl.gz"])
def test_a_written_corpus_reads_back_whole(read_content, tmp_path, name):
    asr_line = create_line(
        user=None,
        asr=[{"text": "two\u2028teas", "score": 0.5}],
        system_acts=[{"act": "confirm", "slot": "cups", "value": 2}],
        hints={"size": []},
        transcript="two teas",
    )
    dialogues = read_content(f"{VALID_LINE}\n{asr_line}")
    write_corpus(tmp_path / name, dialogues)
    assert read_corpus(tmp_path / name) == dialogues
    assert dialogues[1].turns[0].hints == {"size": []}


@pytest.mark.parametrize(
    ("invalid_line", "message"),
    [
        (VALID_LINE[:-9], "is truncated"),
        (VALID_LINE.replace('"1",', '"1"'), "not valid JSON"),
        (f"[{VALID_LINE}]", "one whole dialogue on each line"),
        ("dialogue,user", "hyst-train convert"),
        ("[" * 5000, "not valid JSON"),
        ('{"turns": [{"user": "Hi"}]}', "field id: it is missing"),
        ('{"id": "2", "turns": []}', "field turns: it is empty"),
        ('{"id": "2", "turns": ["Hi"]}', r"field turns\[0\]: write it as an object"),
        ('{"id": "2", "turns": [{"User": "Hi"}]}', r"turns\[0\].User: .*mean 'user'"),
        ('{"id": "2", "turns": [{"system": "Hi"}]}', r"turns\[0\]: give exactly one of"),
        ('{"format": 3, "id": "2", "acts": []}', "it is 3, .* up to 2. Upgrade hyst"),
        (create_line(user="a" * 4001), r"turns\[0\].user: .*4000"),
        (create_line(state=["size"]), r"turns\[0\].state: write it as an object"),
        (
            create_line(state={"size": {"cup": 1}}),
            r"turns\[0\].state.size: an object is not a value",
        ),
        (create_line(state={"size": "a", "size ": "b"}), "given twice"),
        (
            create_line(state={"Size": "small"}),
            "'Size' and the earlier 'size' differ only by letter case",
        ),
        (create_line(acts=["agree"]), r"turns\[0\].acts: 'agree' is not an act. Use any of affirm"),
        (create_line(acts="affirm"), r"turns\[0\].acts: write it as a list"),
        (create_line(intent=["a"]), r"turns\[0\].intent: a list is not a value"),
        (create_line(now="2027-01-12T09:30"), r"turns\[0\].now: .*timezone"),
        (create_line(now=1800000000), r"turns\[0\].now: write it in ISO 8601"),
        (create_line(requested="price"), r"turns\[0\].requested: write it as a list"),
        (create_line(state={"\x1b[2J": {}}), r"state.\\x1b\[2J"),
    ],
    ids=lambda value: value[:30],
)
def test_an_invalid_line_is_named_with_its_field(read_content, invalid_line, message):
    with pytest.raises(CorpusError, match=f"orders.jsonl, line 3: .*{message}"):
        read_content(f"{VALID_LINE}\n\n{invalid_line}\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n", "has no dialogues"),
        (VALID_LINE.encode("cp1252"), "line 1: it is not UTF-8"),
        (VALID_LINE.encode("utf-16"), "line 1: it is not UTF-8"),
        (gzip.compress(VALID_LINE.encode(), mtime=0)[:-12], "truncated"),
    ],
    ids=["empty", "cp1252", "utf-16", "truncated"],
)
def test_an_unreadable_file_is_rejected(read_content, content, message):
    with pytest.raises(CorpusError, match=message):
        read_content(content)


def test_a_missing_file_or_a_directory_is_rejected(tmp_path):
    for path in (tmp_path / "absent.jsonl", tmp_path):
        with pytest.raises(CorpusError, match="cannot be read"):
            read_corpus(path)


def test_an_overlong_line_is_rejected(read_content, monkeypatch):
    monkeypatch.setattr(corpus, "MAX_LINE_LENGTH", 50)
    with pytest.raises(CorpusError, match="line 1: it has over 50 characters"):
        read_content(VALID_LINE)


def test_a_schema_determines_letter_case(read_content):
    [dialogue] = read_content(
        create_line(state={"PICKUPTIME": "09:30"}, requested=["Price"]), SCHEMA
    )
    assert dialogue.turns[0].state == {"pickupTime": "09:30"}
    assert dialogue.turns[0].requested == ["price"]


@pytest.mark.parametrize(
    ("state", "message"),
    [({"sise": "large"}, "Did you mean 'size'"), ({"pickupTime": "soon"}, "not a time.*09:30")],
)
def test_training_rejects_labels_that_scoring_accepts(read_content, state, message):
    with pytest.raises(CorpusError, match=rf"line 1: field turns\[0\].state.*{message}"):
        read_content(create_line(state=state), SCHEMA)
    assert read_content(create_line(state=state), SCHEMA, strict=False)[0].turns[0].state == state


def test_a_hint_for_an_unknown_slot_is_always_refused(read_content):
    with pytest.raises(CorpusError, match=r"hints\.milk: Unknown slot"):
        read_content(create_line(hints={"milk": ["oat"]}), SCHEMA, strict=False)


def test_a_slot_given_twice_is_rejected_when_both_labels_are_cached(read_content):
    states = [{"size": "a"}, {"SIZE": "b"}, {"size": "a", "SIZE": "b"}]
    with pytest.raises(CorpusError, match=r"line 3: .*given twice"):
        read_content("\n".join(create_line(state=state) for state in states), SCHEMA)


def test_scoring_accepts_a_label_as_written_and_in_its_normal_form(read_content):
    [dialogue] = read_content(create_line(state={"pickupTime": "7pm"}), SCHEMA, strict=False)
    assert dialogue.turns[0].state == {"pickupTime": ["7pm", "19:00"]}


@pytest.mark.parametrize(
    ("fields", "version"),
    [
        ({"state": {"size": "large"}, "requested": []}, 1),
        ({"now": "2027-01-12T23:30:00-05:00"}, 2),
        ({"continues": True}, 2),
        ({"intent": None}, 2),
        ({"intent": "placeOrder"}, 2),
        ({"acts": []}, 2),
    ],
)
def test_a_dialogue_is_written_in_the_lowest_format_that_holds_it(read_content, fields, version):
    content = create_line(**fields)
    written = corpus.dump_corpus(read_content(content))
    assert json.loads(written) == {"format": version, **json.loads(content)}
    assert corpus.dump_corpus(read_content(written)) == written


def test_intents_and_acts_ignore_letter_case(read_content):
    content = create_line(intent=" PLACEORDER", acts=["Affirm ", "request alternative", "AFFIRM"])
    [turn] = read_content(content, SCHEMA)[0].turns
    assert (turn.intent, turn.acts) == ("placeOrder", ["affirm", "request_alternative"])


def test_only_training_rejects_an_unknown_intent(read_content):
    with pytest.raises(CorpusError, match=r"Unknown intent 'order'\. Did you mean 'placeOrder'"):
        read_content(create_line(intent="order"), SCHEMA)
    assert (
        read_content(create_line(intent="order"), SCHEMA, strict=False)[0].turns[0].intent
        == "order"
    )


def test_without_a_schema_an_intent_takes_its_first_spelling(read_content):
    dialogues = read_content(f"{create_line(intent='Order')}\n{create_line(intent='ORDER')}")
    assert [dialogue.turns[0].intent for dialogue in dialogues] == ["Order", "Order"]
