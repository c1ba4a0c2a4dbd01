"""HTTP requests to the service, retried after transient failures."""

import asyncio
import itertools
import json
import math
import random
import string
import time
from collections.abc import Mapping
from datetime import datetime
from urllib.parse import quote

import httpx
import msgspec

from hyst.client.errors import ERROR_BY_STATUS, ClientError, InvalidRequest, Unavailable
from hyst.responses import Problem

DEFAULT_URL = "http://127.0.0.1:8000"
DEFAULT_TIMEOUT_SECONDS = 10.0
DEFAULT_RETRIES = 4

_INITIAL_BACKOFF_SECONDS = 0.25
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_KEY_PUNCTUATION = string.punctuation.replace("%", "")


class Transport:
    """Its coroutines never suspend if `http` is a blocking client."""

    def __init__(
        self,
        url: str,
        api_key: str | None,
        timeout: float,
        retries: int,
        http: httpx.Client | httpx.AsyncClient | type[httpx.Client] | type[httpx.AsyncClient],
    ) -> None:
        if not (timeout and 0 < timeout < math.inf and retries >= 0):
            raise InvalidRequest("Give a finite `timeout` above 0, and `retries` of 0 or more.")
        parsed = _parse_url(url)
        self._url = str(parsed).rstrip("/")
        self._display_url = str(parsed.copy_with(userinfo=b"")).rstrip("/")
        self._headers = {
            "Content-Type": "application/json",
            **_create_authorization_header(api_key),
        }
        self._timeout = timeout
        self.retries = retries
        self._owns_http = isinstance(http, type)
        # HTTP_PROXY must not send a local service's dialogues off this machine.
        self._http = (
            http(trust_env=parsed.host not in _LOOPBACK_HOSTS) if isinstance(http, type) else http
        )

    async def close(self) -> None:
        if not self._owns_http:
            return
        if isinstance(self._http, httpx.AsyncClient):
            await self._http.aclose()
        else:
            self._http.close()

    async def send_request(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | None = None,
        *,
        idempotency_key: str | None = None,
        if_match: str | None = None,
        retry: bool = True,
    ) -> httpx.Response:
        """Return a successful response. A write that is not idempotent needs a key."""
        request = self._build_request(method, path, body, idempotency_key, if_match)
        attempts = itertools.count()
        while True:
            retry_after = 0.0
            try:
                response = await self._send(request)
            except httpx.RequestError as cause:
                error: ClientError = Unavailable(
                    f"No answer from {self._display_url} ({str(cause) or type(cause).__name__}). "
                    "Check the address, and that `hyst serve` is running there."
                )
                error.__cause__ = cause
            else:
                if response.is_success:
                    return response
                error, retry_after = (
                    self._convert_error_response(response),
                    _parse_retry_after(response),
                )
            if not isinstance(error, Unavailable):
                raise error
            error.idempotency_key = idempotency_key
            if (
                (retry_count := next(attempts)) >= self.retries
                or retry_after > self._timeout
                or not retry
            ):
                raise error
            # Jitter, so that callers that failed together do not retry together.
            backoff = min(_INITIAL_BACKOFF_SECONDS * 2 ** min(retry_count, 16), self._timeout)
            await self._sleep(retry_after + backoff * random.uniform(0.5, 1))

    def decode_response[T](self, response: httpx.Response, response_type: type[T]) -> T:
        try:
            return msgspec.json.decode(response.content, type=response_type)
        except msgspec.DecodeError as cause:
            raise ClientError(
                self._describe_unexpected_response(response), response.status_code
            ) from cause

    def _build_request(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | None,
        idempotency_key: str | None,
        if_match: str | None,
    ) -> httpx.Request:
        headers = dict(self._headers)
        if idempotency_key is not None:
            headers["Idempotency-Key"] = quote(
                idempotency_key, _KEY_PUNCTUATION, errors="surrogatepass"
            )
        if if_match is not None:
            headers["If-Match"] = "*" if if_match == "*" else f'"{quote(if_match)}"'
        try:
            text = (
                "" if body is None else json.dumps(body, ensure_ascii=False, default=_encode_value)
            )
            return self._http.build_request(
                method,
                self._url + path,
                # A lone surrogate becomes a JSON escape, which the service rejects clearly.
                content=text.encode(errors="backslashreplace"),
                headers=headers,
                timeout=self._timeout,
            )
        except (TypeError, httpx.InvalidURL) as cause:
            raise InvalidRequest(f"The call cannot be sent: {cause}.") from cause

    async def _send(self, request: httpx.Request) -> httpx.Response:
        if isinstance(self._http, httpx.AsyncClient):
            return await self._http.send(request)
        return self._http.send(request)

    async def _sleep(self, seconds: float) -> None:
        if isinstance(self._http, httpx.AsyncClient):
            await asyncio.sleep(seconds)
        else:
            time.sleep(seconds)

    def _convert_error_response(self, response: httpx.Response) -> ClientError:
        status = response.status_code
        error_type = ERROR_BY_STATUS.get(status, ClientError)
        try:
            problem = msgspec.json.decode(response.content, type=Problem)
        except msgspec.DecodeError:
            # A proxy's own 404 must not be mistaken for an expired session.
            error_type = ClientError if status in (404, 409, 412) else error_type
            return error_type(self._describe_unexpected_response(response), status)
        return error_type(problem.detail, status, problem.request_id)

    def _describe_unexpected_response(self, response: httpx.Response) -> str:
        return (
            f"{self._display_url} answered {response.status_code} {response.reason_phrase}, and "
            "not as a hyst service does. Check the address, and any proxy in between."
        )


def encode_path_segment(name: str) -> str:
    """Percent-encode `name` as one segment of a path."""
    if not isinstance(name, str) or not name:
        raise InvalidRequest(f"A session id or a model's name must be non-empty text: {name!r}.")
    # Otherwise path normalization would remove the ids "." and "..".
    return quote(name, safe="", errors="surrogatepass").replace(".", "%2E")


def _encode_value(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    raise TypeError(f"a value of type {type(value).__name__} is not JSON")


def _parse_url(url: str) -> httpx.URL:
    # The URL is not repeated, since it may contain a password.
    error = InvalidRequest(f"The service's URL is not valid. Write it like {DEFAULT_URL}.")
    try:
        parsed = httpx.URL(url.strip())
    except httpx.InvalidURL:
        raise error from None
    if parsed.scheme not in ("http", "https") or not parsed.host or parsed.query or parsed.fragment:
        raise error
    return parsed


def _create_authorization_header(api_key: str | None) -> dict[str, str]:
    if not (token := (api_key or "").strip()):
        return {}
    # The HTTP library's own error would quote the key.
    if not (token.isascii() and token.isprintable()):
        raise InvalidRequest("The API key contains a character that is not printable ASCII.")
    return {"Authorization": f"Bearer {token}"}


def _parse_retry_after(response: httpx.Response) -> float:
    seconds = response.headers.get("retry-after", "")
    return float(seconds) if seconds.isdecimal() else 0.0
