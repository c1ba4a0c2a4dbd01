"""The parts of the OpenAPI document that FastAPI cannot derive.

The endpoints parse their own requests, which is several times cheaper than declared parameters,
and respond with msgspec structs, so both are described here.
"""

from typing import Any

import msgspec
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from hyst.api.auth import PROTECTED_PATHS
from hyst.api.parsing import MAX_ID_LENGTH, MAX_KEY_LENGTH
from hyst.api.problems import PROBLEM_MEDIA_TYPE
from hyst.api.requests import Edit, EmptyQuery, TurnRequest
from hyst.responses import Answer, HistoryPage, ModelInfo, ModelList, Problem
from hyst_models.schema import Schema

type Json = dict[str, Any]

_ERROR_DESCRIPTIONS = {
    401: "The API key is missing or unknown.",
    403: "A keyless service was called from another site's page, or under a public name.",
    404: "There is no such session or model.",
    409: "The current state of the session or model does not allow this request.",
    412: "If-Match or If-None-Match excludes the current revision.",
    413: "The body is too large.",
    422: "The request is not valid, or its Idempotency-Key was used for another.",
    429: "Too many concurrent writes to this resource. See Retry-After.",
    503: "The service is at capacity, or its store is unavailable. See Retry-After.",
}
_ETAG = {"description": "The revision or version, in quotes.", "schema": {"type": "string"}}
_REPLAYED = {
    "description": "`true` on the stored response to a repeated write.",
    "schema": {"type": "string"},
}


def _describe_header(name: str, description: str, **constraints: int) -> Json:
    schema = {"type": "string", **constraints}
    return {"name": name, "in": "header", "description": description, "schema": schema}


_IF_NONE_MATCH = _describe_header(
    "If-None-Match", "If this matches the ETag, a GET gets 304 and a write gets 412."
)
_IF_MATCH = _describe_header("If-Match", "Apply the write only if this matches the ETag.")
_IDEMPOTENCY_KEY = _describe_header(
    "Idempotency-Key",
    "A repeat with the same key gets the first response and applies nothing.",
    minLength=1,
    maxLength=MAX_KEY_LENGTH,
)


def describe_path_parameter(name: str, example: str) -> Json:
    return {
        "name": name,
        "in": "path",
        "required": True,
        "description": "Any text without control characters, percent-encoded.",
        "schema": {
            "type": "string",
            "minLength": 1,
            "maxLength": MAX_ID_LENGTH,
            "pattern": r"^[^\x00-\x1f\x7f]+$",
        },
        "example": example,
    }


def describe_content(body_type: type, media_type: str = "application/json") -> Json:
    reference = f"#/components/schemas/{body_type.__name__}"
    return {"content": {media_type: {"schema": {"$ref": reference}}}}


def describe_errors(*statuses: int) -> Json:
    content = describe_content(Problem, PROBLEM_MEDIA_TYPE)
    return {str(each): {"description": _ERROR_DESCRIPTIONS[each], **content} for each in statuses}


def describe_operation(
    path_parameter: Json,
    response_type: type | None,
    *,
    is_write: bool = False,
    has_idempotency_key: bool = False,
    query_type: type[BaseModel] = EmptyQuery,
    body_type: type[BaseModel] | None = None,
    statuses: tuple[int, ...] = (200,),
) -> Json:
    """Return the `openapi_extra` of an endpoint. A `response_type` of None means no body."""
    parameters = [path_parameter] + [
        {"name": name, "in": "query", "description": schema.pop("description"), "schema": schema}
        for name, schema in query_type.model_json_schema()["properties"].items()
    ]
    success: Json = {"description": "Successful Response", "headers": {}}
    if response_type:
        success |= describe_content(response_type) | {"headers": {"ETag": _ETAG}}
    if has_idempotency_key:
        parameters.append(_IDEMPOTENCY_KEY)
        success["headers"]["Idempotent-Replayed"] = _REPLAYED
    responses = dict.fromkeys(map(str, statuses), success)
    responses |= describe_errors(404, 409, 413, 422, 503)
    if is_write:
        parameters.append(_IF_MATCH)
        responses |= describe_errors(412, 429)
    else:
        responses["304"] = {"description": "Not modified.", "headers": {"ETag": _ETAG}}
    operation: Json = {"parameters": [*parameters, _IF_NONE_MATCH], "responses": responses}
    if body_type:
        operation["requestBody"] = {"required": True, **describe_content(body_type)}
    return operation


def build_document(app: FastAPI) -> Json:
    document = get_openapi(
        title=app.title, version=app.version, description=app.description, routes=app.routes
    )
    _, response_schemas = msgspec.json.schema_components(
        [Answer, HistoryPage, ModelInfo, ModelList, Problem],
        ref_template="#/components/schemas/{name}",
    )
    _, request_schemas = models_json_schema(
        [(body_type, "validation") for body_type in (TurnRequest, Edit, Schema)],
        ref_template="#/components/schemas/{model}",
    )
    components = document["components"]
    # Both define Act and Hypothesis, and the requests' definitions have the limits.
    schemas = components["schemas"] | response_schemas | request_schemas["$defs"]
    components["schemas"] = dict(sorted(schemas.items()))
    components["securitySchemes"] = {
        "apiKey": {
            "type": "http",
            "scheme": "bearer",
            "description": "A key from HYST_API_KEYS or HYST_TENANT_KEYS.",
        }
    }
    for path, operations in document["paths"].items():
        for operation in operations.values() if path.startswith(PROTECTED_PATHS) else ():
            # The empty requirement is a service without keys.
            operation["security"] = [{"apiKey": []}, {}]
            responses = operation["responses"] | describe_errors(401, 403)
            operation["responses"] = dict(sorted(responses.items()))
    return document
