"""Pages that come with status 200 in place of the right one, and real pages that look like them."""

import json

import pytest

from tests.support import HTML, redirect

FRAME = "<title>{}</title><link href=/a><nav><a href=/b></a><a href=/c></a><a href=/d></a></nav>{}"
BOT = "<title>Just a moment...</title><h1>Just a moment...</h1>"
LOGIN = FRAME.format("Sign in", "<h1>Sign in</h1>")
LINKED = "each: li\nnext: a.next\nfields: {name: .}"
COUNTED = "each: li\nnext: {param: page}\nfields: {name: .}"
API = "each: rows\nnext: {param: page}\nfields: {name: name}"
FIELDS = "fields: {name: h1, price: .price}"


def list_page(number, size=12, note=""):
    rows = "".join(f"<li>{number}.{row}</li>" for row in range(size))
    link = f"<a class=next href=/list?page={number + 1}></a>"
    return FRAME.format("Shop", f"<ul class=rows>{rows}</ul>{note}{link}")


def api_page(number, size, **more):
    rows = [{"name": f"{number}.{row}"} for row in range(size)]
    return 200, {"Content-Type": "application/json"}, json.dumps({"rows": rows, **more}).encode()


def numbered(*pages):
    return {f"/list?page={number}": page for number, page in enumerate(pages, 1)}


# The first page has a pinned row, so that the second looks short.
TWO = list_page(1, 13), list_page(2)
LOST = {
    "404 after a pinned row": (LINKED, numbered(*TWO, (404, HTML, b""))),
    "bot check after a short page": (COUNTED, numbered(list_page(1), list_page(2, 2), BOT)),
    "not found": (LINKED, numbered(*TWO, FRAME.format("Shop", "<h1>Page not found</h1>"))),
    "login in the frame": (LINKED, numbered(*TWO, LOGIN)),
    "first page": (LINKED, numbered(BOT)),
    "followed to a login": (
        "follow: a.next\neach: li\nfields: {name: .}",
        numbered(*TWO, redirect("/login")) | {"/login": LOGIN},
    ),
    "followed by a selector in German": (
        "follow: a.weiter\neach: li\nfields: {name: .}",
        numbered(list_page(1).replace("=next", "=weiter"), BOT),
    ),
    "followed among other links": (
        "follow: a\neach: li\nfields: {name: .}",
        numbered(list_page(1), (503, HTML, b"")),
    ),
    "error status": (API, numbered(api_page(1, 5), api_page(2, 0, status="error"))),
    "fewer than counted": (API, numbered(api_page(1, 5, total_pages=3), api_page(2, 0))),
}


@pytest.mark.parametrize("case", LOST)
def test_a_lost_list_fails_the_first_run(serve, crawl, case):
    rules, pages = LOST[case]
    done = crawl(f"{serve(pages).url}/list?page=1", rules)
    assert (done.status, "FAILED lost_page" in done.log) == (1, True)


def test_a_list_ends_although_each_page_links_to_another(serve, crawl):
    def past_the_end(request):
        return list_page(int(request.path.partition("=")[2]), 0, "No results")

    pages = numbered(list_page(1), list_page(2), list_page(3, 5))
    site = serve(pages | {"/robots.txt": "", "*": past_the_end})
    done = crawl(f"{site.url}/list?page=1", LINKED)
    assert (done.status, len(done.items), len(site.paths)) == (0, 29, 13)


def test_a_record_is_not_made_of_a_notice_but_may_hold_its_words(serve, crawl):
    pages = {
        "/1": BOT,
        "/2": "",
        "/3": redirect("/login"),
        "/4": "<h1>Kettle</h1><p>Temporarily unavailable<footer>Protected by reCAPTCHA</footer>",
        "/5": redirect("/5/teapot"),
        "/5/teapot": "<h1>Teapot</h1>",
        "/login": LOGIN,
    }
    done = crawl(serve(pages).url + "/{1..5}", FIELDS)
    assert (done.values(), "3 of 5 requests failed" in done.log) == (["Kettle", "Teapot"], True)
