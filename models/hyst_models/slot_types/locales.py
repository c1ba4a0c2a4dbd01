"""Locales and time zones. Babel is imported on first use, since many schemas never need it."""

from functools import cache, lru_cache
from zoneinfo import available_timezones

_DEFAULT_REGION = "US"


def normalize_timezone(name: str) -> str:
    """Return the IANA name in its own letter case, or raise `ValueError`."""
    if (found := _index_timezones().get(name.casefold())) is None:
        raise ValueError(f'{name!r} is not an IANA time zone. Write one such as "Europe/London"')
    return found


@cache
def _index_timezones() -> dict[str, str]:
    return {name.casefold(): name for name in available_timezones() - {"localtime"}}


@lru_cache(maxsize=256)
def normalize_locale(tag: str) -> str:
    """Return `en-GB` for `en_gb`. Raise `ValueError` if Babel has no data for `tag`."""
    from babel import Locale, UnknownLocaleError, parse_locale

    try:
        language, region, script, *_ = parse_locale(tag.replace("-", "_"))
        if Locale.parse(tag.replace("-", "_")).language == "und" or (
            region and region not in Locale("en").territories
        ):
            raise UnknownLocaleError(tag)
    except (ValueError, UnknownLocaleError) as error:
        raise ValueError(
            f'{tag!r} is not a known locale. Write a language and a region, such as "en-GB"'
        ) from error
    return "-".join(filter(None, (language, script, region)))


@lru_cache(maxsize=64)
def find_region(locale: str) -> str | None:
    """Return the country code in `locale`, if it has one."""
    subtags = locale.replace("_", "-").upper().split("-")[1:]
    return next((subtag for subtag in subtags if len(subtag) == 2), None)


def get_region(locale: str | None) -> str:
    """Return the country of a type's locale. Only a type built without a schema can lack one."""
    return find_region(locale or "") or _DEFAULT_REGION


@lru_cache(maxsize=64)
def get_currency(locale: str | None) -> str:
    from babel.numbers import get_territory_currencies

    return (get_territory_currencies(get_region(locale)) or ["USD"])[0]
