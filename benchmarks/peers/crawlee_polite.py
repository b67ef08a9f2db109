"""Crawlee's ParselCrawler for polite.py, with in-memory storage."""

import asyncio
import json
import sys
from collections import defaultdict
from pathlib import Path
from urllib.parse import urlsplit

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.http_clients import ImpitHttpClient
from crawlee.storage_clients import MemoryStorageClient


class PoliteClient(ImpitHttpClient):
    """Keeps to 4 requests at once to a host, for which Crawlee has no setting."""

    def __init__(self):
        super().__init__()
        self._places = defaultdict(lambda: asyncio.Semaphore(4))

    async def crawl(self, request, **options):
        async with self._places[urlsplit(request.url).netloc]:
            return await super().crawl(request, **options)


async def crawl(workload, urls, total, out):
    crawler = ParselCrawler(
        http_client=PoliteClient(),
        respect_robots_txt_file=True,
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(
            min_concurrency=total, desired_concurrency=total, max_concurrency=total
        ),
    )

    @crawler.router.default_handler
    async def page(context):
        url = context.request.url
        if workload == "paged":
            rows = json.loads(await context.http_response.read())["results"]
            out.writelines(json.dumps(row) + "\n" for row in rows)
            if rows:
                address, _, number = url.rpartition("=")
                await context.add_requests([f"{address}={int(number) + 1}"])
        elif url.endswith(".xml"):
            listed = context.selector.xpath("//*[local-name()='loc']/text()").getall()
            await context.add_requests(listed)
        else:
            out.write(json.dumps({"name": context.selector.css("h1::text").get()}) + "\n")
            await context.enqueue_links()

    await crawler.run(urls)


if __name__ == "__main__":
    workload, url_file, total, path = sys.argv[1:]
    with Path(path).open("w", encoding="utf-8") as out:
        asyncio.run(crawl(workload, Path(url_file).read_text().split(), int(total), out))
