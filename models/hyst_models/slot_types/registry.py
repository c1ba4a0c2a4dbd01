"""The slot types by name."""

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

SLOT_TYPES: dict[str, type[SlotType]] = {
    slot_type.name: slot_type
    for slot_type in (
        TextType,
        CategoryType,
        BooleanType,
        CountType,
        TimeType,
        DateType,
        TimeRangeType,
        DurationType,
        PersonType,
        NumberType,
        MoneyType,
        PhoneType,
        EmailType,
        IdentifierType,
    )
}
