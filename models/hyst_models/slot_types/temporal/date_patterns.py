"""The fragments of regular expression that the date rules share."""

import re

from hyst_models.slot_types.temporal.vocabulary import MONTH, QUANTITY_NOUN, WEEKDAY

NOT_QUANTITY = rf"(?!{QUANTITY_NOUN} |[ap]m |o ?clock |ish )"
FULL_YEAR = r"(?:1[5-9]|2[01])(?:\d\d| \d\d| (?:oh?|0) \d)"
RELATIVE = (
    r"(?:(?:this|the) )?(?P<relative>this|next|last|coming|upcoming|past|previous|following) "
)
OPTIONAL_YEAR = (
    rf"(?:(?:[,/-] |of |in (?:the year )?)?(?P<year>{FULL_YEAR}|(?<=[/-] )\d\d(?! \d))"
    rf" {NOT_QUANTITY}|(?:, |of )?(?P<short_year>' \d\d|[4-9]\d|3[2-9]|0\d|oh \d) {NOT_QUANTITY}"
    r"|(?:, |of )?(?P<year_offset>this|next|last) year )?"
)
WEEKDAY_PREFIX = rf"(?:{RELATIVE})?(?:(?P<weekday>{WEEKDAY}) (?:[,.(-] )?)?"
DAY_GROUP = r"(?:the )?(?P<day>[0-3]?\d)(?:th)? "
# "May" is a verb before these words.
MONTH_GROUP = rf"(?P<month>{MONTH}) (?<!may (?=be |not ))(?!(?<=may )(?:have|need|also|want|well) )"
MONTH_OFFSET = r"(?:the )?(?P<month_offset>this|next|last|the|following|coming) month "
WEEK_OFFSET = (
    r"(?:(?:the|this) )?(?:(?P<week>this|next|last|following|coming|previous) week "
    r"|week (?P<far>after next|before last) )"
)


def read_year(text: str) -> str:
    """Return the digits of a year such as "19 oh 5" or "' 84"."""
    return re.sub(r"\D", "", re.sub("oh?", "0", text))
