"""Error pages, lost lists, pages behind one URL, and secrets."""

import asyncio
import json
import time

import pytest

from tests.browser.conftest import crawl_in_process
from tests.languages.skrapr.writing import (
    click,
    each_link,
    each_of,
    go,
    queue,
    rule,
    scrape,
    task,
)
from tests.support import HTML, links

TITLE = scrape(t="document.querySelector('h1').textContent")
ROWS = task("Scrape", script="$$('li').map(row => ({t: row.textContent}))")
DENIED = 403, HTML, b"<h1>Access denied</h1>"
SIX = ["1a", "1b", "2a", "2b", "3a", "3b"]
IN_PLACE = """<ul><li>1a<li>1b</ul><button>Next</button><script>
  let page = 1
  const [list, button] = document.querySelectorAll('ul, button')
  button.onclick = () => fetch('/rows/' + ++page).then(async response => {
    if (response.ok) list.innerHTML OPERATOR await response.text()
  })
</script>"""


@pytest.fixture
def run(write, monkeypatch):
    """Run a definition in this process, with the default checks. Keywords are settings."""
    for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.delenv(name, raising=False)

    def run_definition(site, startup, *rules, **settings):
        text = json.dumps({"startup": startup, "rules": rules}).replace("{{BASE}}", site.url)
        settings = {"RETRY_ENABLED": False, "SCRAPEKIT_PAUSE_SCALE": 0} | settings
        return asyncio.run(crawl_in_process(write("a.json", text), settings))

    return run_definition


def failed_checks(driven):
    return [check.check for check in driven.health.failed_checks()]


def in_place(operator="="):
    rows = {f"/rows/{page}": f"<li>{page}a<li>{page}b" for page in (2, 3)}
    return {"/": IN_PLACE.replace("OPERATOR", operator), **rows}


def test_an_error_page_is_a_failed_request_and_gives_nothing(serve, run):
    home = links("/p/1", "/p/denied", "/p/gone") + "<a class=sub href=/denied>sub</a>"
    site = serve({"/": home, "/p/1": "<h1>one</h1>", "/p/denied": DENIED, "/denied": DENIED})
    startup = [go("/"), queue("[href^='/p/']"), each_link(".sub", TITLE)]
    driven = run(site, startup, rule("/p/", TITLE))
    assert (driven.values(), driven.health.pages) == (["one"], 2)
    assert sorted(reason[-8:] for reason in driven.failures) == ["HTTP 403", "HTTP 403", "HTTP 404"]
    assert failed_checks(driven) == ["max_errors"]


def test_an_error_page_that_the_definition_expects(serve, run):
    form = 401, HTML, b"<form action=/in><input name=u></form>"
    site = serve({"/": form, "/in?u=a": links("/gone"), "/gone": (404, HTML, b"<h1>404</h1>")})
    log_in = task("SimulateKeyboard", selector="input", input="a{Enter}", isNavigation=True)
    note = TITLE | {"condition": "document.body.textContent.includes('404')"}
    driven = run(site, [go("/")], rule(r"\d/$", log_in), rule("/in", queue()), rule("gone", note))
    assert (driven.values(), failed_checks(driven)) == (["404"], [])


@pytest.mark.parametrize(
    ("broken", "response", "is_lost"),
    [
        ("/more", DENIED, True),
        ("/list/b", (500, HTML, b""), True),
        ("/list/a2", DENIED, True),
        ("/list/b", (404, HTML, b""), False),
        ("/p/b", DENIED, False),
    ],
)
def test_a_page_that_stands_for_many_fails_the_run(serve, run, broken, response, is_lost):
    pages = {
        "/": links("/list/a", "/list/b"),
        "/more": "<p>",
        "/list/a": links("/p/a") + "<a class=next href=/list/a2>next</a>",
        "/list/a2": "<p>",
        "/list/b": links("/p/b"),
        "*": "<h1>product</h1>",
    }
    lists = rule("/list/", queue("[href^='/p/']"), click(".next", isNavigation=True))
    startup = [go("/"), queue(), go("/more")]
    site = serve(pages | {broken: response})
    driven = run(site, startup, lists, rule("/p/", TITLE), SCRAPEKIT_MAX_ERRORS="50%")
    assert list(driven.failures.values()) == [site.url + broken]
    assert failed_checks(driven) == (["lost_page"] if is_lost else [])


