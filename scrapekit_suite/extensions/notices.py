"""Tells a definition's owner when it breaks, when it recovers, and if asked when items change."""

import asyncio
from contextlib import suppress
from uuid import uuid4

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from scrapekit_suite.components import Component
from scrapekit_suite.core.errors import StoreError
from scrapekit_suite.core.messages import (
    Message,
    broken_message,
    changes_message,
    recovered_message,
)
from scrapekit_suite.core.tally import counted
from scrapekit_suite.extensions.health import health_of, run_judged
from scrapekit_suite.extensions.history import history_of
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.extensions.notifier import Notifier
from scrapekit_suite.extensions.saving import saving_of
from scrapekit_suite.settings import NOTIFY, NOTIFY_CHANGES
from scrapekit_suite.storage.history import KILLED


class NoticesExtension(Component):
    """Sends when the items are saved and before the report, which says what could not be sent."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        with told_as_load_error(crawler.settings):
            self._urls = NOTIFY.read(crawler.settings)
            self._tells_changes = NOTIFY_CHANGES.read(crawler.settings)
        if not self._urls:
            raise NotConfigured
        self._telling_of_kill: asyncio.Task[None] | None = None
        crawler.signals.connect(self._on_opened, signals.spider_opened)
        crawler.signals.connect(self._on_judged, run_judged)

    def _on_opened(self) -> None:
        self._history = history_of(self.crawler)
        self._title = self._history.scraper.title
        self._notifier = Notifier(self._urls, self._history.outbox)
        # Now, since this run may be killed as well.
        started = self._history.killed_before()
        if started:
            self._telling_of_kill = asyncio.create_task(self._tell_of_kill(started))

    async def _tell_of_kill(self, started: float) -> None:
        if self._notifier.is_news(is_broken=True):
            # What cannot be sent is tried again, and reported, when this run ends.
            await self._send([broken_message(self._title, started, [KILLED])])

    async def _on_judged(self, healthy: bool) -> None:
        if self._telling_of_kill:
            await self._telling_of_kill
        if not self._history.is_remembered:
            return
        collector = health_of(self.crawler).collector
        report, started = collector.report(), collector.health.started.timestamp()
        messages: list[Message | None] = []
        if self._notifier.is_news(is_broken=not healthy):
            failed_checks = collector.health.failed_checks()
            causes = [self._history.mask(f"{check}: {text}") for check, text in failed_checks]
            items = counted(report["items"], "item")
            if healthy:
                messages.append(recovered_message(self._title, started, items))
            else:
                messages.append(broken_message(self._title, started, causes))
        if healthy and self._tells_changes and "changes" in report:
            messages.append(changes_message(self._title, started, report["changes"]))
        elif healthy and self._tells_changes:
            collector.health.notices.append(f"{NOTIFY_CHANGES.name} needs --changes to count any")
        collector.health.notices += await self._send(list(filter(None, messages)))

    async def _send(self, messages: list[Message]) -> list[str]:
        own = [message for message in messages if await self._is_ours_to_send(message)]
        return await asyncio.to_thread(self._notifier.send, own)

    async def _is_ours_to_send(self, message: Message) -> bool:
        """Of a job's workers, on whichever machines, the first to ask sends a message."""
        job, token = saving_of(self.crawler).log, uuid4().hex
        with suppress(StoreError):  # better twice than never
            if job:
                return await job.set_note_once(f"told:{message.kind}", token) == token
        return True
