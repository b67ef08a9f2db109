import gzip
import io
import zlib
from contextlib import suppress

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.exceptions import DecompressionError

from scrapekit_suite.exceptions import TooLargeError
from scrapekit_suite.middlewares.compression import CompressionMiddleware, zstd
from tests.support import HTML

ROWS = "each: h1\nfields: {name: .}"
PAGE = "".join(f"<h1>{number * 7919}</h1>" for number in range(500)).encode()


def named_gzip(content):
    with gzip.GzipFile("page.html", "wb", fileobj=(packed := io.BytesIO())) as file:
        file.write(content)
    return packed.getvalue()


FORMS = {
    "gzip": ("gzip", gzip.compress),
    "gzip with a name": ("x-gzip", named_gzip),
    "deflate": ("deflate", zlib.compress),
    "bare deflate": ("deflate", lambda content: zlib.compress(content, wbits=-15)),
    "br": ("br", brotli.compress),
    "zstd": ("zstd", zstd.compress),
}
every_form = pytest.mark.parametrize(("encoding", "pack"), FORMS.values(), ids=FORMS)


def decode(body, encoding, max_size=0):
    return CompressionMiddleware.decode(None, body, encoding, max_size)


def packed(body, encoding):
    return 200, {**HTML, "Content-Encoding": encoding}, body


@every_form
def test_a_stream_that_is_cut_anywhere_is_whole_or_an_error(encoding, pack):
    whole = pack(PAGE)
    assert decode(whole, encoding) == PAGE
    for length in range(1, len(whole)):
        with suppress(DecompressionError):
            assert decode(whole[:length], encoding) == PAGE
            assert length >= len(whole) - 8  # only its trailer is missing


@every_form
@given(content=st.binary(min_size=1), times=st.integers(1, 2000))
def test_a_body_may_be_as_large_as_the_limit_and_no_larger(encoding, pack, content, times):
    content *= times + 1
    assert decode(pack(content), encoding, len(content)) == content
    with pytest.raises(TooLargeError):
        decode(pack(content), encoding, len(content) - 1)


@every_form
@given(rest=st.binary(), kept=st.integers(0, 20))
def test_any_bytes_are_unpacked_or_refused(encoding, pack, rest, kept):
    with suppress(DecompressionError, TooLargeError):
        assert len(decode(pack(PAGE)[:kept] + rest, encoding, 10_000)) <= 10_000


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", gzip.compress(PAGE)[:-8]),
        ("gzip", gzip.compress(PAGE) + b"\n"),
        ("gzip", gzip.compress(PAGE[:99]) + gzip.compress(PAGE[99:])),
        ("deflate", zlib.compress(PAGE)[:-4]),
        ("deflate", zlib.compress(PAGE) + b"\n"),
        ("zstd", zstd.compress(PAGE[:99]) + zstd.compress(PAGE[99:])),
    ],
    ids=["no trailer", "more after it", "two members", "no checksum", "newline", "two frames"],
)
def test_untidy_streams_that_hold_the_whole_page_are_read(encoding, body):
    assert decode(body, encoding) == PAGE


@pytest.mark.parametrize("kept", [1, 5, 50])
@pytest.mark.parametrize("encoding", ["gzip", "zstd"])
def test_a_later_member_that_is_cut_is_an_error(encoding, kept):
    whole = FORMS[encoding][1](PAGE)
    with pytest.raises(DecompressionError):
        decode(whole + whole[:kept], encoding)


@pytest.mark.parametrize("encoding", ["gzip", "deflate", "br", "zstd"])
def test_a_cut_page_is_asked_for_again(serve, crawl_here, encoding):
    whole = FORMS[encoding][1](PAGE)
    bodies = [whole, whole[: len(whole) // 2]]
    site = serve({"/": lambda _: packed(bodies.pop(), encoding.upper())})
    assert len(crawl_here(site.url, ROWS).items) == 500


def test_a_page_that_is_always_cut_fails(serve, crawl):
    done = crawl(serve({"/": packed(gzip.compress(PAGE)[:900], "gzip")}).url, ROWS)
    assert (done.status, done.items) == (1, [])


@pytest.mark.parametrize("encoding", [None, "gzip"])
def test_a_sitemap_may_be_larger_than_a_page(serve, crawl_here, encoding):
    site = serve({"/page": "<h1>a</h1>"})
    entry = f"<url><loc>{site.url}/page</loc><!--{'x' * 2**20}--></url>"
    body = f"<urlset>{entry * 51}</urlset>".encode()
    site.pages["/map"] = packed(gzip.compress(body, 1), encoding) if encoding else (200, {}, body)
    start = {"sitemap": site.url + "/map"}
    assert crawl_here(start).items == [{"name": "a"}]
    limited = crawl_here(start, DOWNLOAD_MAXSIZE=2**20)
    assert list(limited.health.failed.reasons) == ["larger than DOWNLOAD_MAXSIZE"]
