"""Load, Record and Run, through the calls that the browser makes."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psutil

from tests.support import HTML, redirect, until
from tests.workbench.running import texts_in

SLOW = ("-s", "SCRAPEKIT_WORKBENCH_TIMEOUT=600")
ROWS = "each: li\nfields: {name: b}\n"


def test_each_tab_has_its_own_page_and_a_failed_load_leaves_none(workbench, serve):
    site = serve({"/a": "<li><b>Ada</b>", "/b": "<li><b>Bo</b>"})
    bench = workbench("new.yaml", *SLOW)
    for tab in "ab":
        assert bench.call("load", tab, text=ROWS, url=f"{site.url}/{tab}")["status"] == 200
    assert [texts_in(bench.table(ROWS, tab=tab)) for tab in "ab"] == [[["Ada"]], [["Bo"]]]

    failed = bench.call("load", "a", text=ROWS, url=f"{site.url}/gone")
    assert (failed["status"], "HTTP 404" in failed["failure"]) == (None, True)
    refused = bench.call("record", "a", text=ROWS, version=None, step="start", may_be_worse=False)
    assert refused == {"error": "load a page first"}
    assert bench.call("back", "a")["url"] == f"{site.url}/a"
    assert texts_in(bench.table(ROWS, tab="a")) == [["Ada"]]

    for tab in "ab":
        bench.call("leave", tab)
    assert psutil.Process(bench.process.pid).children() == []


def test_a_hanging_load_gives_way_to_stop_and_to_ctrl_c(workbench, serve):
    released = threading.Event()
    site = serve({"/": lambda _: released.wait(120) and ""})
    bench = workbench("new.yaml", *SLOW)
    with ThreadPoolExecutor() as pool:
        try:
            loading = pool.submit(bench.call, "load", text=ROWS, url=site.url)
            until(lambda: site.paths)
            bench.call("stop_loading")
            assert loading.result()["failure"] == "this was stopped"

            pool.submit(bench.call, "load", text=ROWS, url=site.url)
            until(lambda: site.paths[1:])
            children = psutil.Process(bench.process.pid).children(recursive=True)
            bench.process.send_signal(signal.SIGINT)
            assert bench.process.wait(60) == 0
            until(lambda: not any(map(is_alive, children)))
        finally:
            released.set()


def test_ctrl_c_does_not_wait_for_a_hanging_image(workbench, serve):
    released = threading.Event()
    site = serve({"/": '<img src="/slow">', "/slow": lambda _: released.wait(120) and ""})
    bench = workbench("new.yaml", *SLOW)
    bench.call("load", text=ROWS, url=site.url)
    image = urlsplit(bench.call("view", is_styled=True)["nodes"][-1][3]["src"])
    with ThreadPoolExecutor() as pool:
        try:
            asking = pool.submit(bench.ask, f"{image.path}?{image.query}", Host=image.netloc)
            until(lambda: "/slow" in site.paths)
            bench.process.send_signal(signal.SIGINT)
            assert (asking.result().status, bench.process.wait(60)) == (503, 0)
        finally:
            released.set()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_record_loses_no_good_test(workbench, serve, tmp_path):
    site = serve({"/": "<li><b>Ada</b><li><b>Bo</b>"})
    bench, text = workbench("people.yaml", *SLOW), f"start: {site.url}/\n{ROWS}"

    def record(text, may_be_worse=False):
        saved = {"text": text, "version": bench.call("disk")["version"]}
        return bench.call("record", **saved, step="start", may_be_worse=may_be_worse)

    def load(page):
        site.pages["/"] = page
        bench.call("load", text=text, url="")

    load(site.pages["/"])
    assert "not saved or recorded" in record(f"{text}next: [")["error"]
    assert "'render' has changed" in record(f"{text}render: true")["error"]
    assert not (tmp_path / "people.yaml").exists()
    test = tmp_path / record(text)["path"]
    good = test.read_text()

    load("<p>Come back later")
    assert "no items and no links" in record(text, may_be_worse=True)["failure"]
    load("<li><b>Ada</b>")
    assert record(text)["worse"] == "The saved test has 2 items, and this page has 1."
    assert test.read_text() == good
    record(text, may_be_worse=True)
    assert json.loads(test.read_text())["items"] == [{"name": "Ada"}]


def behind_a_login(page):
    def respond(request):
        return page if request.headers["Cookie"] == "in=1" else (403, HTML, b"")

    def log_in(request):
        form = '<form method="post"><input name="user"><button>Go</button></form>'
        return form if request.method == "GET" else redirect("/", **{"Set-Cookie": "in=1"})

    return {"/": respond, "/login": log_in}


def test_an_unsaved_login_and_a_detail_that_uses_its_row(workbench, serve):
    other = serve({"*": ""})
    rows = f'<li><a href="/ada">2</a><li><a href="{other.url}/">3</a>'
    site = serve(behind_a_login(rows) | {"/ada": "<i>21</i>"})
    text = f"""
        start: {site.url}/
        login: {{url: {site.url}/login, form: {{user: ada}}}}
        each: li
        fields: {{count: {{css: a, type: integer, hidden: true}}}}
        detail:
          link: a
          fields: {{total: {{css: i, type: integer, expr: value * count}}}}
    """
    bench = workbench("new.yaml", *SLOW)
    assert bench.call("load", text=text, url="")["status"] == 200
    table = bench.table(text)
    assert "without their detail pages" in table["notes"][-1][1]
    inside, outside = table["links"]
    assert "out of scope" in bench.call("load", text=text, **outside)["failure"]
    assert bench.call("load", text=text, **inside)["step"] == "rule 1.detail"
    assert texts_in(bench.table(text, "rule 1.detail")) == [["42"]]


def test_a_run_sees_a_change_in_an_imported_module(workbench, serve, write):
    program = "import words\ndef process(spider, body, url): spider.save({'a': words.WORD})"
    write("words.py", "WORD = 'old'")
    bench = workbench("new.py", *SLOW)
    bench.call("load", text=program, url=serve({"/": "<p>"}).url)
    assert texts_in(bench.table(program)) == [["old"]]
    write("words.py", "WORD = 'newer'")
    assert texts_in(bench.table(program)) == [["newer"]]


def test_skrapr_loads_as_its_file_says_and_runs_sub_flows(workbench, serve):
    late = "setTimeout(() => (document.body.innerHTML = '<a href=/a>A</a><a href=/b>B</a>'), 300)"
    pages = behind_a_login(f"<body><script>{late}</script>")
    site = serve(pages | {"/a": "<h1>Ada</h1>", "/b": "<h1>Bo</h1>"})
    name = {"name": "Scrape", "gather": {"name": "$('h1').textContent"}}
    opening = {"name": "Navigate", "url": "{{href}}"}
    tasks = [
        {"name": "EnsureCondition", "condition": "$('a') !== null"},
        {"name": "TemplatedSubFlow", "selector": "a", "taskTemplates": [opening, name]},
    ]
    startup = [
        {"name": "Navigate", "url": f"{site.url}/login"},
        {"name": "ClickDomElement", "selector": "button", "isNavigation": True},
        {"name": "Navigate", "url": f"{site.url}/?list", "userAgent": "Tea/1"},
    ]
    site.pages["/?list"] = pages["/"]
    rule = {"type": "UrlPattern", "urlPattern": "list", "tasks": tasks}
    text = json.dumps({"startup": startup, "rules": [rule]})
    bench = workbench("flow.json", *SLOW)
    assert bench.call("load", text=text, url=f"{site.url}/?list")["status"] == 200
    assert site.asked[-1].headers["User-Agent"] == "Tea/1"
    assert '<a href="/b">' in bench.call("page_source")["text"]
    result = bench.call("run_on_site", text=text, step="start")
    assert (texts_in(result["table"]), result["outdated"]) == ([["Ada"], ["Bo"]], [])


def test_a_token_login_and_no_files_round_a_proxy(workbench, serve):
    as_json = {"Content-Type": "application/json"}

    def rows(request):
        is_known = request.headers["Authorization"] == "Bearer t0ken-value"
        return (200, as_json, b'[{"name": "Ada"}]') if is_known else (401, HTML, b"")

    site = serve({"/": rows, "/token": (200, as_json, b'{"access": "t0ken-value"}')})
    login = f"login: {{url: {site.url}/token, form: {{user: ada}}, token: access}}"
    text = f"start: {site.url}/\n{login}\neach: '[*]'"
    bench = workbench("new.yaml", *SLOW)
    assert bench.call("load", text=text, url="")["note"] is None
    assert texts_in(bench.table(text)) == [["Ada"]]

    proxy = serve({"*": '<img src="/a.png">'})
    loaded = bench.call("load", text=f"proxies: {proxy.url}", url=f"{site.url}/shop")
    assert "round the proxy" in loaded["note"]
    assert "files.localhost" not in json.dumps(bench.call("view", is_styled=True))
