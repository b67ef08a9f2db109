import gzip

import pytest

from tests.support import HTML

ROWS = "each: h1\nfields: {name: .}"
PAGE = "".join(f"<h1>{number * 7919}</h1>" for number in range(500)).encode()
WHOLE = gzip.compress(PAGE)
CUT = WHOLE[: len(WHOLE) // 2]


def packed(body):
    return 200, {**HTML, "Content-Encoding": "gzip"}, body


def test_a_cut_page_is_asked_for_again(serve, crawl):
    bodies = [WHOLE, CUT]
    done = crawl(serve({"/": lambda _: packed(bodies.pop())}).url, ROWS)
    assert (done.status, len(done.items)) == (0, 500)


def test_a_page_that_is_always_cut_fails(serve, crawl):
    done = crawl(serve({"/": packed(CUT)}).url, ROWS)
    assert (done.status, done.items) == (1, [])


@pytest.mark.parametrize(
    "body",
    [WHOLE[:-8], WHOLE + b"\n", gzip.compress(PAGE[:99]) + gzip.compress(PAGE[99:])],
    ids=["no ending", "more after it", "two members"],
)
def test_untidy_streams_that_hold_the_whole_page_are_read(serve, crawl, body):
    assert len(crawl(serve({"/": packed(body)}).url, ROWS).items) == 500
