"""Saved-page tests that need Chromium."""

import json

from tests.support import HTML, redirect

JSON = {"Content-Type": "application/json"}
SESSION, PASSWORD = "5e55i0nc00k1e", "hunter2pass"
SHOP = """<h1>Shop</h1><img src="/photo"><a class="more" href="/more">More</a><script>
    new WebSocket(`ws://${location.host}/socket`);
    fetch(`/goods?_=${Date.now()}`).then(at => at.json()).then(async goods => {
        const stock = await (await fetch("/stock", {method: "POST", body: "of=tea"})).text();
        const html = `<p>Thé ${goods.name} ${stock} ${goods.sid}</p>`;
        document.body.insertAdjacentHTML("beforeend", html);
    });
</script>"""


def kept_in(folder):
    return "".join(file.read_text("utf-8") for file in folder.iterdir())


def backdate(folder):
    (path,) = folder.glob("*.test.json")
    test = json.loads(path.read_text())
    path.write_text(json.dumps(test | {"time": "2001-02-03T04:05:06+00:00", "zone": "Asia/Tokyo"}))
    return test


def test_skrapr_replays_its_har_with_no_request(serve, write, scrapekit, tmp_path):
    site = serve(
        {
            "/login": '<form method="post" action="/in"><input name="password"><button>Go</button>',
            "/in": redirect("/shop", **{"Set-Cookie": f"sid={SESSION}"}),
            "/shop": (200, {"Content-Type": "text/html; charset=latin1"}, SHOP.encode("latin-1")),
            "/photo": (200, {"Content-Type": "image/png"}, bytes(500_000)),
            "/stock": (200, {"Content-Type": "text/plain"}, b"7"),
            "/robots.txt": "",
            "*": (200, JSON, json.dumps({"name": "Tea", "sid": SESSION}).encode()),
        }
    )
    gather = {"name": "document.querySelector('p').textContent", "now": "new Date().toString()"}
    definition = {
        "startup": [
            {"name": "Navigate", "url": f"{site.url}/login"},
            {"name": "SimulateKeyboard", "selector": "input", "input": PASSWORD},
            {"name": "ClickDomElement", "selector": "button"},
        ],
        "rules": [
            {
                "type": "UrlPattern",
                "urlPattern": "/shop",
                "tasks": [
                    {"name": "EnsureCondition", "condition": "!!document.querySelector('p')"},
                    {"name": "Scrape", "gather": gather},
                    {"name": "AddAnchorsAsTargets", "selector": "a.more"},
                ],
            }
        ],
    }
    write("shop.json", json.dumps(definition))
    done = scrapekit("record", "shop.json", "-s", "SCRAPEKIT_PAUSE_SCALE=0")
    assert done.status == 0, done.log
    assert "/more" not in site.paths
    folder = tmp_path / "shop.json.tests"
    kept = kept_in(folder)
    assert SESSION not in kept
    assert PASSWORD not in kept
    assert len(kept) < 20_000
    test = backdate(folder)
    assert test["items"][0]["name"] == "Thé Tea 7 hidden-cookie-sid"
    assert test["links"] == [f"{site.url}/more"]

    site.asked.clear()
    stray = {"name": "Eval", "script": "fetch('/stray').catch(() => {})"}
    definition["rules"][0]["tasks"].insert(0, stray)
    write("shop.json", json.dumps(definition))
    (change,) = scrapekit("test").log.splitlines()[1:-1]
    assert '-> "Sat Feb 03 2001 13:05:06 GMT+0900' in change
    assert not site.asked


def test_zscrape_has_the_recorded_clock_and_no_cookie(serve, write, scrapekit, tmp_path):
    site = serve({"/": (200, {**HTML, "Set-Cookie": f"sid={SESSION}"}, b"<h1>Tea</h1>")})
    parser = "($) => ({name: $('h1').text(), now: new Date().toString(), info: zscrape})"
    write("a.js", parser)
    headers = json.dumps({"Cookie": "a=b", "Authorization": PASSWORD})
    assert scrapekit("record", "a.js", site.url, "-a", f"headers={headers}").status == 0
    kept = kept_in(tmp_path / "a.js.tests")
    assert not any(secret in kept for secret in (SESSION, PASSWORD, "a=b"))
    backdate(tmp_path / "a.js.tests")
    (change,) = scrapekit("test").log.splitlines()[1:-1]
    assert '-> "Sat Feb 03 2001 13:05:06 GMT+0900' in change


def test_a_rendered_page_is_saved_as_it_was_built(serve, write, scrapekit, tmp_path):
    script = f"document.cookie = 'id={SESSION}'; document.write('<h1>Tea ' + document.cookie)"
    site = serve({"/": f"<script>{script}</script>"})
    write("a.yaml", f"start: {site.url}\nrender: true\nfields: {{name: h1}}")
    assert scrapekit("record", "a.yaml").status == 0
    assert '"name": "Tea id=hidden-cookie-id"' in kept_in(tmp_path / "a.yaml.tests")
    assert scrapekit("test", env={"SCRAPEKIT_BROWSER": "/no/browser"}).log == "1 passed\n"


def test_a_crawl_file_with_a_skrapr_part_and_pages_without_end(serve, write, scrapekit, tmp_path):
    site = serve({"*": lambda at: f'<h1>{len(at.path)}</h1><a href="{at.path}x">Next</a>'})
    tasks = [
        {"name": "Scrape", "gather": {"page": "document.querySelector('h1').textContent"}},
        {"name": "ClickDomElement", "selector": "a"},
    ]
    rule = {"type": "UrlPattern", "urlPattern": ".", "tasks": tasks}
    write(
        "part.json",
        json.dumps({"startup": [{"name": "Navigate", "url": site.url}], "rules": [rule]}),
    )
    write("a.yaml", f"start: {site.url}/\neach: {{skrapr: part.json}}")
    done = scrapekit("record", "a.yaml", "-s", "SCRAPEKIT_PAUSE_SCALE=0")
    assert "20 items" in done.log, done.log
    # The crawl file's own request and the browser's. The replay that gave the items made none.
    assert len(site.paths) - site.paths.count("/favicon.ico") == 21
