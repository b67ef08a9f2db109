"""A job's feeds, written from its store when the process ends, so that each item is there once."""

import asyncio
import json
import socket
from functools import partial
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.extensions.feedexport import FeedSlot, ItemFilter

from scrapekit_suite.exporters.feeds import Feeds
from scrapekit_suite.extensions.health import run_judged
from scrapekit_suite.jobs.codec import digest
from scrapekit_suite.jobs.job import Job
from scrapekit_suite.jobs.scheduler import job_of
from scrapekit_suite.jobs.store import StoreError
from scrapekit_suite.jobs.work import Entry, class_name
from scrapekit_suite.settings import ITEM_CLASS
from scrapekit_suite.storage.files import LocalFile, state_of, turn_at


class JobFeeds(Feeds):
    _entry: Entry | None = None

    async def item_scraped(self, item: Any, spider: Spider) -> None:
        """Not yet: its page may never be committed."""

    async def close_spider(self, spider: Spider) -> None:
        job = job_of(self.crawler)
        # One that was interrupted ends at once. Its items are safe, and are not all there yet.
        is_due = job.is_over or not job.health.other_failed_checks
        if is_due and not job.is_broken:
            try:
                await self._write_all(job, spider)
            except StoreError as error:
                job.fail(error)
                job.health.fail_check("feed", "the items could not all be read")
        if job.is_broken or not is_due:
            self.slots = [slot for slot in self.slots if slot.itemcount]
        await super().close_spider(spider)

    async def _write_all(self, job: Job, spider: Spider) -> None:
        growing = [
            (slot, file)
            for slot in self.slots
            if isinstance(file := slot.storage, LocalFile) and file.appends and not file.is_special
        ]
        if job.is_shared and growing:
            # Workers end together, and those on one machine would each add the same items.
            self._turn = await asyncio.to_thread(turn_at, [file.target for _, file in growing])
            self.crawler.signals.connect(self._end_turn, run_judged)
        for slot, file in growing:
            await self._add_only_news(job, slot, file)
        filters = self.filters.values()
        classes = [kind for at in filters for kind in getattr(at, "item_classes", ())]
        classes += filter(None, [ITEM_CLASS.read(self.settings)])
        by_name = {class_name(kind): kind for kind in classes if class_name(kind)}
        async for self._entry in job.entries():
            for _, item in self._entry.items(by_name):
                try:
                    await super().item_scraped(item, spider)
                except Exception:
                    return  # it has failed the run, and the store still has the items
            if "feed" in dict(job.health.other_failed_checks):
                return

    def _end_turn(self) -> None:
        self._turn.close()

    async def _add_only_news(self, job: Job, slot: FeedSlot, storage: LocalFile) -> None:
        """The store notes how far the log is in the file, and the draft that would take it further.

        If that draft is still there, or the file is as it was, the draft was never moved.
        """
        store = job.ledger.store
        name = f"added:{digest(f'{socket.gethostname()} {Path(slot.uri_template).absolute()}')}"
        noted = await job.line.call(store.note, name)
        before, after, draft, was = json.loads(noted) if noted else (0, 0, "", None)
        is_unmoved = draft and (Path(draft).exists() or was == state_of(storage.target))
        known = before if is_unmoved else after
        if slot.uri == slot.uri_template and not storage.target.exists():
            known = 0
        await job.line.call(store.set_note, name, json.dumps([known, known, "", None]))

        def note(draft: Path) -> None:
            reached = max(known, self._entry.position if self._entry else 0)
            # A missing file says nothing: it may have been made and then taken away.
            was = state_of(storage.target) or None
            store.set_note(name, json.dumps([known, reached, str(draft), was]))

        storage.before_move = note
        slot.filter = self.filters[slot.uri_template] = _Both(
            slot.filter, partial(self._is_new, known)
        )

    def _is_new(self, known: int) -> bool:
        assert self._entry
        # A page with a fault is done again by the next run, which adds its items then.
        return self._entry.position > known and not self._entry.has_fault


class _Both(ItemFilter):
    def __init__(self, own: ItemFilter, is_due: Any) -> None:
        self._own, self._is_due = own, is_due
        self.item_classes = getattr(own, "item_classes", ())

    def accepts(self, item: Any) -> bool:
        return bool(self._is_due() and self._own.accepts(item))
