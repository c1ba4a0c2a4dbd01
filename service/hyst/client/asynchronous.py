"""Every endpoint of the API as a coroutine. The blocking client runs the same coroutines."""

import json
import secrets
from collections.abc import Mapping
from typing import TYPE_CHECKING, Self, Unpack
from urllib.parse import urlencode

import httpx
from msgspec import structs

from hyst.client.errors import InvalidRequest, NotFound, SessionChanged, SessionExpired, Unavailable
from hyst.client.transport import (
    DEFAULT_RETRIES,
    DEFAULT_TIMEOUT_SECONDS,
    DEFAULT_URL,
    Transport,
    encode_path_segment,
)
from hyst.responses import Answer, Entry, HistoryPage, ModelInfo, ModelList
from hyst.turn_fields import TurnFields
from hyst_models.errors import SchemaError
from hyst_models.schema_import.options import ImportOptions

if TYPE_CHECKING:
    from hyst_models.forms.sources import SchemaSource

_PAGE_SIZE = 200


class AsyncSession:
    """A handle on one session. `revision` is that of the last answer, or None before any."""

    def __init__(
        self,
        transport: Transport,
        id: str,
        model: str | None,
        revision: str | None,
        exclusive: bool,
    ) -> None:
        self.id = id
        self.revision = revision
        self._transport = transport
        self._path = f"/sessions/{encode_path_segment(id)}"
        self._model = model
        self._is_exclusive = exclusive

    async def turn(
        self,
        user: str | None = None,
        *,
        model: str | None = None,
        dry_run: bool = False,
        idempotency_key: str | None = None,
        if_match: str | None = None,
        **fields: Unpack[TurnFields],
    ) -> Answer:
        """Track what the user said. The first turn creates the session."""
        all_fields = {"user": user, "model": model or self._model, **fields}
        body = {name: value for name, value in all_fields.items() if value is not None}
        if dry_run:
            return await self._send_write(
                "POST", "/turns?dry_run=true", body, None, if_match, False
            )
        return await self._send_write("POST", "/turns", body, idempotency_key, if_match)

    async def edit(
        self,
        changes: Mapping[str, str | None],
        *,
        idempotency_key: str | None = None,
        if_match: str | None = None,
    ) -> Answer:
        """Set slots to a value, or clear them with None."""
        return await self._send_write("PATCH", "/state", dict(changes), idempotency_key, if_match)

    async def undo(
        self, *, idempotency_key: str | None = None, if_match: str | None = None
    ) -> Answer:
        """Return to just before the last turn."""
        return await self._send_write("POST", "/undo", None, idempotency_key, if_match)

    async def get(self) -> Answer:
        """Return the current belief."""
        answer = self._transport.decode_response(await self._send_read(""), Answer)
        self.revision = answer.revision
        return answer

    async def history_page(self, offset: int = 0, limit: int = 100) -> HistoryPage:
        """Return a page of the turns and edits, oldest first."""
        query = urlencode({"offset": offset, "limit": limit})
        return self._transport.decode_response(
            await self._send_read(f"/turns?{query}"), HistoryPage
        )

    async def history(self) -> list[Entry]:
        """Return all the turns and edits of one revision, oldest first."""
        for _ in range(self._transport.retries + 1):
            first = page = await self.history_page(0, _PAGE_SIZE)
            entries = list(first.turns)
            while page.next is not None and page.revision == first.revision:
                page = await self.history_page(page.next, _PAGE_SIZE)
                entries += page.turns
            if page.revision == first.revision:
                return entries
        raise SessionChanged("The session kept changing between pages. Use `history_page`.")

    async def delete(
        self, *, idempotency_key: str | None = None, if_match: str | None = None
    ) -> None:
        """Delete the session, if it exists. The next turn creates it again."""
        if_match = if_match or (self.revision if self._is_exclusive else None)
        try:
            # No key by default: it would keep the id, often a phone number, in the store.
            await self._transport.send_request(
                "DELETE", self._path, idempotency_key=idempotency_key, if_match=if_match
            )
        except SessionChanged:
            if await self._check_exists():
                raise
        self.revision = None

    async def _send_write(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | None,
        idempotency_key: str | None,
        if_match: str | None,
        is_stored: bool = True,
    ) -> Answer:
        if if_match is None and self.revision:
            # "*" requires only that the session still exists, which allows other writers.
            if_match = self.revision if self._is_exclusive else "*"
        if idempotency_key is None and is_stored:
            idempotency_key = secrets.token_hex(16)
        try:
            response = await self._transport.send_request(
                method, self._path + path, body, idempotency_key=idempotency_key, if_match=if_match
            )
        except SessionChanged as error:
            if if_match != "*" and await self._check_exists():
                raise
            raise _create_expiry_error(error.status, error.request_id) from None
        answer = self._transport.decode_response(response, Answer)
        if is_stored:
            self.revision = answer.revision
        return answer

    async def _send_read(self, path: str) -> httpx.Response:
        try:
            return await self._transport.send_request("GET", self._path + path)
        except NotFound as error:
            if self.revision is None:
                raise
            raise _create_expiry_error(error.status, error.request_id) from None

    async def _check_exists(self) -> bool:
        try:
            await self._transport.send_request("GET", self._path)
        except NotFound:
            return False
        return True


