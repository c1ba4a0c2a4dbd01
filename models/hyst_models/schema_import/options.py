"""The settings that the caller supplies for a schema that lacks them."""

from typing import NamedTuple


class ImportOptions(NamedTuple):
    """A schema's own `locale` and `timezone` take precedence over these."""

    locale: str | None = None
    timezone: str | None = None


NO_OPTIONS = ImportOptions()