@pytest.mark.parametrize("operator", ["=", "+="])
def test_next_goes_on_when_a_script_brings_the_rows(serve, run, operator):
    driven = run(serve(in_place(operator)), [go("/")], rule(".", ROWS, click("button")))
    assert (driven.values(), failed_checks(driven)) == (SIX, [])


def test_next_goes_on_through_postbacks_in_a_rule_of_its_own(serve, run):
    def page(request):
        number = int(request.body[2:] or 1)
        button = f"<form method=post><button name=p value={number + 1}>Next</button></form>"
        return links(f"/p/{number}a", f"/p/{number}b") + button * (number < 3)

    site = serve({"/": page, "*": lambda request: f"<h1>{request.path[3:]}</h1>"})
    collect, turn = each_link("a", TITLE), click("button", isNavigation=True)
    driven = run(site, [go("/")], rule("/$", collect), rule("/$", turn))
    assert (sorted(driven.values()), failed_checks(driven)) == (SIX, [])


def test_a_next_page_that_fails_in_place_fails_the_run(serve, run):
    site = serve(in_place() | {"/rows/3": (500, HTML, b"")})
    driven = run(site, [go("/")], rule(".", ROWS, click("button")), SCRAPEKIT_MAX_ERRORS="90%")
    assert (driven.values(), failed_checks(driven)) == (SIX[:4], ["lost_page"])


def test_a_click_that_brings_nothing_to_collect_is_made_once(serve, run):
    like = "fetch('/like'); this.append('+')"
    site = serve({"/": f'<h1>post</h1><button onclick="{like}">Like</button>', "/like": ""})
    driven = run(site, [go("/")], rule(".", TITLE, click("button")))
    assert (driven.values(), site.paths.count("/like")) == (["post"], 1)


def test_a_secret_is_data_wherever_it_stands(serve, run, monkeypatch):
    secret = "p&ss'{Enter}+word"
    monkeypatch.setenv("WORD", secret)
    site = serve({"*": "<input>"})
    typed = task("SimulateKeyboard", selector="input", input="{{env.WORD}}")
    same = scrape(t="$('input').value === '{{ env.WORD }}' && '{{env.x}}'")
    driven = run(site, [go("/?k={{env.WORD}}"), typed, same, each_of("[{env: {x: 1}}]", same)])
    assert driven.values() == ["{{env.x}}", "1"]
    assert site.paths[0] == "/?k=p%26ss%27%7BEnter%7D%2Bword"


def test_a_secret_is_known_as_one_and_must_be_set(loaded, problems, monkeypatch):
    definition = {"startup": [task("Navigate", url="https://example.com/?k={{env.WORD}}")]}
    monkeypatch.delenv("WORD", raising=False)
    (problem,) = problems(definition)
    assert (problem.hint, problem.position.line) == ("set it: export WORD=...", 5)
    monkeypatch.setenv("WORD", "hunter2hunter2")
    assert loaded(definition).secrets.mask("a hunter2hunter2") == "a ***"


@pytest.mark.parametrize("is_queued", [False, True], ids=["startup", "target"])
def test_a_retry_backs_off(serve, write, monkeypatch, is_queued):
    times, waits = [], []

    def flaky(request):
        times.append(time.monotonic())
        return (500, HTML, b"no") if len(times) < 3 else "<h1>a</h1>"

    def seconds(number, first_delay):
        waits.append((number, first_delay))
        return 0.3

    monkeypatch.setattr("scrapekit_suite.languages.skrapr.units.seconds_before_retry", seconds)
    site = serve({"/": links("/flaky"), "/flaky": flaky})
    target = {"name": "Navigate", "url": f"{site.url}/flaky"}
    definition = {"startup": [target, TITLE]}
    if is_queued:
        definition = {
            "startup": [task("Navigate", url=site.url), queue("a")],
            "rules": [rule("flaky", TITLE)],
        }
    file = write("site.skrapr.json", json.dumps(definition))
    done = asyncio.run(crawl_in_process(file, {"SCRAPEKIT_RETRY_DELAY": 2}))
    assert (done.values(), waits) == (["a"], [(1, 2), (2, 2)])
    assert min(times[1] - times[0], times[2] - times[1]) >= 0.3
