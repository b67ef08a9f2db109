"""The reader of responses. tests/speedups/test_download.py compares it with Scrapy's."""

import asyncio
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite.speedups.connections import Connection, Origin
from scrapekit_suite.speedups.http1 import read_body, read_head

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
parts = st.lists(st.binary(min_size=1), max_size=5)


def read(wire, packet_size=2**30):
    """Return the head and the body of the bytes, which arrive in packets of that size."""

    async def deliver(connection):
        for start in range(0, len(wire), packet_size):
            connection.data_received(wire[start : start + packet_size])
            await asyncio.sleep(0)
        connection.connection_lost(None)

    async def receive():
        connection = Connection(Origin("example.com", 80, False), "127.0.0.1")
        server = asyncio.create_task(deliver(connection))
        try:
            head = await read_head(connection)
            return head, b"".join([data async for data in read_body(connection, head)])
        finally:
            await server

    return asyncio.run(receive())


def framed(chunks, is_chunked):
    if is_chunked:
        return CHUNKED + b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in [*chunks, b""])
    body = b"".join(chunks)
    return OK + b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


@given(parts, st.booleans(), st.integers(1, 50), st.binary())
def test_the_body_is_the_same_however_it_arrives(chunks, is_chunked, packet_size, surplus):
    assert read(framed(chunks, is_chunked) + surplus, packet_size)[1] == b"".join(chunks)


@given(parts, st.booleans(), st.data())
def test_a_response_that_is_cut_anywhere_is_an_error(chunks, is_chunked, data):
    wire = framed(chunks, is_chunked)
    with pytest.raises(EOFError):
        read(wire[: data.draw(st.integers(0, len(wire) - 1))])


@given(st.sampled_from([b"", OK, CHUNKED, OK + b"Content-Length:"]), st.binary())
def test_any_bytes_are_read_or_refused(start, rest):
    with suppress(EOFError, ValueError):
        assert read(start + rest + b"\r\n\r\n")[1] in start + rest + b"\r\n\r\n"


@pytest.mark.parametrize("headers", [b"X: " + b"a" * 70_000, b"X: a\r\n" * 300_000], ids=len)
def test_endless_headers_are_refused(headers):
    with pytest.raises(ValueError, match="than"):
        read(OK + headers + b"\r\n\r\n")


def test_a_long_header_and_a_padded_chunk_size_are_read_though_scrapy_refuses_them():
    head, body = read(CHUNKED[:-2] + b"X: " + b"a" * 60_000 + b"\r\n\r\n1  \r\na\r\n0\r\n\r\n")
    assert (len(head.headers["X"]), body) == (60_000, b"a")
