"""Memory over a long browser crawl: python benchmarks/memory.py zscrape|skrapr|skrapr-lean

It adds up all the processes of the crawl, shared pages counted once (PSS, so Linux only). Tabs are
collected and replaced as they go, so each figure is the mean over a stretch of 200 items: the one
around item 300, and the last. The exit status is 1 if the last is more than 20% higher.
"""

import argparse
import contextlib
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
from crawls import commands_for
from serving import build_site, serve_folder

EARLY, STRETCH, EVERY, ALLOWED = 300, 200, 10, 0.2


def megabytes(process):
    total = 0
    for each in (process, *process.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            total += each.memory_full_info().pss
    return total / 2**20


def samples_of(command, items):
    """Megabytes by the number of items so far."""
    samples = {}
    with subprocess.Popen(command, stdout=subprocess.PIPE) as crawl:
        for count, _ in enumerate(crawl.stdout, 1):
            # The last items are still in the pipe when the browser closes.
            if count % EVERY == 0 and count <= items - 100:
                samples[count] = megabytes(psutil.Process(crawl.pid))
    if crawl.returncode or count != items:
        sys.exit(f"the crawl ended with status {crawl.returncode} after {count} items")
    return samples


def mean_around(samples, middle):
    return statistics.mean(
        at for count, at in samples.items() if abs(count - middle) <= STRETCH / 2
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=["zscrape", "skrapr", "skrapr-lean"])
    parser.add_argument("--pages", type=int, default=3000)
    options = parser.parse_args()
    size = options.pages + STRETCH

    with tempfile.TemporaryDirectory() as temp:
        folder, start = build_site("shop", size, Path(temp, "site"), 1)
        with serve_folder(folder) as origin:
            command = commands_for(options.workload, size, [], origin, start)["scrapekit run"]
            samples = samples_of(command[:-1], size)

    for middle in range(EARLY, options.pages + 1, EARLY):
        print(f"item {middle:6}{mean_around(samples, middle):6.0f} MB")
    growth = mean_around(samples, options.pages) / mean_around(samples, EARLY) - 1
    print(f"growth {growth:+.0%}")
    return int(growth > ALLOWED)


if __name__ == "__main__":
    sys.exit(main())
