"""Install the suite, serve the example bookshop on loopback, draft a definition and run it."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from environment import BIN, ROOT, install


def scrapekit(folder: str, *arguments: str) -> None:
    """Show a command, run it, and stop at its failure."""
    print("\n$ scrapekit", *arguments, file=sys.stderr, flush=True)
    if status := subprocess.call([BIN / "scrapekit", *arguments], cwd=folder):
        sys.exit(status)


def draft_and_run(folder: str, shop_url: str) -> None:
    scrapekit(folder, "draft", f"{shop_url}/catalogue/", "-o", "books.yaml")
    definition = Path(folder, "books.yaml").read_text()
    print("\n$ cat books.yaml", definition, sep="\n", end="", file=sys.stderr)
    # The file is thrown away, so it should not stay in `scrapekit status`.
    scrapekit(folder, "run", "books.yaml", "-s", "SCRAPEKIT_HISTORY=off")


def main() -> None:
    install("--editable", ".")
    serve = [sys.executable, str(ROOT / "examples" / "serve.py"), "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            with TemporaryDirectory() as folder:
                draft_and_run(folder, server.stdout.readline().strip())
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
