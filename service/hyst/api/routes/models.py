"""The endpoints under /models. Their docstrings appear in the API reference."""

import asyncio
from functools import partial

from fastapi import FastAPI, Request, Response
from msgspec import json, structs

from hyst.api import parsing
from hyst.api.etags import create_tagged_response
from hyst.api.openapi import (
    describe_content,
    describe_errors,
    describe_operation,
    describe_path_parameter,
)
from hyst.api.requests import SchemaQuery
from hyst.registry.models import ModelRegistry
from hyst.registry.resolver import ModelResolver
from hyst.registry.schemas import StoredSchema
from hyst.responses import IntentInfo, ModelInfo, ModelList, SlotInfo
from hyst_models.artifacts.artifact import DEFAULT_MODEL, Artifact
from hyst_models.schema import Schema


async def list_models(request: Request) -> Response:
    """The configured models, then those stored by PUT, with their slots, routes and scores."""
    resolver = _get_resolver(request)
    artifacts = await resolver.list_artifacts(request.scope["tenant"])

    def encode_list() -> bytes:
        models = [_describe_model(resolver.registry, artifact) for artifact in artifacts]
        return json.encode(ModelList(resolver.registry.default_name, models))

    return Response(await asyncio.to_thread(encode_list), media_type="application/json")


async def get_model(request: Request) -> Response:
    """One model, with the values that it knows."""
    resolver, name = _get_resolver(request), _parse_name(request)
    artifact = await resolver.get_artifact(request.scope["tenant"], name)
    return await _create_model_response(request, artifact, 200)


async def put_model(request: Request) -> Response:
    """Store a schema as a model, or as its new version, for every replica.

    The body can also be YAML, a JSON Schema object, or a list of LLM tool definitions.
    """
    resolver, name = _get_resolver(request), _parse_name(request)
    parsed, notes = await asyncio.to_thread(parsing.parse_schema_request, request)
    schema = await asyncio.to_thread(StoredSchema.from_schema, parsed)
    artifact, existed = await resolver.put_schema(
        request.scope["tenant"], name, schema, parsing.parse_preconditions(request)
    )
    return await _create_model_response(request, artifact, 200 if existed else 201, notes)


async def delete_model(request: Request) -> Response:
    """Delete a model that was stored by PUT, if it exists. Its sessions stay readable."""
    resolver, name = _get_resolver(request), _parse_name(request)
    parsing.check_no_query(request)
    parsing.check_no_body(request)
    conditions = parsing.parse_preconditions(request)
    await resolver.delete_schema(request.scope["tenant"], name, conditions)
    return Response(status_code=204)


def add_model_routes(app: FastAPI) -> None:
    describe_write = partial(
        describe_operation, describe_path_parameter("name", "garage"), is_write=True
    )
    add_route = partial(app.add_api_route, tags=["models"], response_class=Response)
    responses = {"200": describe_content(ModelList), **describe_errors(413, 503)}
    add_route("/models", list_models, openapi_extra={"responses": responses})
    add_route(
        "/models/{name}",
        get_model,
        openapi_extra=describe_operation(describe_path_parameter("name", DEFAULT_MODEL), ModelInfo),
    )
    add_route(
        "/models/{name}",
        put_model,
        methods=["PUT"],
        openapi_extra=describe_write(
            ModelInfo, query_type=SchemaQuery, body_type=Schema, statuses=(200, 201)
        ),
    )
    add_route(
        "/models/{name}",
        delete_model,
        methods=["DELETE"],
        status_code=204,
        openapi_extra=describe_write(None, statuses=(204,)),
    )


def _get_resolver(request: Request) -> ModelResolver:
    resolver: ModelResolver = request.app.state.models
    return resolver


def _parse_name(request: Request) -> str:
    return parsing.parse_path_parameter(request, "name", "model name")


async def _create_model_response(
    request: Request, artifact: Artifact, status: int, notes: list[str] | None = None
) -> Response:
    registry = _get_resolver(request).registry
    # The first call for an artifact reads its schema and routes from disk.
    model = await asyncio.to_thread(_describe_model, registry, artifact, has_values=True)
    content = json.encode(structs.replace(model, notes=notes or []))
    return create_tagged_response(request, model.version, content, status)


def _describe_model(
    registry: ModelRegistry, artifact: Artifact, has_values: bool = False
) -> ModelInfo:
    metadata, schema = artifact.metadata, artifact.schema
    return ModelInfo(
        name=metadata.name,
        version=metadata.version,
        default=metadata.name == registry.default_name,
        backend=metadata.backend,
        slots=[
            SlotInfo(slot.name, slot.description, slot.type or "text", slot.multiple)
            for slot in schema.slots
        ],
        requestable=schema.requestable,
        routes=dict(artifact.routes),
        scores=metadata.scores,
        limits=metadata.limits,
        credits=[credit.model_dump() for credit in metadata.credits],
        intents=[IntentInfo(each.name, each.description, each.required) for each in schema.intents],
        stored=metadata.name not in registry,
        values={slot.name: slot.values for slot in schema.slots} if has_values else None,
    )
