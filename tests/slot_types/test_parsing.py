"""What each non-temporal type proposes. Each case lists every value, so a stray one fails it."""

from datetime import UTC, datetime

import pytest

from hyst_models.backends.hyst.format1.candidates import Form, find_typed_spans
from hyst_models.decoding.mention import USER
from hyst_models.slot_types.base import ParseContext
from hyst_models.slot_types.registry import SLOT_TYPES
from hyst_models.text.words import split_words

NOW = datetime(2027, 1, 13, 9, tzinfo=UTC)
PHONE = "+447700900123"


def parse_values(type_name, text, previous_text="", locale="en-GB", **options):
    slot_type = SLOT_TYPES[type_name](locale, **options)
    matches = slot_type.parse_text(split_words(text), ParseContext(NOW, previous_text))
    return {match.value for match in matches}


@pytest.mark.parametrize(
    "text",
    [
        *("a 3.5 star hotel", "three point five stars", "£150", "between 50 and 70 euros"),
        *("twelve pounds fifty", "£50-70", "XY1430", "AB-20431", "CB2 1UJ", "20%", "5 per cent"),
        *("07700 900123", "(415) 555-0182", "oh seven seven double oh nine", "two double two"),
        *("12/03/2027", "2027-03-12", "3 May", "May 3, 2027", "the 3rd", "twenty first of May"),
        *("17:30", "7pm", "half past seven", "seven thirty", "jo84@example.org"),
    ],
)
def test_a_part_of_a_value_is_no_count_in_either_artifact_format(text):
    assert parse_values("count", text) == set()
    spans = find_typed_spans(split_words(text), USER)
    assert [span.value for span in spans if span.form == Form.COUNT] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("４ people", {"4"}),
        ("1,200 guests", {"1200"}),
        ("3-4 nights", {"3", "4"}),
        ("a 4-star place at 7pm for six", {"4", "6"}),
        ("on the 3rd of May 4 of us", {"4"}),
        ("two twelve inch pizzas", {"2", "12"}),
        ("two double rooms", {"2"}),
        ("two dozen", {"24"}),
        ("a couple", {"2"}),
        ("me and three friends", {"3", "4"}),
        ("just me", {"1"}),
        ("my wife and I", {"2"}),
        ("me, my wife and our two kids", {"2", "4"}),
        ("2 adults, 3 children and a baby", {"2", "3", "6"}),
        ("none", {"0"}),
        ("no children", {"0"}),
        ("no, 4", {"4"}),
    ],
)
def test_count(text, expected):
    assert parse_values("count", text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("eighty four thousand", {"84000"}),
        ("84,000 miles", {"84000"}),
        ("three quarters of a mile", {"0.75"}),
        ("12,34,567.80", {"1234567.8"}),
        ("1 234 567", {"1234567"}),
        ("three point oh five", {"3.05"}),
        ("one point five million", {"1500000"}),
        ("a quarter of a million", {"250000"}),
        ("two and a half", {"2.5"}),
        ("1 1/2", {"1.5"}),
        ("1.5m", {"1500000", "1.5"}),
        ("it was -5", {"-5"}),
        ("37.5C", {"37.5"}),
        ("two fifty", {"250", "2.5"}),
        ("version 2.5.1", set()),
    ],
)
def test_number(text, expected):
    assert parse_values("number", text) == expected


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [
        ("twelve fifty", "en-GB", {"12.50 GBP", "1250.00 GBP"}),
        ("twelve pounds fifty", "en-GB", {"12.50 GBP"}),
        ("twelve dollars and five cents", "en-US", {"12.05 USD"}),
        ("fifty quid", "en-GB", {"50.00 GBP"}),
        ("50p", "en-GB", {"0.50 GBP"}),
        ("a tenner", "en-GB", {"10.00 GBP"}),
        ("2k", "en-IE", {"2000.00 EUR"}),
        ("two and a half grand", "en-GB", {"2500.00 GBP"}),
        ("$1.5m", "en-GB", {"1500000.00 USD"}),
        ("$20", "en-AU", {"20.00 AUD"}),
        ("US$20", "en-AU", {"20.00 USD"}),
        ("between 50 and 70 euros", "en-GB", {"50.00 EUR", "70.00 EUR"}),
        ("2 lakh rupees", "en-IN", {"200000.00 INR"}),
        ("¥1000", "en-US", {"1000 JPY"}),
        ("1.500 €", "de-DE", {"1500.00 EUR"}),
        ("20% or 3.456", "en-GB", set()),
    ],
)
def test_money(text, locale, expected):
    assert parse_values("money", text, locale=locale) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("oh seven seven double oh nine hundred one two three", {PHONE}),
        ("plus four four seven seven zero zero um nine zero zero one two three", {PHONE}),
        ("+44 (0)7700 900123", {PHONE}),
        ("07700 900123, 2 people", {PHONE}),
        ("07700 900123 and (020) 7946 0958", {PHONE, "+442079460958"}),
        ("０７７００ ９００１２３", {PHONE}),
        ("+1 415/555-0182", {"+14155550182"}),
        ("07700 90012", set()),
        ("07700 9001234", set()),
        ("AB07700900123", set()),
    ],
)
def test_phone(text, expected):
    assert parse_values("phone", text) == expected


