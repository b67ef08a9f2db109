"""Install the suite, serve the example bookshop on loopback, and crawl it."""

import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from environment import BIN, ROOT, call, install


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def main() -> None:
    install("--editable", ".")
    handler = partial(QuietHandler, directory=str(ROOT / "examples" / "bookshop"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        command = ["run", "spiders/definitions/bookshop.yaml", url]
        print("$ scrapekit", *command, file=sys.stderr, flush=True)
        try:
            call(BIN / "scrapekit", *command)
        finally:
            server.shutdown()


if __name__ == "__main__":
    main()
