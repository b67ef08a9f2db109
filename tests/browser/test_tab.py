import time

import pytest

from scrapekit_suite.core.flow import BLANK, RetryableError, TaskError
from tests.support import HTML, closed_port, redirect

STRICT = {
    **HTML,
    "Content-Security-Policy": "default-src 'none'; require-trusted-types-for 'script'",
}
EXPRESSION = "(kit, text, strict) => kit.expression(text, strict)"
SCRIPT = "(kit, text) => kit.script(text)"


def value(tab, text, strict=False):
    return tab.evaluate(EXPRESSION, text, strict)


def test_evaluating(serve, drive):
    page = "<script>const mine = 5; JSON.stringify = null; var define = () => {}; define.amd = {}"
    page += "; Array.prototype.toJSON = () => 'text'"
    site = serve(
        {
            "/": page + "</script><p>a</p><p>b</p>",
            "/own": "<script>const $ = () => 'own'</script>",
            "/strict": (200, STRICT, b"<p>c</p>"),
        }
    )

    async def start(run):
        tab = await run.main_tab()
        assert (tab.url, await value(tab, "1 + 1")) == (BLANK, 2)
        await tab.goto(site.url)
        assert (tab.url, tab.status, tab.mime_type) == (site.url + "/", 200, "text/html")
        expressions = {
            "mine; // note; more": 5,
            "{a: ';', b: undefined, c: NaN};": {"a": ";", "c": None},
            "Promise.resolve(new Date(0))": "1970-01-01T00:00:00.000Z",
            "[$('p').textContent, $$('p').length, $x('//p')[1].textContent]": ["a", 2, "b"],
            "[typeof window.$, typeof kit, typeof jQuery]": ["undefined"] * 3,
            "'😀'.slice(0, 1) + '😀'": "\ufffd😀",
            "undefined": None,
        }
        for text, wanted in expressions.items():
            assert await value(tab, text) == wanted
        scripts = {
            "var n = 2; n * mine": 10,
            "n": 2,
            "function () { return 3 }": 3,
            "{a: 1}": {"a": 1},
        }
        for text, wanted in scripts.items():
            assert await tab.evaluate(SCRIPT, text) == wanted
        for text, said in {"x = 1": "ReferenceError", "1 +": "SyntaxError"}.items():
            with pytest.raises(TaskError, match=said):
                await value(tab, text, strict=True)
        assert await tab.evaluate("(kit) => kit.jQuery()('p:eq(1)').text()") == "b"
        await tab.goto(site.url + "/own")
        assert await value(tab, "$()") == "own"
        await tab.goto(site.url + "/strict")
        late = "async (kit) => { await new Promise(setTimeout); kit.jQuery(); return kit.script(`$('p').text()`) }"  # noqa: E501
        assert await tab.evaluate(late) == "c"
        run.deliver({"done": True})

    driven = drive(site, start)
    assert (driven.items, driven.health.pages) == ([{"done": True}], 3)


