"""Time polite crawls of a slow site: python benchmarks/polite.py WORKLOAD [PEER ...]

The suite has its default settings. Every contender obeys robots.txt, may have 4 requests open to a
host, and must give the same items.

paged    a JSON API, by a counter
hosts    many hosts with 8 pages each
nightly  a second crawl of a sitemap's products, after 2% of them have changed
"""

import argparse
import sys
import tempfile
from pathlib import Path

from crawls import BIN, comparable, measure, peer_python
from serving import HERE
from slow_site import SlowSite

# Pages, hosts and products.
SIZES = {"paged": 100, "hosts": 120, "nightly": 600}
MOST_OPEN = 4
# The environment, the script, and how many requests it may have open in all.
PEERS = {
    "scrapy": ("scrapy", "scrapy_polite.py", 16),
    "scrapy-128": ("scrapy", "scrapy_polite.py", 128),
    "scrapling": ("scrapling", "scrapling_polite.py", 128),
    "crawlee": ("crawlee", "crawlee_polite.py", 128),
}
STARTS = {"paged": "/api?page=1", "nightly": "/sitemap.xml"}


def command_for(name, workload, urls, folder):
    """A contender's command. It writes `items.jsonl` in its folder, and keeps its state there."""
    out = folder / "items.jsonl"
    if name in PEERS:
        environment, script, total = PEERS[name]
        return [peer_python(environment), HERE / "peers" / script, workload, urls, str(total), out]
    starts = {
        "paged": f"url_file={urls}",
        "hosts": f"url_file={urls}",
        "nightly": f"sitemap={urls.read_text()}",
    }
    definition = HERE / "workloads" / f"{workload}.yaml"
    return [BIN / "scrapekit", "run", definition, "-a", starts[workload], "-O", out]


def time_crawl(site, command, folder):
    """Return the wall seconds, the number of requests and the items."""
    site.requests = site.most_open = 0
    seconds = measure(command, folder, XDG_STATE_HOME=str(folder)).seconds
    if site.most_open > MOST_OPEN:
        sys.exit(f"{folder.name} had {site.most_open} requests open to one host")
    return seconds, site.requests, comparable(folder / "items.jsonl")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workload", choices=SIZES)
    parser.add_argument("peers", nargs="*", metavar="PEER", help=", ".join(PEERS))
    parser.add_argument("--size", type=int)
    options = parser.parse_intermixed_args()
    workload = options.workload
    size = options.size or SIZES[workload]
    site = SlowSite(size, hosts=size if workload == "hosts" else 0).start()

    results = {}
    with tempfile.TemporaryDirectory() as temp:
        urls = Path(temp, "urls.txt")
        urls.write_text("\n".join(site.home_pages or [site.origin + STARTS[workload]]))
        for name in "suite", *options.peers:
            folder = Path(temp, name)
            folder.mkdir()
            command = command_for(name, workload, urls, folder)
            # Scrapling and Crawlee keep nothing from one night to the next.
            if workload == "nightly" and name not in ("scrapling", "crawlee"):
                site.is_second_night = False
                time_crawl(site, command, folder)
            site.is_second_night = True
            results[name] = time_crawl(site, command, folder)

    our_seconds, _, our_items = results["suite"]
    for name, (seconds, requests, items) in results.items():
        if not items or items != our_items:
            sys.exit(f"{name} gave different items")
        figures = f"{seconds:7.2f} s{seconds / our_seconds:6.2f}x{requests:6} requests"
        print(f"{name:14}{len(items):7} items{figures}")


if __name__ == "__main__":
    main()
