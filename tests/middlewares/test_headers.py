import ssl

import pytest
import trustme
from scrapy import Request

from scrapekit_suite import load
from scrapekit_suite.middlewares.headers import HeaderBounds
from tests.support import links, redirect

HEADERS = "headers: {X-Key: k, Cookie: id=7, Accept-Language: de}"
RULES = "follow: a\nfields: {name: h1}"


def seen(site, name):
    return {at.path: at.headers[name] for at in site.asked if at.path != "/favicon.ico"}


def test_a_redirect_to_another_origin_leaves_them_behind(serve, crawl_here):
    friend = serve({"/moved": "<h1>a</h1>"})
    site = serve({"/": redirect("/near"), "/near": redirect(friend.url + "/via"), "/back": "<p>"})
    friend.pages["/via"] = redirect(site.url + "/back")
    start = {"url": site.url, "headers": {"X-Own": "o"}}
    crawl_here(start, f"hosts: '{friend.host}'\n{HEADERS}\n{RULES}")
    home = {"/robots.txt": None, "/": "k", "/near": "k", "/back": "k"}
    assert (seen(site, "X-Key"), seen(site, "X-Own")["/near"]) == (home, "o")
    assert seen(site, "Cookie")["/back"] == "id=7"
    assert [seen(friend, name)["/via"] for name in ("X-Key", "X-Own", "Cookie")] == [None] * 3
    assert seen(friend, "Accept-Language")["/via"] == "de"


def test_a_requests_own_headers_stay_behind_too(serve, crawl_here):
    friend = serve({"/": "<h1>a</h1>"})
    start = {"url": serve({"/": redirect(friend.url)}).url, "headers": {"X-Own": "o"}}
    assert crawl_here(start, f"hosts: '{friend.host}'\n{RULES}").items == [{"name": "a"}]
    assert set(seen(friend, "X-Own").values()) == {None}


def test_a_link_in_scope_has_them_unless_it_leaves_tls(serve, crawl_here):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    plain, secure = serve({"/": "<h1>a</h1>"}), serve({"/": "<h1>b</h1>"}, context)
    site = serve({"/": links(plain.url, secure.url)}, context)
    rules = f"hosts: 127.0.0.1\n{HEADERS}\n{RULES}"
    assert len(crawl_here(site.url, rules, DOWNLOAD_VERIFY_CERTIFICATES=False).items) == 2
    assert (seen(secure, "X-Key")["/"], seen(secure, "Cookie")["/"]) == ("k", "id=7")
    assert (seen(plain, "X-Key")["/"], seen(plain, "Cookie")["/"]) == (None, None)


@pytest.mark.parametrize(
    ("came_from", "url", "is_allowed"),
    [
        ("http://plain.test/", "https://plain.test/a", True),
        ("https://plain.test/", "http://plain.test/a", False),
        ("https://secure.test/", "https://secure.test:8443/", False),
        (None, "http://www.secure.test/", False),
        (None, "http://www.plain.test/", True),
    ],
)
def test_the_bounds(write, came_from, url, is_allowed):
    text = f"start: [https://secure.test, http://plain.test]\n{HEADERS}\n{RULES}"
    meta = {"redirect_urls": [came_from]} if came_from else {}
    request = Request(url, headers={"X-Key": "k"}, meta=meta)
    assert HeaderBounds(load(write("site.yaml", text))).confine(request) == is_allowed
    assert ("X-Key" in request.headers) == is_allowed


def test_the_browser_gives_them_to_documents_of_their_own_origin_only(serve, crawl_here):
    friend = serve({"*": "<h1>friend</h1>"})
    inner = f"<img src=/a.png><iframe src={friend.url}/frame></iframe><h1>a</h1>"
    site = serve({"/in": inner, "/out": redirect(friend.url + "/moved")})
    rules = f"hosts: '{friend.host}'\nheaders: {{X-Key: k}}\nrender: true\n{RULES}"
    assert len(crawl_here(site.url + "/{in,out}", rules).items) == 2
    assert seen(site, "X-Key") == {"/robots.txt": None, "/in": "k", "/a.png": None, "/out": "k"}
    assert seen(friend, "X-Key") == dict.fromkeys(("/robots.txt", "/frame", "/moved"))
