"""RFC 9457 problem responses, and the only map from domain errors to HTTP statuses."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

from msgspec import json
from starlette.responses import Response

from hyst import errors
from hyst.responses import Problem
from hyst_models.errors import ArtifactError, InputError, SchemaError

logger = logging.getLogger("hyst")

PROBLEM_MEDIA_TYPE = "application/problem+json"

STATUS_BY_ERROR: dict[type[Exception], int] = {
    errors.ClientDisconnectedError: 400,
    errors.AuthenticationError: 401,
    errors.ForbiddenError: 403,
    errors.SessionNotFoundError: 404,
    errors.ModelNotFoundError: 404,
    errors.ModelConflictError: 409,
    errors.NothingToUndoError: 409,
    errors.SessionFullError: 409,
    errors.UnreadableRecordError: 409,
    errors.PreconditionFailedError: 412,
    errors.BodyTooLargeError: 413,
    InputError: 422,
    SchemaError: 422,
    errors.TooManyWritesError: 429,
    errors.OverloadedError: 503,
    errors.ShutdownError: 503,
    errors.StoreUnavailableError: 503,
}

_HEADERS_BY_STATUS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}


def create_problem_response(
    status: int, detail: str, request_id: str, headers: Mapping[str, str] | None = None
) -> Response:
    problem = Problem("about:blank", HTTPStatus(status).phrase, status, detail, request_id)
    headers = headers or _HEADERS_BY_STATUS.get(status)
    return Response(json.encode(problem), status, headers, PROBLEM_MEDIA_TYPE)


def describe_error(error: Exception, request_id: str) -> tuple[int, str]:
    """Return the status and detail for `error`, and log it if only an operator can fix it."""
    for error_type, status in STATUS_BY_ERROR.items():
        if isinstance(error, error_type):
            return status, str(error)
    extra = {"fields": {"request_id": request_id}}
    if isinstance(error, ArtifactError):
        logger.error("%s", error, extra=extra)
        return 503, "The model's files cannot be read. The service's log gives the cause."
    logger.error("A request failed", exc_info=error, extra=extra)
    return 500, "Internal error. Report it with the service's log lines for this request_id."