def test_loading(serve, drive):
    def slow_image(request):
        time.sleep(0.2)
        return 404, {}, b""

    down = f"127.0.0.1:{closed_port()}"
    site = serve(
        {
            "/": "<body onload='window.loaded = 1'><img src=/slow.png>",
            "/slow.png": slow_image,
            "/moved": redirect("/text"),
            "/text": (200, {"Content-Type": "text/plain"}, b"words"),
            "/script": "<script>location.href = '/'</script>",
            "/refresh": "<meta http-equiv=refresh content='0; url=/'>",
            "/busy": (503, HTML, b"later"),
            "/locked": (401, {**HTML, "WWW-Authenticate": "Basic realm=x"}, b"who?"),
            "/hangs-up": b"",
            "/file": (200, {"Content-Type": "application/zip"}, b"PK"),
            "/nothing": (204, {}, b""),
            "/hangs": lambda request: time.sleep(60) or "",
        }
    )

    async def start(run):
        tab = await run.main_tab()
        for path in ("/", "/script", "/refresh"):
            await tab.goto(site.url + path)
            assert (tab.url, await value(tab, "window.loaded")) == (site.url + "/", 1)
        await value(tab, "window.mark = 1")
        await tab.goto(site.url + "/#a")
        assert (tab.url, await value(tab, "window.mark")) == (site.url + "/#a", 1)
        await tab.goto(site.url + "/#a", fresh=True)
        assert (tab.url, await value(tab, "window.mark")) == (site.url + "/#a", None)
        await tab.goto(site.url + "/moved", referrer="http://else.test/a?b", user_agent="Mine")
        assert (tab.url, tab.mime_type) == (site.url + "/text", "text/plain")
        seen = await value(tab, "[document.referrer, navigator.userAgent]")
        sent = next(at.headers for at in site.asked if at.path == "/text")
        assert seen == [sent["Referer"], sent["User-Agent"]] == ["http://else.test/a?b", "Mine"]
        await tab.goto(site.url + "/absent")
        assert (tab.status, await value(tab, "document.body.innerText")) == (404, "")
        await tab.goto(site.url + "/locked")
        assert tab.status == 401
        assert await tab.evaluate("() => document.body.textContent") == "who?"
        faults = [
            (site.url + "/busy", RetryableError, "HTTP 503"),
            (f"http://{down}/", RetryableError, "unreachable: DownloadConnectionRefusedError"),
            (site.url + "/hangs-up", RetryableError, "ERR_EMPTY_RESPONSE"),
            (site.url + "/hangs", RetryableError, "did not load within 1 s"),
            (site.url + "/file", TaskError, "not a page"),
            (site.url + "/nothing", TaskError, "not a page"),
            ("file:///", TaskError, "http"),
            ("javascript:1", TaskError, "http"),
        ]
        for url, kind, said in faults:
            with pytest.raises(kind, match=said):
                await tab.goto(url, timeout=1 if url.endswith("/hangs") else 30)
            await tab.goto(site.url + "/text")
            assert await value(tab, "document.body.innerText") == "words"

    drive(site, start, hosts=(down,), CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert site.asked[1].headers["User-Agent"].startswith("Scrapy")


def test_acting(serve, drive):
    site = serve(
        {
            "/": """<a id=next href=/next>a</a> <a id=hash href=#h>a</a> <p id=idle>a</p>
                <a id=pop href=/pop target=_blank>a</a> <a id=busy href=/busy>a</a>
                <p id=push onclick="history.pushState(0, '', '/pushed')">a</p>
                <p id=late onclick="setTimeout(() => location = '/next', 200)">a</p>
                <p id=ask onclick="this.title = confirm()">a</p>
                <form method=post action=/next><input name=q value=1></form>""",
            "/next": lambda request: time.sleep(0.1) or f"<title>{request.body.decode()}!</title>",
            "/busy": (503, HTML, b"later"),
        }
    )

    async def start(run):
        tab = await run.main_tab()

        async def click(name, **options):
            await tab.goto(site.url, fresh=True)
            x, y = await value(tab, f"(({{x, y}}) => [x, y])({name}.getBoundingClientRect())")
            async with tab.acting(**options):
                await tab.page.mouse.click(x + 3, y + 5)
            return tab.url.removeprefix(site.url)

        for navigates in (False, True):
            assert await click("next", navigates=navigates) == "/next"
            assert await click("hash", navigates=navigates) == "/#h"
            assert await click("push", navigates=navigates) == "/pushed"
            with pytest.raises(RetryableError, match="HTTP 503"):
                await click("busy", navigates=navigates)
        assert await click("late", navigates=True) == "/next"
        assert await click("pop") == "/"
        with pytest.raises(RetryableError, match="no navigation began"):
            await click("idle", navigates=True, timeout=2)
        await click("ask")
        assert await value(tab, "ask.title") == "true"
        assert len(tab.page.context.pages) == 1
        async with tab.acting():
            await value(tab, "new Promise(() => document.forms[0].submit())")
        assert await value(tab, "document.title") == "q=1!"
        await tab.go(-1)
        assert tab.url == site.url + "/"
        with pytest.raises(TaskError, match="history"):
            await tab.go(2)
        with pytest.raises(TaskError, match="Unknown key"):
            async with tab.acting():
                await tab.page.keyboard.press("NoSuchKey")

    drive(site, start)
    assert "/pop" not in site.paths


def test_fetching_uses_the_sessions_cookies(serve, drive):
    site = serve(
        {
            "/": "<script>document.cookie = 'a=1'</script>",
            "/old": redirect("/new"),
            "/new": lambda request: (200, {}, b"\xff" + request.headers["Cookie"].encode()),
        }
    )

    async def start(run):
        tab = await run.main_tab()
        await tab.goto(site.url)
        assert await tab.fetch(site.url + "/old") == b"\xffa=1"

    drive(site, start)


@pytest.mark.parametrize(
    ("mode", "requests", "ran"),
    [("exact", {"/a.png", "/a.css"}, True), ("lean", {"/a.css"}, True), ("static", set(), False)],
)
def test_ways_of_loading(serve, drive, mode, requests, ran):
    page = """<link rel=stylesheet href=/a.css><img src=/a.png><div id=box style=width:70px>
        <p>a</p><p>b</p></div><script>window.ran = true</script>"""
    site = serve({"/": page})

    async def start(run):
        tab = await run.main_tab()
        await tab.goto(site.url)
        seen = await value(tab, "[Boolean(window.ran), box.offsetWidth, box.innerText]")
        assert seen == [ran, 70, "a\n\nb"]
        assert await tab.evaluate("async (kit) => kit.jQuery()('p').length") == 2

    drive(site, start, SCRAPEKIT_RENDER=mode)
    assert set(site.paths) - {"/", "/favicon.ico"} == requests
