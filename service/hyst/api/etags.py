"""Responses that carry an entity tag."""

from starlette.requests import Request
from starlette.responses import Response

from hyst.api.parsing import parse_preconditions


def create_tagged_response(request: Request, tag: str, body: bytes, status: int = 200) -> Response:
    """Return `body`, or 304 for a GET whose If-None-Match matches. An empty `tag` is omitted."""
    headers = {"etag": f'"{tag}"'} if tag else {}
    if request.method == "GET" and parse_preconditions(request).matches_cached(tag):
        return Response(status_code=304, headers=headers)
    if not body:
        return Response(status_code=204, headers=headers)
    return Response(body, status, headers, "application/json")
