import json

import pytest

from hyst_models.errors import CorpusError

CLEAN = """\
dialogue,turn,system,user,cups,pickup,iced,requested
a,1,,Two cafés,2,,,
a,2,When?,At 9:30. Price?,2,09:30,,price
b,1,,Iced at any time,,dontcare,yes,
"""
EXPECTED = {
    "a": [
        {"system": "", "user": "Two cafés", "state": {"cups": "2"}, "requested": []},
        {
            "system": "When?",
            "user": "At 9:30. Price?",
            "state": {"cups": "2", "pickup": "09:30"},
            "requested": ["price"],
        },
    ],
    "b": [
        {
            "system": "",
            "user": "Iced at any time",
            "state": {"pickup": "dontcare", "iced": "yes"},
            "requested": [],
        }
    ],
}
HEADER, *ROWS = CLEAN.splitlines()


@pytest.fixture
def read_sheet(write_source, run_convert):
    def read_sheet(content, *options):
        return run_convert(write_source({"orders.csv": content}) / "orders.csv", *options).splits

    return read_sheet


@pytest.fixture
def read_states(read_sheet):
    def read_states(cells, *options):
        sheet = "\n".join(["dialogue,user,size,milk", *(f"1,Hi,{row}" for row in cells)])
        return [turn.get("state") for turn in read_sheet(sheet, *options)["dialogues"]["1"]]

    return read_states


FILE_VARIANTS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "title and gaps": "Orders, week 1\n\n" + CLEAN.replace("\n", "\n,,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "headings": "\n".join(["Dialog ID,Turn,Assistant,USER,Cups,PICKUP,Iced,Requested", *ROWS]),
    "sorted": "\n".join([HEADER, *ROWS[::-1]]),
    "header again": "\n".join([HEADER, *ROWS[:2], HEADER, ROWS[2]]),
    "merged ids": CLEAN.replace("a,2,", ",2,"),
    "short rows": CLEAN.replace(",,,\n", "\n"),
    "notes": "\n".join([f"{HEADER},Notes,# labeller", *(f"{row},check,x" for row in ROWS)]),
    "reformatted": CLEAN.replace("09:30", "9:30:00").replace("yes", "TRUE").replace("s,2", "s,2.0"),
    "spelt out": CLEAN.replace("2,,,", "2,N/A,-,").replace("dontcare", "Don't care"),
}


@pytest.mark.parametrize("saved", FILE_VARIANTS)
def test_a_sheet_reads_the_same_however_it_was_saved(read_sheet, saved):
    assert read_sheet(FILE_VARIANTS[saved]) == {"dialogues": EXPECTED}


def test_quoted_text_may_hold_commas_and_line_breaks(read_sheet):
    [turn] = read_sheet('id,user,size\n1,"Tea, ""large""\nplease",large')["dialogues"]["1"]
    assert turn["user"] == 'Tea, "large" please'


def test_a_split_column_makes_the_splits(read_sheet):
    splits = read_sheet("id,split,user,size\n1,Train,Hi,large\n2,validation,Hi,small")
    assert {name: list(ids) for name, ids in splits.items()} == {"train": ["1"], "dev": ["2"]}


def test_a_sheet_of_changes_is_not_mistaken_for_one_of_states(read_states):
    cells = ["large,", ",oat", ",", "-,"]
    with pytest.raises(CorpusError, match=r"line 3: 'size' is blank.*--rows changes"):
        read_states(cells)
    both = {"size": "large", "milk": "oat"}
    assert read_states(cells, "--rows", "changes") == [
        {"size": "large"},
        both,
        both,
        {"milk": "oat"},
    ]
    assert read_states(cells, "--rows", "state") == [{"size": "large"}, {"milk": "oat"}, None, {}]


def test_a_value_taken_back_among_whole_states_is_cleared(read_states):
    labels = read_states([",", "large,oat", "large,oat", "large,"])
    assert (labels[0], labels[-1]) == ({}, {"size": "large"})


