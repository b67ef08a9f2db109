"""Loopback sites, and the product run as a user runs it."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
POSTGRES_MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")
HTML = {"Content-Type": "text/html; charset=utf-8"}
# Retries do not back off in tests, in this process or in a command. A test of the backoff gives
# the setting of the same name, which wins.
os.environ["SCRAPEKIT_RETRY_DELAY"] = "0"
ENV = {
    name: value
    for name, value in os.environ.items()
    if not name.lower().endswith("_proxy") and not name.startswith(("SCRAPY_", "TLDEXTRACT_"))
}


def until(condition):
    """Wait for a true result, and return it."""
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def redirect(to, status=302, **headers):
    return status, {"Location": to, **headers}, b""


def links(*hrefs):
    return "".join(f'<a href="{href}">link</a>' for href in hrefs)


class Site(ThreadingHTTPServer):
    """Serves `pages`: a path maps to HTML, (status, headers, body), raw bytes for the wire, or a
    function of the request that returns one of those. `asked` holds every request."""

    request_queue_size = 128

    def __init__(self, pages, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.asked = pages, []
        if tls:
            self.socket = tls.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def paths(self):
        return [request.path for request in self.asked if not request.path.endswith("/robots.txt")]

    def handle_error(self, request, client_address):
        """A client that hangs up is no fault of the site."""


@dataclass
class Asked:
    method: str
    path: str
    headers: object
    body: bytes
    connection: socket.socket


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        asked = Asked(self.command, self.path, self.headers, body, self.connection)
        self.server.asked.append(asked)
        pages = self.server.pages
        page = pages.get(self.path, pages.get("*", (404, HTML, b"")))
        page = page(asked) if callable(page) else page
        if isinstance(page, bytes):
            self.close_connection = True
            self.wfile.write(page)
            return
        status, headers, body = (200, HTML, page.encode()) if isinstance(page, str) else page
        self.send_response_only(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_CONNECT = answer  # noqa: N815


def folder_pages(folder):
    """The pages of a site that serves a folder."""

    def answer(request):
        path = folder / (request.path.lstrip("/") or "index.html")
        return (200, HTML, path.read_bytes()) if path.is_file() else (404, HTML, b"")

    return {"*": answer}


def closed_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@dataclass
class Done:
    status: int
    out: str
    log: str

    @property
    def items(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def values(self, field="name"):
        return sorted(item[field] for item in self.items)


def command(program, *arguments, cwd, env=None, stdin=None):
    done = subprocess.run(
        [BIN / program, *map(str, arguments)],
        cwd=cwd,
        env=ENV | (env or {}),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    return Done(done.returncode, done.stdout, done.stderr)


def as_options(settings):
    pairs = ((k, json.dumps(v) if isinstance(v, dict) else v) for k, v in settings.items())
    return [word for name, value in pairs for word in ("-s", f"{name}={value}")]


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]
