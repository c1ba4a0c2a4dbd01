"""The playground at `/`: static files that call the same API as any other client."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse

STATIC = Path(__file__).parent / "static"

# Named here because `mimetypes` reads the Windows registry, where .js is often plain text.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".yaml": "application/yaml",
}
_HEADERS = {
    # Trusted types with no policy make the browser refuse to turn any string into markup.
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    # After an upgrade, a cached module must not be mixed with new ones.
    "cache-control": "no-cache",
}


def mount(app: FastAPI) -> None:
    """Serve the page at `/` and its files under `/playground/`."""
    for file in sorted(STATIC.iterdir()):
        if file.suffix in _MEDIA_TYPES:
            _add_file_route(
                app, "/" if file.name == "index.html" else f"/playground/{file.name}", file
            )


def _add_file_route(app: FastAPI, path: str, file: Path) -> None:
    async def send_file(request: Request) -> Response:
        return FileResponse(file, headers=_HEADERS, media_type=_MEDIA_TYPES[file.suffix])

    app.add_route(path, send_file, include_in_schema=False)
