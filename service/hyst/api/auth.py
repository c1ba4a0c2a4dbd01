"""Access control: by API key or, when there are no keys, by rejecting cross-site requests."""

import hashlib
import re
from collections.abc import Mapping

from hyst.errors import AuthenticationError, ForbiddenError
from hyst.settings import DEFAULT_TENANT, Settings

# Probes, the playground's files and the API reference contain nothing private.
PROTECTED_PATHS = ("/sessions", "/models", "/metrics")

_MAX_HOST_LENGTH = 300
_HOST_PATTERN = re.compile(r"(\[[0-9a-f:.]+\]|[\w.-]*?)\.?(:\d*)?")
# An IP address, or a name that cannot be registered, so no external site controls its DNS.
_PRIVATE_HOST_PATTERN = re.compile(
    r"\[.*\]|[\d.]+|[^.]*|.*\.(localhost|internal|svc|cluster\.local)"
)


class Authenticator:
    def __init__(self, settings: Settings) -> None:
        # The timing of a lookup by digest reveals no part of a key.
        self._tenant_by_key_digest = {
            hashlib.sha256(key.encode()).digest(): tenant
            for key, tenant in settings.get_tenant_by_key().items()
        }
        self._allowed_hosts = {_parse_host_name(host.lower()) for host in settings.allowed_hosts}

    def authenticate(self, path: str, headers: Mapping[bytes, bytes]) -> str:
        """Return the tenant of a request to one of PROTECTED_PATHS."""
        if not self._tenant_by_key_digest:
            self._check_same_origin(headers)
            return DEFAULT_TENANT
        tenant = self._find_tenant(headers.get(b"authorization", b""))
        if tenant != DEFAULT_TENANT and path.startswith("/metrics"):
            raise ForbiddenError("/metrics covers all tenants. Send a key from HYST_API_KEYS.")
        return tenant

    def _find_tenant(self, authorization: bytes) -> str:
        scheme, _, key = authorization.partition(b" ")
        if scheme.lower() != b"bearer":
            raise AuthenticationError(
                "This service needs an API key. Send `Authorization: Bearer KEY`."
            )
        tenant = self._tenant_by_key_digest.get(hashlib.sha256(key.strip()).digest())
        if tenant is None:
            raise AuthenticationError(
                "Unknown API key. Send one from HYST_API_KEYS or HYST_TENANT_KEYS."
            )
        return tenant

    def _check_same_origin(self, headers: Mapping[bytes, bytes]) -> None:
        # DNS rebinding passes the browser's same-origin check, and shows only in the Host header.
        host = headers.get(b"host", b"").decode("latin-1").lower()
        name = _parse_host_name(host)
        if name is None or not (
            name in self._allowed_hosts or _PRIVATE_HOST_PATTERN.fullmatch(name)
        ):
            raise ForbiddenError(
                f"A service without API keys does not accept the host {host[:100]!r}. Call it "
                "by its IP address, add the name to --allowed-hosts, or set HYST_API_KEYS."
            )
        if (site := headers.get(b"sec-fetch-site")) is not None:
            is_cross_site = site not in (b"same-origin", b"none")
        elif (origin := headers.get(b"origin")) is not None:
            is_cross_site = origin.decode("latin-1").lower().partition("://")[2] != host
        else:
            is_cross_site = False
        if is_cross_site:
            raise ForbiddenError(
                "A page from another site may not call a service without API keys. "
                "Call it from your own server."
            )


def _parse_host_name(host: str) -> str | None:
    match = _HOST_PATTERN.fullmatch(host) if len(host) <= _MAX_HOST_LENGTH else None
    return match[1] if match else None
