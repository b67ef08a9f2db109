"""Install the suite, serve the example bookshop on loopback, and crawl it."""

import subprocess
import sys

from environment import BIN, ROOT, call, install


def main() -> None:
    install("--editable", ".")
    serve = [sys.executable, str(ROOT / "examples" / "serve.py"), "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            command = ["run", "spiders/definitions/bookshop.yaml", server.stdout.readline().strip()]
            print("$ scrapekit", *command, file=sys.stderr, flush=True)
            call(BIN / "scrapekit", *command)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
