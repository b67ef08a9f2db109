"""How workers scale, and what a page costs Redis: python benchmarks/workers.py

The site is the shop, with 200 ms of latency. Each worker has 8 requests at once.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from crawls import BIN
from serving import HERE, build_site, delayed, serve_folder

sys.path.append(str(HERE.parent))
from tests.jobs.support import Redis

SETTINGS = ["CONCURRENT_REQUESTS=8", "CONCURRENT_REQUESTS_PER_DOMAIN=64", "ROBOTSTXT_OBEY=False"]
SETTINGS.append("SCRAPEKIT_HISTORY=off")


def crawl(count, url, server, file):
    """Return the seconds until the last worker has ended."""
    settings = [*SETTINGS, f"SCRAPEKIT_REDIS_URL={server.url}", f"SCRAPEKIT_RUN=by-{count}"]
    command = [BIN / "scrapy", "crawl", "suite", "-a", f"url={url}"]
    command += ["-a", f"definition={HERE}/workloads/shop.yaml"]
    command += [word for setting in settings for word in ("-s", setting)]
    began = time.perf_counter()
    workers = [
        subprocess.Popen(
            command + ["-O", file] * (number == 0), cwd=HERE.parent, stderr=subprocess.DEVNULL
        )
        for number in range(count)
    ]
    if any([worker.wait() for worker in workers]):  # noqa: C419
        sys.exit("a worker failed")
    return time.perf_counter() - began


def processor_seconds(client):
    used = client.info("cpu")
    return used["used_cpu_sys"] + used["used_cpu_user"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=1500)
    products = parser.parse_args().products
    with tempfile.TemporaryDirectory() as temp:
        site, start = build_site("shop", products, Path(temp, "site"), 1)
        server, file, seconds = Redis(temp).start(), Path(temp, "items.jsonl"), {}
        try:
            with serve_folder(site) as origin, delayed(origin, 0.2) as slow:
                for count in 1, 4:
                    before = processor_seconds(server.client)
                    seconds[count] = crawl(count, slow + start, server, file)
                    work = (processor_seconds(server.client) - before) / products * 1e6
                    items = len(file.read_bytes().splitlines())
                    print(
                        f"{count} at once: {items} items in {seconds[count]:.1f} s, "
                        f"{seconds[1] / seconds[count]:.2f}x; Redis works {work:.0f} µs a page"
                    )
            for key in sorted(server.client.keys("scrapekit:{shop/by-4}:*")):
                size = server.client.memory_usage(key, samples=0) / products
                print(f"{key.decode().rpartition(':')[2]}: {size:.0f} bytes a page")
            print(f"an item as JSON Lines: {file.stat().st_size / products:.0f} bytes")
        finally:
            server.kill()


if __name__ == "__main__":
    main()
