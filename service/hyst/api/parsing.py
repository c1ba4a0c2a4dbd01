"""Parsing and validation of a request's path, query, body and conditional headers."""

import codecs
import re
from urllib.parse import unquote

from msgspec import json
from pydantic import BaseModel, ValidationError
from starlette.requests import Request

from hyst.api.requests import EmptyQuery, SchemaQuery
from hyst.conditions import Conditions
from hyst.encoding import compute_digest
from hyst.errors import BodyTooLargeError
from hyst.registry.schemas import MAX_SCHEMA_BYTES, decode_schema
from hyst.sessions.keys import SessionKey
from hyst_models.dialogue.turn import MAX_HINTS, Act, Hypothesis
from hyst_models.errors import InputError
from hyst_models.schema import Schema
from hyst_models.schema_import.options import ImportOptions
from hyst_models.validation import convert_validation_error

MAX_ID_LENGTH = 256
MAX_KEY_LENGTH = 256
MAX_STRING_COUNT = MAX_HINTS + 10_000
# Brackets, colons, numbers and nulls: enough to edit or give hints for 4,000 slots.
MAX_STRUCTURE_BYTES = 20_000

_CONTROL_PATTERN = re.compile(r"[\x00-\x1f\x7f]")
# A string as in RFC 9651, which the Idempotency-Key specification uses.
_QUOTED_PATTERN = re.compile(r'"((?:[^"\\]|\\["\\])*)"')


def parse_path_parameter(request: Request, name: str, noun: str) -> str:
    try:
        value = unquote(request.scope["path_params"][name], errors="strict")
    except UnicodeDecodeError:
        raise InputError(f"The {noun} is not UTF-8. Percent-encode it as UTF-8.") from None
    if len(value) > MAX_ID_LENGTH or _CONTROL_PATTERN.search(value):
        raise InputError(
            f"The {noun} is too long or contains a control character. Use 1 to {MAX_ID_LENGTH} "
            "printable characters."
        )
    return value


def parse_session_key(request: Request) -> SessionKey:
    return SessionKey(parse_path_parameter(request, "id", "session id"), request.scope["tenant"])


def parse_query[M: BaseModel](request: Request, query_type: type[M]) -> M:
    if not request.scope["query_string"]:
        return query_type()
    parameters = request.query_params
    if len(parameters.multi_items()) > len(parameters):
        raise InputError("A query parameter is repeated. Give each once.")
    try:
        return query_type.model_validate(dict(parameters))
    except ValidationError as error:
        cause = convert_validation_error(error, query_type.model_fields)
        raise InputError(f"The query string is not valid: {cause}") from None


def check_no_query(request: Request) -> None:
    parse_query(request, EmptyQuery)


def parse_body[M: BaseModel](request: Request, body_type: type[M]) -> M:
    """Parse the body as JSON whatever its Content-Type, so that a bare `curl -d` works."""
    content = bytes(request.scope["body"])
    if len(content) > MAX_STRUCTURE_BYTES and _measure_structure(content) > MAX_STRUCTURE_BYTES:
        raise InputError(
            "The body is not JSON, or has more values or nesting than any request needs. "
            f"Send a JSON object, with at most {MAX_HINTS:,} hints, all strings."
        )
    try:
        return body_type.model_validate_json(content.removeprefix(codecs.BOM_UTF8), strict=True)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        if first["type"] == "json_invalid":
            reason = first["msg"].removeprefix("Invalid JSON: ")
            raise InputError(
                f"The body is not valid JSON ({reason}). Send a JSON object in UTF-8."
            ) from None
        fields = [*body_type.model_fields, *Hypothesis.model_fields, *Act.model_fields]
        cause = convert_validation_error(error, fields)
        raise InputError(f"The body is not valid: {cause}") from None


def parse_schema_request(request: Request) -> tuple[Schema, list[str]]:
    """Return the schema in the body, and the notes on its import."""
    query, content = parse_query(request, SchemaQuery), bytes(request.scope["body"])
    if len(content) > MAX_SCHEMA_BYTES:
        raise BodyTooLargeError(
            f"The schema is over {MAX_SCHEMA_BYTES // 2**20} MiB. Send long lists as hints."
        )
    options = ImportOptions(query.locale or None, query.timezone or None)
    return decode_schema(content, request.headers.get("content-type", ""), options)


def check_no_body(request: Request) -> None:
    """Reject a body such as {"turns": 2}, which its sender expects to have an effect."""
    if request.scope["body"].translate(None, b" \t\r\n") not in (b"", b"{}", b"null"):
        raise InputError("This endpoint takes no body. Send the request without one.")


def parse_preconditions(request: Request) -> Conditions:
    return Conditions(
        (), "", _parse_tags(request, "if-match"), _parse_tags(request, "if-none-match")
    )


def parse_conditions(request: Request, operation: str, body: BaseModel | None = None) -> Conditions:
    """Parse a write's preconditions and Idempotency-Key. A retry repeats `operation` and `body`."""
    if (header := request.headers.get("idempotency-key")) is None:
        return parse_preconditions(request)
    quoted = _QUOTED_PATTERN.fullmatch(header)
    key = re.sub(r"\\(.)", r"\1", quoted[1]) if quoted else header
    if not 0 < len(key) <= MAX_KEY_LENGTH:
        raise InputError(
            f"The Idempotency-Key is empty or too long. Use 1 to {MAX_KEY_LENGTH} characters."
        )
    # Whitespace, the order of keys and optional fields sent as null do not change the digest.
    content = None if body is None else body.model_dump(exclude_none=True)
    return Conditions(
        # Format 1 stored a quoted key with its quotes.
        tuple(compute_digest(each.encode()) for each in ((key, header) if quoted else (key,))),
        compute_digest(json.encode([operation, content], order="sorted")),
        _parse_tags(request, "if-match"),
        _parse_tags(request, "if-none-match"),
    )


def _parse_tags(request: Request, header: str) -> tuple[str, ...] | None:
    if not (values := request.headers.getlist(header)):
        return None
    # A proxy that compresses responses marks their tags as weak, and callers omit the quotes.
    return tuple(tag.strip().removeprefix("W/").strip('"') for tag in ",".join(values).split(","))


def _measure_structure(content: bytes) -> int:
    """Count the bytes outside the first MAX_STRING_COUNT strings, except commas and whitespace.

    Parsing a body of a million empty lists would take seconds and hundreds of megabytes.
    """
    if b"\\" in content:
        content = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    outside = content.split(b'"', 2 * MAX_STRING_COUNT)[::2]
    return len(b"".join(outside).translate(None, b", \t\r\n"))
