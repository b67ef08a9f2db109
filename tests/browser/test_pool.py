import asyncio

import pytest

from scrapekit_suite.core.flow import BLANK, TaskError
from scrapekit_suite.core.visit import Visit

STATE = "() => [{...sessionStorage}, window.name, history.length, navigator.userAgent.slice(0, 4)]"


def test_a_borrowed_tab_keeps_nothing_of_its_last_use(serve, drive):
    dirty = """<script>sessionStorage.a = name = 'old'; localStorage.shared = 1;
        onpagehide = () => sessionStorage.b = 'late'</script>"""
    site = serve({"/dirty": dirty, "*": "<script>window.seen = sessionStorage.a</script>"})

    async def start(run):
        async with run.tab(user_agent="Mine") as tab:
            await tab.goto(site.url + "/")
            await tab.goto(site.url + "/dirty")
            live, storage = tab.state.live, await tab.session_storage()
        async with run.tab() as tab:
            assert (tab.state.live, tab.url) == (live, BLANK)
            await tab.goto(site.url + "/clean")
            assert await tab.evaluate(STATE) == [{}, "", 1, "Scra"]
            assert await tab.evaluate("() => (window.mark = localStorage.shared)") == "1"
            with pytest.raises(TaskError):
                await tab.go(-1)
        async with run.tab(user_agent="Mine", storage=storage) as tab:
            await tab.goto(site.url + "/clean#part")
            assert await tab.evaluate(STATE) == [{"a": "old"}, "", 1, "Mine"]
            assert await tab.evaluate("() => [seen, window.mark]") == ["old", None]
            await tab.evaluate("() => sessionStorage.clear()")
            await tab.goto(site.url + "/next")
            assert await tab.evaluate(STATE) == [{}, "", 2, "Mine"]
            async with tab.acting():
                await tab.page.mouse.down()
        async with run.tab() as tab:
            assert tab.state.live is not live

    drive(site, start, SCRAPEKIT_TABS=1)


@pytest.mark.parametrize("tabs", [1, 3])
def test_waiting_parents_do_not_use_up_the_limit(serve, drive, tabs):
    site = serve({"*": "<p>"})
    working = []

    async def branch(run, path):
        async with run.tab() as tab:
            working.append(path)
            await tab.goto(site.url + path)
            run.deliver({"path": path, "working": len(working)})
            working.remove(path)
            if len(path) < 3:
                async with tab.waiting():
                    await asyncio.gather(*(branch(run, path + part) for part in "abc"))
            assert await tab.evaluate("() => location.pathname") == path

    items = drive(site, lambda run: branch(run, "/"), SCRAPEKIT_TABS=tabs).items
    assert len({item["path"] for item in items}) == 13
    assert max(item["working"] for item in items) <= tabs


def test_visits_come_after_the_start_and_in_order(serve, drive):
    async def start(run):
        for name in "ab":
            run.queue(Visit(name))
        await asyncio.sleep(0.05)
        run.deliver({"at": "start"})

    async def visit(run, visit):
        if visit.url == "a":
            run.queue(Visit("c"))
            run.skip("not wanted", "a")
            run.fail("broken", "a")
        run.deliver({"at": visit.url})

    async def finish(run):
        run.deliver({"at": "finish"})

    driven = drive(serve({}), start, visit, finish, SCRAPEKIT_TABS=1)
    assert [item["at"] for item in driven.items] == ["start", "a", "b", "c", "finish"]
    assert (driven.health.items, driven.stats["scrapekit/failed"]) == (5, 1)
    assert driven.health.skipped.total == 1


def test_stopping_drops_the_rest_and_still_finishes(serve, drive):
    site = serve({"*": "<meta http-equiv=refresh content=1>"})

    async def start(run):
        await (await run.main_tab()).goto(site.url + "/main")
        for number in range(50):
            run.queue(Visit(f"{site.url}/{number}"))

    async def visit(run, visit):
        async with run.tab() as tab:
            await tab.goto(visit.url)
            run.stop()
            await asyncio.sleep(60)

    async def finish(run):
        run.deliver({"url": (await run.main_tab()).url})

    assert drive(site, start, visit, finish).items == [{"url": site.url + "/main"}]
    assert "/10" not in site.paths
