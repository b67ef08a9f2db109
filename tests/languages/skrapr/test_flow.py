"""Rules, failures and tabs, in a real browser."""

import re
import threading
import time
from collections import Counter

import pytest

from tests.languages.skrapr.writing import (
    WHERE,
    click,
    each,
    each_link,
    each_of,
    go,
    queue,
    rule,
    say,
    scrape,
    task,
)
from tests.support import HTML, ROOT, links, redirect

NEVER = task("Assert", assertion="false", message="never true")


def names(done):
    return [item["name"] for item in done.items]


def loads(site):
    return Counter(path for path in site.paths if path != "/favicon.ico")


def test_the_order_of_a_run(serve, drive):
    pages = {
        "/": links("/next", "/t#a", "/t#b", "/app#/1", "/app#/2", "/old", "mailto:a@b", "/gone"),
        "/old": redirect("/t"),
        "/data": (200, {"Content-Type": "application/json"}, b"{}"),
        "/gone": (404, HTML, b"gone"),
        "*": "<p>page",
    }
    here = scrape(name="location.pathname + location.hash")
    definition = {
        "startup": [go("/data"), go("/"), say("startup")],
        "rules": [
            rule(r"\d/$", click("a", isNavigation=True)),
            rule(".", here, mimeTypePattern="html"),
            rule(r"\d/$", queue(), each_of("[1]", go("/deep"), task("AddCurrentPageAsTarget"))),
        ],
        "shutdown": [queue(), WHERE, go("/last")],
    }
    site = serve(pages)
    done = drive(site, definition, SCRAPEKIT_TABS=1)
    assert names(done) == [
        *("startup", "/next", "/"),
        *("/t#a", "/app#/1", "/app#/2", "/deep"),
        "/",
    ]
    assert (loads(site)["/"], loads(site)["/next"], loads(site)["/last"]) == (2, 1, 1)


def test_a_chain_of_pages_uses_no_call_stack(serve, drive):
    step = task("Eval", script="location.hash = '/' + (+location.hash.slice(2) + 1)")
    definition = {
        "startup": [go("/")],
        "rules": [rule(".", step, max=1100)],
        "shutdown": [scrape(name="location.hash")],
    }
    assert names(drive(serve({"/": "<p>"}), definition)) == ["#/1100"]


def test_retries(serve, drive):
    def second_time(path, first, later):
        return lambda _: first if loads(site)[path] == 1 else later

    site = serve(
        {
            "/busy": (503, HTML, b"busy"),
            "/flaky": second_time("/flaky", (500, HTML, b"oops"), "<p>fine"),
            "/targets": links("/flaky", "/busy", "/steady"),
            "/list": links("/one", "/two"),
            "/robots.txt": (200, {}, b"User-agent: *\nDisallow: /secret"),
            "*": "<p>page",
        }
    )
    definition = {
        "startup": [
            *(go("/list"), say("once"), each_link("a", WHERE), NEVER, say("unreached")),
            *(go("/throws"), scrape(price="$('p').text()"), say("unreached")),
            *(go("/secret"), say("unreached")),
            *(go("/library"), task("InjectScriptElement", scriptUrl="/busy")),
            *(go("/targets"), queue()),
        ],
        "rules": [rule("flaky|steady|list|throws|busy", WHERE), rule("steady", NEVER)],
    }
    done = drive(site, definition, SCRAPEKIT_TABS=1)
    assert names(done) == ["once", "/one", "/two", "/steady", "/flaky"]
    counts = [loads(site)[path] for path in ("/list", "/throws", "/secret", "/library", "/steady")]
    assert (counts, loads(site)["/busy"]) == ([3, 1, 0, 3, 3], 6)
    errors = [line for line in done.log.splitlines() if re.search(": (Failed|Lost) ", line)]
    assert len(errors) == 6, done.log
    assert all(part in errors[0] for part in ("startup[3]", "never true", f"{site.url}/list"))
    assert all(part in errors[1] for part in ("startup[6]", "'price'", "EnsureJQuery"))


def test_siblings_in_one_tab_find_their_page(serve, drive):
    site = serve({"/": links("/bad", "/good"), "/bad": "<p>", "/good": "<h1>"})
    visit = each(
        "a",
        click("a:nth-of-type({{$oneBasedIndex}})", isNavigation=True),
        task("Assert", assertion="$('h1')"),
        WHERE,
        task("GoBack"),
    )
    assert names(drive(site, {"startup": [go("/"), visit, WHERE]})) == ["/good", "/"]
    assert [path for path in site.paths if path in ("/bad", "/good")] == [
        *("/bad", "/good", "/bad", "/bad")
    ]


