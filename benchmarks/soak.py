"""Kill the shop crawl at random moments, and count what is lost: python benchmarks/soak.py

Each job writes a file and PostgreSQL, and is killed until it ends by itself; jobs follow each other
until there have been enough kills. Then one meets a full disk, and one a database that goes away.
The full disk is a small tmpfs, so that part needs root.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psycopg
from crawls import BIN, FULL_SPEED
from serving import HERE, build_site, serve_folder

sys.path.append(str(HERE.parent))
from tests.postgres import Postgres


class Job:
    def __init__(self, folder, url, postgres, products):
        self.products = products
        self.file, self.database = folder / "items.jsonl", postgres.new_database()
        settings = [*FULL_SPEED, f"JOBDIR={folder}/job", f"SCRAPEKIT_DATABASE_URL={self.database}"]
        settings.append(f"SCRAPEKIT_HISTORY={folder.parent}/history")
        self.command = [BIN / "scrapy", "crawl", "suite", "-a", f"url={url}", "-O", self.file]
        self.command += ["-a", f"definition={HERE}/workloads/shop.yaml"]
        self.command += [word for setting in settings for word in ("-s", setting)]

    def start(self):
        return subprocess.Popen(self.command, cwd=HERE.parent, stderr=subprocess.DEVNULL)

    def saved(self):
        with psycopg.connect(self.database) as db:
            has_table = db.execute("SELECT to_regclass('items')").fetchone()[0]
            return [sku for (sku,) in db.execute("SELECT sku FROM items")] if has_table else []

    def errors(self):
        """How many items are lost and doubled, in each output."""
        written = [json.loads(line)["sku"] for line in self.file.read_bytes().splitlines()]
        counts = Counter()
        for output, skus in ("file", written), ("PostgreSQL", self.saved()):
            counts[f"{output} lost"] = self.products - len(set(skus))
            counts[f"{output} doubled"] = len(skus) - len(set(skus))
        return counts


def kill_until_done(job, chance, longest):
    kills = 0
    while True:
        process = job.start()
        try:
            expect(0, process.wait(chance.uniform(0, longest)))
            return kills
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
            kills += 1


def fill_the_disk(job):
    folder = job.file.parent
    too_little = f"size={job.products}k"
    subprocess.run(["mount", "-t", "tmpfs", "-o", too_little, "tmpfs", folder], check=True)
    try:
        expect(1, job.start().wait())
        subprocess.run(["mount", "-o", "remount,size=200m", folder], check=True)
        expect(0, job.start().wait())
        return job.errors()
    finally:
        subprocess.run(["umount", folder], check=True)


def lose_the_database(job, postgres):
    process = job.start()
    # Rows arrive only at the end, so the job's folder shows that the crawl is under way.
    under_way = job.products * 150
    while sum(path.stat().st_size for path in job.file.parent.glob("job/*")) < under_way:
        time.sleep(0.02)
    postgres.stop()
    expect(1, process.wait())
    postgres.start()
    expect(0, job.start().wait())
    return job.errors()


def expect(wanted, status):
    if status != wanted:
        sys.exit(f"the crawl ended with {status}, not {wanted}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--products", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp, Postgres() as postgres:
        site, start = build_site("shop", options.products, Path(temp, "site"), 1)
        with serve_folder(site) as origin:

            def new_job():
                return Job(
                    Path(tempfile.mkdtemp(dir=temp)), origin + start, postgres, options.products
                )

            began = time.monotonic()
            expect(0, new_job().start().wait())
            longest = (time.monotonic() - began) * 0.6
            chance, kills, jobs, total = random.Random(options.seed), 0, 0, Counter()
            while kills < options.kills:
                kills += kill_until_done(job := new_job(), chance, longest)
                jobs += 1
                total.update(job.errors())
            results = {
                f"{kills} kills in {jobs} jobs, seed {options.seed}": total,
                "a full disk": fill_the_disk(new_job()),
                "a database that goes away": lose_the_database(new_job(), postgres),
            }
    for name, counts in results.items():
        print(f"{name}: " + ", ".join(f"{kind} {count}" for kind, count in counts.items()))
    sys.exit(any(any(counts.values()) for counts in results.values()))


if __name__ == "__main__":
    main()
