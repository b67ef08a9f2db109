"""A shop with a login, and an API with a token: whole jobs, and how they break."""

import json
import threading
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support import HTML, read_lines, redirect

ENV = {"SHOP_USER": "ada", "SHOP_PASSWORD": "s3cret & more", "API_TOKEN": "t0ken/+"}
SHOP = """
locale: de
login:
  url: BASE/login
  form: {user: "${env.SHOP_USER}", password: "${env.SHOP_PASSWORD}"}
  check: a[href="/logout"]
start: BASE/shop?page=1
each: .card
next: a.next
fields:
  badge: .badge
detail:
  link: a
  fields:
    sku: {jsonld: Product, json: sku}
    name: {css: h1, required: true}
    price: {css: .price, type: number}
    listed: {css: time, type: date}
    images: {each: .gallery img, type: url}
    variants:
      each: .variant
      fields:
        size: .size
        sold_out: {css: .gone, type: exists}
key: sku
expect: {min_items: 5, filled: {price: 80%}, max_errors: 20%}
"""
LOGIN = """<form action=/search><input name=user></form>
<form method=POST action=/session><input type=hidden name=csrf value="{}"><input name=user>
<input type=password name=password><button name=go value=1>In</button></form>"""
PRODUCT = """<script type="application/ld+json">{{"@type": "Product", "sku": "S{0}"}}</script>
<h1>Item {0}</h1><p class="price">1.29{1} €</p><time>03.04.2026</time>
<div class="gallery"><img src="{0}.jpg"></div>
<p class="variant"><b class="size">S</b><i class="gone"></i>
<p class="variant"><b class="size">L</b>"""


class Shop:
    """Three lists of ten products. `changes` rename markup; sessions end after `session_pages`."""

    def __init__(self, session_pages=1000, changes=()):
        self.session_pages, self.changes = session_pages, changes
        self.logins = self.left = 0
        self.lock = threading.Lock()

    def __call__(self, request):
        with self.lock:
            page = self.answer(request, urlsplit(request.path))
        for old, new in self.changes if isinstance(page, str) else ():
            page = page.replace(old, new)
        return page

    def answer(self, request, url):
        if url.path == "/robots.txt":
            return 200, HTML, b"User-agent: *\nDisallow: /login"
        if url.path == "/login":
            return LOGIN.format(f"c{self.logins}")
        if url.path == "/session":
            wanted = {"csrf": f"c{self.logins}", "user": "ada", "password": ENV["SHOP_PASSWORD"]}
            if parse_qs(request.body.decode()) != {
                k: [v] for k, v in (wanted | {"go": "1"}).items()
            }:
                return LOGIN.format("again")
            self.logins, self.left = self.logins + 1, self.session_pages + 1
            return redirect("/account", **{"Set-Cookie": f"session={self.logins}"})
        self.left -= request.headers["Cookie"] == f"session={self.logins}"
        if request.headers["Cookie"] != f"session={self.logins}" or self.left < 0:
            return redirect(
                f"/login?next={url.path}", **{"Set-Cookie": "session=anonymous; Path=/"}
            )
        if url.path == "/account":
            return '<a href="/logout">Out</a>'
        if url.path != "/shop":
            return PRODUCT.format(number := int(url.path[3:]), number % 10)
        page = int(parse_qs(url.query)["page"][0])
        cards = (
            f'<div class="card"><a href="/p/{page}{n}"></a><b class="badge">new</b></div>'
            for n in range(10)
        )
        return "".join(cards) + f'<a class="next" href="?page={page + 1}"></a>' * (page < 3)


@pytest.fixture
def run(serve, write, scrapekit):
    def crawl(answer, *arguments, rules=SHOP, **env):
        write("shop.yaml", rules.replace("BASE", serve({"*": answer}).url))
        return scrapekit("run", "shop.yaml", *arguments, env=ENV | env)

    return crawl


@pytest.mark.parametrize(("session_pages", "logins"), [(1000, 1), (20, 2)])
def test_the_shop_gives_every_product_even_if_the_session_ends(run, session_pages, logins):
    done = run(shop := Shop(session_pages))
    assert (done.status, len(set(done.values("sku"))), shop.logins) == (0, 30, logins)
    item = min(done.items, key=lambda item: item["sku"])
    assert item.pop("images")[0].endswith("/p/10.jpg")
    assert item == {
        "badge": "new",
        "sku": "S10",
        "name": "Item 10",
        "price": 1290,
        "listed": "2026-04-03",
        "variants": [{"size": "S", "sold_out": True}, {"size": "L", "sold_out": False}],
    }
    assert "never matched" not in done.log


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        (("card", "tile"), 1, ["FAILED min_items", "never matched: each: .card (shop.yaml:7)"]),
        (("h1", "h2"), 1, ["30 of 30 records dropped", "the required field name is missing"]),
        (("price", "cost"), 1, ["FAILED filled: price is filled in 0% of items"]),
        (("03.04", "31.04"), 1, ["30 of 30 listed values unreadable", "'31.04.2026' on http"]),
        (("name=password", "name=pass"), 1, ["FAILED login", "no form with user, password"]),
        (("action=/session", "action=//localhost:1/"), 1, ["sent to another host"]),
        (("badge", "label"), 1, ["FAILED no_match: badge: .badge", "badge 0%, sku 100%"]),
        (('"next"', '"more"'), 0, ["the list has one page, going by next: a.next (shop.yaml:8)"]),
    ],
    ids=lambda at: str(at)[:20],
)
def test_a_changed_shop_is_named_in_the_report(run, change, status, said):
    done = run(Shop(changes=[change]))
    assert (done.status, [text for text in said if text not in done.log]) == (status, [])


