"""Named days."""

from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import MO, SU, TH, relativedelta

# Names are in the form of `Line.text`, which has no possessive "'s". Longer names come first.
_FIXED_DAYS = {
    "christmas eve": (12, 24),
    "christmas day": (12, 25),
    "christmas": (12, 25),
    "boxing day": (12, 26),
    "new year eve": (12, 31),
    "hogmanay": (12, 31),
    "new year day": (1, 1),
    "new year": (1, 1),
    "valentine day": (2, 14),
    "valentine": (2, 14),
    "patrick day": (3, 17),
    "earth day": (4, 22),
    "april fool day": (4, 1),
    "may day": (5, 1),
    "international worker day": (5, 1),
    "juneteenth": (6, 19),
    "canada day": (7, 1),
    "australia day": (1, 26),
    "anzac day": (4, 25),
    "independence day": (7, 4),
    "halloween": (10, 31),
    "bonfire night": (11, 5),
    "veteran day": (11, 11),
    "remembrance day": (11, 11),
}
_DAYS_FROM_EASTER = {
    "pancake day": -47,
    "shrove tuesday": -47,
    "ash wednesday": -46,
    "palm sunday": -7,
    "good friday": -2,
    "easter saturday": -1,
    "easter monday": 1,
    "easter sunday": 0,
    "easter day": 0,
    "easter": 0,
    "mothering sunday": -21,
}
_WEEKDAY_RULES = {
    "thanksgiving day": relativedelta(month=11, weekday=TH(4)),
    "thanksgiving": relativedelta(month=11, weekday=TH(4)),
    "black friday": relativedelta(month=11, day=23, weekday=4),
    "memorial day": relativedelta(month=5, day=31, weekday=MO(-1)),
    "labor day": relativedelta(month=9, weekday=MO(1)),
    "president day": relativedelta(month=2, weekday=MO(3)),
    "columbus day": relativedelta(month=10, weekday=MO(2)),
    "mother day": relativedelta(month=5, weekday=SU(2)),
    "father day": relativedelta(month=6, weekday=SU(3)),
}
_REGIONAL_NAMES = {
    ("mother day", "GB"): "mothering sunday",
    ("mother day", "IE"): "mothering sunday",
}
_REGIONAL_RULES = {
    ("thanksgiving", "CA"): relativedelta(month=10, weekday=MO(2)),
    ("thanksgiving day", "CA"): relativedelta(month=10, weekday=MO(2)),
    ("father day", "AU"): relativedelta(month=9, weekday=SU(1)),
    ("father day", "NZ"): relativedelta(month=9, weekday=SU(1)),
    ("independence day", "IN"): relativedelta(month=8, day=15),
}
HOLIDAY_NAMES = (*_FIXED_DAYS, *_DAYS_FROM_EASTER, *_WEEKDAY_RULES)
# Matches a name with or without the "s" of a possessive that was typed with no apostrophe.
HOLIDAY = "|".join(name.replace(" ", "s? ") + "s?" for name in HOLIDAY_NAMES)
_NAMES_BY_STEM = {name.replace("s", ""): name for name in HOLIDAY_NAMES}


def get_holiday(text: str, year: int, territory: str) -> date:
    """Return the date in `year` of the holiday that `text`, a match of `HOLIDAY`, names."""
    name = _NAMES_BY_STEM[text.replace("s", "")]
    name = _REGIONAL_NAMES.get((name, territory), name)
    if rule := _REGIONAL_RULES.get((name, territory)) or _WEEKDAY_RULES.get(name):
        return date(year, 1, 1) + rule
    if name in _FIXED_DAYS:
        return date(year, *_FIXED_DAYS[name])
    return easter(year) + timedelta(_DAYS_FROM_EASTER[name])
