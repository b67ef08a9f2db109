import pytest

from tests.support import HTML

OPEN_ENDED = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n"


@pytest.mark.parametrize("tuned", [True, False], ids=["tuned", "stock"])
def test_a_page_that_may_be_cut_off_is_read_and_reported(serve, crawl, tuned):
    site = serve(
        {
            "/cut": OPEN_ENDED + b"<html><h1>a</h1><p",
            "/whole": OPEN_ENDED + b"<html><h1>b</h1></HTML>\n<!-- cached -->",
            "/declared": (200, HTML, b"<html><h1>c</h1>"),
        }
    )
    done = crawl(site.url + "/{cut,whole,declared}", SCRAPEKIT_TUNING=tuned)
    assert (done.status, done.values()) == (0, ["a", "b", "c"])
    assert "skipped 1: the end of a page that may be cut off" in done.log
    assert f"({site.url}/cut)" in done.log
