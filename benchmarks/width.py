"""Time every language and output through every interface: python benchmarks/width.py

The pages are those of Debian's python3.11-doc: every tenth, all of them, and all of them over TLS
with gzip and 50 ms of latency. `--corners` times one huge page, one huge table and one long crawl
instead, each beside one a tenth of its size. Figures are wall seconds of whole processes, with peak
megabytes for the corners.
"""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from subprocess import CalledProcessError
from uuid import uuid4

import trustme
from crawls import BIN, FULL_SPEED, measure
from serving import HERE, delayed, serve_folder

sys.path.append(str(HERE.parent))
from tests.jobs.support import Redis

PYTHON_MANUAL = Path("/usr/share/doc/python3.11/html")
# Each row's kind of definition, and its feed or other settings. {new} is a name not used before.
ROWS = {
    "crawl file": ("yaml", "jsonl", {}),
    "ScrapeKit": ("sk", "jsonl", {"SCRAPEKIT_MAX_RULES": 10**7}),
    "data_def": ("json", "jsonl", {}),
    "CSpider": ("py", "jsonl", {}),
    "ZScrape": ("js", "jsonl", {}),
    # Chromium does not read SSL_CERT_FILE.
    "Skrapr": ("skrapr.json", "jsonl", {"DOWNLOAD_VERIFY_CERTIFICATES": False}),
    "CSV": ("yaml", "csv", {}),
    "Parquet": ("yaml", "parquet", {}),
    "XLSX": ("yaml", "xlsx", {}),
    "SQLite": ("yaml", None, {"SCRAPEKIT_DATABASE_URL": "sqlite:///{work}/{new}.db"}),
    "JOBDIR": ("yaml", "jsonl", {"JOBDIR": "{work}/{new}"}),
    "worker": ("yaml", "jsonl", {"SCRAPEKIT_REDIS_URL": "{redis}", "SCRAPEKIT_RUN": "{new}"}),
}
INTERFACES = ("scrapy crawl", "scrapekit run", "Python")


class Bench:
    def __init__(self, work, redis):
        self.work, self.redis = work, redis
        self.authority = trustme.CA()
        self.authority.cert_pem.write_to_path(work / "authority.pem")

    def time(self, row, interface, workload, args):
        suffix, feed, more = ROWS[row]
        names = {"work": self.work, "redis": self.redis.url, "new": uuid4().hex}
        settings = dict(pair.split("=") for pair in FULL_SPEED)
        settings |= {name: str(value).format(**names) for name, value in more.items()}
        definition = str(HERE / f"workloads/width/{workload}.{suffix}")
        file = f"{self.work}/items.{feed}"
        options = [word for pair in args.items() for word in ("-a", "=".join(pair))]
        options += [word for pair in settings.items() for word in ("-s", "=".join(pair))]
        options += ["-O", file] if feed else []
        settings["FEEDS"] = {file: {"mode": "overwrite", "format": feed}} if feed else {}
        given = map(json.dumps, ({**args, "definition": definition}, settings))
        command = {
            "scrapy crawl": [
                BIN / "scrapy",
                "crawl",
                "suite",
                "-a",
                f"definition={definition}",
                *options,
            ],
            "scrapekit run": [BIN / "scrapekit", "run", definition, *options],
            "Python": [sys.executable, HERE / "from_python.py", *given],
        }[interface]
        authority = str(self.work / "authority.pem")
        return measure(command, SSL_CERT_FILE=authority, XDG_STATE_HOME=str(self.work))


def time_manual(bench, rows):
    pages = sorted(str(path.relative_to(PYTHON_MANUAL)) for path in PYTHON_MANUAL.rglob("*.html"))
    if not pages:
        sys.exit(f"{PYTHON_MANUAL} has no pages: install python3.11-doc")
    certificate = bench.work / "site.pem"
    bench.authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        certificate
    )

    def urls(name, origin, paths):
        (bench.work / name).write_text("".join(f"{origin}/{path}\n" for path in paths))
        return {"url_file": str(bench.work / name)}

    with ExitStack() as servers:
        near = servers.enter_context(serve_folder(PYTHON_MANUAL))
        secure = servers.enter_context(serve_folder(PYTHON_MANUAL, certificate))
        far = servers.enter_context(delayed(secure, 0.05))
        sizes = urls("small", near, pages[::10]), urls("large", near, pages)
        print(f"{len(pages[::10])} pages, {len(pages)} pages:", *INTERFACES, "TLS", sep=" | ")
        for row in rows:
            cells = [
                ", ".join(f"{bench.time(row, interface, 'page', args)[0]:.2f}" for args in sizes)
                for interface in INTERFACES
            ]
            remote = bench.time(row, INTERFACES[0], "page", urls("far", far, pages))[0]
            print(row, *cells, f"{remote:.2f}", sep=" | ", flush=True)


def build_corners(folder):
    def write(name, body):
        head = '<head><meta charset="utf-8"><title>A page</title></head>'
        (folder / name).write_text(f"<html>{head}<body>{body}</body></html>")

    section = "<h2>A heading</h2>" + "<p>Some <b>words</b> and <a href=#x>a link</a>.</p>" * 17
    for tenths in 1, 10:
        write(f"page{tenths}.html", section * (2 * 10**6 * tenths // len(section)))
        rows = (
            "<tr>" + "".join(f"<td>cell {row}.{column}</td>" for column in range(8)) + "</tr>"
            for row in range(5000 * tenths)
        )
        write(f"table{tenths}.html", f"<table>{''.join(rows)}</table>")
    write("small.html", section)


def time_corners(bench, rows):
    (folder := bench.work / "site").mkdir()
    # In another process, or each crawl's peak memory would begin at this one's.
    with ProcessPoolExecutor(1) as builder:
        builder.submit(build_corners, folder).result()

    def corner(row, workload, url):
        try:
            seconds, peak, _ = bench.time(row, INTERFACES[0], workload, {"url": url})
        except CalledProcessError:
            return "fails"
        return f"{seconds:.1f} s {peak:.0f} MB"

    with serve_folder(folder) as origin:
        corners = {
            "2 MB, 20 MB page": ("page", "page1.html", "page10.html"),
            "5,000, 50,000 rows": ("table", "table1.html", "table10.html"),
            "10,000, 100,000 pages": ("page", "small.html?{1..10000}", "small.html?{1..100000}"),
        }
        print("", *corners, sep=" | ")
        for row in rows:
            cells = []
            # A browser would take an hour over the long crawl: memory.py watches it instead.
            for workload, *paths in list(corners.values())[
                : 2 if row in ("Skrapr", "ZScrape") else 3
            ]:
                cells.append(", ".join(corner(row, workload, f"{origin}/{path}") for path in paths))
            print(row, *cells, sep=" | ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--corners", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp:
        redis = Redis(temp).start()
        try:
            run = time_corners if options.corners else time_manual
            run(Bench(Path(temp), redis), options.rows or ROWS)
        finally:
            redis.kill()


if __name__ == "__main__":
    main()