def _create_expiry_error(status: int | None, request_id: str | None) -> SessionExpired:
    return SessionExpired(
        "The session has expired or been deleted, and this call was not applied. "
        "To create it again, call `delete()` first.",
        status,
        request_id,
    )


class ServiceMethods:
    """The methods that are not specific to a session."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    async def models(self) -> list[ModelInfo]:
        """Return the offered models, the default one first."""
        return self._transport.decode_response(
            await self._transport.send_request("GET", "/models"), ModelList
        ).models

    async def model(self, name: str) -> ModelInfo:
        """Return one model, with the values that it knows."""
        return self._transport.decode_response(
            await self._transport.send_request("GET", f"/models/{encode_path_segment(name)}"),
            ModelInfo,
        )

    async def put_model(
        self,
        name: str,
        schema: SchemaSource,
        *,
        locale: str | None = None,
        timezone: str | None = None,
        if_match: str | None = None,
    ) -> ModelInfo:
        """Store `schema` as the model `name`, or as its new version.

        `schema` is converted in this process. `locale` and `timezone` apply if it gives none.
        """
        from hyst_models.forms.sources import load_source
        from hyst_models.schema_file import dump_schema

        path = f"/models/{encode_path_segment(name)}"
        try:
            converted, notes, _ = load_source(schema, ImportOptions(locale, timezone))
        except SchemaError as error:
            raise InvalidRequest(str(error)) from None
        body = json.loads(dump_schema(converted))
        response = await self._transport.send_request("PUT", path, body, if_match=if_match)
        return structs.replace(self._transport.decode_response(response, ModelInfo), notes=notes)

    async def delete_model(self, name: str) -> None:
        """Delete a model that `put_model` stored, if it exists."""
        await self._transport.send_request("DELETE", f"/models/{encode_path_segment(name)}")

    async def healthy(self) -> bool:
        """Whether the service is alive. It is not retried."""
        return await self._send_probe("/healthz")

    async def ready(self) -> bool:
        """Whether the service and its store can take turns. It is not retried."""
        return await self._send_probe("/readyz")

    async def metrics(self) -> str:
        """Return the service's metrics, in Prometheus's text format."""
        return (await self._transport.send_request("GET", "/metrics")).text

    async def close(self) -> None:
        """Close the connections, unless they belong to an `http` of your own."""
        await self._transport.close()

    async def _send_probe(self, path: str) -> bool:
        try:
            await self._transport.send_request("GET", path, retry=False)
        except Unavailable:
            return False
        return True


class AsyncClient(ServiceMethods):
    """`Client` for asyncio: the same arguments and methods, with each call awaited."""

    def __init__(
        self,
        url: str = DEFAULT_URL,
        *,
        api_key: str | None = None,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        retries: int = DEFAULT_RETRIES,
        http: httpx.AsyncClient | None = None,
    ) -> None:
        super().__init__(Transport(url, api_key, timeout, retries, http or httpx.AsyncClient))

    def session(
        self,
        id: str,
        *,
        model: str | None = None,
        revision: str | None = None,
        exclusive: bool = False,
    ) -> AsyncSession:
        """Return a handle on a session, as `Client.session` does, without a request."""
        return AsyncSession(self._transport, id, model, revision, exclusive)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