def test_a_wrong_password_stops_the_run_and_stays_secret(run):
    done = run(shop := Shop(), "-s", "LOG_LEVEL=DEBUG", SHOP_PASSWORD="wr0ng")
    assert (done.status, done.items, shop.logins) == (1, [], 0)
    assert "'finish_reason': 'login'" in done.log
    assert "is the password right?" in done.log
    assert "wr0ng" not in done.log


def test_very_short_sessions_are_enough(run):
    done = run(Shop(session_pages=5))
    assert (done.status, len(set(done.values("sku")))) == (0, 30)


@pytest.mark.parametrize("at_once", [2, 32])
def test_a_session_need_only_last_for_one_page_with_its_redirect(run, at_once):
    shop = Shop(session_pages=2)

    def answer(request):
        page = shop(request)
        is_moved = isinstance(page, str) and request.path.startswith("/p/")
        return redirect(request.path + "?v=2") if is_moved and "?" not in request.path else page

    done = run(answer, "-s", f"CONCURRENT_REQUESTS={at_once}")
    assert (done.status, len(set(done.values("sku")))) == (0, 30)


def test_a_login_page_is_told_by_its_query_too(run):
    state = {"logins": 0}

    def answer(request):
        route = parse_qs(urlsplit(request.path).query).get("route", [""])[0]
        if request.method == "POST":
            state["logins"] += 1
            return "<p class=in>"
        if route == "item" and state["logins"] < 2:
            return redirect("/index.php?route=login&from=item")
        pages = {
            "login": "<h1>Log in</h1><form method=post><input name=u></form>",
            "item": "<h1>a</h1>",
        }
        return pages.get(route, redirect("/index.php?route=item"))

    login = "login: {url: 'BASE/index.php?route=login', form: {u: a}}"
    rules = f"{login}\nstart: BASE/shop\nfields: {{name: h1}}"
    done = run(answer, "-s", "ROBOTSTXT_OBEY=0", rules=rules)
    assert (done.status, done.values(), state["logins"]) == (0, ["a"], 2)


def test_a_page_that_bounces_twice_fails_the_run(run):
    done = run(shop := Shop(session_pages=0))
    assert (done.status, shop.logins) == (1, 2)
    assert "even after logging in again" in done.log


def test_the_report_goes_into_the_stats_and_a_file(run, tmp_path):
    arguments = ["-s", "SCRAPEKIT_REPORT=out/report.json", "-s", "LOG_LEVEL=INFO"]
    log = run(Shop(changes=[("badge", "label"), ("1.291", "1-2")]), *arguments).log
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert (report["healthy"], report["items"], report["filled"]["price"]) == (False, 30, 0.9)
    assert report["never_matched"] == ["badge: .badge (shop.yaml:10)"]
    assert report["unreadable"]["reasons"][0]["count"] == 3
    assert "'scrapekit/filled/price': 0.9" in log
    assert "'scrapekit/unreadable/price': 3" in log


API = """
args: {status: open}
headers: {Authorization: "Bearer ${env.API_TOKEN}"}
start: BASE/api?status=${status}&key=${env.API_TOKEN}
each: data
next: {json: next, param: cursor}
fields:
  id: id
  title: title
  author: user.name
key: id
"""


def api(failures):
    def answer(request):
        query = parse_qs(urlsplit(request.path).query)
        token = ENV["API_TOKEN"]
        if request.headers["Authorization"] != f"Bearer {token}" or query.get("key") != [token]:
            return 403, {}, b""
        if failures:
            return failures.pop(), {}, b""
        page = int(query.get("cursor", [0])[0])
        row = {"id": page, "title": query["status"][0], "user": {"name": "Ada"}}
        return 200, {}, json.dumps({"data": [row], "next": page + 1 if page < 5 else None}).encode()

    return answer


def test_an_api_with_a_cursor(run):
    done = run(api([]), "-a", "status=closed", rules=API)
    assert done.items == [{"id": n, "title": "closed", "author": "Ada"} for n in range(6)]


def test_a_secret_reaches_neither_the_log_nor_the_job_folder(serve, write, scrapekit, tmp_path):
    failures = [503]
    write("api.yaml", API.replace("BASE", serve({"*": api(failures)}).url))
    arguments = [
        "run",
        "api.yaml",
        "-o",
        "items.jsonl",
        "-s",
        "JOBDIR=job",
        "-s",
        "LOG_LEVEL=DEBUG",
    ]
    log = scrapekit(*arguments, "-s", "CLOSESPIDER_PAGECOUNT=2", env=ENV).log
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("job/**/*") if path.is_file())
    assert b"/api?status=open" in stored
    assert b"t0ken" not in stored
    assert "key=***" in log
    assert "t0ken" not in log
    assert scrapekit(*arguments, env=ENV).status == 0
    assert [item["id"] for item in read_lines(tmp_path / "items.jsonl")] == list(range(6))
