"""Currency names and symbols. Each maps to the ISO 4217 codes that it can mean, default first."""

from hyst_models.text.scanning import create_word_set, get_token, is_attached
from hyst_models.text.words import Words

Currencies = tuple[str, ...]

_DOLLARS = ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "JMD", "TTD", "BBD", "FJD", "NAD")
_PESOS = ("MXN", "PHP", "ARS", "CLP", "COP", "UYU", "DOP")
_POUNDS = ("GBP", "EGP", "GIP", "FKP")
_RUPEES = ("INR", "PKR", "LKR", "NPR", "MUR")
_CROWNS = ("SEK", "NOK", "DKK", "ISK")
# Only current codes that are not also English words, unlike ALL, TOP or TRY.
_CODES = create_word_set(
    """aed ars aud bdt brl cad chf clp cny czk dkk egp eur gbp ghs hkd huf idr ils inr isk jpy kes
    krw kwd lkr mxn myr ngn nok npr nzd php pkr pln qar sar sek sgd thb twd uah usd vnd zar"""
)

_PREFIXES: dict[str, Currencies] = {
    **{code: (code.upper(),) for code in _CODES},
    **{"$": _DOLLARS + _PESOS, "£": _POUNDS, "€": ("EUR",), "¥": ("JPY", "CNY"), "₹": ("INR",)},
    **{"₩": ("KRW",), "₦": ("NGN",), "₱": ("PHP",), "₪": ("ILS",), "฿": ("THB",), "₺": ("TRY",)},
    **{"＄": _DOLLARS, "￡": _POUNDS, "￥": ("JPY", "CNY"), "rs": _RUPEES},
}
CURRENCY_NAMES: dict[str, Currencies] = {
    **dict.fromkeys(("dollar", "dollars", "buck", "bucks"), _DOLLARS),
    **dict.fromkeys(("pound", "pounds", "sterling"), _POUNDS),
    **dict.fromkeys(("euro", "euros"), ("EUR",)),
    **dict.fromkeys(("rupee", "rupees"), _RUPEES),
    **dict.fromkeys(("peso", "pesos"), _PESOS),
    **dict.fromkeys(("krona", "kronor", "krone", "kroner", "kr"), _CROWNS),
    **dict.fromkeys(("franc", "francs"), ("CHF", "XOF", "XAF")),
    **dict.fromkeys(("yuan", "rmb", "renminbi"), ("CNY",)),
    **dict.fromkeys(("dirham", "dirhams"), ("AED", "MAD")),
    **dict.fromkeys(("shilling", "shillings"), ("KES", "TZS", "UGX")),
    **{"quid": ("GBP", "EUR"), "yen": ("JPY",), "rand": ("ZAR",), "naira": ("NGN",)},
    **{"baht": ("THB",), "ringgit": ("MYR",), "zloty": ("PLN",), "lira": ("TRY",)},
    **{"reais": ("BRL",), "shekels": ("ILS",)},
}
MINOR_UNITS: dict[str, Currencies] = {
    **dict.fromkeys(("cent", "cents", "¢"), (*_DOLLARS, "EUR", "ZAR")),
    **dict.fromkeys(("p", "pence", "penny"), _POUNDS),
    "paise": _RUPEES,
}
_SUFFIXES = _PREFIXES | CURRENCY_NAMES
_SYMBOL_QUALIFIERS = {
    **{"us": "USD", "a": "AUD", "au": "AUD", "c": "CAD", "ca": "CAD", "nz": "NZD"},
    **{"s": "SGD", "hk": "HKD", "r": "BRL", "mx": "MXN"},
}
_NAME_QUALIFIERS = {
    **{"us": "USD", "u s": "USD", "american": "USD", "canadian": "CAD", "australian": "AUD"},
    **{"aussie": "AUD", "new zealand": "NZD", "nz": "NZD", "singapore": "SGD", "hong kong": "HKD"},
    **{"british": "GBP", "egyptian": "EGP", "indian": "INR", "pakistani": "PKR", "swiss": "CHF"},
    **{"mexican": "MXN", "philippine": "PHP", "japanese": "JPY", "chinese": "CNY"},
    **{"swedish": "SEK", "norwegian": "NOK", "danish": "DKK", "south african": "ZAR"},
}


def read_currency_prefix(words: Words, start: int) -> tuple[int, Currencies]:
    """Return the first index and the codes of a currency that ends at `start`, if there is one."""
    index = start - 1
    if get_token(words, index) == "." and get_token(words, index - 1) == "rs":
        index -= 1
    token = get_token(words, index)
    if token not in _PREFIXES:
        return start, ()
    # In "20€ 3 nights" the symbol belongs to the earlier number.
    if get_token(words, index - 1).isdecimal() and not is_attached(words, start):
        return start, ()
    qualifier = get_token(words, index - 1)
    if token == "$" and qualifier in _CODES:
        return index - 1, _PREFIXES[qualifier]
    if token == "$" and qualifier in _SYMBOL_QUALIFIERS and is_attached(words, index):
        return index - 1, (_SYMBOL_QUALIFIERS[qualifier],)
    return index, _PREFIXES[token]


def read_currency_suffix(words: Words, end: int) -> tuple[int, Currencies]:
    """Return the end index and the codes of a currency that starts at `end`, if there is one."""
    token, following = get_token(words, end), get_token(words, end + 1)
    if token in _SUFFIXES:
        if token in _PREFIXES and following.isdecimal() and is_attached(words, end + 1):
            return end, ()
        if following == "sterling" or (following in _CODES and token in CURRENCY_NAMES):
            return end + 2, _SUFFIXES[following]
        if following in ("canadian", "australian", "american", "us"):
            return end + 2, (_NAME_QUALIFIERS[following],)
        return end + 1, _SUFFIXES[token]
    for length, qualifier in ((1, token), (2, f"{token} {following}")):
        if qualifier in _NAME_QUALIFIERS and get_token(words, end + length) in CURRENCY_NAMES:
            return end + length + 1, (_NAME_QUALIFIERS[qualifier],)
    return end, ()
