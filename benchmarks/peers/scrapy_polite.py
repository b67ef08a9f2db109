"""Hand-written Scrapy for polite.py. On the second night it has its HTTP cache."""

import sys
from pathlib import Path

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.spiders import SitemapSpider
from w3lib.url import add_or_replace_parameter


class Paged(Spider):
    name = "paged"

    def parse(self, response, number=1):
        rows = response.json()["results"]
        yield from rows
        if rows:
            url = add_or_replace_parameter(response.url, "page", str(number + 1))
            yield Request(url, cb_kwargs={"number": number + 1})


class Hosts(Spider):
    name = "hosts"

    async def start(self):
        # The default start() skips the duplicate filter, so home pages would be read twice.
        for url in self.start_urls:
            yield Request(url)

    def parse(self, response):
        yield {"name": response.css("h1::text").get()}
        yield from response.follow_all(css="a")


class Nightly(SitemapSpider):
    name = "nightly"

    def parse(self, response):
        yield {"name": response.css("h1::text").get()}


if __name__ == "__main__":
    workload, url_file, total, out = sys.argv[1:]
    urls = Path(url_file).read_text().split()
    settings = {
        "CONCURRENT_REQUESTS": int(total),
        "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
        "FEEDS": {out: {"format": "jsonlines", "overwrite": True}},
        "HTTPCACHE_ENABLED": workload == "nightly",
        "HTTPCACHE_POLICY": "scrapy.extensions.httpcache.RFC2616Policy",
        "LOG_LEVEL": "INFO",
        "REMOTE_CONTROL_ENABLED": False,
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
    }
    spider = {"paged": Paged, "hosts": Hosts, "nightly": Nightly}[workload]
    process = AsyncCrawlerProcess(settings)
    process.crawl(spider, start_urls=urls, sitemap_urls=urls)
    process.start()
