"""The web side: who may ask, the files of the page, and its calls."""

import inspect
import json
import secrets
from collections.abc import Awaitable, Callable
from importlib import resources
from pathlib import PurePath

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from scrapekit_suite.core.source import MAX_DEFINITION_BYTES
from scrapekit_suite.workbench.errors import SHOWN_ERRORS
from scrapekit_suite.workbench.session import Session

_CALLS = "open disk save load record run stop view page_source propose accept step tree".split()
_MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; frame-src 'self'; frame-ancestors 'self'; form-action 'none'; "
        "base-uri 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}
# The document in which pages are drawn can run and load nothing, even outside its frame.
_PAGE_POLICY = "sandbox allow-same-origin; default-src 'none'; style-src 'self'"


class AccessKeys:
    """The token opens every path. The ticket leads to it once, so that the token is not on the
    command line of the browser, where other users of the machine could read it."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self.ticket: str | None = None


def make_app(session: Session, keys: AccessKeys, port: int) -> Starlette:
    hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
    folder = resources.files(__package__).joinpath("static")
    files = {entry.name: entry for entry in folder.iterdir()}

    async def guard(request: Request, go_on: Callable[[Request], Awaitable[Response]]) -> Response:
        host, given = request.headers.get("Host"), request.scope["path"].split("/")[1:2]
        if host not in hosts or request.headers.get("Origin") not in (None, f"http://{host}"):
            response: Response = PlainTextResponse("This is not the workbench's address.", 403)
        elif _is_same(given, keys.token):
            response = await go_on(request)
        elif keys.ticket and _is_same(given, keys.ticket):
            keys.ticket, response = None, RedirectResponse(f"/{keys.token}/")
        else:
            response = PlainTextResponse("Open the address that `scrapekit workbench` gave.", 403)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def static(request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in files:
            raise HTTPException(404)
        headers = {"Content-Security-Policy": _PAGE_POLICY} if name == "page.html" else None
        return Response(files[name].read_bytes(), 200, headers, _MEDIA_TYPES[PurePath(name).suffix])

    async def call(request: Request) -> Response:
        if (name := request.path_params["name"]) not in _CALLS:
            raise HTTPException(404)
        method, body = getattr(session, name), await request.body()
        if len(body) > 2 * MAX_DEFINITION_BYTES:
            return _json({"error": "this is too large for a definition"}, 413)
        try:
            arguments = inspect.signature(method).bind(**json.loads(body)).arguments
        except (ValueError, TypeError):
            return _json({"error": "these are not the arguments of this call"}, 400)
        try:
            return _json(await run_in_threadpool(method, **arguments))
        except SHOWN_ERRORS as error:
            return _json({"error": session.mask(str(error))})

    routes = [
        Route("/{token}/", static),
        Route("/{token}/{name}", static),
        Route("/{token}/api/{name}", call, methods=["POST"]),
    ]
    return Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)])


def _is_same(given: list[str], key: str) -> bool:
    return secrets.compare_digest("".join(given).encode(errors="replace"), key.encode())


def _json(data: object, status: int = 200) -> Response:
    # As ASCII, since a page may hold half a surrogate pair.
    return Response(json.dumps(data, separators=(",", ":")), status, media_type="application/json")
