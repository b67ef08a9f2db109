"""Post each item to a webhook."""

import asyncio
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.serialize import ScrapyJSONEncoder


class WebhookError(Exception):
    pass


class WebhookPipeline:
    """Posts each item as JSON to WEBHOOK_URL. An item that is not accepted fails the run."""

    def __init__(self, url: str, retries: int) -> None:
        self._url = url
        self._retries = retries

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if url := crawler.settings.get("WEBHOOK_URL"):
            return cls(url, crawler.settings.getint("WEBHOOK_RETRIES", 2))
        raise NotConfigured

    async def open_spider(self) -> None:
        import aiohttp  # only now, or it would slow the start of every crawl of the project

        # A client of its own, so that the site's cookies, proxies and pace do not apply.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=4),
            timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=30),
            json_serialize=ScrapyJSONEncoder().encode,
        )

    async def close_spider(self) -> None:
        await self._session.close()

    async def process_item(self, item: Any) -> Any:
        from aiohttp import ClientError

        record = ItemAdapter(item).asdict()
        for attempt in range(self._retries + 1):
            await asyncio.sleep(attempt)
            try:
                async with self._session.post(self._url, json=record, allow_redirects=False) as got:
                    if got.status // 100 == 2:
                        return item
                    cause = f"HTTP {got.status}"
                    if got.status < 500 and got.status != 429:
                        break
            except (ClientError, TimeoutError) as error:
                cause = type(error).__name__
        # The URL often holds a token, so it stays out of the message.
        raise WebhookError(f"the webhook did not take the item: {cause}")
