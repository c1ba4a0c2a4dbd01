"""How the generator treats each slot type: sets of type names, by trait.

A type that is in no set, such as a new one, gets the generic wording.
"""

from hyst_models.slot_types.base import SlotType
from hyst_models.slot_types.boolean import BooleanType
from hyst_models.slot_types.category import CategoryType
from hyst_models.slot_types.count import CountType
from hyst_models.slot_types.date import DateType
from hyst_models.slot_types.duration import DurationType
from hyst_models.slot_types.email import EmailType
from hyst_models.slot_types.identifier import IdentifierType
from hyst_models.slot_types.money import MoneyType
from hyst_models.slot_types.number import NumberType
from hyst_models.slot_types.person import PersonType
from hyst_models.slot_types.phone import PhoneType
from hyst_models.slot_types.text import TextType
from hyst_models.slot_types.time import TimeType
from hyst_models.slot_types.time_range import TimeRangeType


def _get_names(*types: type[SlotType]) -> frozenset[str]:
    return frozenset(each.name for each in types)


# Answered with yes or no.
POLAR = _get_names(BooleanType)
# One of a list of named values.
LISTED = _get_names(CategoryType)
# Has no values beyond its own.
CLOSED = _get_names(BooleanType, CategoryType)
# Any words.
FREE_TEXT = _get_names(TextType)
# Its values are ordinary words.
WORDED = _get_names(TextType, CategoryType)
# A person's name.
NAME = _get_names(PersonType)
# Never restyled or misspelt in an utterance.
VERBATIM = _get_names(PersonType, EmailType)
# A number of things, which words can imply.
COUNTABLE = _get_names(CountType)
# A bare number, whose unit the phrase supplies.
TAKES_UNIT = _get_names(CountType, NumberType)
# Ordered by its leading number.
NUMERIC = _get_names(CountType, NumberType, MoneyType)
# Ordered as text, and introduced by a preposition.
TEMPORAL = _get_names(DateType, TimeType, TimeRangeType)
# Can be earlier or later.
POINT_IN_TIME = _get_names(DateType, TimeType)
# A day of the calendar.
CALENDAR = _get_names(DateType)
# Often part of another booking.
BOOKABLE = _get_names(DateType, TimeType, CountType)
# Revised by a shift, where others are corrected in part.
SHIFTABLE = _get_names(
    CountType, TimeType, DateType, DurationType, MoneyType, NumberType, TimeRangeType
)
# Read out character by character.
DICTATED = _get_names(PhoneType, EmailType, IdentifierType)
# May be dictated in parts even with no mask.
DIALLED = _get_names(PhoneType)
# Identifies somebody or something.
IDENTIFYING = _get_names(PersonType, PhoneType, EmailType, IdentifierType)
# The assistant repeats the value, and not the words.
NORMALIZED_IN_ECHO = _get_names(PersonType, PhoneType, EmailType, IdentifierType, CategoryType)
# Two slots of it are told apart only by whose it is.
CONTACT = _get_names(PersonType, PhoneType, EmailType)
# Kept when a second task starts.
PERSISTENT = _get_names(PhoneType, EmailType)
# Not a choice, so never offered or left open.
FACT = _get_names(PersonType, PhoneType, EmailType, IdentifierType, NumberType, BooleanType)
# Its form alone says what it is.
SELF_EVIDENT = _get_names(DateType, TimeType, TimeRangeType, PhoneType, EmailType)
# The assistant has phrases of its own for stating one.
ANNOUNCED = _get_names(
    DateType, TimeType, PersonType, PhoneType, EmailType, IdentifierType, MoneyType
)
# A bare value of one type in a group could answer a question about another.
CONFUSABLE_GROUPS = (
    _get_names(CountType, NumberType, MoneyType, TimeType, DurationType),
    _get_names(TextType, PersonType),
    _get_names(TimeType, TimeRangeType),
    _get_names(PhoneType, IdentifierType),
)
