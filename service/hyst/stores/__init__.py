"""The stores of sessions and of run-time models."""

from pathlib import Path

from platformdirs import user_data_path

from hyst.errors import SettingsError
from hyst.stores.base import Store
from hyst.stores.sqlite import SqliteStore


def get_sqlite_path(url: str) -> Path | None:
    """Return the SQLite file that `url` refers to, or None for any other store."""
    if not url:
        return user_data_path("hyst", appauthor=False) / "sessions.db"
    scheme, separator, rest = url.partition("://")
    if separator and scheme.lower() == "sqlite":
        return Path(rest).expanduser()
    if not separator and url.endswith((".db", ".sqlite", ".sqlite3")):
        return Path(url).expanduser()
    return None


def open_store(url: str, timeout: float, allow_volatile: bool = False) -> Store:
    """Open a store. Redis is not called yet, so a service can start while it is down."""
    url = url.strip()
    if path := get_sqlite_path(url):
        return SqliteStore(path, timeout)

    from hyst.stores.redis import RedisStore
    from hyst.stores.redis_url import SCHEMES

    if url.partition("://")[0].lower() not in SCHEMES:
        # The URL is not repeated, since it may contain a password.
        raise SettingsError(
            "The store URL has an unknown scheme. Start it with one of: "
            f"{', '.join(f'{scheme}://' for scheme in (*SCHEMES, 'sqlite'))}."
        )
    return RedisStore(url, timeout, allow_volatile)
