"""Wide pages wait for the pipelines, so memory does not depend on how many items a page has."""

import asyncio

from scrapekit_suite.spiders.backlog import ItemBacklog


def test_few_wide_pages_are_in_the_pipelines_at_once():
    in_pipelines, counts = set(), []

    async def page(backlog, number):
        await backlog.room()
        backlog.add(1000)
        in_pipelines.add(number)
        counts.append(len(in_pipelines))
        for _ in range(10):
            await asyncio.sleep(0)
        in_pipelines.remove(number)
        if number % 3 == 0:
            raise ValueError("a failed page gives its place back too")

    async def crawl():
        backlog = ItemBacklog()
        pages = (page(backlog, number) for number in range(40))
        await asyncio.gather(*pages, return_exceptions=True)

    asyncio.run(asyncio.wait_for(crawl(), 60))
    assert (len(counts), max(counts)) == (40, 5)


def test_a_callback_that_reads_several_pages_does_not_wait_for_itself():
    async def callback():
        backlog, pages = ItemBacklog(), 0
        for _ in range(3):
            await backlog.room()
            backlog.add(100_000)
            pages += 1
        return pages

    assert asyncio.run(asyncio.wait_for(callback(), 60)) == 3