@pytest.mark.parametrize(
    ("text", "mask", "expected"),
    [
        ("k t nineteen w p l", "AA99 AAA", {"KT19 WPL"}),
        ("kilo tango one nine whiskey papa lima", "AA99 AAA", {"KT19 WPL"}),
        ("b as in bravo t oh nine o m j", "AA99 AAA", {"BT09 OMJ"}),
        ("capital B lower case d four four", "AA99", {"BD44"}),
        ("it's a kt19wpl", "AA99 AAA", {"KT19 WPL"}),
        ("KT19 WP", "AA99 AAA", set()),
        ("KT19 WPLX", "AA99 AAA", set()),
        ("one two three four five", "9999", set()),
        ("double oh seven", "999", {"007"}),
        ("4821", "INV-9999", {"INV-4821"}),
        ("my ref is ab-20431, thanks", None, {"AB-20431"}),
        ("b for bravo seven dash four", None, {"B7-4"}),
        ("it's a 1234", None, {"1234", "A1234"}),
        ("SW1A 1AA", None, {"SW1A1AA"}),
        ("XKCDQZ", None, {"XKCDQZ"}),
        ("on the 3rd at 5pm for £20", None, set()),
    ],
)
def test_identifier(text, mask, expected):
    assert parse_values("identifier", text, mask=mask) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("paul underscore green at example dot com", {"paul_green@example.com"}),
        ("kim [at] example [dot] org", {"kim@example.org"}),
        ("kim(at)example.org", {"kim@example.org"}),
        ("kim at example period org", {"kim@example.org"}),
        ("kim at example full stop org", {"kim@example.org"}),
        ("Email me at Jo.B+x@example.org. Thanks", {"jo.b+x@example.org"}),
        ("it's j o eighty four at example dot co dot u k", {"jo84@example.co.uk"}),
        ("mike at ex ample dot com", {"mike@example.com"}),
        ("jo li all one word at example dot com", {"joli@example.com", "li@example.com"}),
        ("jon at example dot com thats j o h n", {"jon@example.com", "john@example.com"}),
        ("I'm at home. Meet at 5.30", set()),
    ],
)
def test_email(text, expected):
    assert parse_values("email", text) == expected


@pytest.mark.parametrize(
    ("type_name", "previous_text", "text", "mask", "expected"),
    [
        ("phone", "room 4, 07700", "900123, and 2 people", None, {PHONE}),
        ("phone", "07700 900123", "2", None, set()),
        ("identifier", "it's k t nineteen", "w p l", "AA99 AAA", {"KT19 WPL"}),
        ("identifier", "AB12", "3456", None, {"3456", "AB123456"}),
        ("email", "paul dot green", "at example dot com", None, {"paul.green@example.com"}),
    ],
)
def test_a_value_arrives_over_two_turns(type_name, previous_text, text, mask, expected):
    assert parse_values(type_name, text, previous_text, mask=mask) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Niamh Burn, that's B Y R N E", {"Byrne", "Niamh Byrne"}),
        ("mrs niamh burn b-y-r-n-e", {"Byrne", "Niamh Byrne"}),
        ("Mat Scot, S C O double T", {"Scott", "Mat Scott"}),
        ("Niamh, N I A M H, Byrne", {"Niamh", "Niamh Byrne"}),
        ("Mike, M I K E", {"Mike"}),
        ("Burn spelt BYRNE", {"Byrne"}),
        ("J-O-H-N S-M-I-T-H", {"John Smith"}),
        ("Sara with an H", {"Sarah"}),
        ("a table with a view, ref A B C 1 2", set()),
    ],
)
def test_person(text, expected):
    assert parse_values("person", text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Neve Byrne, N I A M H", "Niamh Byrne"),
        ("Neve Burn, N I A M H, B Y R N E", "Niamh Byrne"),
        ("Sean O'Brian, O B R I E N", "Sean O'Brien"),
        ("Mary Ann Smith-Jones, J O A N S", "Mary Ann Smith-Joans"),
        ("Helen, P R O S S E R", "Helen Prosser"),
    ],
)
def test_a_spelling_corrects_the_nearest_word_of_a_name(text, expected):
    assert expected in parse_values("person", text)


