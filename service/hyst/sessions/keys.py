"""A session's identity, and its key in the store."""

from typing import NamedTuple

from hyst.settings import DEFAULT_TENANT

# A session id has no control character, so no id can reach another tenant's keys.
_SEPARATOR = "\x1f"


class SessionKey(NamedTuple):
    id: str
    tenant: str = DEFAULT_TENANT

    @classmethod
    def from_store_key(cls, store_key: str) -> SessionKey:
        tenant, _, session_id = store_key.rpartition(_SEPARATOR)
        return cls(session_id, tenant)

    @property
    def store_key(self) -> str:
        return self.id if self.tenant == DEFAULT_TENANT else self.tenant + _SEPARATOR + self.id
