"""The endpoints under /sessions/{id}. Their docstrings appear in the API reference."""

from functools import partial

from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from hyst.api import parsing
from hyst.api.etags import create_tagged_response
from hyst.api.openapi import describe_operation, describe_path_parameter
from hyst.api.requests import Edit, HistoryQuery, TurnQuery, TurnRequest
from hyst.responses import Answer, HistoryPage
from hyst.sessions.history import EncodedResponse
from hyst.sessions.keys import SessionKey
from hyst.sessions.service import SessionService


async def post_turn(request: Request) -> Response:
    """Track one turn, and respond with the new belief. The first turn creates the session."""
    key = parsing.parse_session_key(request)
    is_dry_run = parsing.parse_query(request, TurnQuery).dry_run
    turn = parsing.parse_body(request, TurnRequest)
    conditions = parsing.parse_conditions(request, "turn", turn)
    result = await _get_service(request).track_turn(key, turn, conditions, turn.model, is_dry_run)
    return _create_response(request, result)


async def get_history(request: Request) -> Response:
    """A page of the session's turns and edits, oldest first."""
    key = parsing.parse_session_key(request)
    query = parsing.parse_query(request, HistoryQuery)
    result = await _get_service(request).get_history(key, query.offset, query.limit)
    return _create_response(request, result)


async def get_session(request: Request) -> Response:
    """The current belief."""
    key = _parse_key_without_query(request)
    return _create_response(request, await _get_service(request).get_belief(key))


async def edit_state(request: Request) -> Response:
    """Set or clear slots. Only something said later can change them again."""
    key = _parse_key_without_query(request)
    edit = parsing.parse_body(request, Edit)
    conditions = parsing.parse_conditions(request, "edit", edit)
    result = await _get_service(request).edit_state(key, edit.root, conditions)
    return _create_response(request, result)


async def undo_turn(request: Request) -> Response:
    """Return to just before the last turn. Earlier edits stay, and later ones are removed."""
    key = _parse_key_without_query(request)
    parsing.check_no_body(request)
    conditions = parsing.parse_conditions(request, "undo")
    return _create_response(request, await _get_service(request).undo_turn(key, conditions))


async def delete_session(request: Request) -> Response:
    """Delete everything stored for the session, if it exists."""
    key = _parse_key_without_query(request)
    parsing.check_no_body(request)
    conditions = parsing.parse_conditions(request, "delete")
    return _create_response(request, await _get_service(request).delete_session(key, conditions))


def add_session_routes(app: FastAPI) -> None:
    describe_read = partial(describe_operation, describe_path_parameter("id", "demo"))
    describe_write = partial(describe_read, is_write=True, has_idempotency_key=True)
    add_route = partial(app.add_api_route, tags=["sessions"], response_class=Response)
    add_route(
        "/sessions/{id}/turns",
        post_turn,
        methods=["POST"],
        openapi_extra=describe_write(Answer, query_type=TurnQuery, body_type=TurnRequest),
    )
    add_route(
        "/sessions/{id}/turns",
        get_history,
        openapi_extra=describe_read(HistoryPage, query_type=HistoryQuery),
    )
    add_route("/sessions/{id}", get_session, openapi_extra=describe_read(Answer))
    add_route(
        "/sessions/{id}",
        delete_session,
        methods=["DELETE"],
        status_code=204,
        openapi_extra=describe_write(None, statuses=(204,)),
    )
    add_route(
        "/sessions/{id}/state",
        edit_state,
        methods=["PATCH"],
        openapi_extra=describe_write(Answer, body_type=Edit),
    )
    add_route(
        "/sessions/{id}/undo", undo_turn, methods=["POST"], openapi_extra=describe_write(Answer)
    )


def add_turn_fast_path(app: FastAPI) -> ASGIApp:
    """Return `app` with turns dispatched directly to `post_turn`, bypassing FastAPI's layers."""
    [route] = [r for r in app.routes if isinstance(r, APIRoute) and r.endpoint is post_turn]

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST" and (match := route.path_regex.match(scope["path"])):
            scope.update(app=app, route=route, path_params=match.groupdict())
            response = await post_turn(Request(scope))
            await response(scope, receive, send)
        else:
            await app(scope, receive, send)

    return dispatch


def _get_service(request: Request) -> SessionService:
    service: SessionService = request.app.state.sessions
    return service


def _parse_key_without_query(request: Request) -> SessionKey:
    parsing.check_no_query(request)
    return parsing.parse_session_key(request)


def _create_response(request: Request, result: EncodedResponse) -> Response:
    response = create_tagged_response(request, result.revision, result.body)
    if result.is_replayed:
        response.headers["idempotent-replayed"] = "true"
    return response
