"""The helper process: it reads pages with its own copy of a definition, and imports no Scrapy."""

import pickle
import signal
import socket
import struct
import sys
from typing import Any

from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.page import Download

LENGTH = struct.Struct("!Q")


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
    except (EOFError, OSError):
        pass


def _answer(definition: Definition, download: Download) -> bytes:
    try:
        return _framed(definition.read(download.page()))
    except Exception:
        # The crawl reads this page again itself, and so reports the fault in the one usual way.
        return _framed(None)


def _framed(message: Any) -> bytes:
    data = pickle.dumps(message)
    return LENGTH.pack(len(data)) + data


if __name__ == "__main__":
    main()