@pytest.mark.parametrize("tabs", [1, 4])
def test_results_do_not_depend_on_the_tabs(tabs, serve, drive):
    site = serve(
        {
            "/": links("/a", "/b", "/c"),
            "/all": links("/x", "/y"),
            "*": links("/all") + "<i data-n=1></i><i data-n=2></i>",
        }
    )
    remembered = "'{{../href}}{{data-n}}' + sessionStorage.k + navigator.userAgent"
    inner = each("i", task("Navigate", url="deep?{{data-n}}"), scrape(name=remembered))
    remember = task("Eval", script="sessionStorage.k = '-kept-'")
    definition = {
        "startup": [go("/", userAgent="Agent"), queue()],
        "rules": [
            rule("/([abc]|all)$", click("[href='/all']"), remember, each_link("a", inner), WHERE),
            rule("/[abc]$", scrape(name="'capped' + navigator.userAgent"), max=2),
        ],
    }
    assert drive(site, definition, SCRAPEKIT_TABS=tabs).values() == [
        "/all",
        *(f"/{page}{n}-kept-Agent" for page in "xy" for n in "12"),
        *["cappedAgent"] * 2,
    ]


def test_only_sub_flows_that_leave_the_session_alone_overlap(serve, drive):
    busy, most, together = Counter(), Counter(), threading.Barrier(3, timeout=25)

    def slow(request):
        kind = request.path.split("/")[1]
        busy[kind] += 1
        most[kind] = max(most[kind], busy[kind])
        together.wait() if kind == "free" else time.sleep(0.1)
        busy[kind] -= 1
        return "<p>"

    def three(kind, *tasks):
        return each_of("[1, 2, 3]", go(f"/{kind}/{{{{this}}}}"), *tasks)

    site = serve({"/": links("/a", "/b"), "/a": "<p>", "/b": "<p>", "/robots.txt": "", "*": slow})
    acts = three("acts", task("SubFlow", tasks=[task("Eval", script="1")]))
    paced = three("paced", task("Delay", maxDelay=1))
    drive(
        site, {"startup": [go("/"), three("free"), paced, queue()], "rules": [rule("/[ab]$", acts)]}
    )
    assert (most["free"], most["paced"], most["acts"]) == (3, 1, 1)


def test_max_results_ends_the_run_and_shutdown_still_runs(serve, drive):
    site = serve({"/": links(*(f"/p{n}" for n in range(40))), "*": "<p>"})
    two = task("Scrape", script="[{_id: 'same'}, {}, {}]")
    definition = {
        "maxResults": 4,
        "excludeFilter": ["p0$"],
        "startup": [go("/"), each_link("a", two), go("/unreached")],
        "shutdown": [say("too many"), task("Navigate", url="bye")],
    }
    assert drive(site, definition).items == [{"_id": "same"}, {}, {}, {}]
    seen = loads(site)
    assert (seen["/bye"], seen["/unreached"], seen["/p0"], seen["/p39"]) == (1, 0, 0, 0)


def test_given_urls_take_the_place_of_the_last_navigate(serve, drive):
    site = serve({"*": "<p>"})
    startup = [go("/own"), go("/login"), say("logged in"), go("/list")]
    done = drive(
        site,
        {"startup": startup, "rules": [rule("own|list|given", WHERE)]},
        f"{site.url}/given{{1..3}}",
    )
    assert done.values() == ["/given1", "/given2", "/given3", "logged in"]
    done = drive(site, {"startup": [go("/list"), WHERE]}, f"{site.url}/given{{1..2}}")
    assert names(done) == ["/given1", "/given2"]


@pytest.mark.parametrize("render", ["lean", "static"])
def test_cheaper_rendering(render, serve, drive):
    site = serve({"/": links("/a", "/b"), "*": "<h1>Hi</h1><script>ran = 1</script>"})
    detail = each_link("a", task("EnsureJQuery"), scrape(name="$('h1').text() + typeof ran"))
    done = drive(site, {"startup": [go("/"), detail]}, SCRAPEKIT_RENDER=render)
    assert done.values() == ["Hinumber" if render == "lean" else "Hiundefined"] * 2


def test_a_custom_task(serve, drive):
    site = serve({"/": "<p id=1a>one</p><p id=b>two</p>"})
    definition = {"startup": [go("/"), each("p", task("Shout", selector="#{{id}}"), say("after"))]}
    done = drive(
        site,
        definition,
        env={"PYTHONPATH": str(ROOT)},
        SCRAPEKIT_TASKS={"Shout": "tests.languages.skrapr.shout.Shout"},
    )
    assert names(done) == ["ONE", "after"]
    assert "startup[1].taskTemplates[0] (Shout): KeyError" in done.log
