"""A client of an OpenAI-compatible chat-completions endpoint."""

import asyncio
import json
import random
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import httpx
from pydantic import BaseModel, Field, ValidationError

from hyst_models.console.output import escape_text, format_count
from hyst_models.errors import HystError

API_KEY_VARIABLE = "HYST_LLM_API_KEY"

_PATH = "/chat/completions"
_URL_EXAMPLE = "such as http://localhost:8080/v1"
_RETRIED_STATUSES = frozenset({408, 409, 429, *range(500, 600)})
_MAX_RETRY_DELAY_SECONDS = 60
_MAX_RESPONSE_BYTES = 4_000_000
_MAX_QUOTE_LENGTH = 300
_REMEDIES = {
    400: "Check --model and --request-fields. For an endpoint that has no JSON Schema output, "
    """pass --request-fields '{"response_format": null}'.""",
    401: f"Set {API_KEY_VARIABLE} to a valid API key.",
    403: f"Set {API_KEY_VARIABLE} to an API key that has access to --model.",
    404: f"Check --model, and that --endpoint is the API's base URL, {_URL_EXAMPLE}.",
    429: "Lower --concurrency, or check the account's quota.",
}


class EndpointError(HystError):
    """A request that failed, after any retries. It ends the run."""


class InvalidReplyError(Exception):
    """A completion whose text is not the requested JSON. It affects only its own dialogue."""


class _TransientError(Exception):
    def __init__(self, message: str, retry_after: str = "") -> None:
        super().__init__(message)
        self.delay_seconds = int(retry_after) if re.fullmatch("[0-9]{1,9}", retry_after) else None


class Prompt[T](NamedTuple):
    """A request, and the parser of its reply, which raises `ValueError` if that is invalid."""

    name: str
    instructions: str
    content: dict[str, Any]
    reply_schema: dict[str, Any]
    parse_reply: Callable[[Any], T]


class Usage(BaseModel):
    prompt_tokens: int | None = Field(default=0, ge=0, lt=2**40)
    completion_tokens: int | None = Field(default=0, ge=0, lt=2**40)


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: Usage | None = None


@dataclass(frozen=True)
class EndpointSettings:
    url: httpx.URL = field(repr=False)
    model: str
    api_key: str = field(repr=False)
    timeout_seconds: float
    retry_count: int
    # Merged into each request's body. None removes a field.
    request_fields: Mapping[str, Any]


def parse_endpoint_url(text: str) -> httpx.URL:
    """Return the chat-completions URL. An error omits `text`, which may contain a secret."""
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 2**16:
        raise ValueError(f"it must be an http:// or https:// URL, {_URL_EXAMPLE}.")
    if url.userinfo:
        raise ValueError(f"it must not contain credentials. Set {API_KEY_VARIABLE}.")
    return url.copy_with(path=url.path.rstrip("/").removesuffix(_PATH) + _PATH)


