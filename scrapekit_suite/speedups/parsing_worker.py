"""The helper process: it reads pages with its own copy of a definition, and imports no Scrapy."""

import pickle
import signal
import socket
import struct
import sys
from typing import Any

from scrapekit_suite.core.model import Definition, Found
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.visit import START_STEP, Visit

LENGTH = struct.Struct("!Q")
# What a page gave but its plain links, and then those as URL and depth.
Sorted = tuple[list[Found], list[tuple[str, int]]]
_LINK = Visit("")[3:]


def main() -> None:
    # Ctrl-C reaches the whole process group. The crawl winds down, and then hangs up on us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    crawl = socket.socket(fileno=int(sys.argv[1]))
    incoming = crawl.makefile("rb", buffering=2**20)
    try:
        definition: Definition = pickle.load(incoming)()
        crawl.sendall(_framed("ready"))
        while True:
            crawl.sendall(_answer(definition, pickle.load(incoming)))
    except (EOFError, OSError, pickle.UnpicklingError):
        pass  # the crawl has gone, perhaps half way through a page


def _answer(definition: Definition, download: Download) -> bytes:
    try:
        return _framed(_sorted(definition.read(download.page())))
    except Exception:
        # The crawl reads this page again itself, and so reports the fault in the one usual way.
        return _framed(None)


def _sorted(results: list[Found]) -> Sorted:
    """Most links have been seen before, and as bare pairs they cost the crawl far less to drop."""
    others, links = [], []
    for found in results:
        if type(found) is Visit and found[3:] == _LINK and found.step == START_STEP:
            links.append((found.url, found.depth))
        else:
            others.append(found)
    return others, links


def _framed(message: Any) -> bytes:
    data = pickle.dumps(message)
    return LENGTH.pack(len(data)) + data


if __name__ == "__main__":
    main()
