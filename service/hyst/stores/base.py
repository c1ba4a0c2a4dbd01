"""The store interface: under each key, named fields of opaque bytes that change atomically."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field

# The only field that a store interprets. It is absent if the key does not exist.
REVISION_FIELD = "revision"
# This and a tenant's name is the key of that tenant's stored models. Any other key is a session's,
# which cannot start with a control character.
MODELS_KEY_MARKER = "\x1e"


@dataclass(frozen=True)
class Commit:
    """An atomic change to one key, applied only if its revision is `expected_revision`."""

    # In both, an empty revision means that the key does not exist.
    expected_revision: str
    revision: str
    # Seconds until all the key's fields expire, or 0 for never.
    ttl: float
    updated_fields: Mapping[str, bytes] = field(default_factory=dict)
    deleted_fields: Sequence[str] = ()

    @property
    def is_deletion(self) -> bool:
        """Whether all existing fields are deleted. Only `updated_fields` then remain."""
        return not self.revision


class Store(ABC):
    """Every method raises `StoreUnavailableError` when the store's timeout expires."""

    # Written to logs, so it contains no password.
    description: str

    @abstractmethod
    async def read_fields(self, key: str, names: Sequence[str]) -> list[bytes | None]:
        """Read the named fields atomically."""

    @abstractmethod
    async def apply_commit(self, key: str, commit: Commit) -> bool:
        """Apply `commit` once. Return False, and change nothing, if the revision differs."""

    @abstractmethod
    async def check_durability(self) -> None:
        """Raise `VolatileStoreError` if the configuration would lose acknowledged commits."""

    @abstractmethod
    async def check_writable(self) -> None:
        """Raise `StoreUnavailableError` if no commit would be accepted."""

    @abstractmethod
    def scan_session_keys(self) -> AsyncIterator[str]:
        """Yield the key of every session. Deleted sessions and duplicates may be among them."""

    @abstractmethod
    async def delete_expired(self) -> None:
        """Delete expired sessions, if the database does not do so itself."""

    @abstractmethod
    async def close(self) -> None: ...
