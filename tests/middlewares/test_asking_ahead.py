"""A counter's pages are downloaded early, and judged as if they were not."""

import json
import threading
from collections import Counter

import pytest

from tests.support import HTML, redirect

RULES = "each: rows\nnext: {param: page}"


def page_of(request):
    return int(request.path.partition("page=")[2])


def rows(page, length, **headers):
    body = {"rows": [{"name": page}] * (page <= length)}
    return 200, {"Content-Type": "application/json", **headers}, json.dumps(body).encode()


@pytest.mark.parametrize("settings", [{}, {"JOBDIR": "job"}], ids=["plain", "job"])
def test_pages_overlap_and_each_is_asked_for_once(serve, crawl, settings):
    later_page_is_asked = threading.Event()

    def respond(request):
        page = page_of(request)
        if page == 12:
            later_page_is_asked.set()
        if page == 10:
            assert later_page_is_asked.wait(60)
        # Whatever lies past the end is no error.
        return rows(page, 20) if page <= 21 else (500, HTML, b"")

    site = serve({"*": respond, "/robots.txt": (404, HTML, b"")})
    done = crawl(f"{site.url}/?page=1", RULES, **settings)
    assert (done.status, done.values()) == (0, list(range(1, 21)))
    assert len(set(site.paths)) == len(site.paths) <= 25


@pytest.mark.parametrize(
    ("length", "rules", "most"),
    [
        (1, RULES, 2),
        (2, RULES, 4),
        (9, "each: rows\nnext: {param: page, max: 6}", 6),
        (9, "each: rows\nnext: {param: page, last: {header: Pages}}", 9),
    ],
)
def test_little_is_asked_past_the_end(serve, crawl, length, rules, most):
    site = serve({"*": lambda request: rows(page_of(request), length, Pages="9")})
    done = crawl(f"{site.url}/?page=1", rules, ROBOTSTXT_OBEY=False)
    assert (done.status, len(done.items)) == (0, min(length, most))
    assert len(site.paths) <= most


@pytest.mark.parametrize(
    ("failures", "response", "status", "length"),
    [(3, (500, HTML, b""), 0, 12), (99, (500, HTML, b""), 1, 6), (99, redirect("/home"), 1, 6)],
    ids=["a failed early request costs no retry", "lost", "redirected"],
)
def test_a_page_that_fails(serve, crawl, failures, response, status, length):
    asked = Counter()

    def respond(request):
        page = page_of(request)
        asked[page] += 1
        return response if page == 7 and asked[page] <= failures else rows(page, 12)

    site = serve({"*": respond, "/home": "<h1>Home</h1>"})
    done = crawl(f"{site.url}/?page=1", RULES, ROBOTSTXT_OBEY=False)
    assert (done.status, done.values()) == (status, list(range(1, length + 1)))


def test_a_site_that_needs_each_pages_cookie_is_read_in_order(serve, crawl):
    def respond(request):
        page = page_of(request)
        is_in_order = page == 1 or request.headers["Cookie"] == f"at={page - 1}"
        return rows(page, 8 * is_in_order, **{"Set-Cookie": f"at={page}"})

    done = crawl(f"{serve({'*': respond}).url}/?page=1", RULES, ROBOTSTXT_OBEY=False)
    assert (done.status, done.values()) == (0, list(range(1, 9)))


def test_robots_txt_holds_for_early_requests(serve, crawl):
    robots = 200, {}, b"User-agent: *\nDisallow: /?page=9"
    site = serve({"*": lambda request: rows(page_of(request), 6), "/robots.txt": robots})
    assert crawl(f"{site.url}/?page=1", RULES).status == 0
    assert "/?page=9" not in site.paths
