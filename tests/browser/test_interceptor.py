import asyncio
import base64
import ssl
import threading
import time
from contextlib import suppress

import pytest
import trustme

from scrapekit_suite.core.flow import RefusedError, RetryableError, TaskError
from tests.support import HTML, redirect

GO = "(kit, url) => { location.href = url }"


def test_every_navigation_is_held_to_robots_scope_and_blocked_urls(serve, drive):
    other = serve({"*": "<p>"})
    site = serve(
        {
            "/robots.txt": (200, {}, b"User-agent: *\nDisallow: /private"),
            "/": f"""<script src=/ads/x.js></script><img src='/a?track=1'><img src=/aXtrack>
                <iframe src=/ads/frame></iframe><iframe src={other.url}/frame></iframe>""",
            "/to-private": redirect("/private"),
            "/to-other": redirect(other.url),
        }
    )
    refused = {
        site.url + "/private": "robots.txt",
        site.url + "/to-private": "robots.txt",
        site.url + "/to-other": "out of scope",
        other.url + "/": "out of scope",
        site.url + "/ads/page": "blocked",
    }

    async def start(run):
        tab = await run.main_tab()
        await tab.goto(site.url)
        for url, reason in refused.items():
            with pytest.raises(RefusedError, match=reason):
                await tab.goto(url)
            with pytest.raises(RefusedError, match=reason):
                async with tab.acting():
                    await tab.evaluate(GO, url)
            with pytest.raises(RefusedError, match=reason):
                await tab.fetch(url)
            assert await tab.evaluate("() => location.href") == tab.url == site.url + "/"

    driven = drive(site, start, blocked=("/ads/*", "a?track"))
    assert set(site.paths) - {"/favicon.ico"} == {"/", "/aXtrack", "/to-private", "/to-other"}
    assert [asked.path for asked in other.asked] == ["/frame"]
    assert driven.health.refused.total == 15


