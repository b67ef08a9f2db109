"""Serves the loaded pages' styles and images, under a host name that has nothing else.

So a page's files share neither an origin nor the browser's few connections with the workbench.
"""

import asyncio

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from w3lib.encoding import html_to_unicode

from scrapekit_suite.workbench.sessions import Sessions
from scrapekit_suite.workbench.site_files import FileRefusedError
from scrapekit_suite.workbench.styling import Styling

# Browsers take every name under `localhost` to be this machine.
FILE_HOST = "files.localhost"
_OTHER = "application/octet-stream"
_HEADERS = {
    # An SVG image can hold scripts, if it is opened by itself.
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
    "Cache-Control": "private, max-age=3600",
}


async def site_file(sessions: Sessions, request: Request, origins: set[str]) -> Response:
    """Respond to `/KEY?url=URL`, where the key is that of a page which a tab is showing."""
    key = request.url.path.removeprefix("/")
    histories = (session.history for session in sessions.all())
    history = next((own for own in histories if own.files and own.files.key == key), None)
    if history is None or history.files is None or request.method != "GET":
        return PlainTextResponse("No page has this file.", 404)
    files_url = history.page().files_url
    fetching = asyncio.create_task(history.files.fetch(request.query_params.get("url", "")))
    # The server ends only when its responses have, and Ctrl-C must not wait for a slow site.
    while not fetching.done():
        await asyncio.wait([fetching], timeout=0.2)
        if sessions.is_closing:
            fetching.cancel()
            return PlainTextResponse("The workbench is closing.", 503)
    try:
        file = fetching.result()
    except FileRefusedError as error:
        return PlainTextResponse(f"This file was not fetched: {error}", 502)
    # Fonts are asked for with the frame's origin.
    origin = request.headers.get("Origin")
    headers = _HEADERS | ({"Access-Control-Allow-Origin": origin} if origin in origins else {})
    if file.media_type == "text/css":
        _, text = html_to_unicode(file.charset and f"charset={file.charset}", file.body)
        css = Styling(file.url, files_url, history.mask).css(text)
        return Response(css, 200, headers, "text/css")
    is_image = file.media_type.startswith("image/") and file.media_type.isascii()
    return Response(file.body, 200, headers, file.media_type if is_image else _OTHER)
