"""`next` with `click` and `scroll`, and `capture`, in a real browser."""

import json

import pytest

from scrapekit_suite.browser import listing
from tests.support import HTML

ROWS = "each: li\nfields: {t: .}\n"
SIX = ["1a", "1b", "2a", "2b", "3a", "3b"]
LIST = """<ul></ul><button class=more>More</button><script>
  let page = 0
  const [list, button] = document.querySelectorAll('ul, button')
  const more = () => fetch('/api/' + ++page).then(r => r.json()).then(data => {
    list.innerHTML OPERATOR data.rows.map(row => `<li>${row.t}</li>`).join('')
    if (!data.more) ENDING
  })
  TRIGGER
  setTimeout(more, 100)
</script>"""
VIRTUAL = """<div id=pane style="height: 300px; overflow: auto">
  <ul style="height: 2000px; margin: 0; position: relative"></ul></div><script>
  const draw = () => {
    const first = Math.floor(pane.scrollTop / 100)
    const rows = [0, 1, 2, 3].map(n => first + n).filter(n => n < 20)
    pane.firstElementChild.innerHTML =
      rows.map(n => `<li style="position: absolute; top: ${n * 100}px">${n}</li>`).join('')
  }
  pane.onscroll = () => setTimeout(draw, 30)
  draw()
</script>"""


def listed(operator="+=", ending="button.remove()", trigger="button.onclick = more"):
    page = LIST.replace("OPERATOR", operator).replace("ENDING", ending)
    return page.replace("TRIGGER", trigger)


def api(request, last=3):
    page = int(request.path.rpartition("/")[2]) if request.path.startswith("/api/") else 0
    rows = [{"t": f"{page}{letter}"} for letter in "ab" if 0 < page <= last]
    body = json.dumps({"rows": rows, "more": page < last})
    return 200, {"Content-Type": "application/json"}, body.encode()


def test_clicking_gives_each_row_once(serve, render):
    pages = {
        "/grows": listed(),
        "/replaced": listed("=", "button.disabled = true"),
        "/stays": listed(ending="0"),
        "/covered": listed() + "<div style='position: fixed; inset: 0'></div>",
        "/links": "<li>1a<li>1b</li><a class=more href=/second/>next</a>",
    }
    second = "<li>2a<li>2b</li><a class=more href=third>next</a>"
    site = serve({**pages, "/second/": second, "/second/third": "<li>3a<li>3b", "*": api})
    driven = render(site, ROWS + "next: {click: .more}", list(pages))
    assert (driven.values(), driven.is_healthy) == (SIX * len(pages), True)
    assert driven.health.pages == len(pages)


def test_scrolling_a_list_that_grows_or_is_virtualised(serve, render):
    at_end = "scrollY + innerHeight >= document.body.scrollHeight - 50"
    growing = listed(ending="onscroll = null", trigger=f"onscroll = () => {at_end} && more()")
    site = serve({"/a": "<style>li {height: 900px}</style>" + growing, "/b": VIRTUAL, "*": api})
    rules = """
        pages:
          - {match: /a, each: li, fields: {a: .}, next: {scroll: true}}
          - {match: pane, each: li, fields: {pane: .}, next: {scroll: "#pane"}}
          - {each: li, fields: {b: .}, next: {scroll: true}}
    """
    site.pages["/pane"] = VIRTUAL
    items = render(site, rules, ["/a", "/b", "/pane"]).items
    twenty = list(map(str, range(20)))
    found = {name: [item[name] for item in items if name in item] for name in ("a", "b", "pane")}
    assert found == {"a": SIX, "b": twenty, "pane": twenty}


def test_captured_responses_in_a_job_with_max(serve, render, tmp_path):
    site = serve({"/": listed(), "*": api})
    rules = "render: {capture: /api/}\neach: rows\nnext: {click: .more, max: 2}"
    driven = render(site, rules, JOBDIR=str(tmp_path / "job"))
    assert (driven.values(), driven.is_healthy) == (SIX[:4], True)


def test_a_capture_that_matches_nothing_fails_the_page(serve, render):
    site = serve({"/": listed(), "*": api})
    driven = render(site, "render: {capture: /graphql, timeout: 6}\neach: rows")
    assert list(driven.failures) == ["the page fetched no JSON from a URL that matches '/graphql'"]


@pytest.mark.parametrize("errors", [1, 2])
def test_a_failed_request_is_not_the_end_of_the_list(serve, render, errors):
    responses = iter([(500, HTML, b"")] * errors)
    site = serve({"/": listed(), "/api/3": lambda asked: next(responses, api(asked)), "*": api})
    driven = render(site, ROWS + "next: {click: .more}", RETRY_TIMES=1)
    if errors == 1:
        assert (driven.values(), driven.is_healthy) == (SIX, True)
    else:
        assert (driven.values(), driven.is_healthy) == (SIX[:4], False)
        assert list(driven.failures) == ["a request for the list's rows failed: HTTP 500"]


def test_a_skipped_page_is_noticed_and_a_broken_beacon_is_not(serve, render):
    beacon = "button.onclick = () => fetch('/track').then(more)"
    skipping = "button.onclick = () => more().catch(more)"
    broken = 500, HTML, b""
    pages = {"/a": listed(ending="0", trigger=beacon), "/b": listed(trigger=skipping)}
    site = serve({**pages, "/track": broken, "*": api})
    driven = render(site, ROWS + "next: {click: .more}", ["/a"], RETRY_ENABLED=False)
    assert (driven.values(), driven.failures) == (SIX, {})
    site.pages["/api/2"] = broken
    driven = render(site, ROWS + "next: {click: .more}", ["/b"], RETRY_ENABLED=False)
    assert (driven.values(), driven.is_healthy) == (["1a", "1b", "3a", "3b"], False)


def test_a_bot_check_is_not_the_end_of_the_list(serve, render):
    site = serve({"/": "<li>1a</li><a href=/2>next</a>", "/2": "<h1>Are you a robot?</h1>"})
    driven = render(site, ROWS + "next: {click: a}", RETRY_ENABLED=False)
    assert (driven.values(), driven.is_healthy) == (["1a"], False)
    assert list(driven.failures) == ["the list led to a bot check or an error page"]


def test_a_list_that_never_ends_fails_the_run(serve, render, monkeypatch):
    monkeypatch.setattr(listing, "MAX_LIST_PAGES", 2)
    site = serve({"/": listed(), "*": lambda request: api(request, 10**9)})
    driven = render(site, ROWS + "next: {click: .more}")
    assert (driven.values(), driven.is_healthy) == (SIX, False)
    assert list(driven.failures) == ["the list has not ended after 2 pages: set 'max'"]


def test_a_saved_test_holds_the_whole_list(serve, write, scrapekit):
    site = serve({"/": listed("="), "*": api})
    rules = f"start: {site.url}/\n{ROWS}next: {{click: .more}}"
    write("site.yaml", rules)
    assert scrapekit("record", "site.yaml").status == 0
    site.asked.clear()
    assert (scrapekit("test", "site.yaml").status, site.asked) == (0, [])
    write("site.yaml", rules.replace("t: .", "t: {css: ., re: '[12].'}"))
    done = scrapekit("test", "site.yaml")
    assert done.status == 1  # only the last page reads differently
