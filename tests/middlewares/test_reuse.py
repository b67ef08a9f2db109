"""`refresh`: which pages are asked for again, and that the output stays whole."""

import json
from hashlib import md5

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite.core.durations import duration
from tests.jobs.support import Redis
from tests.support import HTML, as_options, links, read_lines, redirect

PAGES = "refresh: 7d\nfields: {name: h1}"
DETAILS = """
    refresh: 7d
    each: li
    key: name
    fields: {name: a}
    detail: {link: a, fields: {price: {css: i, type: integer}, day: {css: u, type: date}}}
"""


def with_etag(text):
    def page(request):
        etag = f'"{md5(text.encode()).hexdigest()}"'
        if request.headers["If-None-Match"] == etag:
            return 304, {}, b""
        return 200, {**HTML, "ETag": etag}, text.encode()

    return page


def sitemap(site, **days):
    entries = (
        f"<url><loc>{site.url}/{name}</loc><lastmod>2026-01-0{day}</lastmod></url>"
        for name, day in days.items()
    )
    site.pages["/map"] = f"<urlset>{''.join(entries)}</urlset>"
    return {"sitemap": f"{site.url}/map"}


@pytest.fixture
def site(serve):
    return serve({})


@pytest.fixture
def night(site, crawl, tmp_path):
    """Run once, and return the paths that were asked for, with ? after a conditional request."""

    def run(start, rules, status=0, env=None, **settings):
        site.asked.clear()
        run.done = crawl(start, rules, env=env, SCRAPEKIT_REPORT="report.json", **settings)
        assert run.done.status == status, run.done.log
        run.report = json.loads((tmp_path / "report.json").read_text())
        return sorted(
            request.path + "?" * any(name.startswith("If-") for name in request.headers)
            for request in site.asked
            if request.path not in ("/robots.txt", "/map")
        )

    return run


def test_a_sitemaps_dates_decide_until_the_pages_are_too_old(site, night):
    site.pages.update({f"/{name}": with_etag(f"<h1>{name}</h1>") for name in "abcd"})
    assert night(sitemap(site, a=1, b=1, c=1), PAGES) == ["/a", "/b", "/c"]
    site.pages["/b"] = with_etag("<h1>new</h1>")
    start = sitemap(site, a=1, b=2, c=2, d=1)
    assert night(start, PAGES, status=1, SCRAPEKIT_MIN_ITEMS=9) == ["/b?", "/c?", "/d"]
    assert night(start, PAGES) == ["/b?", "/c?", "/d"]
    assert night.done.values() == ["a", "c", "d", "new"]
    assert night.report["reused"] == {"not_asked": 1, "not_modified": 1}
    assert night(start, PAGES) == []
    assert (night.report["pages"], night.report["never_matched"]) == (4, [])
    assert night(start, PAGES, SCRAPEKIT_REFRESH="0.001s") == ["/a?", "/b?", "/c?", "/d?"]
    site.pages["/a"] = "<h1>unannounced</h1>"
    assert night(start, PAGES, SCRAPEKIT_REFRESH="off") == ["/a", "/b", "/c", "/d"]
    assert night(start, PAGES) == []
    assert night.done.values() == ["c", "d", "new", "unannounced"]
    assert night(start, PAGES + "\n# edited") == ["/a", "/b", "/c", "/d"]


@pytest.mark.parametrize("path", ["plain", "job", "redis"])
def test_a_detail_is_reused_while_its_row_is_the_same(site, night, path, request, tmp_path):
    def run(number, **notes):
        site.pages["/"] = "".join(f"<li><a href=/{n}>{n}</a>{note}" for n, note in notes.items())
        own = {"job": {"JOBDIR": f"job{number}"}, "redis": {"SCRAPEKIT_RUN": number}}
        return night(site.url, DETAILS, **own.get(path, {}), **settings)

    settings = {"SCRAPEKIT_CHANGES": "changes.jsonl", "SCRAPEKIT_MAX_ERRORS": "50%"}
    if path == "redis":
        server = Redis(tmp_path).start()
        request.addfinalizer(server.kill)
        settings["SCRAPEKIT_REDIS_URL"] = server.url
    site.pages.update({"/a": "<i>1</i><u>2026-01-02</u>", "/b": "<i>2</i>", "/d": "<i>4</i>"})
    assert run(1, a="", b="", c="", d="") == ["/", "/a", "/b", "/c", "/d"]
    site.pages.update({"/b": "<i>1</i>", "/c": "<i>3</i>"})
    assert run(2, a="", b="on sale", c="") == ["/", "/b", "/c"]
    assert {"name": "a", "price": 1, "day": "2026-01-02"} in night.done.items
    assert (night.done.values("price"), night.report["reused"]["not_asked"]) == ([1, 1, 3], 1)
    changes = read_lines(tmp_path / "changes.jsonl")
    changed = sorted((each["item"]["name"], each["change"]) for each in changes)
    assert changed == [("b", "changed"), ("c", "changed"), ("d", "removed")]


def test_a_304_gives_links_too_and_only_the_last_address_is_asked_so(site, night):
    def dated(request):
        headers = {**HTML, "Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT"}
        is_known = request.headers["If-Modified-Since"] == headers["Last-Modified"]
        return (304, {}, b"") if is_known else (200, headers, b"<h1>b</h1>")

    rules = PAGES + "\nfollow: a"
    site.pages.update({"/": with_etag(links("/old", "/b")), "/old": redirect("/a"), "/b": dated})
    site.pages["/a"] = with_etag("<h1>a</h1>")
    night(site.url, rules)
    assert night(site.url, rules) == ["/?", "/a?", "/b?", "/old"]
    assert (night.done.values(), night.report["reused"]["not_modified"]) == (["a", "b"], 3)
    site.pages.update({"/a": redirect("/c"), "/c": with_etag("<h1>c</h1>")})
    assert night(site.url, rules) == ["/?", "/a?", "/b?", "/c", "/old"]