def test_a_category_reads_its_numbers_in_words_or_digits():
    values = ("2", "three", "large")
    assert parse_values("category", "two or 3, not 4 or £2", values=values) == {"2", "three"}


@pytest.mark.parametrize(
    ("type_name", "current", "text", "expected"),
    [
        ("count", "4", "one more person", {"5"}),
        ("count", "4", "two fewer", {"2"}),
        ("count", "4", "five fewer", set()),
        ("count", "4", "one dropped out", {"3", "5"}),
        ("count", "4", "my sister is coming too", {"3", "5"}),
        ("count", "4", "double it", {"8"}),
        ("count", "4", "a double room for 3 or more, up to 5", set()),
        ("number", "3.5", "up by two", {"5.5"}),
        ("money", "100.00 GBP", "another 20 pounds", {"120.00 GBP"}),
        ("money", "100.00 GBP", "twelve pounds fifty less", {"87.50 GBP"}),
        ("money", "100.00 GBP", "10% more", {"110.00 GBP"}),
        ("money", "100.00 GBP", "another 20 euros", set()),
        ("phone", PHONE, "no, the last digit is a 1", {"+447700900121"}),
        ("phone", PHONE, "it ends in four two", {"+447700900142"}),
        ("phone", PHONE, "it's 901 not 900", {"+447700901123"}),
        ("identifier", "AD-20431", "that's a B, not a D", {"AB-20431"}),
        ("identifier", "AD-20431", "the second digit is a nine", {"AD-29431"}),
        ("email", "a.b@example.com", "dot org, not dot com", {"a.b@example.org"}),
        ("email", "a.b@example.com", "underscore not dot", {"a_b@example.com"}),
        ("person", "Niamh Burn", "it's B Y R N E", {"Niamh Byrne"}),
        ("person", "Niamh", "the surname is Byrne", {"Niamh Byrne"}),
        ("person", "Niamh", "yes please", set()),
    ],
)
def test_revisions(type_name, current, text, expected):
    slot_type = SLOT_TYPES[type_name]("en-GB")
    matches = slot_type.parse_revisions(split_words(text), current, ParseContext(NOW))
    assert {match.value for match in matches} == expected


@pytest.mark.parametrize(
    "text",
    ["first name li last name wei", "My surname is Wei, and my first name's Li."],
)
def test_the_labelled_parts_of_a_name_are_joined(text):
    assert parse_values("person", text) == {"Li Wei"}


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ("this is Dr. Naomi Feld", "Naomi Feld"),
        ("mister tom o'brien", "Tom O'Brien"),
        ("James'", "James"),
        ("Ann Drew's", "Ann Drew"),
        ("de la Cruz", "de la Cruz"),
        ("Mrs", ""),
    ],
)
def test_a_name_loses_its_title_lead_in_and_possessive(span, expected):
    assert SLOT_TYPES["person"]().normalize_span(span) == expected


@pytest.mark.parametrize(
    ("first", "second", "is_equal"),
    [
        ("St. John’s  Café", "st johns cafe", True),
        ("B&B", "b and b", True),
        ("1,200", "1200", True),
        ("Cafe 1.50", "Cafe 150", False),
        ("Studio A+", "Studio A", False),
        ("C#", "C", False),
        ("O-", "O", False),
        ("मुंबई", "मबई", False),
        ("が", "か", False),
        ("!!", "??", False),
    ],
)
def test_text_equality(first, second, is_equal):
    get_key = SLOT_TYPES["text"]().get_equality_key
    assert (get_key(first) == get_key(second)) is is_equal