class Endpoint:
    """`record_usage` receives the token counts of each completion, valid or not."""

    def __init__(self, settings: EndpointSettings, record_usage: Callable[[Usage], None]) -> None:
        self._settings, self._record_usage = settings, record_usage
        # The HTTP library's error for an invalid header would quote the key.
        if not re.fullmatch("[!-~]*", settings.api_key):
            raise EndpointError(
                f"{API_KEY_VARIABLE} contains a space or a character that is not printable ASCII. "
                "Set it to the API key alone."
            )
        self._display_url = str(settings.url.copy_with(query=None, fragment=None))
        self._client = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {settings.api_key}"} if settings.api_key else {},
            # `_post` has one deadline for the request, and the caller limits concurrency.
            timeout=None,
            limits=httpx.Limits(max_connections=None),
        )

    async def close(self) -> None:
        await self._client.aclose()

    async def complete_prompt[T](self, prompt: Prompt[T]) -> T:
        """Return the parsed reply, or raise `EndpointError` or `InvalidReplyError`."""
        body = self._build_body(prompt)
        attempt_count = 0
        while True:
            attempt_count += 1
            is_last_attempt = attempt_count > self._settings.retry_count
            try:
                return self._parse_choice(prompt, await self._request_choice(body))
            except InvalidReplyError:
                if is_last_attempt:
                    raise
            except _TransientError as error:
                if is_last_attempt:
                    attempts = format_count(attempt_count, "attempt")
                    raise EndpointError(f"After {attempts}, {error}") from None
                delay: float | None = error.delay_seconds
                if delay is None:
                    delay = 2 ** min(attempt_count, 8) * random.uniform(0.25, 0.5)
                await asyncio.sleep(min(delay, _MAX_RETRY_DELAY_SECONDS))

    def _build_body(self, prompt: Prompt[Any]) -> dict[str, Any]:
        body = {
            "model": self._settings.model,
            "messages": [
                {"role": "system", "content": prompt.instructions},
                {"role": "user", "content": json.dumps(prompt.content, ensure_ascii=False)},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": prompt.name, "schema": prompt.reply_schema},
            },
            **self._settings.request_fields,
        }
        return {name: value for name, value in body.items() if value is not None}

    async def _request_choice(self, body: dict[str, Any]) -> _Choice:
        response, content = await self._post(body)
        if not response.is_success:
            status = response.status_code
            remedy = _REMEDIES.get(400 if status == 422 else status, "")
            if response.is_redirect:
                remedy = "Redirects are not followed. Pass the final URL as --endpoint."
            message = (
                f"{self._display_url} returned HTTP {status}: {self._quote(content)}. {remedy}"
            )
            if status in _RETRIED_STATUSES:
                raise _TransientError(message.strip(), response.headers.get("Retry-After", ""))
            raise EndpointError(message.strip())
        try:
            completion = _Completion.model_validate_json(content)
        except ValidationError:
            # Some gateways report an upstream failure with HTTP 200.
            raise _TransientError(
                f"{self._display_url} returned no chat completion: {self._quote(content)}. "
                f"Check that --endpoint is an OpenAI-compatible API's base URL, {_URL_EXAMPLE}."
            ) from None
        self._record_usage(completion.usage or Usage())
        return completion.choices[0]

    async def _post(self, body: dict[str, Any]) -> tuple[httpx.Response, str]:
        content = bytearray()
        try:
            async with (
                asyncio.timeout(self._settings.timeout_seconds),
                self._client.stream("POST", self._settings.url, json=body) as response,
            ):
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > _MAX_RESPONSE_BYTES:
                        raise EndpointError(
                            f"{self._display_url} returned over {_MAX_RESPONSE_BYTES:,} bytes. "
                            "Check --endpoint."
                        )
        except TimeoutError:
            raise _TransientError(
                f"{self._display_url} did not respond within {self._settings.timeout_seconds:g} s. "
                "Raise --timeout or lower --concurrency."
            ) from None
        except httpx.RequestError as error:
            raise _TransientError(
                f"the request to {self._display_url} failed: "
                f"{self._quote(str(error) or type(error).__name__)}. "
                "Check --endpoint, and that the server is running."
            ) from None
        return response, content.decode(errors="replace")

    def _parse_choice[T](self, prompt: Prompt[T], choice: _Choice) -> T:
        text = choice.message.content or ""
        # A model may put its reasoning, a sentence or a code fence around the object.
        answer = text.rpartition("</think>")[2]
        try:
            reply, _ = json.JSONDecoder().raw_decode(answer, max(answer.find("{"), 0))
            return prompt.parse_reply(reply)
        except (ValueError, RecursionError) as error:
            if choice.finish_reason == "length":
                reason = "was truncated at the endpoint's token limit"
            elif isinstance(error, ValidationError):
                problem = error.errors()[0]
                location = self._quote(".".join(map(str, problem["loc"])))
                reason = f"has an invalid field {location} ({problem['msg']})"
            elif isinstance(error, json.JSONDecodeError | RecursionError):
                reason = "is not JSON"
            else:
                reason = str(error)
            raise InvalidReplyError(
                f"the {prompt.name} reply {reason}: {self._quote(text)}"
            ) from None

    def _quote(self, text: str) -> str:
        """Return the start of the server's `text`, safe for a terminal and without the API key."""
        if key := self._settings.api_key:
            # JSON may escape any punctuation in the key with a backslash.
            text = re.sub(r"\\?".join(map(re.escape, key)), "[API key]", text)
        return f"'{escape_text(' '.join(text.split())[:_MAX_QUOTE_LENGTH])}'"