def test_limits_and_delays_hold_and_waiting_costs_no_time_limit(serve, drive):
    lock, overlaps, times, began = threading.Lock(), [], [], []

    def page(request):
        times.append(time.monotonic())
        if lock.acquire(blocking=False):
            time.sleep(0.05)
            lock.release()
        else:
            overlaps.append(request.path)
        return "<p>"

    site = serve({f"/{number}": page for number in range(8)})

    async def load(run, number, seconds):
        async with run.tab() as tab:
            await tab.goto(f"{site.url}/{number}", timeout=seconds)
            async with tab.acting(timeout=seconds):
                await tab.evaluate(GO, f"/{number + 4}")

    async def start(run, seconds=30):
        began.append(time.monotonic())
        await asyncio.gather(*(load(run, number, seconds) for number in range(4)))

    drive(site, start, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert (len(times), overlaps) == (8, [])
    # Each tab waits for the three others, which takes longer than its limit.
    slowly = {"DOWNLOAD_DELAY": 1.1, "DOWNLOAD_DELAY_JITTER": 0, "ROBOTSTXT_OBEY": False}
    drive(site, lambda run: start(run, seconds=3), **slowly)
    assert times[-1] - began[-1] > 7.6


def test_a_flow_keeps_to_the_size_limit_and_its_headers_to_their_origin(serve, drive):
    friend = serve({"*": "<p>"})
    site = serve({"/": redirect(friend.url + "/moved"), "/big": "<p>" * 400})

    async def start(run):
        tab = await run.main_tab()
        await tab.goto(site.url)
        with pytest.raises(TaskError, match="DOWNLOAD_MAXSIZE"):
            await tab.goto(site.url + "/big")
        await tab.goto(friend.url + "/asked")

    drive(site, start, hosts=(friend.host,), headers={"X-Key": "k"}, DOWNLOAD_MAXSIZE=1000)
    assert {at.path for at in site.asked + friend.asked if at.headers["X-Key"]} == {
        *("/", "/big", "/asked")
    }


def test_certificates_are_verified_unless_that_is_switched_off(serve, drive):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    site = serve({"/": "<p>"}, context)

    async def start(run):
        await (await run.main_tab()).goto(site.url)

    with pytest.raises(RetryableError, match="ERR_CERT"):
        drive(site, start, ROBOTSTXT_OBEY=False)
    assert site.paths == []
    drive(site, start, ROBOTSTXT_OBEY=False, DOWNLOAD_VERIFY_CERTIFICATES=False)
    assert "/" in site.paths


def test_a_middlewares_proxies_and_headers_reach_the_browser(serve, drive):
    def behind_a_password(request):
        if request.headers["Proxy-Authorization"] != f"Basic {base64.b64encode(b'a:b').decode()}":
            return 407, {"Proxy-Authenticate": "Basic realm=x"}, b"who?"
        if request.path.endswith("/locked"):
            return 401, {**HTML, "WWW-Authenticate": "Basic realm=x"}, b"who?"
        return "<title>first</title><img src=/a.png>"

    site = serve({})
    first = serve({"*": behind_a_password})
    second = serve({"*": (200, {**HTML, "Set-Cookie": "a=1"}, b"<title>second</title>")})

    class Choose:
        def process_request(self, request):
            request.headers["X-Signed"] = "yes"
            is_second = request.url.endswith("/2")
            request.meta["proxy"] = second.url if is_second else f"http://a:b@{first.host}"

    async def start(run):
        tab = await run.main_tab()
        await tab.goto(site.url + "/1")
        assert await tab.evaluate("() => document.title") == "first"
        await tab.goto(site.url + "/locked")
        await tab.goto(site.url + "/2")
        assert await tab.evaluate("() => [document.title, document.cookie]") == ["second", "a=1"]

    drive(site, start, DOWNLOADER_MIDDLEWARES={Choose: 600})
    assert site.asked == []
    assert f"{site.url}/a.png" in first.paths
    assert {at.headers.get("Authorization") for at in first.asked} == {None}
    pages = [at for at in first.asked + second.asked if at.path.endswith(("/1", "/2"))]
    assert {at.headers["X-Signed"] for at in pages} == {"yes"}


def test_the_browser_asks_for_nothing_of_its_own(serve, drive):
    """Everything that it might ask for ends at this proxy."""
    site = serve({})
    proxy = serve({"*": "<form><input name=email><input type=password></form><p lang=de>Guten Tag"})

    async def start(run):
        await (await run.main_tab()).goto(site.url)
        await asyncio.sleep(5)

    drive(site, start, PLAYWRIGHT_LAUNCH_OPTIONS={"proxy": {"server": proxy.url}})
    assert set(proxy.paths) - {site.url + "/favicon.ico"} == {site.url + "/"}


def test_blocked_urls_hold_for_web_sockets(serve, drive):
    site = serve({"*": "<p>"})
    connect = """(kit, path) => new Promise((done) => {
        new WebSocket(`ws://${location.host}${path}`).onclose = () => done()
    })"""

    async def start(run):
        tab = await run.main_tab()
        await tab.goto(site.url)
        for path in "/ads/feed", "/news/feed":
            await tab.evaluate(connect, path)

    drive(site, start, blocked=("/ads/",))
    assert [path for path in site.paths if "feed" in path] == ["/news/feed"]


def test_an_image_that_wants_a_password_costs_one_try(serve, drive):
    locked = 401, {"WWW-Authenticate": "Basic realm=x"}, b"who?"
    site = serve({"/": "<title>a</title><img src=/locked>", "/locked": locked})

    async def start(run):
        tab = await run.main_tab()
        with suppress(RetryableError):
            await tab.goto(site.url, timeout=2)
        await tab.goto(site.url, fresh=True)
        assert await tab.evaluate("() => document.title") == "a"

    drive(site, start)
