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
from scrapekit_suite.workbench.errors import SHOWN_ERRORS, WorkbenchError
from scrapekit_suite.workbench.file_host import FILE_HOST, site_file
from scrapekit_suite.workbench.sessions import Sessions

_CALLS = (
    "open disk save load back stop_loading draft record run run_on_site stop view page_source "
    "propose accept step tree".split()
)
# The parts of CodeMirror that are served, from the package that ships it.
_CODEMIRROR = (
    "lib/codemirror.js lib/codemirror.css addon/hint/show-hint.js addon/hint/show-hint.css "
    "addon/edit/matchbrackets.js".split()
)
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
# The document in which pages are drawn runs nothing, and loads only their files and our styles.
_PAGE_POLICY = (
    "sandbox allow-same-origin; default-src 'none'; form-action 'none'; base-uri 'none'; "
    "style-src 'unsafe-inline' {files} {own}marks.css {own}page.css; "
    "img-src data: {files}; font-src data: {files}"
)


class AccessKeys:
    """The token opens every path. The ticket leads to it once, so that the token is not on the
    command line of the browser, where other users of the machine could read it."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self.ticket: str | None = None


def make_app(sessions: Sessions, keys: AccessKeys, port: int) -> Starlette:
    hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
    folder = resources.files(__package__).joinpath("static")
    files = {entry.name: entry for entry in folder.iterdir()}
    codemirror = resources.files("django_mirror") / "static/django-mirror/codemirror"
    files |= {PurePath(path).name: codemirror / path for path in _CODEMIRROR}
    origins = {f"http://{host}" for host in hosts}
    files_origin = f"http://{FILE_HOST}:{port}"

    async def guard(request: Request, go_on: Callable[[Request], Awaitable[Response]]) -> Response:
        host, given = request.headers.get("Host"), request.scope["path"].split("/")[1:2]
        if host == f"{FILE_HOST}:{port}":
            response = await site_file(sessions, request, origins)
        elif host not in hosts or request.headers.get("Origin") not in (None, f"http://{host}"):
            response = PlainTextResponse("This is not the workbench's address.", 403)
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
        own = f"http://{request.headers['Host']}/{keys.token}/"
        policy = _PAGE_POLICY.format(files=files_origin, own=own)
        headers = {"Content-Security-Policy": policy} if name == "page.html" else None
        return Response(files[name].read_bytes(), 200, headers, _MEDIA_TYPES[PurePath(name).suffix])

    async def call(request: Request) -> Response:
        name, body = request.path_params["name"], await request.body()
        if name not in _CALLS:
            raise HTTPException(404)
        if len(body) > 2 * MAX_DEFINITION_BYTES:
            return _json({"error": "this is too large for a definition"}, 413)
        try:
            session = await run_in_threadpool(sessions.of, _tab_of(request), files_origin)
        except WorkbenchError as error:
            return _json({"error": str(error)})
        method = getattr(session, name)
        try:
            arguments = inspect.signature(method).bind(**json.loads(body)).arguments
        except (ValueError, TypeError):
            return _json({"error": "these are not the arguments of this call"}, 400)
        try:
            return _json(await run_in_threadpool(method, **arguments))
        except SHOWN_ERRORS as error:
            return _json({"error": session.mask(str(error))})

    def leave(request: Request) -> Response:
        sessions.leave(_tab_of(request))
        return _json({})

    routes = [
        Route("/{token}/", static),
        Route("/{token}/{name}", static),
        Route("/{token}/api/leave", leave, methods=["POST"]),
        Route("/{token}/api/{name}", call, methods=["POST"]),
    ]
    return Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)])


def _tab_of(request: Request) -> str:
    return request.query_params.get("tab", "")


def _is_same(given: list[str], key: str) -> bool:
    return secrets.compare_digest("".join(given).encode(errors="replace"), key.encode())


def _json(data: object, status: int = 200) -> Response:
    # As ASCII, since a page may hold half a surrogate pair.
    return Response(json.dumps(data, separators=(",", ":")), status, media_type="application/json")
