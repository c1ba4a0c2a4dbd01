"""A minimal HTTP client, for environments that cannot install hyst's dependencies."""

from __future__ import annotations

import json
import os
import time
import urllib.error
import urllib.request
from http.client import HTTPException
from typing import Any
from urllib.parse import quote, urlsplit

DEFAULT_URL = "http://127.0.0.1:8000"
# The service's limit for `user` and for `system`.
MAX_TEXT_LENGTH = 4000

_INITIAL_BACKOFF_SECONDS = 0.25
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_TRANSIENT_STATUSES = (None, 408, 429, 502, 503, 504)


class AdapterError(Exception):
    """`status` is the HTTP status, or None if there was no response."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _RedirectRefuser(urllib.request.HTTPRedirectHandler):
    # urllib would send the API key to the new address.
    def redirect_request(self, *arguments: object, **options: object) -> None:
        return None


class Service:
    """`url` defaults to HYST_URL, and `api_key` to HYST_API_KEY."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        timeout: float = 10,
        retry_count: int = 4,
    ) -> None:
        self._timeout, self._retry_count = timeout, retry_count
        self._url = (url or os.environ.get("HYST_URL") or DEFAULT_URL).strip().rstrip("/")
        parts = urlsplit(self._url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise AdapterError(f"The service's URL is not valid. Write it like {DEFAULT_URL}.")
        self._is_loopback = parts.hostname in _LOOPBACK_HOSTS
        self._api_key = (api_key or os.environ.get("HYST_API_KEY", "")).strip()
        # http.client's own error would quote the key.
        if not (self._api_key.isascii() and self._api_key.isprintable()):
            raise AdapterError("The API key contains a character that is not printable ASCII.")

    def send_request(
        self,
        method: str,
        path: str,
        body: object = None,
        idempotency_key: str | None = None,
        if_match: str | None = None,
    ) -> Any:
        """Return the decoded response. A write that is not idempotent needs `idempotency_key`."""
        headers = {
            "Content-Type": "application/json",
            "Authorization": self._api_key and f"Bearer {self._api_key}",
            "Idempotency-Key": idempotency_key and quote(idempotency_key, "@"),
            "If-Match": if_match and f'"{if_match}"',
        }
        content = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(
            self._url + path, content, {k: v for k, v in headers.items() if v}, method=method
        )
        for attempt in range(self._retry_count):
            try:
                return self._send_once(request)
            except AdapterError as error:
                if error.status not in _TRANSIENT_STATUSES:
                    raise
            time.sleep(_INITIAL_BACKOFF_SECONDS * 2**attempt)
        return self._send_once(request)

    def _send_once(self, request: urllib.request.Request) -> Any:
        # HTTP_PROXY must not send a local service's dialogues off this machine.
        proxies = urllib.request.ProxyHandler({} if self._is_loopback else None)
        opener = urllib.request.build_opener(proxies, _RedirectRefuser)
        try:
            with opener.open(request, timeout=self._timeout) as response:
                return json.loads(response.read() or b"null")
        except urllib.error.HTTPError as error:
            with error:
                is_problem = error.headers.get_content_type() == "application/problem+json"
                detail = json.load(error)["detail"] if is_problem else error.reason
            raise AdapterError(f"{self._url} answered {error.code}: {detail}", error.code) from None
        except (OSError, HTTPException, ValueError) as error:
            raise AdapterError(
                f"No valid answer from {self._url} ({error}). Check the address, and that "
                "`hyst serve` is running there."
            ) from error


def format_session_path(session_id: str) -> str:
    return f"/sessions/{encode_path_segment(session_id)}"


def encode_path_segment(name: str) -> str:
    # Otherwise path normalization would remove the ids "." and "..".
    return quote(name, safe="").replace(".", "%2E")
