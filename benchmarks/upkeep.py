"""Times `scrapekit test` on 60 definitions of 5 pages each, and the start of two quick commands.

python benchmarks/upkeep.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scrapekit_suite.core.page import Download
from scrapekit_suite.testing.recording import record_page

DEFINITIONS, PAGES, ROWS, RUNS = 60, 5, 40, 7
SCRAPEKIT = Path(sys.executable).with_name("scrapekit")
RULES = """\
start: https://shop-{number}.example/
each: article.product
fields:
  name: h2
  url: {{css: h2 a, type: url}}
  price: {{css: .price, type: number}}
  in_stock: {{css: .stock, type: exists}}
  tags: {{each: .tag}}
next: a.next
"""
ROW = (
    '<article class="product"><h2><a href="/goods/{0}">Product {0}</a></h2>'
    '<p class="price">${0}.50</p><p class="stock">In stock</p><p>{1}</p>'
    '<ul><li class="tag">kitchen</li><li class="tag">new</li></ul></article>\n'
)
MENU = "".join(f'<li><a href="/shelf/{at}">Shelf {at}</a></li>\n' for at in range(400))


def page(first: int) -> bytes:
    rows = "".join(ROW.format(first + at, "Some words. " * 45) for at in range(ROWS))
    return f'<!doctype html><ul>{MENU}</ul>{rows}<a class="next" href="?from={first}">'.encode()


def seconds(folder: Path, *arguments: str) -> float:
    """The median, after a first run that warms the caches."""
    times = []
    for _ in range(RUNS + 1):
        began = time.perf_counter()
        subprocess.run([SCRAPEKIT, *arguments], cwd=folder, check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(DEFINITIONS):
            definition = folder / f"shop-{number}.yaml"
            definition.write_text(RULES.format(number=number))
            for at in range(PAGES):
                download = Download(page(number + at * ROWS), f"https://shop-{number}.example/{at}")
                record_page(definition, download, {}, {})
        (folder / "page.html").write_bytes(page(0))
        print(f"{DEFINITIONS * PAGES} pages of {len(page(0)) // 1000} KB and {ROWS} items")
        for target, *arguments in (
            (5, "test"),
            (0.3, "check", "shop-0.yaml"),
            (0.3, "extract", "shop-0.yaml", "page.html"),
        ):
            print(f"{arguments[0]:8} {seconds(folder, *arguments):.2f} s (target {target} s)")


if __name__ == "__main__":
    main()
