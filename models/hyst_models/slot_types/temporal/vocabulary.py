"""The words that the temporal grammars share."""


def split_names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


MONTHS = split_names(
    "january february march april may june july august september october november december"
)
WEEKDAYS = split_names("monday tuesday wednesday thursday friday saturday sunday")
MONTH = f"(?:{'|'.join(MONTHS)})"
WEEKDAY = f"(?:{'|'.join(WEEKDAYS)})"

_VARIANT_SPELLINGS = {
    "february": "febuary feburary",
    "september": "sept",
    "tuesday": "tues teusday",
    "wednesday": "weds wensday wednsday wendsday wedensday",
    "thursday": "thur thurs thrusday",
    "saturday": "saterday",
    "today": "todays",
    "tomorrow": "tomorrows tomorow tommorow tommorrow tomorro tomoz tmrw tmr tmrow",
    "tonight": "tonite",
    "until": "till til untill",
    "through": "thru",
    "christmas": "xmas",
    "week": "wk",
    "weeks": "wks",
    "next": "nxt",
}
CANONICAL_SPELLINGS = {
    **{name[:3]: name for name in MONTHS + WEEKDAYS},
    **{variant: name for name, row in _VARIANT_SPELLINGS.items() for variant in row.split()},
}
ORDINALS = {
    **{
        name: index + 1
        for index, name in enumerate(
            split_names(
                "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
                "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth "
                "twentieth"
            )
        )
    },
    "forth": 4,
    "nineth": 9,
    "twelth": 12,
    "thirtieth": 30,
}

# Letters that may touch a number without making it part of a code.
AFFIXES = frozenset(
    (
        *MONTHS,
        *WEEKDAYS,
        *CANONICAL_SPELLINGS,
        *split_names(
            "am pm ampm ish o oclock noon at by to from until after before around about and or "
            "on the of for in h hr hrs hour hours m min mins minute minutes sec secs seconds d "
            "day days night nights week weeks mo mos mth mths month months yr yrs year years"
        ),
    )
)
CURRENCY_WORDS = frozenset(
    split_names(
        "pound pounds quid pence dollar dollars bucks cent cents euro euros gbp usd eur percent"
    )
)
# A number before one of these nouns is a quantity, not an hour, a day of the month or a year.
QUANTITY_NOUN = (
    r"(?:people|persons?|adults?|child|children|kids?|guests?|of us|of them|tickets?|seats?|rooms?"
    r"|beds?|bedrooms?|stars?|times|miles?|km|kg|kilos?|items?|passengers?|more|extra"
    r"|min(?:ute)?s?|hours?|hrs?|days?|nights?|weeks?|months?|years?)"
)
