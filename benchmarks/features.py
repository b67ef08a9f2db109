"""Time each feature through each interface, at two sizes: python benchmarks/features.py [ROW ...]

The larger site has ten times the pages, of 50 records each. Figures are processor seconds of the
whole process with its children, so other work on the machine changes them little. The last column
is the mean cost of one more item. `changes` and `refresh` are of a second run.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from crawls import BIN, FULL_SPEED, measure
from serving import HERE, serve_folder

RECORDS = 50
TABLE = "each: {table: table}\nfields: {name: {column: Name}, price: {column: Price, type: number}}"
ROWS_OF_PAGE = "each: tbody tr\nkey: name\nfields:\n  name: th\n"
PLAIN = ROWS_OF_PAGE + "  price: td.price\n  about: td.about"
EXPRESSIONS = (
    ROWS_OF_PAGE + "  price: {css: td.price, expr: round(number(value) * 100)}\n"
    "  about: {css: td.about, expr: value.lower()}\nwhere: price > 0"
)
# The kind of page, the crawl file, and more settings.
ROWS = {
    "plain": ("html", PLAIN, {}),
    "table": ("html", TABLE, {}),
    "CSV": ("csv", TABLE, {}),
    "Markdown": ("html", ROWS_OF_PAGE + "  about: {css: td.about, type: markdown}", {}),
    "expressions": ("html", EXPRESSIONS, {}),
    "changes": ("html", PLAIN, {"SCRAPEKIT_CHANGES": "{folder}/changes.jsonl"}),
    "refresh": ("html", PLAIN + "\nrefresh: 7d", {}),
    "job": ("html", PLAIN, {"JOBDIR": "{folder}/job"}),
    "SQLite": ("html", PLAIN, {"SCRAPEKIT_DATABASE_URL": "sqlite:///{folder}/items.db"}),
}
RUN_TWICE = ("changes", "refresh")
INTERFACES = ("scrapy crawl", "scrapekit run", "run()")


def build_site(folder, pages):
    folder.mkdir()
    about = 'A <b>sturdy</b> box with <a href="/care">a guide to its care</a>.'
    for page in range(pages):
        records = [(f"Box {page}.{row}", f"{row + 1}.50") for row in range(RECORDS)]
        lines = "".join(f"{name},{price},A sturdy box\n" for name, price in records)
        (folder / f"{page}.csv").write_text(f"Name,Price,About\n{lines}")
        rows = "".join(
            f"<tr><th>{name}<td class=price>{price}<td class=about>{about}"
            for name, price in records
        )
        head = "<thead><tr><th>Name<th>Price<th>About"
        (folder / f"{page}.html").write_text(f"<html><table>{head}<tbody>{rows}</table></html>")


def processor_seconds(row, interface, origin, pages, folder):
    suffix, rules, more = ROWS[row]
    definition, out = folder / "site.yaml", folder / "items.jsonl"
    definition.write_text(f"start: '{origin}/{{0..{pages - 1}}}.{suffix}'\n{rules}\n")
    settings = dict(pair.split("=") for pair in FULL_SPEED)
    settings |= {name: value.format(folder=folder) for name, value in more.items()}
    options = [word for pair in settings.items() for word in ("-s", "=".join(pair))]
    crawl = [BIN / "scrapy", "crawl", "suite", "-a", f"definition={definition}"]
    command = {
        "scrapy crawl": [*crawl, *options, "-O", out],
        "scrapekit run": [BIN / "scrapekit", "run", definition, *options, "-O", out],
        "run()": [
            sys.executable,
            HERE / "with_run.py",
            definition,
            "{}",
            json.dumps(settings),
            out,
        ],
    }[interface]
    for _ in range(2 if row in RUN_TWICE else 1):
        usage = measure(command, HERE.parent, XDG_STATE_HOME=str(folder))
    if len(out.read_bytes().splitlines()) != pages * RECORDS:
        sys.exit(f"{row} through {interface} gave the wrong number of items")
    return usage.processor


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--pages", type=int, default=40, help="of the smaller site")
    parser.add_argument("--interface", choices=INTERFACES, action="append")
    options = parser.parse_intermixed_args()
    small, large = options.pages, 10 * options.pages
    interfaces = options.interface or INTERFACES
    with tempfile.TemporaryDirectory() as temp:
        build_site(Path(temp, "site"), large)
        with serve_folder(Path(temp, "site")) as origin:
            print(f"{small * RECORDS:,} and {large * RECORDS:,} items", *interfaces, sep=" | ")
            for row in options.rows or ROWS:
                cells, growths = [], []
                for interface in interfaces:
                    few, many = (
                        processor_seconds(row, interface, origin, pages, new_folder(temp))
                        for pages in (small, large)
                    )
                    cells.append(f"{few:.2f}, {many:.2f}")
                    growths.append((many - few) / ((large - small) * RECORDS))
                mean = sum(growths) / len(growths)
                print(row, *cells, f"{mean * 1e6:.0f} µs", sep=" | ", flush=True)


def new_folder(parent):
    return Path(tempfile.mkdtemp(dir=parent))


if __name__ == "__main__":
    main()
