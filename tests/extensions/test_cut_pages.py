import pytest

from scrapekit_suite.core.cut_pages import is_cut_off
from tests.support import HTML

OPEN_ENDED = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n"


@pytest.mark.parametrize("tuned", [True, False], ids=["tuned", "stock"])
def test_a_page_that_may_be_cut_off_is_read_and_reported(serve, crawl, tuned):
    site = serve(
        {
            "/cut": OPEN_ENDED + b"<html><h1>a</h1><p>",
            "/whole": OPEN_ENDED + b"<html><h1>b</h1></HTML>\n<!-- cached -->",
            "/declared": (200, HTML, b"<html><h1>c</h1>"),
        }
    )
    done = crawl(site.url + "/{cut,whole,declared}", SCRAPEKIT_TUNING=tuned)
    assert (done.status, done.values()) == (0, ["a", "b", "c"])
    assert "skipped 1: the end of a page that may be cut off" in done.log
    assert f"({site.url}/cut)" in done.log


@pytest.mark.parametrize("tuned", [True, False], ids=["tuned", "stock"])
def test_a_page_that_is_cut_off_fails_the_run_until_a_job_has_it_whole(serve, crawl, tuned):
    site = serve({"/": OPEN_ENDED + b"<html><head></head><ul><li>a</li>"})
    rules, settings = "each: li\nfields: {name: .}", {"SCRAPEKIT_TUNING": tuned, "JOBDIR": "job"}
    done = crawl(site.url, rules, **settings)
    assert (done.status, "FAILED lost_page" in done.log) == (1, True)
    site.pages["/"] += b"<li>b</li></ul></html>"
    done = crawl(site.url, rules, **settings)
    assert (done.status, done.values()) == (0, ["a", "b"])


@pytest.mark.parametrize(
    ("body", "is_cut"),
    [
        (b"<h1>a</h1><", True),
        (b"<h1>a</h1></di", True),
        (b"<head></head><DIV class=a><p>Some wor", True),
        (b"<head></head><div><p>a</div>", False),
        (b"<head></head><div><p>a</body>", False),
        (b"<table><tr><td>a", False),
        (b"<h1>a</h1><script>if (a > b) {", True),
        (b"<h1>a</h1><!-- <p>", True),
        (b"<head></head><script>w('</body>')</script><div>a", True),
        (b"<head></head><p>a<script>w('<div>' + '<script ')</script>", False),
        (b"<head></head><!-- <table> --><textarea><ul></textarea>", False),
        (b"<head></head><div>a</div\n>", False),
        pytest.param(b"<head></head><div>a</html>" + b"<p>debug" * 999, False, id="a long tail"),
        (b"<p>1 < 2", False),
        (b"", False),
    ],
)
def test_what_shows_a_cut(body, is_cut):
    assert is_cut_off(body) == is_cut
