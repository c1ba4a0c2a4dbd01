"""Sample amounts of money."""

from decimal import Decimal
from random import Random
from typing import NamedTuple

from hyst_models.slot_types.base import SampleOptions
from hyst_models.slot_types.money import get_minor_digits
from hyst_models.slot_types.sampling.dictation import say_integer, spell_integer
from hyst_models.slot_types.sampling.numbers import draw_amount, write_integer
from hyst_models.text.decimals import format_decimal


class Wording(NamedTuple):
    symbol: str
    # Plural names. The first is the standard one.
    names: tuple[str, ...]
    minor_name: str


_DOLLAR = Wording("$", ("dollars", "dollars", "dollars", "bucks"), "cents")
_WORDINGS = {
    **dict.fromkeys(("USD", "CAD", "AUD", "NZD", "SGD"), _DOLLAR),
    "GBP": Wording("£", ("pounds", "pounds", "quid"), "pence"),
    "EUR": Wording("€", ("euros", "euros", "euro"), "cents"),
    "INR": Wording("₹", ("rupees",), "paise"),
}
_RANGES = ((5, 100), (20, 500), (100, 5000), (1000, 400_000))


def generate_money(
    random: Random, options: SampleOptions, local_currency: str
) -> tuple[Decimal, str, str]:
    """Return an amount, its text and its currency."""
    low, high = options.value_range or random.choice(_RANGES)
    amount = Decimal(draw_amount(random, low, high))
    currency = local_currency
    if local_currency != "EUR" and random.random() < 0.04:
        currency = random.choice(("EUR", "GBP"))
    if amount < min(high, 1000) and get_minor_digits(currency) == 2 and random.random() < 0.3:
        amount += Decimal(random.choice((50, 50, 99, 95, 25, random.randint(1, 99)))) / 100
    is_bare = currency == local_currency and random.random() < 0.15
    return amount, write_money(random, amount, currency, options, is_bare=is_bare), currency


def write_money(
    random: Random, amount: Decimal, currency: str, options: SampleOptions, *, is_bare: bool = False
) -> str:
    """Return the text of `amount`. If `is_bare`, it has no currency."""
    symbol, names, minor_name = _WORDINGS.get(currency) or Wording(f"{currency} ", (currency,), "")
    major, minor = int(amount), int(amount % 1 * 100)
    name = random.choice(names)
    name = name.removesuffix("s") if major == 1 else name
    style = random.random()
    if 1000 <= amount < 10**6 and amount % 500 == 0 and style < 0.25 and not options.is_spoken:
        return f"{'' if is_bare else symbol}{format_decimal(amount / 1000)}k"
    if 1000 <= amount < 10**5 and amount % 500 == 0 and is_bare:
        return f"{spell_integer(major // 1000)}{' and a half' if major % 1000 else ''} grand"
    if options.is_spoken and minor and minor_name and 0 < major < 100 and style < 0.85:
        first, second = spell_integer(major), spell_integer(minor)
        if is_bare or (style < 0.3 and minor >= 10 and name == names[0]):
            pair = f"{first} {second}" if minor >= 10 else f"{first} oh {second}"
            return pair if is_bare else f"{first} {name} {second}"
        return f"{first} {name}{random.choice((' and', ''))} {second} {minor_name}"
    if not minor and (options.is_spoken or style > 0.7) and style > 0.1:
        if is_bare and options.is_spoken and 100 < major < 1000 and major % 100 >= 10:
            return f"{spell_integer(major // 100)} {spell_integer(major % 100)}"
        number = (
            say_integer(random, major)
            if options.is_spoken
            else write_integer(random, major, options)
        )
        return number if is_bare else f"{number} {name}"
    decimals = 2 if minor or (random.random() < 0.08 and get_minor_digits(currency)) else 0
    digits = f"{amount:{random.choice((',', ',', ''))}.{decimals}f}"
    if is_bare:
        return digits
    forms = (f"{digits} {currency}", f"{currency} {digits}", f"{digits} {name}")
    return random.choice(forms) if random.random() < 0.15 else symbol + digits
