"""The service's settings. Quick to import, because `hyst --help` shows the defaults."""

import re
from dataclasses import dataclass, field

from hyst.errors import SettingsError
from hyst_models.schema_import.options import NO_OPTIONS, ImportOptions

# The tenant of `api_keys`, and of a service without keys.
DEFAULT_TENANT = ""
_TENANT_KEY_PATTERN = re.compile(r"([\w.-]{1,64})\s*:\s*(\S.*)", re.ASCII)


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8000
    # Empty means a SQLite file in the user's data directory. A URL may contain a password.
    store: str = field(default="", repr=False)
    # Empty means the bundled models.
    models: tuple[str, ...] = ()
    import_options: ImportOptions = NO_OPTIONS
    workers: int = 1
    api_keys: tuple[str, ...] = field(default=(), repr=False)
    # Each is "TENANT:KEY".
    tenant_keys: tuple[str, ...] = field(default=(), repr=False)
    allow_no_auth: bool = False
    allowed_hosts: tuple[str, ...] = ()
    # Seconds from a session's last write to its expiry. 0 disables expiry.
    session_ttl: float = 24 * 60 * 60
    store_timeout: float = 1.5
    allow_volatile_store: bool = False
    # Seconds. Longer than the idle timeouts of common load balancers, so that they close first.
    keep_alive: int = 620
    drain_timeout: int = 25
    max_requests: int = 512
    log_level: str = "info"

    def get_tenant_by_key(self) -> dict[str, str]:
        """Return the tenant of every API key. Error messages never quote a key."""
        tenant_by_key = dict.fromkeys(self.api_keys, DEFAULT_TENANT)
        for number, item in enumerate(self.tenant_keys, 1):
            if not (match := _TENANT_KEY_PATTERN.fullmatch(item)):
                raise SettingsError(
                    f"Item {number} of HYST_TENANT_KEYS is not valid. Write TENANT:KEY, where "
                    "TENANT is 1 to 64 ASCII letters, digits, dots, hyphens or underscores."
                )
            tenant, key = match.groups()
            if tenant_by_key.setdefault(key, tenant) != tenant:
                raise SettingsError(
                    f"The key in item {number} of HYST_TENANT_KEYS is also in HYST_API_KEYS or "
                    "belongs to another tenant. Give each tenant its own keys."
                )
        return tenant_by_key