def test_two_entries_for_one_page_still_give_one_item(site, night):
    site.pages.update({"/old": redirect("/a"), "/a": "<h1>a</h1>"})
    night(sitemap(site, old=1), PAGES)
    assert night(sitemap(site, old=1, a=1), PAGES) == ["/a"]
    assert night.done.values() == ["a"]


def test_an_empty_page_is_asked_for_again_and_robots_txt_still_holds(site, night):
    site.pages.update({"/a": "<h1>a</h1>", "/b": "<h1>b</h1>", "/c": "Back soon"})
    start = sitemap(site, a=1, b=1, c=1)
    night(start, PAGES)
    site.pages.update({"/c": "<h1>c</h1>", "/robots.txt": "User-agent: *\nDisallow: /b"})
    assert night(start, PAGES) == ["/c"]
    assert night.done.values() == ["a", "c"]


def test_secrets_are_not_stored_and_another_account_reads_all_again(site, night, history_folder):
    def run(key):
        site.pages.update({"/": f"<li><a href=/a?key={key}>a</a>", f"/a?key={key}": "<i>1</i>"})
        rules = DETAILS.replace("{name: a}", "{name: a, url: {css: a, type: url}}")
        rules += "    headers: {X-Key: '${env.KEY}'}"
        return night(site.url, rules, env={"KEY": key}, SCRAPEKIT_CHANGES="changes.jsonl")

    run("first-s3cret")
    assert run("first-s3cret") == ["/"]
    assert night.done.values("url") == [f"{site.url}/a?key=first-s3cret"]
    assert not any(b"s3cret" in path.read_bytes() for path in history_folder.glob("state/*"))
    assert run("other-s3cret") == ["/", "/a?key=other-s3cret"]


def test_a_page_that_repeats_a_token_is_not_stored(site, night, history_folder):
    def run(token):
        site.pages["/token"] = 200, {"Content-Type": "application/json"}, b'{"t": "%s"}' % token
        site.pages["/"] = with_etag(links(f"/a?t={token.decode()}", "/b"))
        login = f"\nfollow: a\nlogin: {{url: {site.url}/token, body: {{user: ada}}, token: t}}"
        return night(site.url, PAGES + login)

    site.pages["*"] = with_etag("<h1>a</h1>")
    run(b"first-s3cret")
    assert not any(b"s3cret" in path.read_bytes() for path in history_folder.glob("state/*"))
    assert run(b"other-s3cret") == ["/", "/a?t=other-s3cret?", "/b?", "/token"]


def test_the_pages_of_a_gathered_detail_are_reused_together(site, night):
    rules = """
        refresh: 7d
        each: li
        fields: {name: a}
        detail: {link: a, into: notes, each: p, next: a, fields: {text: .}}
    """
    site.pages.update({"/": "<li><a href=/a>a</a>", "/a": "<p>1</p>" + links("/a2")})
    site.pages["/a2"] = "<p>2</p>"
    night(site.url, rules)
    assert night(site.url, rules) == ["/"]
    assert night.done.items == [{"name": "a", "notes": [{"text": "1"}, {"text": "2"}]}]


def test_a_secret_argument_is_not_stored(site, night, history_folder):
    site.pages["*"] = with_etag("<h1>a</h1>")
    start = f"http://ada:login-s3cret@{site.host}/?api_key=${{api_key}}"
    rules = PAGES + "\nargs: {api_key: argument-s3cret}"
    night(start, rules)
    assert night(start, rules) == ["/?api_key=argument-s3cret?"]
    assert not any(b"s3cret" in path.read_bytes() for path in history_folder.glob("state/*"))


def test_the_setting_serves_another_language(site, write, scrapekit):
    site.pages["/"] = with_etag("<h1>a</h1>")
    write("page.sk", "@main\n  createvar NSMutableDictionary page\n  pushbetween <h1> exclude </h1> exclude\n  popintovar page name\n")  # fmt: skip # noqa: E501
    run = "run", "page.sk", site.url, *as_options({"SCRAPEKIT_REFRESH": "1d"})
    first, second = scrapekit(*run), scrapekit(*run)
    assert second.items == first.items != [], first.log
    assert "reused: 0 not asked, 1 not modified" in second.log


def test_a_broken_store_costs_only_the_reuse(site, night, history_folder):
    site.pages["/"] = with_etag("<h1>a</h1>")
    night(site.url, PAGES)
    next(history_folder.glob("state/*.sqlite")).write_bytes(b"broken" * 1000)
    assert night(site.url, PAGES) == ["/"]
    assert "refresh cannot use" in night.done.log


def test_a_time_with_no_unit_is_refused_at_its_place(site, crawl):
    done = crawl(site.url, "refresh: 7\nfields: {name: h1}")
    assert done.status == 2
    assert "site.yaml:2:10" in done.log


@given(st.integers(0, 10**6), st.sampled_from([("s", 1), (" minutes", 60), ("H", 3600)]))
def test_durations(number, unit):
    assert duration(f"{number}{unit[0]}") == number * unit[1]


@given(st.text())
def test_any_text_is_a_duration_or_a_value_error(text):
    try:
        seconds = duration(text)
    except ValueError:
        return
    assert seconds >= 0
