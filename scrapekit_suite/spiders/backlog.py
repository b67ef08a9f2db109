"""Keeps pages waiting while the pipelines still have many items of earlier ones."""

import asyncio
from typing import Any

from scrapekit_suite._scrapy import own_task

_MOST_ITEMS = 5000
# Scrapy's own limits keep smaller pages few enough.
_WIDE_PAGE_ITEMS = 50


class ItemBacklog:
    """Counts the items of wide pages that are not through the pipelines yet.

    Scrapy limits only the bytes of responses, and a few megabytes of JSON hold 100,000 items.
    """

    def __init__(self) -> None:
        self._items: dict[asyncio.Task[Any], int] = {}
        self._has_shrunk = asyncio.Event()

    async def room(self) -> None:
        """Wait until another page's items are wanted."""
        # A callback that reads several pages would wait for itself.
        while sum(self._items.values()) >= _MOST_ITEMS and own_task() not in self._items:
            self._has_shrunk.clear()
            await self._has_shrunk.wait()

    def add(self, items: int) -> None:
        """Count the items that the running callback gives, until Scrapy has finished with them."""
        if items >= _WIDE_PAGE_ITEMS:
            task = own_task()
            self._items[task] = self._items.get(task, 0) + items
            task.add_done_callback(self._remove)

    def _remove(self, task: asyncio.Task[Any]) -> None:
        self._items.pop(task, None)
        self._has_shrunk.set()
