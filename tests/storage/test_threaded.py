import asyncio
import threading
from dataclasses import dataclass

import pytest
import scrapy

from scrapekit_suite.core.model import KeyedItem
from scrapekit_suite.storage.sink import Envelope
from scrapekit_suite.storage.threaded import ThreadedSink


class Slow:
    def __init__(self):
        self.may_write, self.written = threading.Event(), []

    def write(self, batch):
        self.may_write.wait(60)
        self.written.extend(envelope.item for envelope in batch)

    def commit(self, healthy):
        return f"{len(self.written)} {healthy}"


def run(work):
    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(work)
    finally:
        loop.close()


def test_a_slow_sink_holds_the_crawl_back():
    threaded, taken = ThreadedSink(Slow, pytest.fail), []

    async def feed():
        for number in range(10_000):
            taken.append(await threaded.write([Envelope({"n": number})]))

    async def crawl():
        feeding = asyncio.create_task(feed())
        for _ in range(100):
            await asyncio.sleep(0)
        assert len(taken) < 5000
        threaded.sink.may_write.set()
        await feeding
        await threaded.flush()
        return await threaded.commit(True)

    assert run(crawl()) == "10000 True"
    assert [item["n"] for item in threaded.sink.written] == list(range(10_000))


class Tagged(scrapy.Item):
    tags = scrapy.Field()


@dataclass(frozen=True)
class Frozen:
    tags: list


@pytest.mark.parametrize("kind", [dict, Tagged, Frozen, lambda **fields: KeyedItem(fields, ("k",))])
def test_an_item_is_saved_as_it_was_when_it_came(kind):
    threaded, tags = ThreadedSink(Slow, pytest.fail), ["a"]

    async def crawl():
        await threaded.write([Envelope(kind(tags=tags))])
        tags.append("b")
        threaded.sink.may_write.set()
        await threaded.flush()

    run(crawl())
    assert threaded.sink.written == [kind(tags=["a"])]
    assert type(threaded.sink.written[0]) is type(kind(tags=[]))
