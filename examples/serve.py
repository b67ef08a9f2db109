"""Serve the example bookshop on loopback: python3 examples/serve.py [PORT]"""

import json
import sys
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import catalogue

FOLDER = Path(__file__).with_name("bookshop")
BOOKS = {f"/books/{page.name}": page for page in (FOLDER / "books").iterdir()}
LOGIN = """<form method="post" action="/login"><input type="hidden" name="token" value="t1">
<input name="user"> <input type="password" name="password"> <button>Log in</button></form>"""
ORDERS = """<a class="logout" href="/login">Log out</a><table id="orders">
<tr><th>Titel<th>Datum<th>Summe
<tr><td>Frankenstein<td>03.04.2026<td>6,50 €
<tr><td>Moby-Dick<td>12.05.2026<td>1.650 €</table>"""
STOCK = [
    {"book": {"title": "Frankenstein"}, "left": 3},
    {"book": {"title": "Moby-Dick"}, "left": 0},
]
WISHES = {"data": [{"title": "The Time Machine"}]}
TOKEN = "b00kw0rm-t0ken"
JSON = {"Content-Type": "application/json"}
ACCOUNT = {"token": ["t1"], "user": ["reader"], "password": ["bookworm"]}


class Bookshop(SimpleHTTPRequestHandler):
    def __init__(self, *connection):
        super().__init__(*connection, directory=FOLDER)

    def do_GET(self):
        url = urlsplit(self.path)
        if url.path == "/login":
            self.answer(200, LOGIN)
        elif url.path == "/orders" and "session=open" in self.headers.get("Cookie", ""):
            self.answer(200, ORDERS)
        elif url.path == "/orders":
            self.answer(302, "", {"Location": "/login"})
        elif url.path == "/redesign":
            self.server.price_class = "cost" if self.server.price_class == "price" else "price"
            self.answer(200, f'The class of the prices is now "{self.server.price_class}".\n')
        elif url.path in catalogue.PAGES:
            page = catalogue.PAGES[url.path]
            self.answer(200, page.replace('"price"', f'"{self.server.price_class}"'))
        elif url.path in BOOKS and self.server.price_class != "price":
            self.answer(200, BOOKS[url.path].read_text("utf-8").replace('"price"', '"cost"'))
        elif url.path == "/api/wishes":
            is_known = self.headers["Authorization"] == f"Bearer {TOKEN}"
            self.answer(*(200, json.dumps(WISHES), JSON) if is_known else (401, ""))
        elif url.path == "/api/stock":
            is_first = "cursor" not in parse_qs(url.query)
            page = {"data": STOCK[:1], "next": "b2"} if is_first else {"data": STOCK[1:]}
            self.answer(200, json.dumps(page), JSON)
        else:
            super().do_GET()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/api/token":
            is_known = json.loads(body) == {"user": "reader", "password": "bookworm"}
            self.answer(
                *(200, json.dumps({"access_token": TOKEN}), JSON) if is_known else (401, "")
            )
        elif parse_qs(body) == ACCOUNT:
            self.answer(303, "", {"Location": "/orders", "Set-Cookie": "session=open"})
        else:
            self.answer(200, LOGIN)

    def answer(self, status, text, headers=None):
        body = text.encode()
        self.send_response(status)
        plain = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
        for name, value in (plain | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *details):
        pass


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", int(*sys.argv[1:] or [8000])), Bookshop) as server:
        server.price_class = "price"
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
