"""Time whole crawls beside other tools: python benchmarks/crawls.py WORKLOAD [PEER ...]

Whole processes, interleaved, median wall time. Every contender must give the same items. Each
peer's environment is made on first use.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from serving import HERE, build_site, serve_folder

BIN = Path(sys.executable).parent
# Each has an environment of its own: Crawlee brings pydantic, which would slow Scrapy's start.
PEERS = {
    "scrapy": ("scrapy_idiomatic.py", ["scrapy>=2.20"]),
    "tuned": ("scrapy_tuned.py", ["scrapy>=2.20", "uvloop"]),
    "crawlee": ("crawlee_parsel.py", ["crawlee[parsel]"]),
    "scrapling": ("scrapling_spider.py", ["scrapling[fetchers]", "uvloop"]),
    "floor": ("floor.py", ["aiohttp", "selectolax", "orjson", "uvloop"]),
    "playwright": ("scrapy_playwright_stock.py", ["scrapy-playwright", "XStatic-jQuery<4"]),
}
# The suite itself, with one more setting. NEW is a path that no earlier run has used.
VARIANTS = {"jobdir": "JOBDIR=NEW", "sqlite": "SCRAPEKIT_DATABASE_URL=sqlite:///NEW"}
# The site, its size, the definition, and more settings.
WORKLOADS = {
    "docs": ("docs", 1, "docs.yaml", []),
    "docs10": ("docs", 10, "docs.yaml", []),
    "cspider": ("docs", 1, "docs.py", []),
    "shop": ("shop", 3000, "shop.yaml", []),
    "shop10": ("shop", 30000, "shop.yaml", []),
    "shop-proxy": ("shop", 3000, "shop.yaml", []),
    "shop-typed": ("shop", 3000, "shop-typed.yaml", []),
    "shop-expr": ("shop", 3000, "shop-expr.yaml", []),
    "skrapr": ("shop", 240, "shop.skrapr.json", []),
    "skrapr-lean": ("shop", 240, "shop.skrapr.json", ["SCRAPEKIT_RENDER=lean"]),
    "zscrape": ("shop", 240, "shop.js", []),
}
FULL_SPEED = ["CONCURRENT_REQUESTS=32", "CONCURRENT_REQUESTS_PER_DOMAIN=32", "ROBOTSTXT_OBEY=False"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def peer_python(name):
    home = Path(tempfile.gettempdir(), "scrapekit-peers", name)
    if not (home / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        subprocess.run([home / "bin/pip", "install", "-q", *PEERS[name][1]], check=True)
        (home / "ready").touch()
    return home / "bin/python"


def commands_for(workload, size, peers, origin, start):
    """Each contender's command, to which the output file is added."""
    kind, _, name, settings = WORKLOADS[workload]
    definition, url = HERE / "workloads" / name, origin + start
    # A ZScrape parser follows no links, so it is given every product.
    urls = f"{origin}/product/{{1..{size}}}.html" if name.endswith(".js") else url
    options = (word for pair in FULL_SPEED + settings for word in ("-s", pair))
    shared = ["-a", f"url={urls}", *options, "-O"]
    crawl = [BIN / "scrapy", "crawl", "suite", "-a", f"definition={definition}"]
    commands = {
        "scrapy crawl": [*crawl, *shared],
        "scrapekit run": [BIN / "scrapekit", "run", definition, *shared],
    }
    for name in peers:
        if name == "run()":
            given = {"url": urls}, dict(pair.split("=") for pair in FULL_SPEED + settings)
            commands[name] = [
                sys.executable,
                HERE / "with_run.py",
                definition,
                *map(json.dumps, given),
            ]
        elif name in VARIANTS:
            commands[name] = [*crawl, "-s", VARIANTS[name], *shared]
        else:
            commands[name] = [peer_python(name), HERE / "peers" / PEERS[name][0], kind, url]
    return commands


def anew(command, folder):
    return [str(word).replace("NEW", f"{folder}/{uuid4().hex}") for word in command]


class Usage(NamedTuple):
    """What a process took: wall seconds, peak memory, and processor seconds with its children."""

    seconds: float
    megabytes: float
    processor: float


def measure(command, folder=HERE.parent, **more_env):
    env = {**os.environ, "TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": "", **more_env}
    began = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=env, **QUIET)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    seconds = time.perf_counter() - began
    return Usage(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def comparable(path):
    """Contenders space text differently, and write nothing as null or as an empty text."""

    def squeeze(value):
        if isinstance(value, list):
            return list(map(squeeze, value))
        return "".join(str(value or "").split())

    items = map(json.loads, path.read_bytes().splitlines())
    return sorted(json.dumps({k: squeeze(v) for k, v in sorted(item.items())}) for item in items)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument(
        "peers", nargs="*", metavar="PEER", help=", ".join([*PEERS, *VARIANTS, "run()"])
    )
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, help="products, or copies of the manual")
    options = parser.parse_intermixed_args()
    kind, size, *_ = WORKLOADS[options.workload]
    size = options.size or size

    with tempfile.TemporaryDirectory() as temp:
        folder, start = build_site(kind, size, Path(temp, "site"), options.seed)
        with serve_folder(folder) as origin:
            commands = commands_for(options.workload, size, options.peers, origin, start)
            files = {name: Path(temp, f"{index}.jsonl") for index, name in enumerate(commands)}
            # The benchmark's runs are kept out of the user's history.
            env = {"XDG_STATE_HOME": temp}
            if options.workload == "shop-proxy":
                # nginx also takes requests in a proxy's form, so it is the proxy of its own site.
                env |= {"http_proxy": origin, "no_proxy": "", "NO_PROXY": ""}
            rounds = [
                {
                    name: measure([*anew(command, temp), files[name]], **env)
                    for name, command in commands.items()
                }
                for _ in range(options.runs)
            ]
        items = {name: comparable(path) for name, path in files.items()}

    seconds = {name: statistics.median(one[name].seconds for one in rounds) for name in commands}
    for name in commands:
        if not items[name] or items[name] != items["scrapy crawl"]:
            sys.exit(f"{name} gave different items")
        peak = max(one[name].megabytes for one in rounds)
        ratio = seconds[name] / seconds["scrapy crawl"]
        print(
            f"{name:14}{len(items[name]):7} items{seconds[name]:7.2f} s{ratio:6.2f}x{peak:5.0f} MB"
        )


if __name__ == "__main__":
    main()
