"""Scrapling's spiders for polite.py, on uvloop and with plain HTTP."""

import logging
import sys
from pathlib import Path

from scrapling.fetchers import FetcherSession
from scrapling.spiders import SitemapSpider, Spider

workload, url_file, total, out = sys.argv[1:]
urls = Path(url_file).read_text().split()


class Polite(Spider):
    name = workload
    start_urls = urls
    concurrent_requests = int(total)
    concurrent_requests_per_domain = 4
    robots_txt_obey = True
    logging_level = logging.INFO

    def configure_sessions(self, manager):
        manager.add("default", FetcherSession(impersonate=None, stealthy_headers=False))


class Paged(Polite):
    async def parse(self, response):
        rows = response.json()["results"]
        for row in rows:
            yield row
        if rows:
            address, _, number = response.url.rpartition("=")
            yield response.follow(f"{address}={int(number) + 1}")


class Hosts(Polite):
    async def parse(self, response):
        yield {"name": response.css("h1::text").get()}
        for link in response.css("a::attr(href)").getall():
            yield response.follow(link)


class Nightly(Polite, SitemapSpider):
    sitemap_urls = urls

    async def parse(self, response):
        yield {"name": response.css("h1::text").get()}


spider = {"paged": Paged, "hosts": Hosts, "nightly": Nightly}[workload]()
spider.start(use_uvloop=True).items.to_jsonl(out)