def test_a_dialogue_that_nobody_labelled_is_unlabelled(read_states):
    assert read_states([",", ","]) == [None, None]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row"),
        ("speaker,text\nuser,Hi", "no header row with the columns 'dialogue' and 'user'"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (HEADER, "holds no dialogues"),
        ("id,user\n1,Hi", "line 1: there is no slot column"),
        ("id,user,size,Size\n1,Hi,a,b", "line 1: two columns are headed 'Size'"),
        ("id,user,size\n1,Tea, please,large", "line 2: 'large' is in column 4"),
        ('id,user,size\n1,"Tea,large\n2,Hi,small', "line 2: .*quote"),
        ("id,user,size\n,Hi,large", "line 2: the dialogue's id is missing"),
        ("id,user,size\n1,,large", "line 2: both utterances are blank"),
        ("id,turn,user,size\n1,1,Hi,\n1,1,Hi,", "line 3: the turn '1'"),
        ("id,split,user,size\n1,train,Hi,\n1,test,Hi,", "line 3: the split is 'test'"),
        (f"id,user,size\n1,{'a' * 4001},", "line 2: an utterance has over 4,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_sheet_is_explained(read_sheet, content, message):
    with pytest.raises(CorpusError, match=f"orders.csv.*{message}"):
        read_sheet(content)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["9:30", "17:00", "6:00 PM", "7am"], ["09:30", "17:00", "18:00", "07:00"]),
        (["9.30", "17.45"], ["9.30", "17.45"]),
        (["007", "1430"], ["007", "1430"]),
        (["9:30", "after lunch"], ["9:30", "after lunch"]),
        (["N", "N"], ["N", "N"]),
    ],
)
def test_a_column_is_normalized_only_if_its_type_is_certain(read_states, cells, expected):
    assert [state["size"] for state in read_states(cells)] == expected


@pytest.mark.parametrize(
    ("row", "column"), [("Hi,#DIV/0!", "size"), ("Hi,#N/A", "size"), ("#NAME?,large", "user")]
)
def test_an_error_code_is_rejected(read_sheet, row, column):
    with pytest.raises(CorpusError, match=f"line 2, column '{column}': .* spreadsheet error"):
        read_sheet(f"id,user,size\n1,{row}")


def test_intent_acts_and_now_columns(read_sheet):
    content = """\
id,user,size,Intent,Acts,Now
1,Hi,large,order,,2027-07-01 9:30
1,No,large,,"Negate, thank",
1,Bye,large,-,,
"""
    turns = read_sheet(content, "--timezone", "Europe/London")["dialogues"]["1"]
    assert [(turn.get("intent"), turn["acts"]) for turn in turns] == [
        ("order", []),
        ("order", ["negate", "thank"]),
        (None, []),
    ]
    assert {turn["now"].isoformat() for turn in turns} == {"2027-07-01T09:30:00+01:00"}
    with pytest.raises(CorpusError, match=r"line 2, column 'now'.*--timezone"):
        read_sheet(content)


def test_a_schema_normalizes_and_validates_cells(read_sheet, tmp_path):
    slots = [{"name": f"the_{name}", "type": name} for name in ("date", "phone", "money")]
    schema = {"locale": "en-GB", "timezone": "Europe/London", "slots": [*slots, {"name": "now"}]}
    (path := tmp_path / "schema.json").write_text(json.dumps(schema))
    content = "id,user,The Date,the_phone,THE MONEY,now\n1,Hi,07/04/2027,07700 900123,£67.5,soon"
    [turn] = read_sheet(content, "--schema", str(path))["dialogues"]["1"]
    assert turn["state"] == {
        "the_date": "2027-04-07",
        "the_phone": "+447700900123",
        "the_money": "67.50 GBP",
        "now": "soon",
    }
    with pytest.raises(CorpusError, match="line 2, column 'the_date'"):
        read_sheet(content.replace("07/04", "31/02"), "--schema", str(path))
    with pytest.raises(CorpusError, match=r"Unknown slot 'the_fone'. Did you mean 'the_phone'"):
        read_sheet(content.replace("the_phone", "the_fone"), "--schema", str(path))
