"""Sites and definitions that must give the same items and verdict on every path.

Each feature of the crawl file has a place in one of them.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import md5, sha1
from urllib.parse import parse_qs

from tests.support import HTML, redirect

PASSWORD = "s3cret-Pass!"
ENVIRONMENT = {"SHOP_USER": "ada", "SHOP_PASSWORD": PASSWORD}
PDF = b"%PDF-1.4 manual"

# The user's own code, as the module `own`.
OWN_CODE = """
import dataclasses, json
from scrapy.exceptions import DropItem

@dataclasses.dataclass
class Product:
    sku: str = dataclasses.field(metadata={"serializer": str.upper})
    name: str | None
    cents: int | None
    manual: str | None
    files: list | None = None

    def __post_init__(self):
        self.cents = self.cents and self.cents * 100

class Clean:
    def process_item(self, item):
        if item.sku == "unwanted":
            raise DropItem("not for us")
        return item

class Sink:
    def __init__(self):
        self.skus = []

    def write(self, batch):
        items = [getattr(envelope.item, "__dict__", envelope.item) for envelope in batch]
        self.skus += [item["sku"] for item in items]

    def commit(self, healthy):
        with open("sink.jsonl", "a") as file:
            print(json.dumps([healthy, sorted(self.skus)]), file=file)
"""


@dataclass
class Scenario:
    """`definition` and `items` are functions of the site's URL. Each item has a `sku`."""

    pages: Callable[[], dict]
    # With RENDER wherever a page may be rendered.
    definition: Callable[[str], str]
    # As the feeds have them.
    items: Callable[[str], list]
    failed_checks: list = field(default_factory=list)
    settings: dict = field(default_factory=dict)


def old_page(text):
    """In windows-1252, though the site says otherwise."""
    return 200, HTML, f"<html><body>{text}</body></html>".encode("cp1252")


def shop_pages(second_list_status=200):
    def logged_in(page):
        def answer(request):
            is_known = "session=1" in (request.headers["Cookie"] or "")
            return page if is_known else redirect("/login")

        return answer

    def login(request):
        if request.method == "GET":
            return "<form method=post><input name=user><input name=password type=password></form>"
        assert parse_qs(request.body.decode()) == {"user": ["ada"], "password": [PASSWORD]}
        return 200, {**HTML, "Set-Cookie": "session=1; Path=/"}, b"<p>Welcome</p>"

    def rows(*skus):
        return "".join(f'<li><a href="/go/{sku}">{sku}</a></li>' for sku in skus)

    second = old_page(f"<ul>{rows('c', 'a', 'unwanted')}</ul>")
    pages = {
        "/one": redirect("/list"),
        "/two": redirect("/list", 301),
        "/list": old_page(f"<ul>{rows('a', 'b')}</ul><a class=next href=/list2>next</a>"),
        "/list2": (second_list_status, *second[1:]),
        "/manual.pdf": (200, {"Content-Type": "application/pdf"}, PDF),
    }
    for sku in "a", "b", "c", "unwanted":
        pages[f"/go/{sku}"] = redirect(f"/product/{sku}")
        pages[f"/product/{sku}"] = old_page(
            f"<h1>Café {sku}, made in Canada by ada</h1><b>€3</b><a href=/manual.pdf>manual</a>"
        )
    return {"/login": login} | {path: logged_in(page) for path, page in pages.items()}


def shop_definition(url):
    return f"""
        start: {url}/{{one,two}}
        encoding: windows-1252
        refresh: 7d
        login:
          url: {url}/login
          form: {{user: "${{env.SHOP_USER}}", password: "${{env.SHOP_PASSWORD}}"}}
        render: RENDER
        each: li
        next: a.next
        key: sku
        fields: {{sku: a}}
        detail:
          link: a
          render: RENDER
          fields:
            name: h1
            cents: {{css: b, type: integer}}
            manual: {{css: a, type: url}}
    """


def shop_items(*skus):
    def items(url):
        manual = f"{url}/manual.pdf"
        path = f"full/{sha1(manual.encode()).hexdigest()}.pdf"
        files = [{"url": manual, "path": path, "checksum": md5(PDF).hexdigest()}]
        return [
            {
                "sku": sku.upper(),
                "name": f"Café {sku}, made in Canada by ada",
                "cents": 300,
                "manual": manual,
                "files": files,
            }
            for sku in skus
        ]

    return items


def api_pages():
    """Each token opens three pages."""
    tokens, uses = [], []

    def as_json(value):
        return 200, {"Content-Type": "application/json"}, json.dumps(value).encode()

    def token(request):
        assert json.loads(request.body) == {"user": "ada", "password": PASSWORD}
        # With the password in it, so that the check for that one finds a stored token too.
        tokens.append(f"{PASSWORD}{len(tokens)}")
        uses.clear()
        return as_json({"access_token": tokens[-1]})

    def page(request):
        uses.append(request.path)
        if request.headers["Authorization"] != f"Bearer {tokens[-1]}" or len(uses) > 3:
            return 401, HTML, b"expired"
        return f"<html><body><h1>{request.path[1:]}</h1></body></html>"

    return {"/token": token} | {f"/{sku}": page for sku in "abcde"}


def api_definition(url):
    return f"""
        start: {url}/{{a,b,c,d,e}}
        login:
          url: {url}/token
          body: {{user: "${{env.SHOP_USER}}", password: "${{env.SHOP_PASSWORD}}"}}
          token: access_token
        render: RENDER
        key: sku
        fields: {{sku: h1, name: h1}}
    """


def counted_pages():
    pages = {}
    for number, sku in enumerate("abcdef", 1):
        pages[f"/?page={number}"] = f"<li><a href=/{sku}>{sku}</a></li><b>Page {number} of 6</b>"
        pages[f"/{sku}"] = f"<p>{sku}1</p><a href=/{sku}2>More</a>"
        pages[f"/{sku}2"] = f"<p>{sku}2</p>"
    return pages


def counted_definition(url):
    return f"""
        start: {url}/?page=1
        render: RENDER
        each: li
        key: sku
        fields: {{sku: a, name: a}}
        next: {{param: page, last: b}}
        detail: {{link: a, render: RENDER, into: reviews, each: p, next: a, fields: {{text: .}}}}
    """


def counted_items(url):
    return [
        {"sku": sku, "name": sku, "reviews": [{"text": f"{sku}1"}, {"text": f"{sku}2"}]}
        for sku in "abcdef"
    ]


SHOP_SETTINGS = {
    "SCRAPEKIT_ITEM_CLASS": "own.Product",
    "ITEM_PIPELINES": {"own.Clean": 100},
    "SCRAPEKIT_FILES": "manual",
    "FILES_STORE": "files",
}

SCENARIOS = {
    "shop": Scenario(shop_pages, shop_definition, shop_items("a", "b", "c"), [], SHOP_SETTINGS),
    "counter": Scenario(counted_pages, counted_definition, counted_items),
    "token": Scenario(
        api_pages, api_definition, lambda url: [{"sku": sku, "name": sku} for sku in "abcde"]
    ),
    "shop with a lost list": Scenario(
        lambda: shop_pages(second_list_status=500),
        shop_definition,
        shop_items("a", "b"),
        ["lost_page", "max_errors"],
        SHOP_SETTINGS,
    ),
}
